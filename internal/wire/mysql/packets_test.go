package mysql_test

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/mysql"
)

// These tests write packets themselves, for what go-sql-driver never sends and MariaDB never answers.

func packet(number byte, payload string) []byte {
	return append([]byte{byte(len(payload)), byte(len(payload) >> 8), 0, number}, payload...)
}

func login(capabilities string) string {
	return capabilities + strings.Repeat("\x00", 4) + "\x21" + strings.Repeat("\x00", 23) + "lockpick\x00\x00lockpick\x00"
}

// bare logs in without CLIENT_DEPRECATE_EOF. It returns a function that sends a command,
// reads so many packets, and returns the last.
func (r *rig) bare() func(command string, replies int) string {
	conn, err := net.Dial("tcp", r.link.Addr())
	require.NoError(r, err)
	r.Cleanup(func() { _ = conn.Close() })
	read := func(count int) string {
		var payload []byte
		for range count {
			var header [4]byte
			_, err := io.ReadFull(conn, header[:])
			require.NoError(r, err)
			payload = make([]byte, int(header[0])|int(header[1])<<8)
			_, err = io.ReadFull(conn, payload)
			require.NoError(r, err)
		}
		return string(payload)
	}
	send := func(number byte, payload string, replies int) string {
		_, err := conn.Write(packet(number, payload))
		require.NoError(r, err)
		return read(replies)
	}
	read(1)
	require.Zero(r, send(1, login("\x09\x82\x02\x00"), 1)[0])
	r.seen = len(r.link.Lines())
	return func(command string, replies int) string { return send(0, command, replies) }
}

// latest is MariaDB's id for the statement that was last prepared.
const latest = "\xff\xff\xff\xff"

func (r *rig) cursors() {
	send := r.bare()
	send("\x16SELECT id FROM t WHERE id > ?", 5)
	send("\x17"+latest+"\x01\x01\x00\x00\x00"+"\x00\x01\x01\x00\xff", 3)
	send("\x1c"+latest+"\x01\x00\x00\x00", 2)
	send("\x1c"+latest+"\x09\x00\x00\x00", 2)
	send("\x1f", 1)
	r.reads("PREPARE: PREPARE SELECT id FROM t WHERE id > ? → OK", "SELECT: SELECT id FROM t WHERE id > -1 → a cursor",
		"FETCH: fetch rows from a cursor → 1 row: 1", "FETCH: fetch rows from a cursor → 1 row: 2", "RESET: reset the session → OK")
	r.link.Save("cursors")
}

// statementStaysFit sends types only with the first execution, as the C library and PHP do.
func (r *rig) statementStaysFit() {
	send := r.bare()
	send("\x16UPDATE t SET n = ? WHERE id = 1", 3)
	execute := "\x17" + latest + "\x00\x01\x00\x00\x00" + "\x00"
	send("\x18"+latest+"\x00\x00"+"99", 0)
	for _, rest := range []string{"\x01\xfe\x00", "\x00\x016"} {
		r.link.Refuse("UPDATE", "deadlock")
		require.Contains(r, send(execute+rest, 1), "Deadlock")
	}
	send(execute+"\x00\x017", 1)
	require.Equal(r, "7", r.ask(r.admin, sum))
	require.Contains(r, r.link.Lines(), "UPDATE: UPDATE t SET n = '7' WHERE id = 1 → 1 row affected")
}

const greeting = "\x0a8.4.0\x00" + "\x01\x00\x00\x00" + "12345678\x00" + "\xff\xff\xff\x02\x00\xff\xdf"

func TestWhatOnlyMySQLSends(t *testing.T) {
	const ok = "\x00\x00\x00\x02\x00\x00\x00"
	d := mysql.Codec.Open(nil)
	for _, c := range []struct {
		dir           traffic.Direction
		number        byte
		payload, text string
	}{
		{traffic.Reply, 0, greeting, "MySQL 8.4.0"},
		{traffic.Request, 1, login("\x09\x82\x02\x09"), "log in as lockpick"},
		{traffic.Reply, 2, "\x01\x03", ""}, // caching_sha2_password knows the password,
		{traffic.Reply, 3, ok, "OK"},
		{traffic.Request, 0, "\x11other\x00\x07hunter2", "log in as other"},
		{traffic.Reply, 1, "\x01\x04", "a challenge"}, // or asks for it.
		{traffic.Request, 2, "hunter2\x00", "(hidden)"},
		{traffic.Reply, 3, ok, "OK"},
		{traffic.Request, 0, "\x03\x01\x01\x00\x01\xfe\x00\x05trace\x03abc" + "DO 1", "DO 1"}, // with a query attribute
		{traffic.Reply, 1, ok, "OK"},
		{traffic.Request, 0, "\x16DO ?", "PREPARE DO ?"},
		{traffic.Reply, 1, "\x00\x01\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00", ""},
		{traffic.Reply, 2, "\x03def", "OK"},
		{traffic.Request, 0, "\x17\x01\x00\x00\x00\x08\x01\x00\x00\x00" + "\x02\x00\x01" + "\x01\x00\x00\xfe\x00\x05trace" + "\x07\x03abc", "DO 7"},
		{traffic.Reply, 1, ok, "OK"},
		{traffic.Reply, 0, "\xff\xbf\x0f#HY000The client was disconnected", "4031 The client was disconnected"},
	} {
		frame, err := d.Decode(c.dir, packet(c.number, c.payload))
		require.NoError(t, err)
		switch {
		case frame.Request != nil:
			require.Equal(t, c.text, frame.Request.Text)
		case frame.Reply != nil:
			require.Equal(t, c.text, frame.Reply.Text)
		default:
			require.True(t, frame.More && c.text == "", "%q", c.payload)
		}
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	for capabilities, why := range map[string]string{
		"\x00\x0a\x00\x00": "it uses TLS", "\x20\x02\x00\x00": "it uses compression", "\x00\x00\x00\x00": "it is not MySQL's protocol",
	} {
		d := mysql.Codec.Open(nil)
		_, err := d.Decode(traffic.Reply, packet(0, greeting))
		require.NoError(t, err)
		_, err = d.Decode(traffic.Request, packet(1, login(capabilities)[:32]))
		require.EqualError(t, err, why)
	}
}
