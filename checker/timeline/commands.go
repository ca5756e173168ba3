package timeline

import (
	"slices"

	"github.com/lockpick/lockpick/checker/history"
)

// Command is a request to a server and its reply, or a push. It is shown when it is sent,
// and its later moments are filled in as they come. No verdict rests on one.
type Command struct {
	Seq                      int64
	Client, Node, Name, Text string
	Routine                  bool // a handshake or a heartbeat
	Push                     bool // The server sent it unasked, so it has no reply.

	Sent, Ended Moment
	Outcome     history.Type // Invoke while it is open
	Reply       string       // what the server said, even if the client never heard it
	Error       string       // one of the history's words for a command that came to grief
}

// At returns when the command was sent.
func (c *Command) At() Moment { return c.Sent }

// Unread says that a connection could not be read from here on, so that its commands are missing.
type Unread struct {
	Moment
	Client, Node, Why string
}

// maxOpenCommands bounds what a history takes whose commands are never answered.
const maxOpenCommands = 1024

func (t *Timeline) feedCommand(e *history.Event) {
	v := &e.Value
	t.Commands++
	if e.Type == history.Invoke || v.Push {
		c := &Command{
			Seq: int64(v.Seq), Client: e.Process, Node: string(v.Node), Name: string(v.Name), Text: v.Text, Routine: bool(v.Routine), Push: bool(v.Push),
			Sent: t.Now, Outcome: e.Type,
		}
		if c.Push {
			c.Ended = t.Now
		} else {
			t.commands = append(t.commands[max(0, len(t.commands)+1-maxOpenCommands):], c)
		}
		t.visit(c)
		return
	}
	t.visit(t.Now)
	// With no numbers, replies come in the order of their requests.
	if i := slices.IndexFunc(t.commands, func(c *Command) bool {
		return c.Seq == int64(v.Seq) && c.Client == e.Process && c.Node == string(v.Node)
	}); i >= 0 {
		c := t.commands[i]
		c.Ended, c.Outcome, c.Reply, c.Error = t.Now, e.Type, v.Text, e.Error
		t.commands = slices.Delete(t.commands, i, i+1)
	}
}
