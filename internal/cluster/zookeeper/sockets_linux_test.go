package zookeeper

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
)

// socket is a row of /proc/net/tcp.
type socket struct {
	local, remote string
	listens       bool
}

// sockets returns the TCP sockets of the process that works in the node's folder.
func sockets(t *testing.T, n *cluster.Node) (found []socket) {
	open := map[string]bool{}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if dir, _ := os.Readlink(process + "/cwd"); dir == n.Dir {
			fds, _ := filepath.Glob(process + "/fd/*")
			for _, fd := range fds {
				target, _ := os.Readlink(fd)
				open[target] = true
			}
		}
	}
	v4, err := os.ReadFile("/proc/net/tcp")
	must(t, err)
	v6, _ := os.ReadFile("/proc/net/tcp6") // absent without IPv6
	for row := range strings.Lines(string(v4) + string(v6)) {
		if f := strings.Fields(row); open["socket:["+f[9]+"]"] {
			found = append(found, socket{local: f[1], remote: f[2], listens: f[3] == "0A"})
		}
	}
	return found
}

func TestMembersListenOnLoopbackAndMeetOnlyThroughLinks(t *testing.T) {
	c := clustertest.Start(t, Backend, 3, time.Second)
	// The others dial a restarted n1 back, at the address that its handshake names.
	must(t, c.Servers[0].Kill())
	must(t, c.Servers[0].Start(t.Context()))
	must(t, c.AwaitServing(t.Context()))

	var all []socket
	for _, n := range c.Servers {
		all = append(all, sockets(t, n)...)
	}
	listening, connections := map[string]bool{}, 0
	for _, s := range all {
		if s.listens {
			listening[s.local] = true
		}
		if !strings.HasPrefix(s.local, "0100007F:") {
			t.Errorf("a member is bound to %s", s.local)
		}
	}
	for _, s := range all {
		if !s.listens {
			connections++
		}
		if listening[s.remote] {
			t.Errorf("a member is connected straight to another, at %s", s.remote)
		}
	}
	// Three client ports, three election ports and the leader's; two followers.
	if len(listening) != 7 || connections < 4 {
		t.Errorf("saw %d listening ports and %d connections", len(listening), connections)
	}
}
