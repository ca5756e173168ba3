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
	Like    string // a part of the command's shape, in any letter case
}

// Counts reports whether a message is among those that the match counts.
func (m Match) Counts(message Message) bool {
	like := m.Like == "" || message.Command != nil && strings.Contains(strings.ToLower(message.Command.Shape), strings.ToLower(m.Like))
	return like && (m.Command == "" || strings.EqualFold(m.Command, message.Name()))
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

// As has an observer told that a link's messages are those of a client, since a link may serve one client after another.
func As(client string, o Observer) Observer { return renamed{client, o} }

type renamed struct {
	client string
	to     Observer
}

func (r renamed) own(m Message) Message {
	m.From = r.client
	return m
}

func (r renamed) Began(m Message) int64       { return r.to.Began(r.own(m)) }
func (r renamed) Ended(m Message, fate Fate)  { r.to.Ended(r.own(m), fate) }
func (r renamed) Unread(m Message, why error) { r.to.Unread(r.own(m), why) }
