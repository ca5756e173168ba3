package clock

import (
	"errors"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/testenv"
)

func TestRedisFollows(t *testing.T) {
	_, err := exec.LookPath("redis-server")
	testenv.Need(t, "redis-server", err == nil)
	dir, err := supervisor.TempDir()
	check(t, err)
	socket, ctx := filepath.Join(dir, "redis"), t.Context()
	server := start(t, proc.Spec{Dir: dir, Argv: []string{"redis-server", "--port", "0", "--unixsocket", socket, "--logfile", "log"}})
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: socket})
	defer func() { check(t, client.Close()) }()
	eventually(t, "Redis answers", func() bool { return client.Ping(ctx).Err() == nil })
	serverTime := func() int64 { return client.Time(ctx).Val().UnixNano() }
	expired := func() bool { return errors.Is(client.Get(ctx, "key").Err(), redis.Nil) }

	c := newClock(t)
	check(t, client.Set(ctx, "key", 1, time.Hour).Err())
	server.follow(c)
	c.Jump(-time.Hour)
	wantTime(t, -time.Hour, time.Microsecond, serverTime)
	if ttl := client.TTL(ctx, "key").Val(); ttl < 110*time.Minute {
		t.Errorf("a backward jump left a TTL of %v", ttl)
	}
	c.Jump(3 * time.Hour)
	wantTime(t, 2*time.Hour, time.Microsecond, serverTime)
	if !expired() {
		t.Error("the key outlived a forward jump")
	}
	check(t, client.Set(ctx, "key", 1, time.Minute).Err())
	c.SetRate(MaxRate)
	eventually(t, "the key expires early", expired)
}
