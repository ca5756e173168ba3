package hunt

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/cluster"
)

// site is a cluster, and the clients that are kept on it.
type site struct {
	*cluster.Cluster // nil until a spare is needed
	pool             *client.Pool
}

func (s *site) close() {
	if s.pool.Trim(0); s.Cluster != nil {
		s.Close()
		s.Cluster = nil
	}
}

// spares holds the clusters for the trials that strike servers.
type spares struct {
	idle  chan *site
	all   []*site
	dir   string
	start func(ctx context.Context, logs string) (*cluster.Cluster, error)
}

// slowBoot marks servers too costly to have many clusters of.
const slowBoot = time.Second

// spareCount fits the number of spare clusters to what one costs.
func spareCount(s servers, boot time.Duration) int {
	if cores := runtime.GOMAXPROCS(0); boot > slowBoot || s.led() {
		return min(cores, 4)
	}
	return min(2*runtime.GOMAXPROCS(0), 16)
}

// await returns once a cluster is idle, or false at the end of ctx.
func (s *spares) await(ctx context.Context) bool {
	for len(s.idle) == 0 && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	return ctx.Err() == nil
}

func (s *spares) borrow(ctx context.Context) (spare *site, err error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case spare = <-s.idle:
	}
	if spare.Cluster != nil {
		return spare, nil
	}
	logs, err := os.MkdirTemp(s.dir, "servers-")
	if err == nil {
		spare.Cluster, err = s.start(ctx, logs)
	}
	if err != nil {
		s.idle <- spare
	}
	return spare, err
}

func (s *spares) giveBack(spare *site, spoilt bool) {
	if spoilt {
		spare.close()
	}
	s.idle <- spare
}
