package resp_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"
	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/wire/resp"
)

func TestErrorsAreTheServersOwnByteForByte(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = silent.Close() }()
	follow := "REPLICAOF " + strings.Replace(silent.Addr().String(), ":", " ", 1)
	const script = `EVAL "local n = redis.call('get', 'k')\nreturn redis.call('set', 'k', 1)" 0`
	addr := startRedis(t)
	for _, c := range []struct{ with, cause, name, commands string }{
		{"READONLY", follow, "SET", "SET k 1;GET k"},
		{"READONLY", follow, "EVAL", script},
		{"readonly", follow, "SET", "MULTI;GET k;SET k 1;EXEC;GET k"},
		{"OOM", "CONFIG SET maxmemory 1", "INCR", "INCR k;GET k"},
		{"OOM", "CONFIG SET maxmemory 1", "EVAL", script},
		{"NOREPLICAS", "CONFIG SET min-replicas-to-write 1", "DEL", "DEL k"},
		{"MASTERDOWN", follow + ";CONFIG SET replica-serve-stale-data no", "GET", "GET k"},
		{"NOSCRIPT", "SCRIPT FLUSH", "EVALSHA", "EVALSHA " + strings.Repeat("0", 40) + " 0"},
	} {
		link, commands := open(t, addr), strings.Split(c.commands, ";")
		link.Refuse(c.name, c.with)
		injected := converse(t, link.Addr(), commands...)
		converse(t, addr, strings.Split(c.cause, ";")...)
		require.Equal(t, converse(t, addr, commands...), injected, c)
		converse(t, addr, "REPLICAOF NO ONE", "CONFIG SET maxmemory 0 min-replicas-to-write 0 replica-serve-stale-data yes")
	}
}

func TestARefusalEndsATransactionWithNothingApplied(t *testing.T) {
	for name, start := range map[string]func(*testing.T) string{
		"redis":     startRedis,
		"miniredis": func(t *testing.T) string { return miniredis.RunT(t).Addr() },
	} {
		t.Run(name, func(t *testing.T) {
			addr := start(t)
			for command, want := range map[string]string{
				"SET":  "EXECABORT Transaction discarded because of previous errors.",
				"EXEC": "EXECABORT Transaction discarded because of: OOM command not allowed when used memory > 'maxmemory'.",
			} {
				link := open(t, addr)
				link.Refuse(command, "OOM")
				var pipeline string // miniredis takes no inline commands.
				for line := range strings.SplitSeq("WATCH w;MULTI;INCR n;SET k 1;EXEC;INCR w;MULTI;EXISTS n k;EXEC", ";") {
					pipeline += array("*", strings.Fields(line)...)
				}
				converse(t, link.Addr(), pipeline)
				require.Subset(t, link.Lines(), []string{"EXEC: EXEC ⇒ " + want, "EXEC: EXEC → [0]"})
			}
		})
	}
}

func TestGoRedisTakesEachErrorAndGoesOn(t *testing.T) {
	ctx, addr := t.Context(), startRedis(t)
	for _, protocol := range []int{2, 3} {
		link := open(t, addr)
		client := connect(t, link.Addr(), protocol)
		for _, with := range resp.Codec.Errors {
			id := client.ClientID(ctx).Val()
			link.Refuse("SET", with)
			require.True(t, goredis.HasErrorPrefix(client.Set(ctx, "k", 1, 0).Err(), with+" "))
			require.ErrorIs(t, client.Get(ctx, "k").Err(), goredis.Nil)
			if with != "READONLY" { // On that, go-redis hangs up to find the primary.
				require.Equal(t, id, client.ClientID(ctx).Val())
			}
		}
		link.Refuse("EVALSHA", "NOSCRIPT")
		count := goredis.NewScript(`return redis.call("incr", KEYS[1])`)
		require.NoError(t, count.Load(ctx, client).Err())
		require.EqualValues(t, 1, count.Run(ctx, client, []string{fmt.Sprint("n", protocol)}).Val())
	}
}

func TestRedisPyTakesAnErrorAndGoesOn(t *testing.T) {
	link := open(t, startRedis(t))
	link.Refuse("SET", "READONLY")
	link.Refuse("EVALSHA", "NOSCRIPT")
	require.Equal(t, "refused None\nTrue None True\n", output(t, python(t, `
r = redis.from_url("redis://" + sys.argv[1])
me, lock = r.client_id(), r.lock("stock", timeout=60)
r.script_load(lock.LUA_RELEASE_SCRIPT)
try:
    lock.acquire()
except redis.ReadOnlyError:
    print("refused", r.get("stock"))
granted = lock.acquire(token="t")
lock.release()
print(granted, r.get("stock"), r.client_id() == me)`, link.Addr())))
	require.Contains(t, link.Lines(), "SET: SET stock t PX 60000 NX → OK")
	require.Regexp(t, `EVALSHA 1 stock t script: local token = redis.call\('get', KEYS\[1\]\) .* → 1`, link.Lines())
}

func TestNodeRedisTakesAnErrorAndGoesOn(t *testing.T) {
	link := open(t, startRedis(t))
	link.Refuse("SET", "LOADING")
	require.Equal(t, "LOADING Redis is loading the dataset in memory,,OK,true\n", output(t, node(t, `;(async () => {
		const r = redis.createClient({url: "redis://" + process.argv[1]})
		await r.connect()
		const me = await r.clientId(), take = () => r.set("stock", "t", {NX: true, PX: 60000})
		const pipelined = await Promise.all([take().catch(e => e.message), r.get("stock"), take()])
		console.log([...pipelined, await r.clientId() === me].join())
		await r.quit()
	})()`, link.Addr())))
	require.Contains(t, link.Lines(), "SET: SET stock t PX 60000 NX → OK")
	link.Save("node-redis")
}

func TestTheErrorsOfACommandFollowTheServersFlags(t *testing.T) {
	known, err := connect(t, startRedis(t), 2).Command(t.Context()).Result()
	require.NoError(t, err)
	for name, info := range known {
		if name == "sync" || name == "psync" {
			continue
		}
		for _, e := range request(t, resp.Codec.Open(nil), name).Errors {
			switch e {
			case "READONLY", "MISCONF", "NOREPLICAS":
				require.Contains(t, info.Flags, "write", name)
			case "OOM":
				require.Contains(t, info.Flags, "denyoom", name)
			case "LOADING":
				require.NotContains(t, info.Flags, "loading", name)
			case "BUSY":
				require.NotContains(t, info.Flags, "allow_busy", name)
			case "MASTERDOWN":
				require.NotContains(t, info.Flags, "stale", name)
			}
		}
	}
}
