package redis

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/wire"
)

// findPeered finds the server for a backend whose servers talk to each other.
func findPeered(site cluster.Site) (string, error) {
	switch {
	case site.Runtime == cluster.Embedded:
		return "", fmt.Errorf("%w: the Redis stand-in has no replication; use --runtime local", backend.ErrUnsupported)
	case runtime.GOOS != "linux":
		return "", fmt.Errorf("%w: partitioning Redis servers takes a loopback address for each, as Linux has", backend.ErrUnsupported)
	}
	return findServer(site)
}

// sourceOf is the address that a server dials from.
func sourceOf(c *cluster.Cluster, n *cluster.Node) string {
	return fmt.Sprintf("127.0.1.%d", slices.Index(c.Servers, n)+1)
}

// wireFront gives one of a server's addresses its front, and behind that a link from each peer that dials it.
func wireFront(c *cluster.Cluster, to *cluster.Node, addr string, peers []*cluster.Node) (_ *front, err error) {
	links := map[string]*wire.Link{}
	for _, from := range peers {
		if from == to {
			continue
		}
		if links[sourceOf(c, from)], err = c.Peer(from, to, addr); err != nil {
			return nil, err
		}
	}
	f, err := openFront(links)
	if err == nil {
		c.OnClose(f.close)
	}
	return f, err
}
