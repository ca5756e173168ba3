// Package clock moves the wall clock of chosen processes, with no root, cgo or
// preloaded library. Its monotonic clock never steps, and drifts only when asked to.
//
// A Clock is a small file that the harness and its followers all map. Any
// program follows it once Attach has patched its vDSO (linux/amd64 only). Our
// own children can instead call Now, on every platform.
//
// The kernel's clock is untouched, so a follower that waits for an absolute
// wall-clock deadline wakes late by the offset when it is ahead, and early
// when it is behind.
package clock

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// ErrUnsupported is wrapped by errors that mean that this machine or process
// does not allow its clock to be moved.
var ErrUnsupported = errors.New("moving a process's clock is unsupported here")

// MaxRate is the fastest that a clock can run.
const MaxRate = 1000

// Clock is the wall clock of one node or client, kept across its restarts. It
// starts in step with the machine's, and is safe for concurrent use.
type Clock struct {
	file *os.File

	attaching sync.Mutex

	mu     sync.Mutex
	page   *page
	mapped []byte // backs page; nil once closed
}

// New creates a clock's file in dir, which its followers must be able to traverse.
func New(dir string) (*Clock, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "clock-")
	if err != nil {
		return nil, fmt.Errorf("create a clock: %w", err)
	}
	c := &Clock{file: file}
	if err = file.Truncate(pageSize); err == nil {
		c.page, c.mapped, err = mapPage(file)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("create a clock: %w", err), file.Close(), os.Remove(file.Name()))
	}
	c.page.rate.Store(unitRate)
	return c, nil
}

// Env makes Now follow this clock in a child that runs as our user.
func (c *Clock) Env() []string {
	return []string{envVar + "=" + c.file.Name()}
}

// Path names the clock's file.
func (c *Clock) Path() string { return c.file.Name() }

// Attach makes running processes, and what they fork from now on, follow this
// clock. It skips those that already do and those that have ended, but fails
// if all have ended. An exec undoes it.
//
// Each process is frozen for a moment, as by SIGSTOP and SIGCONT; one that is
// stopped stays so. None may be the caller's own child with a Wait under way,
// since that Wait would take the stop for an exit.
func (c *Clock) Attach(pids []int) error {
	c.attaching.Lock()
	defer c.attaching.Unlock()
	if _, err := c.file.Stat(); err != nil {
		return fmt.Errorf("attach a clock: %w", err)
	}
	return AttachFile(c.file, pids)
}

// AttachFile is Attach for a process that has the clock's file and not the Clock.
func AttachFile(file *os.File, pids []int) error {
	attached := false
	for _, pid := range pids {
		switch err := attach(pid, file); {
		case err == nil:
			attached = true
		case !errors.Is(err, os.ErrProcessDone):
			return fmt.Errorf("attach a clock to pid %d: %w", pid, err)
		}
	}
	if !attached {
		return fmt.Errorf("attach a clock to pids %v: %w", pids, os.ErrProcessDone)
	}
	return nil
}

// Jump steps the clock by d, forwards or backwards, and keeps its rate.
func (c *Clock) Jump(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.page.steer(d, c.page.rate.Load())
}

// SetRate makes the clock gain rate seconds for each real one, with no step:
// 1 ends a drift and keeps the offset, and 0 freezes the clock. The rate is
// clamped to between 0 and MaxRate, and NaN counts as 1.
func (c *Clock) SetRate(rate float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.page.steer(0, fixedPoint(rate))
}

// SetMonotonicRate does the same for the monotonic clock of the processes that are attached.
func (c *Clock) SetMonotonicRate(rate float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.page.drift(fixedPoint(rate))
}

func fixedPoint(rate float64) int64 {
	if math.IsNaN(rate) {
		return unitRate
	}
	return int64(min(max(rate, 0), MaxRate) * unitRate)
}

// Offset is how far the clock is now ahead of the machine's.
func (c *Clock) Offset() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	machine, shifted := c.page.read()
	return time.Duration(shifted - machine)
}

// Reads counts the times that followers have read this clock, by Now or
// through a patched vDSO.
func (c *Clock) Reads() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.page.reads.Load()
}

// Close removes the clock's file. Followers keep its last offset and rate,
// and later calls no longer reach them.
func (c *Clock) Close() error {
	c.attaching.Lock()
	defer c.attaching.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mapped == nil {
		return nil
	}
	mapped := c.mapped
	c.page, c.mapped = c.page.clone(), nil
	err := os.Remove(c.file.Name())
	if errors.Is(err, os.ErrNotExist) { // its folder went first
		err = nil
	}
	return errors.Join(err, unix.Munmap(mapped), c.file.Close())
}
