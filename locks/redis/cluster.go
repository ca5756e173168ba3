package redis

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/locks"
)

// Cluster is the name of the backend whose keys are spread over several masters.
const Cluster = "redis-cluster"

// ClusterKind describes Kind where that backend is its usual one.
var ClusterKind = locks.Kind{
	Name: Cluster, Summary: "the lock redis, on the master of its slot; it follows MOVED and ASK",
	Backends: []string{Cluster}, Caps: Kind.Caps, Params: params, Open: Kind.Open,
}

// clusterKey is Key with a hash tag, which puts a lock and its token counter in one slot whatever its name.
func clusterKey(name string) string { return "lock:{:" + url.PathEscape(name) + "}" }

// maxRedirects is more than one migration and one failover take.
const maxRedirects = 5

// router sends each script to the master of its key. A redirect says that a command did not run, so
// it follows those. Unlike go-redis's own cluster client, it never resends after any other error.
type router struct {
	endpoints []string
	timeout   time.Duration
	next      atomic.Int64 // the endpoint to ask about a key whose master is not known
	clients   sync.Map     // by address
	last      atomic.Pointer[string]
}

func (r *router) DialHook(next goredis.DialHook) goredis.DialHook { return next }

func (r *router) ProcessPipelineHook(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
	return next
}

func (r *router) ProcessHook(goredis.ProcessHook) goredis.ProcessHook { return r.process }

// process begins with the master that served last, which is right for as long as a process keeps to one lock.
func (r *router) process(ctx context.Context, cmd goredis.Cmder) (err error) {
	addr, asking := r.endpoints[r.next.Load()%int64(len(r.endpoints))], false
	if last := r.last.Load(); last != nil {
		addr = *last
	}
	for range maxRedirects {
		err = r.send(ctx, addr, cmd, asking)
		answer, answered := errors.AsType[goredis.Error](err)
		if err != nil && !answered {
			r.last.Store(nil)
			r.next.Add(1)
		}
		if !answered {
			break
		}
		words := strings.Fields(answer.Error())
		if len(words) != 3 || words[0] != "MOVED" && words[0] != "ASK" {
			break
		}
		if addr, asking = words[2], words[0] == "ASK"; !asking {
			r.last.Store(&words[2])
		}
	}
	return err
}

func (r *router) send(ctx context.Context, addr string, cmd goredis.Cmder, asking bool) error {
	known, ok := r.clients.Load(addr)
	if !ok {
		known, _ = r.clients.LoadOrStore(addr, NewClient(addr, r.timeout))
	}
	client := known.(*goredis.Client)
	if cmd.SetErr(nil); !asking {
		return client.Process(ctx, cmd)
	}
	_, err := client.Pipelined(ctx, func(p goredis.Pipeliner) error {
		p.Do(ctx, "ASKING")
		return p.Process(ctx, cmd)
	})
	return err
}

func (r *router) close() (err error) {
	for _, client := range r.clients.Range {
		err = errors.Join(err, client.(*goredis.Client).Close())
	}
	return err
}
