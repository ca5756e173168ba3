package proc

import (
	"maps"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS has no subreaper, so a tree is a process group and the descendants of
// its members. An orphan that has also left the group is out of reach.

// Values of p_stat, from <sys/proc.h>.
const (
	statStopped = 4
	statZombie  = 5
)

func adoptOrphans() error { return nil }

func prepareChild(uint32, *syscall.SysProcAttr) error { return nil }

// heads lists the live members of a tree's process group.
func (s *server) heads(tree uint32) ([]int, error) {
	if tree == everyTree {
		return inGroups(slices.Collect(maps.Values(s.roots)))
	}
	return inGroups([]int{s.roots[tree]})
}

// findStrays lists what a dead supervisor left running.
func findStrays(_ int, roots []int) ([]int, error) {
	return inGroups(roots)
}

func inGroups(groups []int) ([]int, error) {
	return search(func(e *unix.Eproc) bool {
		// Zero is a tree that has no process, not the kernel's group.
		return e.Pgid != 0 && slices.Contains(groups, int(e.Pgid))
	})
}

func children(pid int) ([]int, error) {
	return search(func(e *unix.Eproc) bool { return int(e.Ppid) == pid })
}

// search leaves out zombies, which macOS refuses to signal.
func search(match func(*unix.Eproc) bool) ([]int, error) {
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for i := range table {
		if p := &table[i]; p.Proc.P_stat != statZombie && match(&p.Eproc) {
			pids = append(pids, int(p.Proc.P_pid))
		}
	}
	slices.Sort(pids)
	return pids, err
}

func stateOf(pid int) state {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	switch {
	case err != nil || info.Proc.P_stat == statZombie:
		return dead
	case info.Proc.P_stat == statStopped:
		return stopped
	default:
		return running
	}
}
