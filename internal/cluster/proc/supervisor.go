// Package proc starts, pauses and kills process trees, and leaves nothing behind.
//
// Every process is a child of one supervisor: this binary, re-executed in a
// session of its own. The supervisor holds one end of a socket. When the
// harness's end closes, for whatever reason, it kills all its descendants and
// removes their temporary folders.
package proc

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"github.com/lockpick/lockpick/internal/reexec"
)

var (
	// ErrClosed is wrapped by the errors of calls made after Close.
	ErrClosed = errors.New("the process supervisor is closed")
	// ErrSupervisorDied is wrapped by the errors of calls made after the
	// supervisor ended on its own.
	ErrSupervisorDied = errors.New("the process supervisor died")
)

// Supervisor is the harness's handle on the supervisor process. It is safe for
// concurrent use, and one is enough for any number of runs.
type Supervisor struct {
	cmd  *exec.Cmd // nil for an adopted one
	wire *wire
	root string // holds every TempDir

	done     chan struct{} // closed once everything is dead and removed
	closeErr error         // readable after done

	mu        sync.Mutex
	ended     error // why calls fail from now on
	serial    uint32
	calls     map[uint32]chan reply
	processes map[uint32]*Process // started and not yet killed
}

// NewSupervisor starts a supervisor.
func NewSupervisor() (*Supervisor, error) {
	s := unconnected()
	if err := s.launch(); err != nil {
		return nil, fmt.Errorf("start the process supervisor: %w", err)
	}
	go s.listen()
	return s, nil
}

func unconnected() *Supervisor {
	return &Supervisor{done: make(chan struct{}), calls: map[uint32]chan reply{}, processes: map[uint32]*Process{}}
}

// Command returns the command for a supervisor that serves whoever has the other end of socket.
func Command(socket *os.File) *exec.Cmd {
	argv := reexec.Command(role)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr = socket, os.Stderr
	// Its own session keeps it clear of signals sent to the harness's group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// Adopt takes over the connection to a Command that runs in a container. Its
// pids, PATH and environment are the container's, and its TempDir is of no use.
func Adopt(conn *net.UnixConn) (*Supervisor, error) {
	s := unconnected()
	s.wire = &wire{conn: conn}
	if _, err := s.wire.receive(new(greeting)); err != nil {
		return nil, errors.Join(fmt.Errorf("greet the process supervisor: %w", err), conn.Close())
	}
	go s.listen()
	return s, nil
}

func (s *Supervisor) launch() error {
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	if s.wire, err = newWire(ours); err != nil {
		return errors.Join(err, theirs.Close())
	}
	s.cmd = Command(theirs)
	err = s.cmd.Start()
	_ = theirs.Close()
	if err != nil {
		return errors.Join(err, s.wire.conn.Close())
	}
	var hello greeting
	if _, err := s.wire.receive(&hello); err != nil {
		return errors.Join(err, s.wire.conn.Close(), s.cmd.Wait())
	}
	s.root = hello.Root
	return nil
}

// Root is the folder that holds every TempDir.
func (s *Supervisor) Root() string { return s.root }

// TempDir makes a folder that lasts until the supervisor ends. Its path is
// short enough for Unix sockets, and any user may traverse and read it.
func (s *Supervisor) TempDir() (string, error) {
	// The lock keeps Close from removing the root while a folder is added.
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended != nil {
		return "", s.ended
	}
	s.serial++
	dir := filepath.Join(s.root, strconv.FormatUint(uint64(s.serial), 10))
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755) // whatever the umask
}

// Close kills every process and removes every folder, and returns once they
// are gone. It may be called more than once.
func (s *Supervisor) Close() error {
	_ = s.end(ErrClosed)
	_ = s.wire.conn.CloseWrite() // fails only if the supervisor is already gone
	<-s.done
	return s.closeErr
}

// end makes later calls fail, and returns the first cause it was given.
func (s *Supervisor) end(cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended == nil {
		s.ended = cause
	}
	return s.ended
}

// call sends one request and waits for its reply.
func (s *Supervisor) call(req request, files ...*os.File) (reply, error) {
	answer := make(chan reply, 1)
	s.mu.Lock()
	if s.ended != nil {
		s.mu.Unlock()
		<-s.done
		return reply{}, s.ended
	}
	s.serial++
	req.Call = s.serial
	s.calls[req.Call] = answer
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.calls, req.Call)
	}()

	// A broken socket means that the supervisor is ending; done says why.
	if err := s.wire.send(req, files...); err != nil && !isHangUp(err) {
		return reply{}, err
	}
	select {
	case r := <-answer:
		if r.Err != "" {
			return r, errors.New(r.Err)
		}
		return r, nil
	case <-s.done:
		return reply{}, s.ended
	}
}

// listen routes replies and exits until the supervisor ends.
func (s *Supervisor) listen() {
	defer s.finish()
	for {
		var r reply
		if _, err := s.wire.receive(&r); err != nil {
			return
		}
		s.mu.Lock()
		if r.Exit != nil {
			if p := s.processes[r.Exit.Tree]; p != nil {
				p.finish(exitError(r.Exit.Status))
			}
		} else if answer := s.calls[r.Call]; answer != nil {
			answer <- r
		}
		s.mu.Unlock()
	}
}

// finish reaps the supervisor, and does its cleaning if it could not.
func (s *Supervisor) finish() {
	defer close(s.done)
	_ = s.wire.conn.Close()
	var waitErr error // a container takes its strays with it
	died := fmt.Errorf("%w with its container", ErrSupervisorDied)
	if s.cmd != nil {
		waitErr = s.cmd.Wait()
		died = fmt.Errorf("%w (%s)", ErrSupervisorDied, s.cmd.ProcessState)
	}
	cause := s.end(died)

	s.mu.Lock()
	defer s.mu.Unlock()
	if waitErr != nil {
		var roots []int
		for _, p := range s.processes {
			roots = append(roots, p.pid)
		}
		strays := func() ([]int, error) { return findStrays(s.cmd.Process.Pid, roots) }
		s.closeErr = errors.Join(died, killAll(strays), removeAll(s.root))
	}
	for _, p := range s.processes {
		p.finish(cause)
	}
}
