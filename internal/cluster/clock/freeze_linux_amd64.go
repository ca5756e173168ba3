package clock

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// whileFrozen stops every thread of a process, calls work and lets them go.
// The kernel puts a process that was stopped by a signal back in that state.
func whileFrozen(pid int, work func([]thread) error) error {
	result := make(chan error)
	go trace(pid, work, result)
	return <-result
}

func trace(pid int, work func([]thread) error, result chan<- error) {
	// The tracer is one OS thread. If a tracee cannot be detached, this
	// goroutine ends locked: that ends the thread, which releases everything.
	runtime.LockOSThread()
	if unix.Gettid() == os.Getpid() { // the one thread that Go never ends
		defer runtime.UnlockOSThread()
		result <- whileFrozen(pid, work)
		return
	}
	threads, clean, err := freeze(pid)
	if errors.Is(err, os.ErrPermission) && len(threads) == 0 && becomeOwner(pid) {
		threads, _, err = freeze(pid)
		clean = false // The thread must end, with its borrowed ids.
	}
	if err == nil {
		err = work(threads)
	}
	for _, t := range threads {
		clean = unix.PtraceDetach(t.tid) == nil && clean
	}
	if clean {
		runtime.UnlockOSThread()
	}
	result <- err
}

// freeze seizes threads until a listing shows no new one. Even on error, it
// returns those that it has stopped; clean says that it traces no others.
func freeze(pid int) (threads []thread, clean bool, err error) {
	seen := map[int]bool{}
	for {
		tids, err := listThreads(pid)
		if err != nil {
			return threads, false, err
		}
		tids = slices.DeleteFunc(tids, func(tid int) bool { return seen[tid] })
		if len(tids) == 0 {
			break
		}
		for _, tid := range tids {
			seen[tid] = true
			t := thread{tid}
			switch err := t.seize(); {
			case err == nil:
				threads = append(threads, t)
			case !isExiting(tid):
				return threads, false, fmt.Errorf("ptrace thread %d: %w", tid, err)
			}
		}
	}
	if len(threads) == 0 {
		return nil, false, os.ErrProcessDone
	}
	return threads, len(threads) == len(seen), nil
}

func listThreads(pid int) ([]int, error) {
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	var tids []int
	for _, entry := range entries {
		if tid, err := strconv.Atoi(entry.Name()); err == nil {
			tids = append(tids, tid)
		}
	}
	return tids, err
}

// hasEnded reports whether no thread of the process will run again.
func hasEnded(pid int) bool {
	tids, err := listThreads(pid)
	if err != nil {
		return isGone(err)
	}
	return !slices.ContainsFunc(tids, func(tid int) bool { return !isExiting(tid) })
}

// isExiting reports whether a thread is gone, on its way out or being killed.
func isExiting(tid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/stat", tid))
	if err != nil {
		return isGone(err)
	}
	// Counted from after the command's name, which may hold spaces.
	const flagsField, pendingField = 6, 28
	const exitingOrSignaled = 0x4 | 0x400 // PF_EXITING, PF_SIGNALED
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= pendingField {
		return false
	}
	flags, _ := strconv.ParseUint(string(fields[flagsField]), 10, 64)
	pending, _ := strconv.ParseUint(string(fields[pendingField]), 10, 64)
	return flags&exitingOrSignaled != 0 || pending&signalBit(unix.SIGKILL) != 0
}

func isGone(err error) bool {
	return errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ESRCH)
}

// becomeOwner gives this thread alone the ids of a process. In a container, root may lack the right to trace another user.
func becomeOwner(pid int) bool {
	var owner unix.Stat_t
	if os.Geteuid() != 0 || unix.Stat(fmt.Sprint("/proc/", pid), &owner) != nil || owner.Uid == 0 {
		return false
	}
	// The library's calls would change every thread.
	uid, gid := uintptr(owner.Uid), uintptr(owner.Gid)
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESGID, gid, gid, gid); errno != 0 {
		return false
	}
	_, _, _ = unix.RawSyscall(unix.SYS_SETRESUID, uid, uid, uid) // If it fails, so does the tracing.
	return true
}
