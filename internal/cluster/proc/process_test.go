package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lockpick/lockpick/internal/reexec"
	"github.com/lockpick/lockpick/internal/testenv"
)

func TestSpecReachesTheChild(t *testing.T) {
	s := newSupervisor(t)
	t.Setenv("INHERITED", "ours")
	t.Setenv("REPLACED", "old")
	spec := shell(`read line; echo "$line $INHERITED $REPLACED ${#LARGE}"; cat note; exit 3`)
	spec.Dir, spec.Env = t.TempDir(), []string{"REPLACED=new", "LARGE=" + strings.Repeat("x", 100_000)}
	note := filepath.Join(spec.Dir, "note")
	check(t, os.WriteFile(note, []byte("hello\n"), 0o600))
	var err error
	spec.Stdin, err = os.Open(note)
	check(t, err)
	p, out := start(t, s, spec)
	check(t, spec.Stdin.Close())

	// The end of output shows that the supervisor kept no copy of the pipe.
	got, err := io.ReadAll(out)
	check(t, err)
	if want := "hello ours new 100000\nhello\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	<-p.Done()
	if exit, ok := errors.AsType[*ExitError](p.Err()); !ok || exit.Error() != "exit status 3" {
		t.Errorf("ended with %v, want exit status 3", p.Err())
	}
}

func TestBadSpecsLeaveTheSupervisorWorking(t *testing.T) {
	s := newSupervisor(t)
	closed, err := os.Open(os.DevNull)
	check(t, err)
	check(t, closed.Close())
	for want, spec := range map[string]Spec{
		"the command is empty": {},
		"not found":            {Argv: []string{"no-such-program"}},
		"/no/such/folder":      {Argv: []string{"true"}, Dir: "/no/such/folder"},
		"permission denied":    {Argv: []string{os.DevNull}},
		"bad file descriptor":  {Argv: []string{"true"}, Stdin: closed},
	} {
		if _, err := s.Start(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	p, _ := start(t, s, shell("true"))
	<-p.Done()
	check(t, p.Err())
}

func TestAnotherUser(t *testing.T) {
	s := newSupervisor(t)
	dir, err := s.TempDir()
	check(t, err)
	spec := shell(`cd "$1" && id -u && id -G && exec sleep 600`, dir)
	spec.Dir, spec.User = "/", &User{UID: 54321, GID: 54322}
	if os.Geteuid() != 0 {
		if _, err := s.Start(spec); err == nil {
			t.Fatal("an ordinary user became another")
		}
		return
	}
	p, out := start(t, s, spec)
	var got User
	if scan(t, out, &got.UID, &got.GID); got != *spec.User {
		t.Errorf("runs as %+v", got)
	}
	check(t, p.Pause())
	check(t, p.Kill())
}

func TestSignalsReachOneWholeTree(t *testing.T) {
	testenv.Need(t, "Linux", runtime.GOOS == "linux")
	s := newSupervisor(t)
	family := func() (*Process, []int) {
		p, out := start(t, s, shell(`orphan=$("$@" | head -n 1); sleep 600 & echo $orphan $!; wait`, reexec.Command("daemonize")...))
		pids := []int{p.PID(), 0, 0}
		scan(t, out, &pids[1], &pids[2])
		return p, pids
	}
	p, ours := family()
	_, others := family()

	tree, err := p.Tree()
	check(t, err)
	if !slices.Equal(slices.Sorted(slices.Values(tree)), slices.Sorted(slices.Values(ours))) {
		t.Fatalf("tree is %v, want %v", tree, ours)
	}
	check(t, p.Pause())
	wantState(t, stopped, ours...)
	wantState(t, running, others...)
	check(t, p.Resume())
	wantState(t, running, ours...)

	check(t, p.Pause())
	check(t, p.Kill())
	check(t, p.Kill())
	for _, pid := range ours {
		if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("pid %d is left", pid)
		}
	}
	wantState(t, running, others...)
	if got := fmt.Sprint(p.Err()); got != "signal: killed" {
		t.Errorf("ended with %s", got)
	}
	if p.Pause() == nil {
		t.Error("paused a dead tree")
	}
	check(t, p.Resume())
}

func TestTreeOutlivesItsFirstProcess(t *testing.T) {
	p, out := start(t, newSupervisor(t), shell("sleep 600 & echo $!"))
	var orphan int
	scan(t, out, &orphan)
	<-p.Done()
	check(t, p.Pause())
	wantState(t, stopped, orphan)
	check(t, p.Kill())
	wantState(t, dead, orphan)
}

func TestPauseCatchesRacingForks(t *testing.T) {
	s := newSupervisor(t)
	p, out := start(t, s, Spec{Argv: reexec.Command("spawner")})
	scan(t, out, new(string))
	// The supervisor has no other children, so a search finds what a walk missed.
	everything := func() []int {
		pids, err := findStrays(s.cmd.Process.Pid, []int{p.PID()})
		check(t, err)
		return slices.DeleteFunc(pids, func(pid int) bool { return pid == s.cmd.Process.Pid })
	}
	for range 50 {
		check(t, p.Pause())
		wantState(t, stopped, everything()...)
		check(t, p.Resume())
	}
	check(t, p.Kill())
	if left := everything(); len(left) > 0 {
		t.Errorf("pids %v are left", left)
	}
}

func TestConcurrentRuns(t *testing.T) {
	s := newSupervisor(t)
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			for range 10 {
				p, out := start(t, s, shell("echo $$; exec sleep 600"))
				var pid int
				if scan(t, out, &pid); pid != p.PID() {
					t.Fatalf("pid %d wrote to the pipe of pid %d", pid, p.PID())
				}
				check(t, p.Pause())
				wantState(t, stopped, pid)
				check(t, p.Kill())
				wantState(t, dead, pid)
			}
		})
	}
}

func BenchmarkStartPauseKill(b *testing.B) {
	s := newSupervisor(b)
	for b.Loop() {
		p, err := s.Start(Spec{Argv: []string{"sleep", "600"}})
		check(b, err)
		check(b, p.Pause())
		check(b, p.Kill())
	}
}
