package resp_test

import (
	"crypto/sha1"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/resp"
)

func array(kind string, elements ...string) string {
	text := fmt.Sprintf("%s%d\r\n", kind, len(elements))
	for _, e := range elements {
		text += fmt.Sprintf("$%d\r\n%s\r\n", len(e), e)
	}
	return text
}

func decode(t *testing.T, d traffic.Decoder, dir traffic.Direction, data string) traffic.Frame {
	frame, err := d.Decode(dir, []byte(data))
	require.NoError(t, err)
	require.Len(t, data, frame.Size)
	return frame
}

func request(t *testing.T, d traffic.Decoder, args ...string) *traffic.Command {
	return decode(t, d, traffic.Request, array("*", args...)).Request
}

func shaOf(script string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(script))) }

func TestShapesAndErrors(t *testing.T) {
	const check, take, caught = "return redis.call('get','k')", "redis.call('SET','k',1)", "redis.pcall('del','k')"
	d := resp.Codec.Open(nil)
	for _, c := range []struct{ command, shape, errors string }{
		{"set k nx nx px 5", "SET NX PX", "READONLY OOM LOADING BUSY MISCONF NOREPLICAS"},
		{"SET nx px", "SET", "READONLY OOM LOADING BUSY MISCONF NOREPLICAS"},
		{"PEXPIRE k 5 GT", "PEXPIRE GT", "READONLY LOADING BUSY MISCONF NOREPLICAS"},
		{"GET k", "GET", "LOADING BUSY MASTERDOWN"},
		{"client setname a", "CLIENT SETNAME", ""},
		{"EVAL " + take + " 0", "EVAL " + shaOf(take), "READONLY OOM LOADING BUSY MISCONF NOREPLICAS"},
		{"EVAL " + caught + " 0", "EVAL " + shaOf(caught), "LOADING BUSY"},
		{"EVALSHA " + strings.ToUpper(shaOf(take)) + " 0", "EVALSHA " + shaOf(take), "READONLY OOM NOSCRIPT LOADING BUSY MISCONF NOREPLICAS"},
		{"EVALSHA " + shaOf(check) + " 0", "EVALSHA " + shaOf(check), "NOSCRIPT LOADING BUSY"},
		{"MULTI", "MULTI", ""},
		{"EVALSHA " + shaOf(take) + " 0", "EVALSHA " + shaOf(take), "LOADING BUSY"},
		{"GET k", "GET", "LOADING BUSY MASTERDOWN"},
		{"DEL k", "DEL", "READONLY LOADING BUSY MISCONF NOREPLICAS"},
		{"EXEC", "EXEC", "READONLY LOADING BUSY MISCONF NOREPLICAS"},
	} {
		got := request(t, d, strings.Fields(c.command)...)
		require.Equal(t, c.shape, got.Shape)
		require.Equal(t, c.errors, strings.Join(got.Errors, " "), c.command)
	}
}

func TestWhatLaterCommandsCountOnIsNotRefused(t *testing.T) {
	for _, command := range []string{"MULTI", "DISCARD", "RESET", "CLIENT REPLY ON", "CLIENT REPLY OFF"} {
		d := resp.Codec.Open(nil)
		request(t, d, "PING")
		_, ok := d.Refuse(request(t, d, strings.Fields(command)...), nil, "BUSY")
		require.False(t, ok, command)
	}
}

func TestAScriptInUseIsRememberedAndLeavesRoomForItsKeys(t *testing.T) {
	script := "return 1" + strings.Repeat(" + 1", 500)
	request(t, resp.Codec.Open(nil), "SCRIPT", "LOAD", script)
	request(t, resp.Codec.Open(nil), "SCRIPT", "LOAD", "return 'unused'")
	d := resp.Codec.Open(nil)
	for i := range 5000 {
		request(t, d, "EVAL", fmt.Sprint("return ", i), "0")
		if i%1000 == 0 {
			require.Regexp(t, `^EVALSHA 1 lock:order:9f3c07d1a2b84e65b0c9d7e8 600 script: return 1 \+ 1.*…$`,
				request(t, d, "EVALSHA", shaOf(script), "1", "lock:order:9f3c07d1a2b84e65b0c9d7e8", "600").Text)
		}
	}
	require.NotContains(t, request(t, d, "EVALSHA", shaOf("return 'unused'"), "0").Text, "unused")
}

func TestAttributesAndInvalidationsAreNoReplies(t *testing.T) {
	const attribute = "|1\r\n+ttl\r\n*2\r\n:1\r\n:2\r\n"
	d := resp.Codec.Open(nil)
	get := request(t, d, "GET", "k")
	require.Equal(t, &traffic.Answer{Name: "INVALIDATE", Text: "INVALIDATE [k]"},
		decode(t, d, traffic.Reply, attribute+">2\r\n$10\r\ninvalidate\r\n"+array("*", "k")).Reply)
	require.Equal(t, &traffic.Answer{To: get, Text: "[true, 1.5, nil]"},
		decode(t, d, traffic.Reply, attribute+"~3\r\n#t\r\n"+attribute+",1.5\r\n_\r\n").Reply)
}

func TestWhatCannotBeReadSaysWhy(t *testing.T) {
	for data, why := range map[string]string{
		"\x16\x03\x01\x02\x00": "it uses TLS",
		"\x00\x00\x00\x2c":     "it is not the Redis protocol",
		"*1\r\n$x\r\n":         "it is not the Redis protocol",
		"PSYNC ? -1\r\n":       "it is a replication stream",
	} {
		_, err := resp.Codec.Open(nil).Decode(traffic.Request, []byte(data))
		require.EqualError(t, err, why)
	}
}

func TestOnlyAnnouncedAddressesAreRewritten(t *testing.T) {
	// Each reply is built twice: as the server sends it, and as the client must get it.
	type spelling func(port string) string
	bulk := func(text string) string { return strings.TrimPrefix(array("*", text), "*1\r\n") }
	event := func(kind, channel, text string) spelling {
		return func(p string) string { return array(kind, "message", channel, strings.ReplaceAll(text, "PORT", p)) }
	}
	const ip = "127.0.0.1"
	for _, c := range []struct {
		command   string
		reply     spelling
		rewritten bool
	}{
		{"SENTINEL get-master-addr-by-name m", func(p string) string { return array("*", ip, p) }, true},
		{"SENTINEL replicas m", func(p string) string {
			fields := array("*", "name", ip+":"+p, "ip", ip, "port", p, "offset", "700", "master-host", ip, "master-port", p)
			return "*2\r\n" + fields + strings.Replace(fields, "*12", "%6", 1)
		}, true},
		{"ROLE", func(p string) string { return "*3\r\n" + bulk("slave") + bulk(ip) + ":" + p + "\r\n" }, true},
		{"INFO", func(p string) string {
			return "=" + bulk("txt:master_host:" + ip + "\r\nmaster_port:" + p + "\r\nslave0:ip=" + ip + ",port=" + p + ",lag=700\r\n")[1:]
		}, true},
		{"", event("*", "+switch-master", "m 127.0.0.1 7000 127.0.0.1 PORT"), true},
		{"", event(">", "-sdown", "slave 127.0.0.1:PORT 127.0.0.1 PORT @ m 127.0.0.1 PORT"), true},
		{"", event(">", "news", "master m 127.0.0.1 PORT"), false},
		{"", event(">", "+news", "see 127.0.0.1:PORT"), false},
		{"MGET host port", func(p string) string { return array("*", ip, p) }, false},
	} {
		d := resp.Codec.Open(traffic.Addresses{ip + ":700": ip + ":54321"})
		request(t, d, strings.Fields(c.command)...)
		want := ""
		if c.rewritten {
			want = c.reply("54321")
		}
		require.Equal(t, want, string(decode(t, d, traffic.Reply, c.reply("700")).Replace))
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	d := resp.Codec.Open(nil)
	set, ok := []byte(array("*", "set", "lock:stock", "9f3c07d1a2b84e65b0c9d7e8f1a2b3c4", "nx", "px", "600")), []byte("+OK\r\n")
	for b.Loop() {
		_, _ = d.Decode(traffic.Request, set)
		_, _ = d.Decode(traffic.Reply, ok)
	}
}
