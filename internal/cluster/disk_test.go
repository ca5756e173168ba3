package cluster

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestADiskIsFullWhenBlocksOrInodesRunOut(t *testing.T) {
	assert.True(t, full(&syscall.Statfs_t{Bsize: 4096, Blocks: 1 << 20, Bavail: 100}))
	assert.True(t, full(&syscall.Statfs_t{Bsize: 4096, Blocks: 1 << 20, Bavail: 1 << 19, Files: 9}))
	assert.False(t, full(&syscall.Statfs_t{Bsize: 4096, Blocks: 1 << 20, Bavail: 1 << 19}))
	assert.False(t, full(&syscall.Statfs_t{Bsize: 4096}), "ramfs")
	assert.NoError(t, (&Cluster{dir: t.TempDir()}).DiskFull())
}
