package traffic

import "strings"

// Message is a request or a reply on a link. Where no codec reads the connection, it is
// whatever one read from the socket returned, and has no name.
type Message struct {
	From, To string // the link's ends
	Dir      Direction
	Command  *Command // the request, or the one that is answered
	Reply    *Answer
	Seq      int64 // the number that the link's observer gave to the command or the push
}

// Name returns the name of the command or the push.
func (m Message) Name() string {
	switch {
	case m.Command != nil:
		return m.Command.Name
	case m.Reply != nil:
		return m.Reply.Name
	}
	return ""
}

// Match picks the nth message in one direction, counting only those of one command if that is named.
type Match struct {
	Dir     Direction
	Nth     int
	Command string
}

// Counts reports whether a message is among those that the match counts.
func (m Match) Counts(message Message) bool {
	return m.Command == "" || strings.EqualFold(m.Command, message.Name())
}

// Fate is how a command or a push ended.
type Fate int

// The fates.
const (
	Delivered   Fate = iota // The reply reached the client, or the request has none.
	Refused                 // A fault answered in the server's stead.
	RequestLost             // The server never got it.
	ReplyLost               // The server answered, and the client never got that.
	Unknown                 // The connection closed, or became unreadable, before any reply.
)

// Observer is told of the messages on a link. It must not block.
type Observer interface {
	// Began is given a request as it enters the link, and a push as well. It returns the message's Seq.
	Began(Message) int64
	// Ended is given that message again, with its reply if it had one.
	Ended(Message, Fate)
	// Unread is given each message that the codec cannot read.
	Unread(m Message, why error)
}
