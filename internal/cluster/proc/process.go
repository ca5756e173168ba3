package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/lockpick/lockpick/internal/backend"
)

// Spec describes a process to start.
type Spec struct {
	Argv    []string // a bare Argv[0] is looked up in the harness's PATH
	Dir     string   // empty means the harness's working folder
	Env     []string // added to the harness's environment
	OnlyEnv bool     // The child has Env and no more.

	// The child gets these very files, or /dev/null for nil. The caller
	// closes its own copies after Start.
	Stdin, Stdout, Stderr *os.File

	User *User // nil keeps the harness's user
}

// User is an identity to drop to, which takes root.
type User struct {
	UID, GID uint32
}

// ExitError reports that a process failed or was ended by a signal.
type ExitError struct {
	Status syscall.WaitStatus
}

func (e *ExitError) Error() string {
	if e.Status.Signaled() {
		return "signal: " + e.Status.Signal().String()
	}
	return fmt.Sprintf("exit status %d", e.Status.ExitStatus())
}

func exitError(status syscall.WaitStatus) error {
	if status.Exited() && status.ExitStatus() == 0 {
		return nil
	}
	return &ExitError{Status: status}
}

// Process is a started process and its tree: everything that it forks, even
// what outlives it. It is safe for concurrent use.
type Process struct {
	supervisor *Supervisor
	tree       uint32
	name       string
	pid        int

	ended sync.Once
	done  chan struct{}
	err   error // readable after done

	turn sync.Mutex // a Resume must not undo a Pause that is under way
}

// Start runs a program in a session of its own, and returns once it is executing.
func (s *Supervisor) Start(spec Spec) (*Process, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("start a process: the command is empty")
	}
	p := &Process{supervisor: s, name: filepath.Base(spec.Argv[0]), done: make(chan struct{})}
	// Listed first, because its exit may be reported before its start.
	s.mu.Lock()
	s.serial++
	p.tree = s.serial
	s.processes[p.tree] = p
	s.mu.Unlock()

	pid, err := s.start(p.tree, spec)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		delete(s.processes, p.tree)
		return nil, fmt.Errorf("start %s: %w", spec.Argv[0], err)
	}
	p.pid = pid
	return p, nil
}

func (s *Supervisor) start(tree uint32, spec Spec) (pid int, err error) {
	prog := program{Argv: spec.Argv, Dir: spec.Dir, Env: spec.Env, User: spec.User}
	if s.cmd != nil {
		if err := prog.resolve(spec.OnlyEnv); err != nil {
			return 0, err
		}
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = null.Close() }()
	files := []*os.File{spec.Stdin, spec.Stdout, spec.Stderr}
	for i, file := range files {
		if file == nil {
			files[i] = null
		}
	}
	r, err := s.call(request{Op: opStart, Tree: tree, Program: prog}, files...)
	if err != nil {
		return 0, err
	}
	return r.PIDs[0], nil
}

// resolve completes a program from this process's PATH, folder and environment.
func (p *program) resolve(onlyEnv bool) (err error) {
	// The command is never run here: it resolves the path and merges the environment.
	cmd := exec.Command(p.Argv[0], p.Argv[1:]...)
	if cmd.Err != nil {
		return cmd.Err
	}
	if cmd.Dir, err = filepath.Abs(p.Dir); err != nil {
		return err
	}
	// A failed chdir in the child would read as a missing program.
	if _, err := os.Stat(cmd.Dir); err != nil {
		return err
	}
	if cmd.Env = append(cmd.Environ(), p.Env...); onlyEnv {
		cmd.Env = append([]string{"PWD=" + cmd.Dir}, p.Env...)
	}
	p.Path, p.Dir, p.Env = cmd.Path, cmd.Dir, cmd.Environ()
	return nil
}

// PID is the id of the process that Start made.
func (p *Process) PID() int { return p.pid }

// Done is closed when that process has ended. The rest of its tree may live
// on until Kill.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says how the process ended: nil for exit status 0 or while it runs, an
// *ExitError, or the reason that the supervisor ended first.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

func (p *Process) finish(err error) {
	p.ended.Do(func() {
		p.err = err
		close(p.done)
	})
}

// Pause stops the whole tree with SIGSTOP. It returns nil only once every
// thread of every process has been seen stopped, so a dead tree is an error.
func (p *Process) Pause() error {
	p.turn.Lock()
	defer p.turn.Unlock()
	_, err := p.call(opPause)
	if err != nil && strings.HasSuffix(err.Error(), backend.ErrDown.Error()) { // The supervisor's errors arrive as text.
		return fmt.Errorf("it has already ended: %w", backend.ErrDown)
	}
	return err
}

// Resume continues the whole tree. On a running or dead tree it does nothing.
func (p *Process) Resume() error {
	p.turn.Lock()
	defer p.turn.Unlock()
	_, err := p.call(opResume)
	return err
}

// Kill ends the whole tree with SIGKILL, stopped or not, and returns once all
// of it is gone. It may be called more than once, and after Close.
func (p *Process) Kill() error {
	if _, err := p.call(opKill); err != nil && !errors.Is(err, ErrClosed) {
		return err
	}
	<-p.done
	p.supervisor.mu.Lock()
	defer p.supervisor.mu.Unlock()
	delete(p.supervisor.processes, p.tree)
	return nil
}

// Tree lists the live processes of the tree, parents before their children.
func (p *Process) Tree() ([]int, error) {
	return p.call(opList)
}

func (p *Process) call(op op) ([]int, error) {
	r, err := p.supervisor.call(request{Op: op, Tree: p.tree})
	if err != nil {
		return nil, fmt.Errorf("%s %s (pid %d): %w", op, p.name, p.pid, err)
	}
	return r.PIDs, nil
}
