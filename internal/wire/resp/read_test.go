package resp_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

const release = `if redis.call("get", KEYS[1]) == ARGV[1] then
	return redis.call("del", KEYS[1]) end return 0`

func TestALockReadsTheSameInBothProtocols(t *testing.T) {
	const (
		token  = "9f3c07d1a2b84e65b0c9d7e8f1a2b3c4"
		script = `if redis.call("get", KEYS[1]) == ARGV[1] then return redis.call("del", KEYS[1]) end return 0`
	)
	ctx, addr := t.Context(), startRedis(t)
	for _, protocol := range []int{2, 3} {
		link := open(t, addr)
		client := connect(t, link.Addr(), protocol)
		sha := client.ScriptLoad(ctx, release).Val()
		client.Do(ctx, "set", "lock:stock", token, "NX", "PX", 60000)
		client.Do(ctx, "set", "lock:stock", "two words", "NX", "PX", 60000)
		client.EvalSha(ctx, sha, []string{"lock:stock"}, token)
		_, err := client.TxPipelined(ctx, func(p goredis.Pipeliner) error {
			p.Get(ctx, "lock:stock")
			return p.Del(ctx, "lock:stock").Err()
		})
		require.ErrorIs(t, err, goredis.Nil)
		client.Do(ctx, "incr")
		require.Equal(t, []string{
			"SCRIPT: SCRIPT LOAD " + script + " → " + sha[:8] + "…",
			"SET: SET lock:stock 9f3c07d1… NX PX 60000 → OK",
			`SET: SET lock:stock "two words" NX PX 60000 → nil`,
			"EVALSHA: EVALSHA 1 lock:stock 9f3c07d1… script: " + script + " → 1",
			"MULTI: MULTI → OK",
			"GET: GET lock:stock → QUEUED",
			"DEL: DEL lock:stock → QUEUED",
			"EXEC: EXEC → [nil, 0]",
			"INCR: INCR ⇒ ERR wrong number of arguments for 'incr' command",
		}, withoutHello(link))
		link.Save(fmt.Sprint("go-redis-", protocol))
	}
}

func TestMessagesArePushes(t *testing.T) {
	ctx, addr := t.Context(), startRedis(t)
	for protocol, pong := range map[int]string{2: `[pong, ""]`, 3: "PONG"} {
		link := open(t, addr)
		news := connect(t, link.Addr(), protocol).Subscribe(ctx, "a", "b")
		receive := func(n int) {
			for range n {
				_, err := news.ReceiveTimeout(ctx, patience)
				require.NoError(t, err)
			}
		}
		require.NoError(t, news.PSubscribe(ctx, "b*"))
		receive(3)
		converse(t, addr, "PUBLISH b freed")
		require.NoError(t, news.Ping(ctx))
		require.NoError(t, news.Unsubscribe(ctx, "a", "b"))
		receive(5)
		require.ElementsMatch(t, []string{
			"SUBSCRIBE: SUBSCRIBE a b → [subscribe, a, 1]",
			"PSUBSCRIBE: PSUBSCRIBE b* → [psubscribe, b*, 3]",
			"push MESSAGE: MESSAGE b freed",
			"push PMESSAGE: PMESSAGE b* b freed",
			"PING: PING → " + pong,
			"UNSUBSCRIBE: UNSUBSCRIBE a b → [unsubscribe, a, 2]",
		}, withoutHello(link))
		link.Save(fmt.Sprint("pubsub-", protocol))
		require.NoError(t, news.Close())
	}
}

// Each line is a command that is sent, and how its reply is read.
func TestRepliesFindTheirCommands(t *testing.T) {
	addr := startRedis(t)
	for name, conversation := range map[string]string{
		"subscriptions": `SUBSCRIBE a a → [subscribe, a, 1]
			SUBSCRIBE b c → [subscribe, b, 2]
			PSUBSCRIBE p → [psubscribe, p, 4]
			UNSUBSCRIBE b → [unsubscribe, b, 3]
			UNSUBSCRIBE → [unsubscribe, ?, 2]
			UNSUBSCRIBE → [unsubscribe, nil, 1]
			RESET → RESET
			RPUSH list message a b → 3
			LRANGE list 0 2 → [message, a, b]`,
		"silence": `CLIENT REPLY SKIP
			INCR n
			INCR n → 2
			CLIENT REPLY OFF
			INCR n
			CLIENT REPLY SKIP
			CLIENT REPLY ON → OK
			CLIENT REPLY OFF
			RESET → RESET
			INCR n → 4`,
		"inline": `SET k "a b" → OK
			STRLEN k → 3`,
	} {
		link := open(t, addr)
		var commands, want []string
		for line := range strings.Lines(conversation) {
			line = strings.TrimSpace(line)
			command, _, _ := strings.Cut(line, " → ")
			commands, want = append(commands, command), append(want, strings.Fields(line)[0]+": "+line)
		}
		converse(t, link.Addr(), commands...)
		// The server leaves its channels in any order.
		anyChannel := strings.NewReplacer("unsubscribe, a,", "unsubscribe, ?,", "unsubscribe, c,", "unsubscribe, ?,")
		got := strings.Split(anyChannel.Replace(strings.Join(link.Lines(), "\n")), "\n")
		require.ElementsMatch(t, append(want, "QUIT: QUIT → OK"), got, name)
		link.Save(name)
	}
}

func TestAPushInsideEXECIsNoElement(t *testing.T) {
	link := open(t, startRedis(t))
	converse(t, link.Addr(), "HELLO 3", "SUBSCRIBE a", "MULTI", "PUBLISH a x", "INCR n", "EXEC", "INCR n")
	require.Subset(t, link.Lines(), []string{"EXEC: EXEC → [1, 1]", "INCR: INCR n → 2"})
}

func TestMonitoredCommandsArePushes(t *testing.T) {
	link := open(t, startRedis(t))
	converse(t, link.Addr(), "MONITOR", `ECHO "a\x41 b"`, "RESET", "PING")
	require.Subset(t, link.Lines(), []string{
		"MONITOR: MONITOR → OK", `ECHO: ECHO "aA b" → "aA b"`, `push MONITOR: ECHO "aA b"`, "RESET: RESET → RESET", "PING: PING → PONG",
	})
}

func TestHugeValuesLeaveTheConnectionReadable(t *testing.T) {
	ctx, link := t.Context(), open(t, startRedis(t))
	client, huge := connect(t, link.Addr(), 2), strings.Repeat("x", 3<<20)
	require.NoError(t, client.Set(ctx, "k", huge, time.Minute).Err())
	require.NoError(t, client.MSet(ctx, "a", huge, "b", huge[:1<<19]).Err())
	require.True(t, client.Get(ctx, "k").Val() == huge)
	require.Len(t, client.MGet(ctx, "k", "a", "none").Val(), 3)
	require.Len(t, client.Eval(ctx, "local t = {} for i = 1, 200000 do t[i] = i end return t", nil).Val(), 200000)
	require.NoError(t, client.Del(ctx, "k").Err())
	lines := link.Lines()
	require.Len(t, lines, 7)
	require.Equal(t, "GET: GET k → "+huge[:100]+"…", lines[3])
	require.Equal(t, "DEL: DEL k → 1", lines[6])
}

func TestNoPasswordIsShown(t *testing.T) {
	link := open(t, startRedis(t))
	replies := converse(t, link.Addr(),
		"AUTH hunter2", "AUTH bob hunter2", "HELLO 2 AUTH bob hunter2", "HELLO 2 AUTH hunter2", `"AUTH hunter2"`,
		"MIGRATE nowhere 0 absent 0 1 AUTH hunter2", "MIGRATE nowhere 0 absent 0 1 auth2 bob hunter2",
		"CONFIG SET maxmemory 0 masterauth hunter2 REQUIREPASS hunter2", "CONFIG GET requirepass", "CONFIG GET master?uth",
		"MULTI", "CONFIG GET masterauth", "EXEC",
		"ACL SETUSER bob on >hunter2", "ACL SETUSER bob hunter2", "ACL SETUSER bob <hunter22", "ACL GETUSER bob", "ACL LIST",
		"SENTINEL SET m auth-pass hunter2", "SENTINEL CONFIG SET sentinel-pass hunter2",
		"HELLO 3", "CONFIG GET requirepass",
	)
	require.Contains(t, replies, "hunter2")
	shown := strings.Join(link.Lines(), "\n")
	require.NotContains(t, strings.ToLower(shown), "hunter")
	require.NotContains(t, shown, "f52fbd32", "the password's hash")
	require.Contains(t, shown, "CONFIG SET maxmemory 0 masterauth (hidden) REQUIREPASS (hidden) → OK")
	require.Contains(t, shown, "CONFIG GET requirepass → [requirepass: (hidden)]")
	require.NotContains(t, shown, "unread")
}
