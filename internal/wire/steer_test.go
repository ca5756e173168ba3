package wire

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/resp"
)

const get, del = "*2\r\n$3\r\nGET\r\n$1\r\nk\r\n", "*2\r\n$3\r\nDEL\r\n$1\r\nk\r\n"

func TestAReplyCanBeTheLastOnItsConnection(t *testing.T) {
	l, connect := pairWith(t, resp.Codec)
	client, server := connect()
	trap := NewTrap(traffic.Match{Dir: traffic.Reply, Nth: 1, Command: "DEL"}, l)
	send(t, client, del+get)
	receive(t, server, del+get)
	send(t, server, ":1\r\n$-1\r\n")
	<-trap.Sprung()
	trap.DeliverLast()
	got, _ := io.ReadAll(client) // The close may be a reset.
	assert.Equal(t, ":1\r\n", string(got))
}
