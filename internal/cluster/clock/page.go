package clock

import (
	"math/bits"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	pageSize = 4096
	unitRate = 1 << 32 // a rate of 1, in 32.32 fixed point
)

// page is the content of a clock's file. In nanoseconds since 1970,
//
//	shifted = base + (machine - anchor) × rate
//
// so a drift needs no ticker. The stub relies on these offsets.
type page struct {
	version atomic.Uint64 // 0: odd while the others are changing
	anchor  atomic.Int64  // 8
	base    atomic.Int64  // 16
	rate    atomic.Int64  // 24
	// The monotonic clock gains steadyGain + (machine - steadyAnchor) × steadyDrift, which is nothing at first.
	steadyAnchor atomic.Int64  // 32
	steadyGain   atomic.Int64  // 40
	steadyDrift  atomic.Int64  // 48: the rate, less one
	_            [8]byte       // readers write below: keep that off this cache line
	reads        atomic.Uint64 // 64
}

func mapPage(file *os.File) (*page, []byte, error) {
	mapped, err := unix.Mmap(int(file.Fd()), 0, pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, nil, os.NewSyscallError("mmap", err)
	}
	return (*page)(unsafe.Pointer(&mapped[0])), mapped, nil
}

// read returns the two times at one instant.
func (p *page) read() (machine, shifted int64) {
	for {
		version := p.version.Load()
		machine = machineTime()
		shifted = p.at(machine)
		if version%2 == 0 && version == p.version.Load() {
			return machine, shifted
		}
	}
}

// steer steps the clock and sets its rate. There is one writer at a time.
func (p *page) steer(step time.Duration, rate int64) {
	// The anchor is taken while readers are shut out. Otherwise one could
	// run past it at the old rate, and see time go back at the new one.
	p.version.Add(1)
	defer p.version.Add(1)
	machine := machineTime()
	p.base.Store(p.at(machine) + int64(step))
	p.anchor.Store(machine)
	p.rate.Store(rate)
}

// drift sets the rate of the monotonic clock, which never steps.
func (p *page) drift(rate int64) {
	p.version.Add(1)
	defer p.version.Add(1)
	machine := readMachine(unix.CLOCK_MONOTONIC)
	p.steadyGain.Store(p.gainAt(machine))
	p.steadyAnchor.Store(machine)
	p.steadyDrift.Store(rate - unitRate)
}

func (p *page) gainAt(machine int64) int64 {
	return p.steadyGain.Load() + scale(machine-p.steadyAnchor.Load(), p.steadyDrift.Load())
}

// at is the stub's arithmetic, to the bit.
func (p *page) at(machine int64) int64 {
	return p.base.Load() + scale(machine-p.anchor.Load(), p.rate.Load())
}

// scale multiplies by a rate in fixed point. Either may be negative.
func scale(elapsed, rate int64) int64 {
	high, low := bits.Mul64(uint64(elapsed), uint64(rate))
	if elapsed < 0 {
		high -= uint64(rate)
	}
	if rate < 0 {
		high -= uint64(elapsed)
	}
	return int64(high<<32 | low>>32)
}

func (p *page) clone() *page {
	var c page
	c.anchor.Store(p.anchor.Load())
	c.base.Store(p.base.Load())
	c.rate.Store(p.rate.Load())
	c.reads.Store(p.reads.Load())
	return &c
}

// machineTime makes the system call, which a patched vDSO does not affect.
func machineTime() int64 { return readMachine(unix.CLOCK_REALTIME) }

func readMachine(clock int32) int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now) // cannot fail for these clocks
	return now.Nano()
}
