package relay

import (
	"context"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// call returns a connection through a new relay.
func call(t *testing.T, connect Connector) (caller net.Conn, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	stop = Serve(listener, connect)
	t.Cleanup(stop)
	caller, err = Dial(t.Context(), listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = caller.Close() })
	return caller, stop
}

func TestLastWordsArriveBeforeTheHangUp(t *testing.T) {
	near, far := net.Pipe()
	caller, _ := call(t, func(context.Context, net.Conn) (net.Conn, error) { return near, nil })
	_, err := io.WriteString(far, "bye")
	require.NoError(t, err)
	require.NoError(t, far.Close())
	heard, err := io.ReadAll(caller)
	require.NoError(t, err)
	require.Equal(t, "bye", string(heard))
}

func TestStopEndsABlockedWrite(t *testing.T) {
	near, far := net.Pipe()
	caller, stop := call(t, func(context.Context, net.Conn) (net.Conn, error) { return near, nil })
	_, err := io.WriteString(caller, "ab")
	require.NoError(t, err)
	_, err = far.Read(make([]byte, 1)) // nobody takes the other byte
	require.NoError(t, err)
	stop()
	_, err = caller.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
}
