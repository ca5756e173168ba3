package redis

import (
	"context"
	"errors"
	"net"

	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/cluster/relay"
	"github.com/lockpick/lockpick/internal/wire"
)

// front is the one address by which all its peers know a server. Sentinel passes
// addresses around, so they can't differ from caller to caller. The front tells
// callers apart by their source address, and hands each to its own link.
type front struct {
	listener net.Listener
	close    func()
}

// openFront takes the links by source IP.
func openFront(links map[string]*wire.Link) (*front, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(port.Host, "0"))
	if err != nil {
		return nil, err
	}
	stop := relay.Serve(listener, func(ctx context.Context, caller net.Conn) (net.Conn, error) {
		l := links[caller.RemoteAddr().(*net.TCPAddr).IP.String()]
		if l == nil {
			return nil, errors.New("no fault could reach a stranger's traffic")
		}
		return relay.Dial(ctx, l.Addr())
	})
	return &front{listener: listener, close: stop}, nil
}

func (f *front) addr() string { return f.listener.Addr().String() }

func (f *front) port() int { return f.listener.Addr().(*net.TCPAddr).Port }
