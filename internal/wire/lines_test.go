package wire

import (
	"bytes"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/traffic"
)

// lineDecoder reads a protocol of lines, in which replies come in the order of their requests.
//
//	GET k       a request or a reply, named by its first word
//	SET k \     a line whose message goes on
//	QUIET       a request with no reply
//	CANCEL      no message: the requests so far will get no reply
//	BLOB 12     a frame of so many bytes in all
//	!news       a push
//	?           garbage
type lineDecoder struct {
	waiting []*traffic.Command
	errors  map[*traffic.Command]string
	begun   [2]string // the lines so far of a message
	most    *atomic.Int64
}

func (d *lineDecoder) Decode(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	d.most.Store(max(d.most.Load(), int64(len(data))))
	first, _, whole := bytes.Cut(data, []byte("\n"))
	if data[0] == '?' {
		return traffic.Frame{}, errors.New("garbage")
	} else if !whole {
		return traffic.Frame{}, nil
	}
	frame := traffic.Frame{Size: len(first) + 1}
	if size, ok := strings.CutPrefix(string(first), "BLOB "); ok {
		if frame.Size, _ = strconv.Atoi(size); len(data) < min(frame.Size, traffic.MaxFrame) {
			return traffic.Frame{}, nil
		}
	}
	text, more := strings.CutSuffix(d.begun[dir]+string(first), `\`)
	name, _, _ := strings.Cut(text, " ")
	switch d.begun[dir] = ""; {
	case more:
		frame.More, d.begun[dir] = true, name+" "
	case name == "CANCEL":
		frame.Abandons, d.waiting = d.waiting, nil
	case dir == traffic.Request:
		if frame.Request = (&traffic.Command{Name: name, Text: text, Unanswered: name == "QUIET"}); !frame.Request.Unanswered {
			d.waiting = append(d.waiting, frame.Request)
		}
	case strings.HasPrefix(name, "!"):
		frame.Reply = &traffic.Answer{Name: name, Text: text}
	default:
		frame.Reply, d.waiting = &traffic.Answer{To: d.waiting[0], Text: text}, d.waiting[1:]
		if with := d.errors[frame.Reply.To]; with != "" {
			frame.Reply.Text, frame.Replace = with, []byte(with+"\n")
		}
	}
	return frame, nil
}

func (d *lineDecoder) Refuse(request *traffic.Command, _ []byte, with string) ([]byte, bool) {
	d.errors[request] = with
	return []byte("NOOP\n"), true
}

// talk is one connection in that protocol.
type talk struct {
	*Link
	t              *testing.T
	client, server net.Conn
	seq            atomic.Int64
	most           atomic.Int64 // bytes that the decoder was shown at once
	ended          chan string
	unread         atomic.Pointer[error]
}

func newTalk(t *testing.T) *talk {
	c := &talk{t: t, ended: make(chan string, 100)}
	link, connect := pairWith(t, traffic.Codec{Open: func(traffic.Addresses) traffic.Decoder {
		return &lineDecoder{errors: map[*traffic.Command]string{}, most: &c.most}
	}})
	link.Observe(c)
	c.Link = link
	c.client, c.server = connect()
	return c
}

func (c *talk) Began(traffic.Message) int64 { return c.seq.Add(1) }

func (c *talk) Unread(_ traffic.Message, why error) { c.unread.Store(&why) }

func (c *talk) Ended(m traffic.Message, fate traffic.Fate) {
	var words []string
	if m.Command != nil {
		words = append(words, m.Command.Text)
	}
	if m.Reply != nil {
		words = append(words, "→", m.Reply.Text)
	}
	fates := [...]string{
		traffic.Delivered: "delivered", traffic.Refused: "refused", traffic.RequestLost: "request lost", traffic.ReplyLost: "reply lost", traffic.Unknown: "unknown",
	}
	c.ended <- strings.Join(words, " ") + ": " + fates[fate]
}

// ends waits for the next commands to end.
func (c *talk) ends(want ...string) {
	c.t.Helper()
	for _, line := range want {
		select {
		case got := <-c.ended:
			require.Equal(c.t, line, got)
		case <-time.After(10 * time.Second):
			require.FailNow(c.t, "no command ended", "want %q", line)
		}
	}
}

func (c *talk) ask(text string) {
	c.t.Helper()
	send(c.t, c.client, text)
	receive(c.t, c.server, text)
}

func (c *talk) answer(text string) {
	c.t.Helper()
	send(c.t, c.server, text)
	receive(c.t, c.client, text)
}

func (c *talk) trap(dir traffic.Direction, nth int, command string) *Trap {
	return NewTrap(traffic.Match{Dir: dir, Nth: nth, Command: command}, c.Link)
}

func (c *talk) sprung(trap *Trap) {
	c.t.Helper()
	select {
	case <-trap.Sprung():
	case <-time.After(10 * time.Second):
		require.FailNow(c.t, "the trap did not spring")
	}
}
