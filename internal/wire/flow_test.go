package wire

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/traffic"
)

func TestACommandInManyWritesIsOneMessage(t *testing.T) {
	c := newTalk(t)
	for _, piece := range []string{"SE", "T \\\n", "k v"} {
		send(t, c.client, piece)
		silent(t, c.server)
	}
	send(t, c.client, "\n")
	receive(t, c.server, "SET \\\nk v\n")
	c.answer("OK\n")
	c.ends("SET k v → OK: delivered")
	require.EqualValues(t, 1, c.seq.Load())
}

func TestAPipelineIsSeveralMessages(t *testing.T) {
	c := newTalk(t)
	c.ask("GET a\nQUIET\nGET b\n")
	c.answer("1\n!news\n2\n")
	c.ends("QUIET: delivered", "GET a → 1: delivered", "→ !news: delivered", "GET b → 2: delivered")
}

func TestATrapByNameHoldsOnlyFromItsMessageOn(t *testing.T) {
	c := newTalk(t)
	request, reply := c.trap(traffic.Request, 2, "set"), c.trap(traffic.Reply, 1, "Del")
	send(t, c.client, "SET a\nGET a\nSET b\nDEL b\n")
	receive(t, c.server, "SET a\nGET a\n")
	c.sprung(request)
	require.Equal(t, "SET b", request.Caught().Command.Text)
	require.EqualValues(t, 3, request.Caught().Seq)
	silent(t, c.server)
	request.Release()
	receive(t, c.server, "SET b\nDEL b\n")

	send(t, c.server, "1\n2\n3\n4\n!news\n")
	receive(t, c.client, "1\n2\n3\n")
	c.sprung(reply)
	silent(t, c.client)
	reply.Release()
	receive(t, c.client, "4\n!news\n")
}

func TestADroppedRequestReachesTheServerInNoPart(t *testing.T) {
	c := newTalk(t)
	trap := c.trap(traffic.Request, 1, "SET")
	send(t, c.client, "GET k\nSET \\\nk")
	receive(t, c.server, "GET k\n")
	send(t, c.client, " v\n")
	c.sprung(trap)
	trap.Drop()
	rest, _ := io.ReadAll(c.server)
	require.Empty(t, rest)
	c.ends("GET k: unknown", "SET k v: request lost")
}

// hold keeps one direction back, and returns once the text that it sends is held.
func (c *talk) hold(dir traffic.Direction, text string) (heal func()) {
	touched := make(chan struct{}, 1)
	heal = c.Impair(dir, traffic.Impairment{Hold: true, Touched: func([]byte) { touched <- struct{}{} }})
	if dir == traffic.Request {
		send(c.t, c.client, text)
	} else {
		send(c.t, c.server, text)
	}
	<-touched
	return heal
}

func TestFates(t *testing.T) {
	for name, test := range map[string]struct {
		then func(*talk)
		want string
	}{
		"the server closes":       {func(c *talk) { _ = c.server.Close() }, "GET k: unknown"},
		"the call is given up":    {func(c *talk) { c.ask("CANCEL\n") }, "GET k: unknown"},
		"the reply is unreadable": {func(c *talk) { c.answer("?") }, "GET k: unknown"},
		"a held reply is reset":   {func(c *talk) { c.hold(traffic.Reply, "v\n"); c.Reset() }, "GET k → v: reply lost"},
		"a held reply is healed":  {func(c *talk) { c.hold(traffic.Reply, "v\n")() }, "GET k → v: delivered"},
		"the reply is dropped": {func(c *talk) {
			trap := c.trap(traffic.Reply, 1, "")
			send(c.t, c.server, "v\n")
			c.sprung(trap)
			trap.Drop()
		}, "GET k → v: reply lost"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTalk(t)
			c.ask("GET k\n")
			require.Empty(t, c.ended)
			test.then(c)
			c.ends(test.want)
		})
	}
}

func TestAHeldRequestIsLostOnlyIfItNeverArrives(t *testing.T) {
	c := newTalk(t)
	c.hold(traffic.Request, "SET k\n")
	c.Reset()
	c.ends("SET k: request lost")

	c = newTalk(t)
	heal := c.hold(traffic.Request, "SET k\n")
	require.NoError(t, c.client.Close())
	heal()
	receive(t, c.server, "SET k\n")
	require.NoError(t, c.server.Close())
	c.ends("SET k: unknown")
}

// A gRPC server may end a call on seeing its headers, while the request itself is still held.
func TestAReplyThatComesBeforeItsRequestCanStillBeLost(t *testing.T) {
	c := newTalk(t)
	heal := c.hold(traffic.Request, "GET k\n")
	c.hold(traffic.Reply, "late\n")
	heal()
	receive(t, c.server, "GET k\n")
	c.Reset()
	c.ends("GET k → late: reply lost")
}

func TestARefusedRequestKeepsItsTurn(t *testing.T) {
	c := newTalk(t)
	trap := c.trap(traffic.Request, 1, "SET")
	send(t, c.client, "GET a\nSET \\\nk\nGET b\n")
	c.sprung(trap)
	require.True(t, trap.Refuse("BUSY"))
	require.False(t, trap.Refuse("BUSY"), "it has been refused already")
	trap.Release()
	receive(t, c.server, "GET a\nNOOP\nGET b\n")
	send(t, c.server, "1\nOK\n2\n")
	receive(t, c.client, "1\nBUSY\n2\n")
	c.ends("GET a → 1: delivered", "SET k → BUSY: refused", "GET b → 2: delivered")
}

func TestAnUnfinishedMessageIsPassedOnInTheEnd(t *testing.T) {
	t.Parallel()
	c, sent := newTalk(t), time.Now()
	c.ask("SET \\\nk")
	require.GreaterOrEqual(t, time.Since(sent), patience)
	trap := c.trap(traffic.Request, 1, "SET")
	send(t, c.client, " v\nGET k\n")
	c.sprung(trap)
	require.False(t, trap.Refuse("BUSY"), "the server has a part of it")
	trap.Release()
	receive(t, c.server, " v\nGET k\n")

	trap = c.trap(traffic.Request, 1, "")
	send(t, c.client, "DEL k\n")
	c.sprung(trap)
	require.True(t, trap.Refuse("BUSY"))
	trap.Release()
	receive(t, c.server, "NOOP\n")
	send(t, c.server, "OK\nv\nOK\n")
	c.ends("SET k v → OK: delivered", "GET k → v: delivered", "DEL k → BUSY: refused")
}

// pour sends more than the sockets can hold.
func (c *talk) pour(text string) {
	go func() { _, _ = io.WriteString(c.client, text) }()
	_ = c.server.SetReadDeadline(time.Now().Add(time.Minute))
	got := make([]byte, len(text))
	_, err := io.ReadFull(c.server, got)
	require.NoError(c.t, err)
	require.True(c.t, string(got) == text, "the bytes were changed")
	require.Less(c.t, c.most.Load(), int64(traffic.MaxFrame+2*maxChunk))
}

func TestWhatCannotBeReadPassesAndThenCountsByReads(t *testing.T) {
	for why, text := range map[string]string{"garbage": "?\x00\xff\nGET k\n", errHugeFrame.Error(): strings.Repeat("0123456", traffic.MaxFrame)} {
		c := newTalk(t)
		c.pour(text)
		require.EqualError(t, *c.unread.Load(), why)
		named, second := c.trap(traffic.Request, 1, "GET"), c.trap(traffic.Request, 2, "")
		c.ask("GET a\nGET b\n")
		send(t, c.client, "GE")
		c.sprung(second)
		require.False(t, second.Refuse("BUSY"))
		second.Release()
		receive(t, c.server, "GE")
		require.Nil(t, named.caught)
		require.Zero(t, c.seq.Load())
	}
}

func TestAHugeMessageOfKnownShapeLeavesTheConnectionReadable(t *testing.T) {
	const size = 5 * traffic.MaxFrame
	head := fmt.Sprintf("BLOB %d\n", size)
	for want, text := range map[string]string{
		strings.TrimSpace(head): head + strings.Repeat("?", size-len(head)),
		"SET v":                 strings.Repeat("SET "+strings.Repeat("x", 1000)+"\\\n", size/1000) + "v\n",
	} {
		c := newTalk(t)
		c.pour(text[:len(text)-2])
		c.ask(text[len(text)-2:] + "GET k\n")
		c.answer("OK\nv\n")
		c.ends(want+" → OK: delivered", "GET k → v: delivered")
		require.Nil(t, c.unread.Load())
	}
}
