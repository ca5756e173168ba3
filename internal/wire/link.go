// Package wire puts a Toxiproxy between two processes and steers what it lets through.
// Its sub-packages are the codecs, with which a link reads what it carries.
package wire

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	toxiproxy "github.com/Shopify/toxiproxy/v2"

	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/traffic"
)

// Link carries the connections that From opens to To.
type Link struct {
	From, To string

	port  *port.Port
	proxy *toxiproxy.Proxy
	ways  [2]*way

	codec    traffic.Codec
	own      atomic.Pointer[traffic.Addresses]
	observer atomic.Pointer[traffic.Observer]
	newest   *conn // Only Toxiproxy's accepting goroutine uses it.

	mu       sync.Mutex
	refusals int
	closed   bool
}

// Open starts a link to the address upstream, and reads its traffic with the codec.
func Open(from, to, upstream string, codec traffic.Codec) (*Link, error) {
	reserved, err := port.Reserve()
	if err != nil {
		return nil, err
	}
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), logger)
	l := &Link{From: from, To: to, port: reserved, codec: codec}
	l.own.Store(new(traffic.Addresses))
	l.proxy = toxiproxy.NewProxy(server, l.String(), reserved.Addr(), upstream)
	if err := l.start(); err != nil {
		reserved.Close()
		return nil, fmt.Errorf("open link %s: %w", l, err)
	}
	return l, nil
}

// start adds the one toxic of each direction before any traffic flows, because
// Toxiproxy can hang when toxics come and go under traffic.
func (l *Link) start() error {
	for dir, stream := range [...]string{traffic.Request: "upstream", traffic.Reply: "downstream"} {
		spec := fmt.Sprintf(`{"type":%q,"stream":%q}`, toxicName, stream)
		added, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(spec))
		if err != nil {
			return err
		}
		l.ways[dir] = newWay()
		*added.Toxic.(*toxic) = toxic{l, traffic.Direction(dir)}
	}
	return l.proxy.Start()
}

func (l *Link) String() string { return l.From + "→" + l.To }

// Addr is where From dials.
func (l *Link) Addr() string { return l.port.Addr() }

// Port is the port of Addr.
func (l *Link) Port() int { return l.port.Number }

// Observe has an observer told of the messages from now on.
func (l *Link) Observe(o traffic.Observer) { l.observer.Store(&o) }

// Rewrite has the addresses that a server announces replaced on the connections to come.
func (l *Link) Rewrite(own traffic.Addresses) { l.own.Store(&own) }

// Used reports whether From has ever sent a byte on the link, delivered or not.
func (l *Link) Used() bool { return l.ways[traffic.Request].used.Load() }

// Reset closes every open connection, dropping what was held, and returns how
// many there were.
func (l *Link) Reset() int {
	return max(l.ways[traffic.Request].reset(), l.ways[traffic.Reply].reset())
}

// Refuse resets the link and refuses new connections until undone.
func (l *Link) Refuse() (undo func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusals++
	l.proxy.Stop()
	l.Reset()
	return func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.refusals--; l.refusals > 0 || l.closed {
			return nil
		}
		return l.proxy.Start()
	}
}

// Close ends the link and its connections.
func (l *Link) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.proxy.Stop()
	for _, w := range l.ways {
		w.close()
	}
	l.port.Close()
}
