package driver

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// fake is a lock whose behaviour is chosen by the key.
type fake struct{ releases atomic.Int32 }

func (f *fake) kind(caps ...locks.Cap) locks.Kind {
	return locks.Kind{Name: "fake", Caps: caps, Open: func(context.Context, locks.Config) (locks.Lock, error) { return f, nil }}
}

func (f *fake) Close() error       { return nil }
func (f *fake) TTL() time.Duration { return 2 * time.Second }

func (f *fake) Acquire(ctx context.Context, req locks.Request) (locks.Grant, error) {
	switch req.Key {
	case "busy":
		return nil, locks.ErrBusy
	case "waits":
		req.Queued()
		<-ctx.Done()
		return nil, ctx.Err()
	case "deaf":
		time.Sleep(time.Hour)
	}
	return &fakeGrant{lock: f}, nil
}

type fakeGrant struct {
	lock     *fake
	released atomic.Bool
}

func (g *fakeGrant) Token() uint64             { return 33 }
func (g *fakeGrant) Held(context.Context) bool { return !g.released.Load() }

func (g *fakeGrant) Release(context.Context) error {
	if g.released.Swap(true) {
		return locks.ErrLost
	}
	g.lock.releases.Add(1)
	return nil
}

func (g *fakeGrant) Do(_ context.Context, action locks.Action) (locks.Effect, error) {
	if action.CAS {
		return locks.Effect{}, locks.ErrRejected
	}
	return locks.Effect{N: action.N}, nil
}

func serve(t *testing.T, kind locks.Kind) *Conn {
	stdin, toDriver := io.Pipe()
	fromDriver, stdout := io.Pipe()
	served := make(chan error)
	go func() { served <- Serve(context.Background(), kind, stdin, stdout) }()
	conn := NewConn(toDriver, fromDriver, io.Discard)
	t.Cleanup(func() {
		conn.Close()
		if err := <-served; err != nil {
			t.Error(err)
		}
		_ = stdout.Close()
	})
	expect(t, conn, Request{Op: Init, Version: Version}, OK)
	return conn
}

func expect(t testing.TB, conn *Conn, req Request, want Result) {
	if reply, err := conn.Call(t.Context(), req, nil); err != nil || reply.Result != want {
		t.Fatalf("%+v: got %+v, %v, want %s", req, reply, err, want)
	}
}

func TestTranscript(t *testing.T) {
	exchanges := [][2]string{
		{`"op":"acquire"`, `"result":"unknown","error":"no lock is open: send init first"`},
		{`"op":"init","version":2`, `"result":"unsupported","error":"this driver speaks version 1 of the protocol, not 2"`},
		{`"op":"init","version":1,"ttl_ms":500,"new":1`, `"result":"ok","caps":["token","store"],"ttl_ms":2000`},
		{`"op":"acquire","grant":"g0","key":"busy"`, `"result":"busy"`},
		{`"op":"acquire","grant":"g1","key":"k"`, `"result":"ok","token":"33"`},
		{`"op":"check","grant":"g1"`, `"result":"held"`},
		{`"op":"do","grant":"g1","action":{"verb":"write","n":4}`, `"result":"ok","effect":{"n":4}`},
		{`"op":"do","grant":"g1","action":{"verb":"write","cas":true}`, `"result":"rejected","error":"rejected"`},
		{`"op":"extend","grant":"g1"`, `"result":"unsupported","error":"this grant has no extend"`},
		{`"op":"release","grant":"g1"`, `"result":"ok"`},
		{`"op":"release","grant":"g1"`, `"result":"lost"`},
		{`"op":"check","grant":"g0"`, `"result":"lost","error":"grant \"g0\" was never made, or ended long ago"`},
		{`"op":"dance"`, `"result":"unsupported","error":"this driver has no op \"dance\""`},
	}
	synctest.Test(t, func(t *testing.T) {
		var in, want, got strings.Builder
		for i, e := range exchanges {
			fmt.Fprintf(&in, "{\"id\":%d,%s}\r\n\n", i+1, e[0])
			fmt.Fprintf(&want, "{\"id\":%d,%s}\n", i+1, e[1])
		}
		err := Serve(t.Context(), new(fake).kind(locks.CapToken, locks.CapStore), strings.NewReader(in.String()), &got)
		if err != nil || got.String() != want.String() {
			t.Errorf("got %v and\n%swant\n%s", err, got.String(), want.String())
		}
	})
}

func TestRequestsPassAWaiterUntilItIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := serve(t, new(fake).kind(locks.CapConcurrent, locks.CapCancel))
		start, id := time.Now(), conn.NextID()
		reply, err := conn.Call(t.Context(), Request{ID: id, Op: Acquire, Grant: "g1", Key: "waits"}, func() {
			expect(t, conn, Request{Op: Acquire, Grant: "g2"}, OK)
			expect(t, conn, Request{Op: Time}, OK)
			expect(t, conn, Request{Op: Cancel, Target: id}, OK)
		})
		if err != nil || reply.Result != Unknown || time.Since(start) != 0 {
			t.Errorf("got %+v, %v after %v", reply, err, time.Since(start))
		}
	})
}

func TestLockThatIgnoresItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock, start := new(fake), time.Now()
		expect(t, serve(t, lock.kind()), Request{Op: Acquire, Grant: "g", Key: "deaf"}, Unknown)
		if took := time.Since(start); took != lock.TTL()+7*time.Second {
			t.Errorf("answered after %v", took)
		}
		time.Sleep(time.Hour)
		if lock.releases.Load() != 1 {
			t.Error("the grant that came after the answer was not released")
		}
	})
}

func TestExitWithRequestsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, start := `{"id":1,"op":"init","version":1}`+"\n"+`{"id":2,"op":"acquire","key":"deaf"}`, time.Now()
		if err := Serve(t.Context(), new(fake).kind(), strings.NewReader(in), io.Discard); err != nil || time.Since(start) > 2*time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
		time.Sleep(time.Hour) // synctest wants every goroutine to end
	})
}

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		if Serve(context.Background(), new(fake).kind(locks.CapConcurrent), os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// BenchmarkSection times the seven round trips of a critical section, to a child process.
func BenchmarkSection(b *testing.B) {
	cmd := exec.Command(os.Args[0], "serve")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	conn := NewConn(stdin, stdout, io.Discard)
	defer func() { conn.Close(); _ = cmd.Wait() }()
	expect(b, conn, Request{Op: Init, Version: Version}, OK)
	for b.Loop() {
		expect(b, conn, Request{Op: Acquire, Grant: "g", Key: "k"}, OK)
		expect(b, conn, Request{Op: Check, Grant: "g"}, Held)
		expect(b, conn, Request{Op: Do, Grant: "g", Action: &locks.Action{Verb: locks.Read}}, OK)
		expect(b, conn, Request{Op: Check, Grant: "g"}, Held)
		expect(b, conn, Request{Op: Do, Grant: "g", Action: &locks.Action{Verb: locks.Write}}, OK)
		expect(b, conn, Request{Op: Check, Grant: "g"}, Held)
		expect(b, conn, Request{Op: Release, Grant: "g"}, OK)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "sections/s")
}
