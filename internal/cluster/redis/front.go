package redis

import (
	"context"
	"io"
	"net"
	"sync"

	"github.com/lockpick/lockpick/internal/cluster/link"
	"github.com/lockpick/lockpick/internal/cluster/port"
)

// front is the one address by which all its peers know a server. Sentinel passes
// addresses around, so they can't differ from caller to caller. The front tells
// callers apart by their source address, and hands each to its own link.
type front struct {
	listener net.Listener
	links    map[string]*link.Link // by source IP
	stop     context.CancelFunc
	running  sync.WaitGroup
}

func openFront(links map[string]*link.Link) (*front, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(port.Host, "0"))
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	f := &front{listener: listener, links: links, stop: stop}
	f.running.Go(func() { f.accept(ctx) })
	return f, nil
}

func (f *front) addr() string { return f.listener.Addr().String() }

func (f *front) port() int { return f.listener.Addr().(*net.TCPAddr).Port }

func (f *front) close() {
	_ = f.listener.Close() // nothing is written to it
	f.stop()
	f.running.Wait()
}

func (f *front) accept(ctx context.Context) {
	for {
		caller, err := f.listener.Accept()
		if err != nil {
			return
		}
		f.running.Go(func() { f.forward(ctx, caller) })
	}
}

// forward hangs up on a stranger, whose traffic no fault could reach.
func (f *front) forward(ctx context.Context, caller net.Conn) {
	defer caller.Close() //nolint:errcheck // The caller sees any failure as a broken connection.
	l := f.links[caller.RemoteAddr().(*net.TCPAddr).IP.String()]
	if l == nil {
		return
	}
	proxy, err := net.Dial("tcp", l.Addr())
	if err != nil {
		return
	}
	// A write to a partitioned link can block for good.
	defer context.AfterFunc(ctx, func() { _ = proxy.Close() })()
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	f.running.Go(func() { pipe(proxy, caller) })
	pipe(caller, proxy)
}
