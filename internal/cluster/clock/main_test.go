package clock

import (
	"bufio"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/reexec"
)

var supervisor *proc.Supervisor

func TestMain(m *testing.M) {
	reexec.Play("teller", teller)
	// Under the race detector, each child would otherwise linger for a second.
	must(os.Setenv("GORACE", "atexit_sleep_ms=0"))
	var err error
	supervisor, err = proc.NewSupervisor()
	must(err)
	code := m.Run()
	must(supervisor.Close())
	os.Exit(code)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// teller answers each line with a reading, in nanoseconds, of the clock it names.
func teller([]string) int {
	started := time.Now()
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		switch in.Text() {
		case "wall":
			fmt.Println(time.Now().UnixNano())
		case "now":
			fmt.Println(Now().UnixNano())
		case "monotonic":
			fmt.Println(int64(time.Since(started)))
		case "spin":
			go spin()
			fmt.Println(0)
		}
	}
	return 0
}

// spin reads the wall clock flat out, and ends the process if it goes back.
func spin() {
	for last := int64(0); ; {
		now := time.Now().UnixNano()
		if now < last {
			panic(fmt.Sprintf("the clock went back by %d ns", last-now))
		}
		last = now
	}
}

// child is a process that answers a line with a number.
type child struct {
	*proc.Process
	t       *testing.T
	in, out *os.File
}

func start(t *testing.T, spec proc.Spec) child {
	t.Helper()
	c := child{t: t}
	var err error
	spec.Stdin, c.in, err = os.Pipe()
	check(t, err)
	c.out, spec.Stdout, err = os.Pipe()
	check(t, err)
	spec.Stderr = os.Stderr
	c.Process, err = supervisor.Start(spec)
	check(t, err, spec.Stdin.Close(), spec.Stdout.Close(), c.out.SetReadDeadline(time.Now().Add(time.Minute)))
	t.Cleanup(func() { check(t, c.Kill(), c.in.Close(), c.out.Close()) })
	return c
}

func (c child) ask(question string) (answer int64) {
	c.t.Helper()
	_, err := fmt.Fprintln(c.in, question)
	check(c.t, err)
	_, err = fmt.Fscan(c.out, &answer)
	check(c.t, err)
	return answer
}

// wantTime checks that a reading, rounded down to unit, was taken during the
// call on a clock that is offset ahead of the machine's.
func wantTime(t *testing.T, offset, unit time.Duration, read func() int64) {
	t.Helper()
	before := time.Now().Add(offset).Truncate(unit)
	got := time.Unix(0, read())
	if after := time.Now().Add(offset); got.Before(before) || got.After(after) {
		t.Fatalf("read %v, want %v to %v", got, before, after)
	}
}

func (c child) wantOffset(question string, offset time.Duration) {
	c.t.Helper()
	wantTime(c.t, offset, time.Nanosecond, func() int64 { return c.ask(question) })
}

func newClock(t *testing.T) *Clock {
	t.Helper()
	dir, err := supervisor.TempDir()
	check(t, err)
	c, err := New(dir)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out until %s", what)
		}
	}
}
