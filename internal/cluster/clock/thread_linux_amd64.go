package clock

import (
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// patience bounds the wait for a thread to stop. Only one that is stuck in the
// kernel takes anything like this long.
const patience = 10 * time.Second

// syscallTrap is the stop signal of a system call under PTRACE_O_TRACESYSGOOD.
const syscallTrap = unix.SIGTRAP | 0x80

// thread is a tracee. Between calls it rests in the kernel's signal handling,
// from where an interrupted system call is restarted as after any other stop.
type thread struct {
	tid int
}

func (t thread) seize() error {
	if err := t.ptrace(unix.PTRACE_SEIZE, unix.PTRACE_O_TRACESYSGOOD); err != nil {
		return err
	}
	if err := unix.PtraceInterrupt(t.tid); err != nil {
		return err
	}
	status, err := t.wait()
	if err != nil || isEventStop(status) {
		return err
	}
	return t.park(status.StopSignal())
}

// park brings a stopped thread to rest, first delivering sig if it is not zero.
func (t thread) park(sig unix.Signal) error {
	for {
		// Any stop uses up an interrupt, so each round needs its own.
		if err := unix.PtraceInterrupt(t.tid); err != nil {
			return err
		}
		status, err := t.resume(unix.PTRACE_CONT, sig)
		if err != nil || isEventStop(status) {
			return err
		}
		sig = status.StopSignal()
	}
}

// runTo resumes the thread until it stops with trap. The only signal that can
// come between is SIGSTOP: it is passed on, and takes effect at the detach.
func (t thread) runTo(request int, trap unix.Signal) error {
	var sig unix.Signal
	for {
		status, err := t.resume(request, sig)
		switch {
		case err != nil:
			return err
		case isEventStop(status):
			sig = 0
		case status.StopSignal() == trap:
			return nil
		case status.StopSignal() == unix.SIGSTOP:
			sig = unix.SIGSTOP
		default:
			return fmt.Errorf("thread %d got signal %q", t.tid, status.StopSignal())
		}
	}
}

// stepWhile runs the thread one instruction at a time while its program
// counter satisfies inside.
func (t thread) stepWhile(inside func(pc uint64) bool) error {
	for {
		var regs unix.PtraceRegs
		if err := unix.PtraceGetRegs(t.tid, &regs); err != nil || !inside(regs.Rip) {
			return err
		}
		// Stepping with SIGTRAP blocked would reset the process's handler for it.
		err := t.blocking(^signalBit(unix.SIGTRAP), func() error {
			return t.runTo(unix.PTRACE_SINGLESTEP, unix.SIGTRAP)
		})
		if err != nil {
			return err
		}
	}
}

// remoteCall makes a system call in another process. Missing arguments are zero.
type remoteCall func(number uint64, args ...uint64) (uint64, error)

// borrow lets work make system calls on this thread, by way of the syscall
// instruction at pc, and then leaves the thread as it was.
func (t thread) borrow(pc uint64, work func(remoteCall) error) error {
	var saved unix.PtraceRegs
	if err := unix.PtraceGetRegs(t.tid, &saved); err != nil {
		return err
	}
	call := func(number uint64, args ...uint64) (uint64, error) {
		regs := saved
		// With no call on record, the kernel will not try to restart one.
		regs.Rip, regs.Rax, regs.Orig_rax = pc, number, ^uint64(0)
		var a [6]uint64
		copy(a[:], args)
		regs.Rdi, regs.Rsi, regs.Rdx, regs.R10, regs.R8, regs.R9 = a[0], a[1], a[2], a[3], a[4], a[5]
		return t.syscall(&regs)
	}
	return t.blocking(^uint64(0), func() error {
		return errors.Join(work(call), t.park(0), unix.PtraceSetRegs(t.tid, &saved))
	})
}

func (t thread) syscall(regs *unix.PtraceRegs) (uint64, error) {
	if err := unix.PtraceSetRegs(t.tid, regs); err != nil {
		return 0, err
	}
	for range 2 { // its entry, then its exit
		if err := t.runTo(unix.PTRACE_SYSCALL, syscallTrap); err != nil {
			return 0, err
		}
	}
	if err := unix.PtraceGetRegs(t.tid, regs); err != nil {
		return 0, err
	}
	if result := int64(regs.Rax); result < 0 {
		return 0, unix.Errno(-result)
	}
	return regs.Rax, nil
}

// blocking keeps signals pending during work, so that no handler runs meanwhile.
func (t thread) blocking(signals uint64, work func() error) error {
	var saved uint64
	if err := t.signalMask(unix.PTRACE_GETSIGMASK, &saved); err != nil {
		return err
	}
	if err := t.signalMask(unix.PTRACE_SETSIGMASK, &signals); err != nil {
		return err
	}
	return errors.Join(work(), t.signalMask(unix.PTRACE_SETSIGMASK, &saved))
}

func (t thread) resume(request int, sig unix.Signal) (unix.WaitStatus, error) {
	if err := t.ptrace(request, uintptr(sig)); err != nil {
		return 0, err
	}
	return t.wait()
}

// wait polls for the next stop. It cannot block, because the death of a main
// thread is not reported while other threads remain.
func (t thread) wait() (unix.WaitStatus, error) {
	deadline := time.Now().Add(patience)
	for delay := 5 * time.Microsecond; ; delay = min(2*delay, time.Millisecond) {
		// Judged before the poll, so that a stall of our own is not a timeout.
		late := time.Now().After(deadline)
		var status unix.WaitStatus
		tid, err := unix.Wait4(t.tid, &status, unix.WALL|unix.WNOHANG, nil)
		switch {
		case err != nil:
			return 0, err
		case tid != 0 && !status.Exited() && !status.Signaled():
			return status, nil
		case tid != 0, delay == time.Millisecond && isExiting(t.tid):
			return 0, os.ErrProcessDone
		case late:
			return 0, fmt.Errorf("thread %d did not stop within %v", t.tid, patience)
		}
		// time.Sleep would round this up to a millisecond.
		pause := unix.NsecToTimespec(int64(delay))
		_ = unix.Nanosleep(&pause, nil)
	}
}

func (t thread) ptrace(request int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t.tid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func (t thread) signalMask(request int, mask *uint64) error {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t.tid), unsafe.Sizeof(*mask), uintptr(unsafe.Pointer(mask)), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

func isEventStop(status unix.WaitStatus) bool {
	return status>>16 == unix.PTRACE_EVENT_STOP
}

func signalBit(sig unix.Signal) uint64 { return 1 << (sig - 1) }
