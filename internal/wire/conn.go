package wire

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/lockpick/lockpick/internal/traffic"
)

// maxOpen bounds the memory that a client takes which sends and never reads.
const maxOpen = 50_000

var (
	errNoCodec   = errors.New("the link has no codec")
	errHugeFrame = errors.New("a frame is over 1 MiB")
	errBacklog   = errors.New("too many requests are unanswered")
)

// conn is what the two directions of a connection share. It follows each command to its end.
type conn struct {
	link *Link
	gone [2]chan struct{} // closed as each direction ends

	mu         sync.Mutex
	decoder    traffic.Decoder
	unreadable error // once set, each read is a message
	open       map[*traffic.Command]*exchange
	ended      [2]bool // by direction
}

// exchange is a command from its request to its reply, or a push.
type exchange struct {
	traffic.Message
	observer           traffic.Observer // the one that saw it begin, if any
	delivered, refused bool
}

func newConn(l *Link) *conn {
	c := &conn{link: l, gone: [2]chan struct{}{make(chan struct{}), make(chan struct{})}, unreadable: errNoCodec}
	if l.codec.Open != nil {
		c.decoder, c.unreadable, c.open = l.codec.Open(*l.own.Load()), nil, map[*traffic.Command]*exchange{}
	}
	return c
}

// decode returns the first frame of data, and the message that ends with it, if any.
func (c *conn) decode(dir traffic.Direction, data []byte) (frame traffic.Frame, _ *caught) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unreadable == nil {
		frame, c.unreadable = c.read(dir, data)
	}
	m, observer := traffic.Message{From: c.link.From, To: c.link.To, Dir: dir}, c.link.observer.Load()
	for _, command := range frame.Abandons {
		if x := c.open[command]; x != nil {
			c.end(x, traffic.Unknown)
		}
	}
	var x *exchange
	switch {
	case c.unreadable != nil:
		if c.giveUp(); observer != nil {
			(*observer).Unread(m, c.unreadable)
		}
		return traffic.Frame{Size: len(data)}, &caught{Message: m, conn: c}
	case frame.Request == nil && frame.Reply == nil:
		return frame, nil
	case frame.Reply != nil && c.open[frame.Reply.To] != nil:
		x = c.open[frame.Reply.To]
		x.Dir, x.Reply = dir, frame.Reply
	default:
		m.Command, m.Reply = frame.Request, frame.Reply
		if x = (&exchange{Message: m}); observer != nil {
			x.observer = *observer
			x.Seq = x.observer.Began(m)
		}
		if x.Command != nil {
			c.open[x.Command] = x
		}
	}
	return frame, &caught{Message: x.Message, conn: c, exchange: x}
}

func (c *conn) read(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	frame, err := c.decoder.Decode(dir, data)
	switch {
	case err != nil:
	case frame.Size == 0 && len(data) >= traffic.MaxFrame:
		err = errHugeFrame
	case len(c.open) > maxOpen:
		err = errBacklog
	}
	return frame, err
}

func (c *conn) refuse(m *caught, with string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Dir != traffic.Request || !m.intact || c.unreadable != nil || m.exchange.refused {
		return false
	}
	substitute, ok := c.decoder.Refuse(m.Command, m.data, with)
	if ok {
		m.data, m.exchange.refused = substitute, true
	}
	return ok
}

// delivering is told of the messages that are about to be written.
func (c *conn) delivering(dir traffic.Direction, carried []*exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, x := range carried {
		// A request that was held may have its reply already, and that is yet to be delivered.
		answered := x.Reply != nil && x.Dir == dir
		if answered {
			c.skip(x.Reply.Skipped)
		}
		switch x.delivered = true; {
		case answered && x.refused:
			c.end(x, traffic.Refused)
		case answered || x.Command.Unanswered:
			c.end(x, traffic.Delivered)
		}
	}
}

func (c *conn) skip(commands []*traffic.Command) {
	for _, command := range commands {
		if x := c.open[command]; x != nil {
			x.Reply = &traffic.Answer{To: command, Text: "skipped after an error", Failed: true}
			c.end(x, traffic.Delivered)
		}
	}
}

func (c *conn) end(x *exchange, fate traffic.Fate) {
	if delete(c.open, x.Command); x.observer != nil {
		x.observer.Ended(x.Message, fate)
		x.observer = nil
	}
}

// closed is told that one direction has ended. Until the other has too, a held message may yet arrive.
func (c *conn) closed(dir traffic.Direction) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.gone[dir])
	if c.ended[dir] = true; !c.ended[1-dir] {
		return
	}
	for _, x := range c.unanswered() {
		switch {
		case x.Reply != nil:
			c.end(x, traffic.ReplyLost)
		case x.delivered:
			c.end(x, traffic.Unknown)
		default:
			c.end(x, traffic.RequestLost)
		}
	}
}

// giveUp ends the commands whose replies will pass unread.
func (c *conn) giveUp() {
	for _, x := range c.unanswered() {
		c.end(x, traffic.Unknown)
	}
	c.decoder = nil
}

func (c *conn) unanswered() []*exchange {
	return slices.SortedFunc(maps.Values(c.open), func(a, b *exchange) int { return cmp.Compare(a.Seq, b.Seq) })
}
