package wire

import (
	"github.com/Shopify/toxiproxy/v2/toxics"

	"github.com/lockpick/lockpick/internal/traffic"
)

const toxicName = "lockpick"

func init() { toxics.Register(toxicName, new(toxic)) }

// toxic is the only Toxiproxy toxic that we use. Every network fault steers it.
type toxic struct {
	link *Link
	dir  traffic.Direction
}

// GetBufferSize lets messages queue behind a delayed one with their own timestamps.
func (*toxic) GetBufferSize() int { return 128 }

// NewState gives both directions of a connection the same state. Toxiproxy starts
// them one after the other, requests first, before it accepts another connection.
func (t *toxic) NewState() any {
	if t.dir == traffic.Request {
		t.link.newest = newConn(t.link)
	}
	return t.link.newest
}

// Pipe carries one direction of one connection.
func (t *toxic) Pipe(stub *toxics.ToxicStub) {
	way, conn := t.link.ways[t.dir], stub.State.(*conn)
	if cut, ok := way.join(); ok {
		(&flow{way: way, dir: t.dir, conn: conn, stub: stub, cut: cut}).run()
		way.leave(cut)
	}
	conn.closed(t.dir)
	stub.Close()
	for range stub.Input { // lets Toxiproxy's reader finish
	}
}
