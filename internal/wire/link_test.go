package wire

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/traffic"
)

// pair opens a link to a listener, and returns it with a way to connect through it.
func pair(t *testing.T) (*Link, func() (client, server net.Conn)) {
	t.Helper()
	return pairWith(t, traffic.Codec{})
}

func pairWith(t *testing.T, codec traffic.Codec) (*Link, func() (client, server net.Conn)) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l, err := Open("a", "n1", listener.Addr().String(), codec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close(); _ = listener.Close() })
	return l, func() (net.Conn, net.Conn) {
		client, err := net.Dial("tcp", l.Addr())
		if err != nil {
			t.Fatal(err)
		}
		server, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = client.Close(), server.Close() })
		return client, server
	}
}

func send(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
}

func receive(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		t.Fatalf("received %q, %v; want %q", got, err, want)
	}
}

func silent(t *testing.T, conn net.Conn) {
	t.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(30 * time.Millisecond))
	if n, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("read %d bytes, %v; want silence", n, err)
	}
}

func closed(t *testing.T, conn net.Conn) {
	t.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
	if n, err := conn.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("read %d bytes, %v; want a closed connection", n, err)
	}
}

func TestHoldKeepsDataAndTheCloseUntilHealed(t *testing.T) {
	l, connect := pair(t)
	client, server := connect()
	touched := make(chan int, 1)
	heal := l.Impair(traffic.Request, traffic.Impairment{Hold: true, Touched: func(data []byte) { touched <- len(data) }})
	send(t, client, "late")
	if n := <-touched; n != 4 {
		t.Fatalf("held %d bytes, want 4", n)
	}
	send(t, server, "other way")
	receive(t, client, "other way")
	_ = client.Close()
	silent(t, server)
	heal()
	receive(t, server, "late")
	closed(t, server)
}

func TestHoldKeepsABareClose(t *testing.T) {
	l, connect := pair(t)
	client, server := connect()
	heal := l.Impair(traffic.Request, traffic.Impairment{Hold: true})
	_ = client.Close()
	silent(t, server)
	heal()
	closed(t, server)
}

func TestTrapCatchesTheNthMessage(t *testing.T) {
	l, connect := pair(t)
	client, server := connect()
	second, third := NewTrap(traffic.Match{Dir: traffic.Reply, Nth: 2}, l), NewTrap(traffic.Match{Dir: traffic.Reply, Nth: 3}, l)
	send(t, server, "1")
	receive(t, client, "1")
	send(t, server, "2")
	<-second.Sprung()
	silent(t, client)
	second.Release()
	receive(t, client, "2")
	send(t, server, "3")
	<-third.Sprung()
	third.Drop()
	closed(t, client)
	closed(t, server)
}

func TestDelayIsAtLeastWhatWasAsked(t *testing.T) {
	l, connect := pair(t)
	client, server := connect()
	l.Impair(traffic.Request, traffic.Impairment{Delay: func(bytes int) time.Duration { return time.Duration(bytes) * 10 * time.Millisecond }})
	sent := time.Now()
	send(t, client, "four")
	receive(t, server, "four")
	if took := time.Since(sent); took < 40*time.Millisecond {
		t.Fatalf("arrived after %v", took)
	}
}

func TestHealingEndsADelay(t *testing.T) {
	l, connect := pair(t)
	client, server := connect()
	heal := l.Impair(traffic.Request, traffic.Impairment{Delay: func(int) time.Duration { return time.Hour }})
	send(t, client, "slow")
	silent(t, server)
	heal()
	receive(t, server, "slow")
}

func TestRefuseClosesRefusesAndReopens(t *testing.T) {
	l, connect := pair(t)
	client, _ := connect()
	undo := l.Refuse()
	closed(t, client)
	if _, err := net.Dial("tcp", l.Addr()); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Fatalf("dial gave %v", err)
	}
	if err := undo(); err != nil {
		t.Fatal(err)
	}
	client, server := connect()
	send(t, client, "back")
	receive(t, server, "back")
}

func TestFaultsComeAndGoUnderChurn(t *testing.T) {
	l, connect := pair(t)
	for range 200 {
		client, server := connect()
		send(t, client, "x")
		heal := l.Impair(traffic.Reply, traffic.Impairment{Hold: true})
		receive(t, server, "x")
		send(t, server, "y")
		heal()
		receive(t, client, "y")
		if l.Reset() == 0 {
			t.Fatal("reset found no connection")
		}
		closed(t, client)
	}
}
