package sqldb

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// doomSegment has the kernel remove PostgreSQL's System V segment once its last
// user has gone, which a killed server cannot do. It fails until there is one.
func doomSegment(dataDir string) error {
	const pidLine, segmentLine = 0, 6
	path := filepath.Join(dataDir, "postmaster.pid")
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	lines := strings.Split(string(text), "\n")
	if len(lines) <= segmentLine {
		return fmt.Errorf("%s names no shared memory yet", path)
	}
	var pid, key, id int
	if _, err := fmt.Sscan(lines[pidLine]+" "+lines[segmentLine], &pid, &key, &id); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	// The file may be a dead server's, and the id by now someone else's. A
	// single-user server writes its pid negated.
	var segment unix.SysvShmDesc
	_, err = unix.SysvShmCtl(id, unix.IPC_STAT, &segment)
	if os.IsPermission(err) && os.Geteuid() == 0 {
		return nil // a container's root may not, and the segment ends with the container
	}
	if err != nil || int(segment.Cpid) != max(pid, -pid) {
		return fmt.Errorf("%s is stale", path)
	}
	_, err = unix.SysvShmCtl(id, unix.IPC_RMID, nil)
	return os.NewSyscallError("shmctl", err)
}

// watchSegments dooms the segments of the short-lived servers that initdb runs.
func watchSegments(dataDir string) (stop func()) {
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for stopped := false; !stopped; {
			select {
			case <-done:
				stopped = true
			case <-time.After(2 * time.Millisecond):
			}
			_ = doomSegment(dataDir) // between servers there is none
		}
	})
	return func() {
		close(done)
		watcher.Wait()
	}
}
