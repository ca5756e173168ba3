package driver

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// scripted returns a Conn to a driver that prints the next output for each
// request, and then exits.
func scripted(t *testing.T, log io.Writer, outputs ...string) *Conn {
	stdin, toDriver := io.Pipe()
	fromDriver, stdout := io.Pipe()
	go func() {
		requests := bufio.NewScanner(stdin)
		for i := 0; i < len(outputs) && requests.Scan(); i++ {
			_, _ = io.WriteString(stdout, outputs[i])
		}
		_ = stdout.Close()
	}()
	conn := NewConn(toDriver, fromDriver, log)
	t.Cleanup(func() { conn.Close(); _ = fromDriver.Close() })
	return conn
}

func TestBreaches(t *testing.T) {
	for want, output := range map[string]string{
		`answered acquire with "held"`:   `{"id":1,"result":"held"}`,
		`answered acquire with "yes"`:    `{"id":1,"result":"yes"}`,
		`without a "result"`:             `{"id":1,"status":"ok"}`,
		`"result" as a JSON bool`:        `{"id":1,"result":true}`,
		`the token "0x1f"`:               `{"id":1,"result":"ok","token":"0x1f"}`,
		`the token "-1"`:                 `{"id":1,"result":"ok","token":"-1"}`,
		`"token" as a JSON number: send`: `{"id":1,"result":"ok","token":33}`,
		`"id" as a JSON string`:          `{"id":"1","result":"ok"}`,
		`without an id`:                  `{"result":"ok"}`,
		`request 7, which was never`:     `{"id":7,"result":"ok"}`,
		`request 8, which was never`:     `{"queued":8}`,
		`request 1 twice`:                strings.Repeat(`{"id":1,"result":"ok"}`+"\n", 2),
		`a line of over 1 MiB`:           strings.Repeat("x", maxLine+1),
		`floods stdout`:                  strings.Repeat("\n", 1<<18),
	} {
		t.Run(want, func(t *testing.T) {
			conn := scripted(t, io.Discard, output)
			_, _ = conn.Call(t.Context(), Request{Op: Acquire}, nil)
			<-conn.Done()
			if err := conn.Err(); errors.Is(err, ErrClosed) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestDeclaredTokenIsRequired(t *testing.T) {
	conn := scripted(t, io.Discard, `{"id":1,"result":"ok","caps":["token","shiny"]}`+"\n", `{"id":2,"result":"ok"}`)
	if _, err := conn.Call(t.Context(), Request{Op: Init}, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Call(t.Context(), Request{Op: Acquire}, nil); err == nil || !strings.Contains(err.Error(), `without a "token"`) {
		t.Errorf("got %v", err)
	}
}

func TestHarmlessOutput(t *testing.T) {
	const noise = "starting\n{broken\n" + `{"id":"x","msg":"hi"}` + "\n" + `{"id":1,"op":"acquire"}` + "\n" + `{"result":"success"}` + "\n"
	var log strings.Builder
	conn := scripted(t, &log, noise+`{"queued":1}`+"\r\n\uFEFF"+`{"id":1,"result":"ok","token":"33","error":null,"extra":[1]}`+"\r\n")
	notices := 0
	reply, err := conn.Call(t.Context(), Request{Op: Acquire}, func() { notices++ })
	<-conn.Done()
	if err != nil || reply.Token != "33" || notices != 1 || log.String() != noise || !errors.Is(conn.Err(), ErrClosed) {
		t.Errorf("got %+v, %v, %d notices, the log %q and then %v", reply, err, notices, log.String(), conn.Err())
	}
}

func TestJoiningTheQueueAnewIsPassedOn(t *testing.T) {
	stdout, driver := io.Pipe()
	requests, stdin := io.Pipe()
	go func() { _, _ = io.Copy(io.Discard, requests) }()
	conn := NewConn(stdin, stdout, io.Discard)
	defer conn.Close()
	lines := []string{`{"queued":1}`, `{"queued":1}`, `{"id":1,"result":"busy"}`}
	if _, err := conn.expect(Request{ID: 1, Op: Acquire}); err != nil {
		t.Fatal(err)
	}
	replies := conn.calls[1].replies
	for i, line := range lines {
		_, _ = io.WriteString(driver, line+"\n")
		if reply := <-replies; (reply.Queued == 1) != (i < 2) {
			t.Errorf("%s came through as %+v", line, reply)
		}
	}
	_ = driver.Close()
}

func TestLateReplyIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := scripted(t, io.Discard, "\n", `{"id":1,"result":"lost"}`+"\n"+`{"id":2,"result":"held"}`)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := conn.Call(ctx, Request{Op: Check}, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("first call: %v", err)
		}
		if reply, err := conn.Call(t.Context(), Request{Op: Check}, nil); err != nil || reply.Result != Held {
			t.Errorf("second call: %+v, %v", reply, err)
		}
	})
}

func TestDriverThatDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, toDriver := io.Pipe()
		fromDriver, stdout := io.Pipe()
		defer func() { _ = stdout.Close() }()
		conn := NewConn(toDriver, fromDriver, io.Discard)
		for range 3 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if _, err := conn.Call(ctx, Request{Op: Check}, nil); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("while it is stopped: %v", err)
			}
			cancel()
		}
		_ = stdin.Close()
		if _, err := conn.Call(t.Context(), Request{Op: Check}, nil); !errors.Is(err, ErrClosed) {
			t.Errorf("once it has closed its stdin: %v", err)
		}
	})
}

func FuzzParseReply(f *testing.F) {
	f.Add(`{"id":1,"result":"ok","token":"33","effect":{"n":1}}`)
	f.Add(`{"queued":1,"op":null}`)
	f.Fuzz(func(t *testing.T, line string) {
		if reply, ok, err := parseReply([]byte(line)); ok && (err != nil || reply.ID == 0 && reply.Queued == 0) {
			t.Errorf("accepted %+v with the error %v", reply, err)
		}
	})
}
