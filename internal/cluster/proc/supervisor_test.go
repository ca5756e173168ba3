package proc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/lockpick/lockpick/internal/reexec"
)

// harness pauses a child and a grandchild, prints its folder and the pids of
// those two and the supervisor, and waits to be killed.
func harness([]string) int {
	s, err := NewSupervisor()
	must(err)
	dir, err := s.TempDir()
	must(err)
	must(os.WriteFile(filepath.Join(dir, "data"), nil, 0o600))
	r, w, err := os.Pipe()
	must(err)
	spec := shell("trap '' HUP INT TERM; sleep 600 & echo $!; wait")
	spec.Stdout = w
	p, err := s.Start(spec)
	must(err)
	var grandchild int
	_, err = fmt.Fscan(r, &grandchild)
	must(err)
	must(p.Pause())
	fmt.Println(dir, p.PID(), grandchild, s.cmd.Process.Pid)
	_, _ = io.Copy(io.Discard, os.Stdin)
	return 0
}

func TestNothingSurvivesTheHarness(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		for target, sign := range map[string]int{"process": 1, "group": -1} {
			t.Run(sig.String()+"/"+target, func(t *testing.T) {
				argv := reexec.Command("harness")
				cmd := exec.Command(argv[0], argv[1:]...)
				cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				stdin, err := cmd.StdinPipe()
				check(t, err)
				out, err := cmd.StdoutPipe()
				check(t, err)
				check(t, cmd.Start())
				defer func() { _, _ = stdin.Close(), cmd.Wait() }()
				var dir string
				pids := make([]int, 3)
				scan(t, bufio.NewReader(out), &dir, &pids[0], &pids[1], &pids[2])
				wantState(t, stopped, pids[:2]...)

				check(t, syscall.Kill(sign*cmd.Process.Pid, sig))
				eventually(t, "every process is dead", func() bool {
					return !slices.ContainsFunc(pids, func(pid int) bool { return stateOf(pid) != dead })
				})
				if root := filepath.Dir(dir); exists(root) {
					t.Errorf("%s is left", root)
				}
			})
		}
	}
}

func TestEndOfTheSupervisor(t *testing.T) {
	for name, c := range map[string]struct {
		end            func(*Supervisor) error
		cause, onClose error
	}{
		"closed":     {(*Supervisor).Close, ErrClosed, nil},
		"terminated": {func(s *Supervisor) error { return s.cmd.Process.Signal(syscall.SIGTERM) }, ErrSupervisorDied, nil},
		"killed":     {func(s *Supervisor) error { return s.cmd.Process.Kill() }, ErrSupervisorDied, ErrSupervisorDied},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := NewSupervisor()
			check(t, err)
			dir, err := s.TempDir()
			check(t, err)
			p, out := start(t, s, shell(`mkdir -p "$1/a/b"; chmod 500 "$1/a"; trap '' HUP; sleep 600 & echo $!; wait`, dir))
			var grandchild int
			scan(t, out, &grandchild)
			check(t, p.Pause())

			check(t, c.end(s))
			<-s.done
			<-p.Done()
			wantState(t, dead, p.PID(), grandchild)
			if exists(s.root) {
				t.Errorf("%s is left", s.root)
			}
			_, startErr := s.Start(shell("true"))
			_, dirErr := s.TempDir()
			for _, err := range []error{startErr, dirErr, p.Pause()} {
				if !errors.Is(err, c.cause) {
					t.Errorf("got %v, want %v", err, c.cause)
				}
			}
			if err := s.Close(); !errors.Is(err, c.onClose) {
				t.Errorf("Close gave %v, want %v", err, c.onClose)
			}
		})
	}
}
