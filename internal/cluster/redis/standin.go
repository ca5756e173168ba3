package redis

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/reexec"
)

const standInRole = "miniredis"

func init() { reexec.Play(standInRole, serveStandIn) }

// standIn is miniredis in child processes, for a machine with no Redis.
type standIn struct{ masters }

func (*standIn) Product() cluster.Product {
	return cluster.Product{Name: "miniredis (stand-in)", Runtime: cluster.Embedded, StandIn: true}
}

func (s *standIn) Boot(ctx context.Context, c *cluster.Cluster) error {
	s.cluster = c
	if len(c.Settings) > 0 {
		return fmt.Errorf("%w: the Redis stand-in takes no settings; `make deps` installs the real server", backend.ErrUnsupported)
	}
	if err := c.AddServers(); err != nil {
		return err
	}
	return cluster.Each(c.Servers, func(n *cluster.Node) error {
		n.Argv = reexec.Command(standInRole, n.Port.Addr())
		n.Version = cluster.ModuleVersion("github.com/alicebob/miniredis/v2")
		n.ReadsClock = true
		return n.Start(ctx)
	})
}

func serveStandIn(args []string) int {
	m := miniredis.NewMiniRedis()
	if err := m.StartAddr(args[0]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	keeper := &timekeeper{redis: m, last: clock.Now().Round(0)}
	m.Server().SetPreHook(keeper.beforeCommand)
	select {} // until the supervisor kills us
}

// timekeeper gives miniredis what it lacks: a wall clock that expires keys. It
// moves before each command and not on a ticker, so that a key set just after a
// pause does not lose the length of that pause.
type timekeeper struct {
	redis   *miniredis.Miniredis
	clients sync.Map // of *server.Peer

	mu   sync.Mutex
	last time.Time
}

func (t *timekeeper) beforeCommand(peer *server.Peer, _ string, _ ...string) (handled bool) {
	if peer.Ctx == nil {
		t.clients.Store(peer, true)
		peer.OnDisconnect(func() { t.clients.Delete(peer) })
	} else if _, ok := t.clients.Load(peer); !ok {
		return false // a script's own call: time stands still, and miniredis is locked
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now := clock.Now().Round(0)
	t.redis.FastForward(now.Sub(t.last))
	t.redis.SetTime(now)
	t.last = now
	return false
}
