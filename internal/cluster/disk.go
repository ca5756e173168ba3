package cluster

import (
	"fmt"
	"path/filepath"
	"syscall"
)

// leastRoom is more than any of the servers adds to a file at once and survives being refused.
const leastRoom = 16 << 20

// DiskFull returns an error if the disk with the servers' data is all but full. A server
// may then live on and refuse every write, which would look like a lock that never recovers.
func (c *Cluster) DiskFull() error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(c.dir, &disk); err != nil {
		return fmt.Errorf("the servers' folder %s: %w", c.dir, err)
	}
	if full(&disk) {
		return fmt.Errorf("%w for the servers' data under %s: free at least %d MiB there", syscall.ENOSPC, filepath.Dir(c.dir), leastRoom>>20)
	}
	return nil
}

// full takes a total of zero to mean that the file system sets no limit.
func full(disk *syscall.Statfs_t) bool {
	return disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastRoom || disk.Files > 0 && disk.Ffree == 0
}
