package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// An orphan becomes the supervisor's child, and must still be traced to its
// tree. Its group, session and environment may all have changed by then, so
// each tree carries a mark that nothing has reason to touch: the soft
// RLIMIT_LOCKS, which is inherited across fork, exec and setuid and has had no
// effect since Linux 2.4.25.
type mark struct {
	supervisor int
	tree       uint32
}

func (m mark) limit() uint64 { return uint64(m.supervisor)<<32 | uint64(m.tree) }

// markOf returns the zero mark for a process that has none or is gone.
func markOf(pid int) mark {
	// Unlike prlimit, this file is open to other users.
	limits, _ := os.ReadFile(fmt.Sprintf("/proc/%d/limits", pid))
	_, rest, _ := strings.Cut(string(limits), "Max file locks")
	var limit uint64
	if _, err := fmt.Sscan(rest, &limit); err != nil {
		return mark{}
	}
	return mark{supervisor: int(limit >> 32), tree: uint32(limit)}
}

func adoptOrphans() error {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return fmt.Errorf("process trees need /proc and a kernel with CONFIG_PROC_CHILDREN: %w", err)
	}
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// prepareChild marks the next child as the start of a tree.
func prepareChild(tree uint32, attr *syscall.SysProcAttr) error {
	// The last resort, should the harness and the supervisor die together.
	attr.Pdeathsig = syscall.SIGKILL
	limit := unix.Rlimit{Cur: mark{os.Getpid(), tree}.limit(), Max: unix.RLIM_INFINITY}
	if err := unix.Setrlimit(unix.RLIMIT_LOCKS, &limit); err != nil {
		return fmt.Errorf("set the file lock limit (`ulimit -Hx` must be unlimited): %w", err)
	}
	return nil
}

// heads lists the supervisor's children that belong to a tree.
func (s *server) heads(tree uint32) ([]int, error) {
	pids, err := children(os.Getpid())
	if tree == everyTree {
		return pids, err
	}
	return slices.DeleteFunc(pids, func(pid int) bool {
		if owner, ok := s.unreaped[pid]; ok {
			return owner != tree
		}
		return markOf(pid) != mark{os.Getpid(), tree}
	}), err
}

// findStrays lists what a dead supervisor left running. Only this case has to
// search all of /proc.
func findStrays(supervisor int, _ []int) ([]int, error) {
	pids, err := numberedEntries("/proc")
	return slices.DeleteFunc(pids, func(pid int) bool {
		return markOf(pid).supervisor != supervisor || stateOf(pid) == dead
	}), err
}

func children(pid int) ([]int, error) {
	tids, err := numberedEntries(fmt.Sprintf("/proc/%d/task", pid))
	if err != nil && !isGone(err) {
		return nil, err
	}
	var pids []int
	for _, tid := range tids {
		list, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", pid, tid))
		if err != nil && !isGone(err) {
			return nil, err
		}
		pids = append(pids, numbers(strings.Fields(string(list)))...)
	}
	return pids, nil
}

// stateOf takes a process that it cannot read to be running.
func stateOf(pid int) state {
	tids, err := numberedEntries(fmt.Sprintf("/proc/%d/task", pid))
	if err != nil && !isGone(err) {
		return running
	}
	result := dead
	for _, tid := range tids {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/stat", pid, tid))
		if isGone(err) && tid == pid {
			continue
		}
		// A thread that vanished may have started another, which is not listed.
		if err != nil {
			return running
		}
		// The state follows the command's name, which may itself hold a ")".
		switch stat[bytes.LastIndexByte(stat, ')')+2] {
		case 'T', 't':
			result = stopped
		case 'Z', 'X':
		default:
			return running
		}
	}
	return result
}

func numberedEntries(path string) ([]int, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	names, err := dir.Readdirnames(0)
	return numbers(names), errors.Join(err, dir.Close())
}

func numbers(words []string) []int {
	var result []int
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			result = append(result, n)
		}
	}
	return result
}

func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH)
}
