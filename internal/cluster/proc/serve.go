package proc

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/lockpick/lockpick/internal/reexec"
)

const role = "supervisor"

func init() {
	reexec.Play(role, func([]string) int {
		if err := supervise(); err != nil {
			fmt.Fprintln(os.Stderr, "lockpick supervisor:", err)
			return 1
		}
		return 0
	})
}

// server is the state of the supervisor process.
type server struct {
	wire *wire

	// mu is held to fork, to reap and to walk a tree, so a walk never meets
	// a child that is unrecorded, or whose pid has been reused.
	mu       sync.Mutex
	roots    map[uint32]int // tree to the pid of its first process, until killed
	unreaped map[int]uint32 // the reverse, until that process is reaped
}

// supervise serves the harness on stdin until it goes away, then cleans up.
func supervise() error {
	// The parent-death signal follows the thread that forked, so keep to one.
	runtime.LockOSThread()
	if err := adoptOrphans(); err != nil {
		return err
	}
	w, err := newWire(os.Stdin)
	if err != nil {
		return err
	}
	s := &server{wire: w, roots: map[uint32]int{}, unreaped: map[int]uint32{}}
	s.watchSignals()

	root, remove, err := makeRoot()
	if err != nil {
		return err
	}
	if w.send(greeting{Root: root}) == nil {
		s.serve()
	}
	return errors.Join(killAll(s.tree(everyTree).all), remove())
}

// watchSignals reaps children, and turns a request to quit into end of input.
func (s *server) watchSignals() {
	exited, quit := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exited, syscall.SIGCHLD)
	signal.Notify(quit, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		for range exited {
			for _, e := range s.reap() {
				// Reaping must go on while a stopped harness reads nothing.
				go s.answer(reply{Exit: &e}, nil)
			}
		}
	}()
	go func() {
		<-quit
		_ = s.wire.conn.CloseRead()
	}()
}

func (s *server) serve() {
	for {
		var req request
		fds, err := s.wire.receive(&req)
		if err != nil {
			return
		}
		if req.Op == opStart {
			pid, err := s.start(req.Tree, req.Program, fds)
			s.answer(reply{Call: req.Call, PIDs: []int{pid}}, err)
			continue
		}
		go func() {
			pids, err := s.apply(req.Op, req.Tree)
			s.answer(reply{Call: req.Call, PIDs: pids}, err)
		}()
	}
}

func (s *server) answer(r reply, err error) {
	if err != nil {
		r.Err = err.Error()
	}
	_ = s.wire.send(r) // serve notices a harness that has gone
}

func (s *server) start(tree uint32, prog program, fds []int) (int, error) {
	attr := &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, fd := range fds {
		attr.Files = append(attr.Files, uintptr(fd))
		defer func() { _ = syscall.Close(fd) }()
	}
	if len(fds) != maxFiles {
		return 0, errors.New("the supervisor has too many open files")
	}
	if prog.Path == "" {
		if err := prog.resolve(false); err != nil {
			return 0, err
		}
	}
	attr.Dir, attr.Env = prog.Dir, prog.Env
	if prog.User != nil {
		attr.Sys.Credential = &syscall.Credential{Uid: prog.User.UID, Gid: prog.User.GID}
		// A program in root's own folders is run through a descriptor, since its user can't get to it by name.
		if runtime.GOOS == "linux" && !openToAll(filepath.Dir(prog.Path)) {
			file, err := os.Open(prog.Path)
			if err != nil {
				return 0, err
			}
			defer file.Close() //nolint:errcheck // It is only read.
			prog.Path, attr.Files = fmt.Sprint("/proc/self/fd/", len(attr.Files)), append(attr.Files, file.Fd())
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := prepareChild(tree, attr.Sys); err != nil {
		return 0, err
	}
	pid, err := syscall.ForkExec(prog.Path, prog.Argv, attr)
	if err != nil {
		return 0, err
	}
	s.roots[tree], s.unreaped[pid] = pid, tree
	return pid, nil
}

func (s *server) apply(op op, id uint32) ([]int, error) {
	t := s.tree(id)
	switch op {
	case opPause:
		return nil, t.pause()
	case opResume:
		return nil, t.resume()
	case opKill:
		if err := killAll(t.all); err != nil {
			return nil, err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.roots, id)
		return nil, nil
	case opList:
		return t.live()
	default:
		return nil, fmt.Errorf("unknown request %q", op)
	}
}

// everyTree stands for all of the supervisor's descendants.
const everyTree = 0

func (s *server) tree(id uint32) tree {
	return tree{lock: &s.mu, heads: func() ([]int, error) { return s.heads(id) }}
}

// reap collects every dead child and returns the ends of those that Start made.
func (s *server) reap() (exits []exit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if err != nil || pid == 0 {
			return exits
		}
		if tree, ok := s.unreaped[pid]; ok {
			delete(s.unreaped, pid)
			exits = append(exits, exit{Tree: tree, Status: status})
		}
	}
}
