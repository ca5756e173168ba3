package proc

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/reexec"
)

func TestMain(m *testing.M) {
	reexec.Play("harness", harness)
	reexec.Play("daemonize", daemonize)
	reexec.Play("spawner", spawner)
	// Under the race detector, each child would otherwise linger for a second.
	must(os.Setenv("GORACE", "atexit_sleep_ms=0"))
	os.Exit(m.Run())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// daemonize leaves an orphan with a new session and no environment, and prints its pid.
func daemonize([]string) int {
	cmd := exec.Command("sleep", "600")
	cmd.Env, cmd.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	must(cmd.Start())
	fmt.Println(cmd.Process.Pid)
	return 0
}

// spawner forks from several threads for ever. Go forks with vfork.
func spawner([]string) int {
	for range 3 {
		go func() {
			for {
				must(exec.Command("sh", "-c", "true & true").Run())
			}
		}()
	}
	fmt.Println("ready")
	select {}
}

func newSupervisor(t testing.TB) *Supervisor {
	t.Helper()
	s, err := NewSupervisor()
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// start returns a process and its standard output.
func start(t testing.TB, s *Supervisor, spec Spec) (*Process, *bufio.Reader) {
	t.Helper()
	r, w, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()) })
	check(t, r.SetReadDeadline(time.Now().Add(time.Minute)))
	spec.Stdout = w
	p, err := s.Start(spec)
	check(t, err)
	check(t, w.Close())
	return p, bufio.NewReader(r)
}

func shell(script string, args ...string) Spec {
	return Spec{Argv: append([]string{"sh", "-c", script, "sh"}, args...)}
}

func scan(t testing.TB, r *bufio.Reader, values ...any) {
	t.Helper()
	_, err := fmt.Fscan(r, values...)
	check(t, err)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	check(t, poll(func() (bool, error) { return condition(), nil }, func() error { return fmt.Errorf("timed out until %s", what) }))
}

func wantState(t testing.TB, want state, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if got := stateOf(pid); got != want {
			t.Fatalf("pid %d is in state %d, want %d", pid, got, want)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
