package proc

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
)

// patience bounds the wait for a signal to take effect. Only a process stuck
// in the kernel takes anything like this long.
const patience = 10 * time.Second

// state sums up all the threads of a process.
type state int

const (
	dead    state = iota // gone, or a zombie
	stopped              // no thread can run
	running
)

// tree is a set of processes: some heads and all their descendants.
type tree struct {
	lock  sync.Locker // held during a walk
	heads func() ([]int, error)
}

// walk lists the tree, parents first and zombies included. It looks under a
// process only if descend says so.
func (t tree) walk(descend func(pid int) bool) ([]int, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	pids, err := t.heads()
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(pids); i++ {
		if !descend(pids[i]) {
			continue
		}
		found, err := children(pids[i])
		if err != nil {
			return nil, err
		}
		for _, child := range found {
			if !slices.Contains(pids, child) {
				pids = append(pids, child)
			}
		}
	}
	return pids, nil
}

func (t tree) all() ([]int, error) {
	return t.walk(func(int) bool { return true })
}

func (t tree) live() ([]int, error) {
	pids, err := t.all()
	return slices.DeleteFunc(pids, func(pid int) bool { return stateOf(pid) == dead }), err
}

// pause stops the tree and waits until all of it is seen stopped.
func (t tree) pause() error {
	var first sighting
	return poll(func() (done bool, err error) {
		if first, err = t.stop(); err != nil || len(first.running) > 0 {
			return false, err
		}
		// A process that died during the walk may have left a child where the
		// walk had already looked. A second, equal walk rules that out.
		second, err := t.stop()
		if err != nil || len(second.running) > 0 || !slices.Equal(first.pids, second.pids) {
			return false, err
		}
		if second.stopped == 0 {
			return false, fmt.Errorf("it has already ended: %w", backend.ErrDown)
		}
		return true, nil
	}, func() error { return fmt.Errorf("pids %v still run %v after SIGSTOP", first.running, patience) })
}

// sighting is what one round of SIGSTOP found.
type sighting struct {
	pids, running []int
	stopped       int
}

// stop signals the tree from the top down. A child's turn comes only once its
// parent has stopped, since a parent in vfork cannot stop unless the child runs.
func (t tree) stop() (sighting, error) {
	var seen sighting
	var signalErr error
	pids, err := t.walk(func(pid int) bool {
		signalErr = errors.Join(signalErr, send(pid, syscall.SIGSTOP))
		state := stateOf(pid)
		switch state {
		case running:
			seen.running = append(seen.running, pid)
		case stopped:
			seen.stopped++
		}
		return state != running
	})
	seen.pids = pids
	return seen, errors.Join(err, signalErr)
}

// resume goes from the bottom up, so that no parent wakes to a stopped child.
func (t tree) resume() error {
	pids, err := t.all()
	for _, pid := range slices.Backward(pids) {
		err = errors.Join(err, send(pid, syscall.SIGCONT))
	}
	return err
}

// killAll kills what list finds until it finds nothing, which catches forks
// that race the signal.
func killAll(list func() ([]int, error)) error {
	var pids []int
	return poll(func() (done bool, err error) {
		pids, err = list()
		for _, pid := range pids {
			err = errors.Join(err, send(pid, syscall.SIGKILL))
		}
		return len(pids) == 0, err
	}, func() error { return fmt.Errorf("pids %v still exist %v after SIGKILL", pids, patience) })
}

// send signals a process, which may have just ended.
func send(pid int, sig syscall.Signal) error {
	if err := syscall.Kill(pid, sig); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("signal pid %d: %w", pid, err)
	}
	return nil
}

// poll repeats try until it is done or fails, or returns the error of timedOut.
func poll(try func() (done bool, err error), timedOut func() error) error {
	deadline := time.Now().Add(patience)
	for delay := 50 * time.Microsecond; ; delay = min(2*delay, 4*time.Millisecond) {
		// Judged before the try, so that a stall of our own is not a timeout.
		late := time.Now().After(deadline)
		if done, err := try(); done || err != nil {
			return err
		}
		if late {
			return timedOut()
		}
		time.Sleep(delay)
	}
}
