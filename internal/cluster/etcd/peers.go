package etcd

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/relay"
)

// peerURL is where the others reach a member. They must all use the same URL, so
// a TCP address would put one proxy before all of them. This one names a socket
// file in the working folder of whoever dials, which leads to that pair's own link.
func (m *members) peerURL(n *cluster.Node) string { return "unix://" + m.peerPorts[n].Addr() }

// connectPeers gives each member a socket, and behind it a link, to each other one.
func (m *members) connectPeers() error {
	for _, from := range m.cluster.Servers {
		for _, to := range m.cluster.Servers {
			if from == to {
				continue
			}
			addr := m.peerPorts[to].Addr()
			l, err := m.cluster.Peer(from, to, addr)
			if err != nil {
				return err
			}
			socket, err := listenIn(from.Dir, addr)
			if err == nil {
				err = from.User.Own(filepath.Join(from.Dir, addr))
			}
			if err != nil {
				return fmt.Errorf("make %s's socket to %s: %w", from.Name, to.Name, err)
			}
			m.cluster.OnClose(relay.Serve(socket, func(ctx context.Context, _ net.Conn) (net.Conn, error) {
				return relay.Dial(ctx, l.Addr())
			}))
		}
	}
	return nil
}

// listenIn makes a socket file, which goes when its folder does.
func listenIn(dir, name string) (net.Listener, error) {
	if runtime.GOOS == "linux" {
		// A socket's path is limited to about 100 bytes, and the folder's may be longer.
		folder, err := os.Open(dir)
		if err != nil {
			return nil, err
		}
		defer folder.Close() //nolint:errcheck // It is only named.
		dir = fmt.Sprint("/proc/self/fd/", folder.Fd())
	}
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, name)})
	if err != nil {
		return nil, err
	}
	socket.SetUnlinkOnClose(false)
	return socket, nil
}
