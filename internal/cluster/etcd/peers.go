package etcd

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/lockpick/lockpick/internal/cluster"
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
			socket, err := listenIn(from.Dir, addr)
			if err != nil {
				return fmt.Errorf("make %s's socket to %s: %w", from.Name, to.Name, err)
			}
			// Clean-up runs last first, so the link closes before we wait for its connections.
			var relays sync.WaitGroup
			m.cluster.OnClose(func() {
				_ = socket.Close()
				relays.Wait()
			})
			l, err := m.cluster.Peer(from, to, addr)
			if err != nil {
				return err
			}
			relays.Go(func() {
				for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
					relays.Go(func() { relay(conn, l.Addr()) })
				}
			})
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

// relay joins a connection to an address, until either side closes.
func relay(near net.Conn, addr string) {
	far, err := net.Dial("tcp", addr)
	if err != nil {
		_ = near.Close() // the link is refusing, and the member will dial again
		return
	}
	pour := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	var back sync.WaitGroup
	back.Go(func() { pour(near, far) })
	pour(far, near)
	back.Wait()
}
