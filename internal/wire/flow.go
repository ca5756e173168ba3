package wire

import (
	"time"

	"github.com/Shopify/toxiproxy/v2/toxics"

	"github.com/lockpick/lockpick/internal/traffic"
)

// patience is how long the start of a message waits for its rest. Then it is passed on,
// so that bytes which only look unfinished cannot hang a connection.
const patience = time.Second

// flow is one direction of one connection. It gathers bytes into whole messages, and shows
// those to the traps. Its methods return false once the connection is to be closed.
type flow struct {
	way  *way
	dir  traffic.Direction
	conn *conn
	stub *toxics.ToxicStub
	cut  <-chan struct{}

	arrived time.Time // when the latest bytes came
	unread  []byte    // the start of the next frame
	early   int       // how much of that has been passed on already
	skip    int       // what is still to come of a frame too large to gather
	kept    []byte    // the frames of a message whose last one is to come
	begun   bool      // some of that message has been passed on already

	ready   []byte      // bytes to deliver
	carried []*exchange // whose requests or replies end in them
}

// caught is a whole message, on its way past the traps.
type caught struct {
	traffic.Message
	conn     *conn
	exchange *exchange // nil if it is unread
	data     []byte
	intact   bool // data is all of it
}

func (f *flow) run() {
	for open := true; open; {
		var impatient <-chan time.Time
		if len(f.kept) > 0 || len(f.unread) > f.early {
			impatient = time.After(patience)
		}
		select {
		case <-f.cut:
			return
		case <-impatient:
			open = f.passUnfinished()
		case chunk := <-f.stub.Input:
			if chunk == nil {
				_ = f.passUnfinished() && f.whileHeld(nil, nil) // a close crosses no partition either
				return
			}
			f.way.used.Store(true)
			f.arrived = chunk.Timestamp
			open = f.take(chunk.Data) && f.send()
		}
	}
}

func (f *flow) take(data []byte) bool {
	if n := min(f.skip, len(data)); n > 0 {
		f.ready, data, f.skip = join(f.ready, data[:n:n]), data[n:], f.skip-n
	}
	for f.unread = join(f.unread, data); len(f.unread) > 0; {
		frame, m := f.conn.decode(f.dir, f.unread)
		if frame.Size == 0 {
			break
		}
		f.keep(frame)
		switch {
		case m != nil:
			if !f.trapped(m) {
				return false
			}
		case !frame.More:
			f.ready, f.kept, f.begun = join(f.ready, f.kept), nil, false
		case f.skip > 0 || len(f.kept) > traffic.MaxFrame:
			f.ready, f.kept, f.begun = join(f.ready, f.kept), nil, true
		}
	}
	return true
}

// keep moves a frame from the unread bytes to its message.
func (f *flow) keep(frame traffic.Frame) {
	size := min(frame.Size, len(f.unread))
	own := f.unread[min(f.early, size):size:size]
	if frame.Replace != nil && len(own) == frame.Size {
		own = frame.Replace
	}
	f.kept, f.unread = join(f.kept, own), f.unread[size:]
	f.begun = f.begun || f.early > 0
	f.early, f.skip = max(0, f.early-size), frame.Size-size
}

// trapped shows the message that has just ended to the traps, and makes it ready once they let it go.
func (f *flow) trapped(m *caught) bool {
	m.data, m.intact = f.kept, !f.begun && f.skip == 0
	f.kept, f.begun = nil, false
	// What came before the message must not wait with it.
	if f.way.trapping() && !f.send() {
		return false
	}
	last := false
	for _, t := range f.way.count(m) {
		select {
		case <-f.cut:
			return false
		case <-t.freed:
			if last = last || t.ending == deliveredLast; t.ending == dropped {
				return false
			}
		}
	}
	if f.ready = join(f.ready, m.data); m.exchange != nil {
		f.carried = append(f.carried, m.exchange)
	}
	if last {
		f.send()
	}
	return !last
}

func (f *flow) passUnfinished() bool {
	f.ready = append(join(f.ready, f.kept), f.unread[f.early:]...)
	f.kept, f.begun, f.early = nil, true, len(f.unread)
	return f.send()
}

// join appends, but spares the copy in the usual case of one whole message in one read.
func join(a, b []byte) []byte {
	if len(a) == 0 {
		return b[:len(b):len(b)]
	}
	return append(a, b...)
}
