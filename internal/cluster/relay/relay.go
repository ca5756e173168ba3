// Package relay passes connections on, where servers cannot be pointed straight at their links.
package relay

import (
	"context"
	"io"
	"net"
	"sync"
)

// Connector opens the far side of a caller's connection. An error hangs up on the caller.
type Connector func(ctx context.Context, caller net.Conn) (net.Conn, error)

// Dial opens a TCP connection for a Connector.
func Dial(ctx context.Context, addr string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", addr)
}

// Serve relays the listener's connections until stop, which closes it and them.
func Serve(listener net.Listener, connect Connector) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { carry(ctx, caller, connect) })
		}
	})
	return func() {
		cancel()
		_ = listener.Close() // nothing is written to it
		running.Wait()
	}
}

// carry ends when either side closes. The other sees a broken connection, and dials again.
func carry(ctx context.Context, caller net.Conn, connect Connector) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	// Only closing ends a write to a partitioned link.
	context.AfterFunc(ctx, func() { _ = caller.Close() })
	far, err := connect(ctx, caller)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = far.Close() })
	var copying sync.WaitGroup
	for to, from := range map[net.Conn]net.Conn{far: caller, caller: far} {
		copying.Go(func() {
			_, _ = io.Copy(to, from)
			hangUp()
		})
	}
	copying.Wait()
}
