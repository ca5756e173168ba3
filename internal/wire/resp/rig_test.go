package resp_test

import (
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/redis"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/internal/wire/resp"
	"github.com/lockpick/lockpick/internal/wire/wiretest"
)

const patience, tick = 30 * time.Second, 2 * time.Millisecond

// startRedis returns the address of a real server.
func startRedis(t *testing.T) string {
	return clustertest.Start(t, redis.Backend, 1, time.Second).Servers[0].Port.Addr()
}

// connect returns a client that keeps to one connection and never retries.
func connect(t *testing.T, addr string, protocol int) *goredis.Client {
	client := goredis.NewClient(&goredis.Options{
		Addr: addr, Protocol: protocol, PoolSize: 1, MaxRetries: -1, DisableIdentity: true, ReadTimeout: patience,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// converse pipelines inline commands and QUIT, and returns all that comes back.
func converse(t *testing.T, addr string, commands ...string) string {
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	_, err = io.WriteString(conn, strings.Join(commands, "\r\n")+"\r\nQUIT\r\n")
	require.NoError(t, err)
	replies, err := io.ReadAll(conn)
	require.NoError(t, err)
	return string(replies)
}

func open(t *testing.T, addr string) *wiretest.Link { return wiretest.Open(t, addr, resp.Codec) }

// python and node return a command that runs a program, and skip the test if the Redis client is missing.
func python(t *testing.T, program string, args ...string) *exec.Cmd {
	return interpreter(t, "/usr/bin/python3", "-c", "import redis, sys", program, args)
}

func node(t *testing.T, program string, args ...string) *exec.Cmd {
	return interpreter(t, "node", "-e", `const redis = require("redis")`, program, args)
}

func interpreter(t *testing.T, name, flag, imports, program string, args []string) *exec.Cmd {
	command := func(text string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), name, append([]string{flag, text}, args...)...)
		cmd.Env = append(os.Environ(), "NODE_PATH=/usr/share/nodejs")
		return cmd
	}
	testenv.Need(t, name+" and its Redis client", command(imports).Run() == nil)
	return command(imports + "\n" + program)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func withoutHello(link *wiretest.Link) []string {
	return slices.DeleteFunc(link.Lines(), func(line string) bool { return strings.HasPrefix(line, "HELLO") })
}
