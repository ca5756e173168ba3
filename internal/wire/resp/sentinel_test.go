package resp_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/redis"
	"github.com/lockpick/lockpick/internal/traffic"
)

func TestSentinelClientsStayOnTheirOwnLinksThroughAFailover(t *testing.T) {
	ctx, c := t.Context(), clustertest.Start(t, redis.Sentinel, 3, time.Second)
	access, err := c.Connect("a")
	require.NoError(t, err)
	var own []string
	for _, l := range access.Links {
		t.Cleanup(l.Close)
		own = append(own, l.Addr())
		require.Contains(t, access.Params["addresses"], l.Addr()+"="+l.Addr())
	}
	writers := map[string]func() error{}
	for _, protocol := range []int{2, 3} {
		client := goredis.NewFailoverClient(&goredis.FailoverOptions{
			MasterName: access.Params["master"], SentinelAddrs: access.Endpoints, Protocol: protocol, MaxRetries: -1, ContextTimeoutEnabled: true,
		})
		t.Cleanup(func() { _ = client.Close() })
		writers[fmt.Sprint("go-redis ", protocol)] = func() error {
			ctx, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
			defer cancel()
			return client.Incr(ctx, "n").Err()
		}
	}
	writers["redis-py"] = pythonWriter(t, access.Params["master"], access.Endpoints)
	check := func(primary int) {
		for name, write := range writers {
			require.Eventually(t, func() bool { return write() == nil }, patience, 10*tick, name)
			heal := access.Links[primary].Impair(traffic.Request, traffic.Impairment{Hold: true})
			require.Error(t, write(), "%s got past a partition", name)
			heal()
		}
	}
	check(0)

	// The primary names a replica, and a replica and a sentinel name the primary.
	for asked, named := range map[int]int{0: 1, 1: 0, 3: 0} {
		require.Contains(t, connect(t, own[asked], 3).Info(ctx).Val(), strconv.Itoa(access.Links[named].Port()))
	}
	require.Contains(t, converse(t, own[1], "ROLE"), fmt.Sprintf(":%d\r\n", access.Links[0].Port()))

	news := connect(t, access.Endpoints[0], 2).Subscribe(ctx, "+switch-master")
	defer func() { _ = news.Close() }()
	_, err = news.ReceiveTimeout(ctx, patience)
	require.NoError(t, err)
	require.NoError(t, c.Servers[0].Kill())
	switched, err := news.ReceiveTimeout(ctx, patience)
	require.NoError(t, err)
	leader, err := c.Leader(ctx)
	require.NoError(t, err)
	next := slices.Index(c.Servers, leader)
	require.Equal(t, strings.ReplaceAll("lockpick "+own[0]+" "+own[next], ":", " "), switched.(*goredis.Message).Payload)
	check(next)
}

// pythonWriter returns a function that has one redis-py client write to the primary.
func pythonWriter(t *testing.T, master string, sentinels []string) func() error {
	cmd := python(t, `
from redis.sentinel import Sentinel
primary = Sentinel([a.split(":") for a in sys.argv[2:]], socket_timeout=0.3).master_for(sys.argv[1])
for _ in sys.stdin:
    try:
        print(primary.incr("n"), flush=True)
    except redis.RedisError as e:
        print(type(e).__name__, flush=True)`, append([]string{master}, sentinels...)...)
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it.
	return func() error {
		var answer string
		_, _ = fmt.Fprintln(in) // The read fails too.
		if _, err := fmt.Fscanln(out, &answer); err != nil {
			return err
		}
		_, err := strconv.Atoi(answer)
		return err
	}
}
