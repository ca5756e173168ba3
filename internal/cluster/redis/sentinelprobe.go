package redis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/cluster"
)

// sentinelTimers, in milliseconds, can be set only while a sentinel runs. In a
// failover, INFO is sent once a second whatever we set. Five ping periods must be
// longer than that, or no replica is eligible; so must four publish periods, or
// another sentinel demotes the new primary before it is announced. The ping period
// is also the pause between dials, so it is below down-after. TILT, which follows
// a pause or a clock jump, would last 30 s.
var sentinelTimers = []any{
	"SENTINEL", "DEBUG", "info-period", 100, "ask-period", 50, "publish-period", 300, "ping-period", 300, "tilt-period", 1000,
}

func (r *replicated) Answers(ctx context.Context, n *cluster.Node) error {
	command := []any{"PING"}
	if r.isSentinel(n) {
		command = sentinelTimers
	}
	_, err := ask(n, func(c *goredis.Client) (any, error) { return c.Do(ctx, command...).Result() })
	return err
}

// Time uses INFO, because a sentinel has no TIME.
func (*replicated) Time(ctx context.Context, n *cluster.Node) (time.Time, error) {
	text, err := infoField(ctx, n, "Server", "server_time_usec")
	if err != nil {
		return time.Time{}, err
	}
	micros, err := strconv.ParseInt(text, 10, 64)
	return time.UnixMicro(micros), err
}

// Leader is the running primary that most sentinels name.
func (r *replicated) Leader(ctx context.Context) (*cluster.Node, error) {
	votes := map[string]int{}
	for _, s := range cluster.Up(r.sentinels) {
		if addr, err := namedPrimary(ctx, s); err == nil {
			votes[addr]++
		}
	}
	for _, n := range cluster.Up(r.nodes) {
		if votes[r.fronts[n].addr()] < quorum {
			continue
		}
		if role, err := infoField(ctx, n, "Replication", "role"); role != "master" {
			return nil, errors.Join(fmt.Errorf("the sentinels name %s, which is not a primary", n.Name), err)
		}
		r.primary.Store(n)
		return n, nil
	}
	return nil, errors.New("the sentinels agree on no running primary")
}

// Serving waits for the dust to settle. While an old primary still takes writes,
// or a failover is yet to end, a grant can be lost to a fault that is already healed.
func (r *replicated) Serving(ctx context.Context) error {
	primary, err := r.Leader(ctx)
	if err != nil {
		return err
	}
	if err := replicates(ctx, primary, len(cluster.Up(r.nodes))-1); err != nil {
		return err
	}
	return cluster.Each(cluster.Up(r.sentinels), func(s *cluster.Node) error { return r.settled(ctx, s, primary) })
}

// replicates writes a canary, since a replica is listed as online before writes reach it.
func replicates(ctx context.Context, primary *cluster.Node, replicas int) error {
	got, err := ask(primary, func(c *goredis.Client) (int64, error) {
		pipe := c.Pipeline()
		pipe.Incr(ctx, "lockpick:canary")
		acknowledged := pipe.Do(ctx, "WAIT", replicas, 50)
		if _, err := pipe.Exec(ctx); err != nil {
			return 0, err
		}
		return acknowledged.Int64()
	})
	if err == nil && int(got) < replicas {
		return fmt.Errorf("%d of %d replicas follow %s", got, replicas, primary.Name)
	}
	return err
}

// settled fails unless a sentinel has heard from every running server in its role,
// and so is ready for the next fault.
func (r *replicated) settled(ctx context.Context, s, primary *cluster.Node) error {
	if tilt, err := infoField(ctx, s, "Sentinel", "sentinel_tilt"); tilt != "0" {
		return errors.Join(fmt.Errorf("%s is in TILT", s.Name), err)
	}
	view, err := viewOf(ctx, s)
	if err != nil {
		return err
	}
	for _, n := range cluster.Up(r.cluster.Servers) {
		want := "slave"
		switch {
		case n == s:
			continue
		case n == primary:
			want = "master"
		case r.isSentinel(n):
			want = "sentinel"
		}
		if seen := view[r.fronts[n].addr()]; seen["flags"] != want || seen["info-refresh"] == "0" {
			return fmt.Errorf("%s sees %s as %q, and not yet as a healthy %s", s.Name, n.Name, seen["flags"], want)
		}
	}
	return nil
}

// viewOf returns what a sentinel knows of each other server, by announced address.
func viewOf(ctx context.Context, s *cluster.Node) (map[string]map[string]string, error) {
	return ask(s, func(c *goredis.Client) (map[string]map[string]string, error) {
		view := map[string]map[string]string{}
		for _, args := range [][]any{{"SENTINEL", "MASTERS"}, {"SENTINEL", "REPLICAS", masterName}, {"SENTINEL", "SENTINELS", masterName}} {
			servers := goredis.NewMapStringStringSliceCmd(ctx, args...)
			if err := c.Process(ctx, servers); err != nil {
				return nil, err
			}
			for _, server := range servers.Val() {
				view[net.JoinHostPort(server["ip"], server["port"])] = server
			}
		}
		return view, nil
	})
}

func namedPrimary(ctx context.Context, s *cluster.Node) (string, error) {
	addr, err := ask(s, func(c *goredis.Client) ([]string, error) {
		return c.Do(ctx, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", masterName).StringSlice()
	})
	if err != nil {
		return "", err
	}
	return net.JoinHostPort(addr[0], addr[1]), nil
}
