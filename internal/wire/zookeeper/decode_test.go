package zookeeper_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/zookeeper"
)

// record makes a frame of ints, int64s, bools and strings.
func record(t *testing.T, fields ...any) []byte {
	var body []byte
	for _, f := range fields {
		switch v := f.(type) {
		case int:
			f = int32(v)
		case string:
			body, f = binary.BigEndian.AppendUint32(body, uint32(len(v))), []byte(v)
		}
		var err error
		body, err = binary.Append(body, binary.BigEndian, f)
		require.NoError(t, err)
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

func decode(t *testing.T, d traffic.Decoder, dir traffic.Direction, fields ...any) traffic.Frame {
	data := record(t, fields...)
	frame, err := d.Decode(dir, data[:min(len(data), traffic.MaxFrame)])
	require.NoError(t, err)
	require.Equal(t, len(data), frame.Size)
	return frame
}

func connected(t *testing.T, allowsReadOnly bool) traffic.Decoder {
	d := zookeeper.Codec.Open(nil)
	asked := decode(t, d, traffic.Request, 0, int64(0), 2000, int64(0xab), "hunter2", allowsReadOnly).Request
	require.Equal(t, "connect timeout 2000ms session 0xab", asked.Text)
	require.Equal(t, &traffic.Answer{To: asked, Text: "session 0xab timeout 1000ms"},
		decode(t, d, traffic.Reply, 0, 1000, int64(0xab), "hunter2").Reply)
	return d
}

func TestRequests(t *testing.T) {
	for _, c := range []struct {
		readOnly            bool
		fields              []any
		text, shape, errors string
	}{
		{false, []any{1, 21, "/a", "", 0, 6, int64(500)}, "createTTL /a persistent sequential ttl 500ms", "createTTL persistent sequential", "ThrottledOp QuotaExceeded"},
		{false, []any{1, 2, "/a", 4}, "delete /a version 4", "delete version", "ThrottledOp"},
		{true, []any{1, 2, "/a", -1}, "delete /a", "delete", "ThrottledOp NotReadOnly"},
		{true, []any{1, 3, "/a", true}, "exists /a watch", "exists watch", "ThrottledOp"},
		{false, []any{1, 5, "/a", strings.Repeat("x", 2<<20), 4}, "setData /a …", "setData", "ThrottledOp QuotaExceeded"},
		{false, []any{1, 102, "hunter2"}, "sasl (hidden)", "sasl", ""},
		{false, []any{-8, 101, int64(0), 0, 0, 0}, "setWatches", "setWatches", ""},
		{false, []any{1, -11}, "closeSession", "closeSession", ""},
		{false, []any{1, 999}, "op999", "op999", ""},
	} {
		d := connected(t, c.readOnly)
		got := decode(t, d, traffic.Request, c.fields...).Request
		require.Equal(t, []string{c.text, c.shape, c.errors}, []string{got.Text, got.Shape, strings.Join(got.Errors, " ")})
		_, ok := d.Refuse(got, nil, "NotReadOnly")
		require.Equal(t, c.errors != "", ok, c.text)
	}
}

func TestAReplyMayOvertakePings(t *testing.T) {
	d := connected(t, false)
	first, second := decode(t, d, traffic.Request, -2, 11).Request, decode(t, d, traffic.Request, -2, 11).Request
	sasl := decode(t, d, traffic.Request, 1, 102, "hunter2").Request
	require.Equal(t, &traffic.Answer{To: sasl, Text: "OK"}, decode(t, d, traffic.Reply, 1, int64(0), 0, "hunter2").Reply)
	require.Same(t, first, decode(t, d, traffic.Reply, -2, int64(0), 0).Reply.To)
	require.Same(t, second, decode(t, d, traffic.Reply, -2, int64(0), 0).Reply.To)
}

func TestAnExpiredSessionFailsTheHandshake(t *testing.T) {
	d := zookeeper.Codec.Open(nil)
	asked := decode(t, d, traffic.Request, 0, int64(0), 2000, int64(0xab), "hunter2").Request
	require.Equal(t, &traffic.Answer{To: asked, Text: "SessionExpired", Failed: true}, decode(t, d, traffic.Reply, 0, 0, int64(0), "").Reply)
}

func TestWhatCannotBeReadSaysWhy(t *testing.T) {
	for data, why := range map[string]string{
		"\x16\x03\x01\x02\x00": "it uses TLS",
		"ruok":                 "it is a four-letter command",
		"GET / HTTP/1.1\r\n":   "it is not the ZooKeeper protocol",
	} {
		_, err := zookeeper.Codec.Open(nil).Decode(traffic.Request, []byte(data))
		require.EqualError(t, err, why)
	}
}
