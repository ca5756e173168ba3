package memory

import (
	"fmt"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/lockpick/lockpick/scenarios"
)

func TestRoomIsWhatTheTightestLimitLeaves(t *testing.T) {
	const mib = 1 << 20
	pages := mib / os.Getpagesize()
	root := fstest.MapFS{"proc/self/statm": {Data: fmt.Appendf(nil, "%d %d 0 0 0 %d 0\n", 830*pages, 30*pages, 80*pages)}}
	assert.Equal(t, boundless, roomUnder(root, boundless, boundless))
	assert.Equal(t, Room((128+16)*mib), roomUnder(root, 1024*mib, 1024*mib))
	assert.Equal(t, Room(944*mib), roomUnder(root, boundless, 1024*mib))

	root["proc/self/cgroup"] = &fstest.MapFile{Data: []byte("0::/jobs/mine\n")}
	root["sys/fs/cgroup/jobs/mine/memory.max"] = &fstest.MapFile{Data: []byte("max\n")}
	root["sys/fs/cgroup/jobs/memory.max"] = &fstest.MapFile{Data: fmt.Appendln(nil, 512*mib)}
	assert.Equal(t, Room(482*mib), roomUnder(root, boundless, 1024*mib))
}

func TestAFullRoomEndsTheWorkAsBadInput(t *testing.T) {
	left := Left
	t.Cleanup(func() { Left = left })
	Left = func() Room { return 1024 }
	_, err := Watch(t.Context(), func() (struct{}, error) { return <-t.Context().Done(), nil })
	var bad *scenarios.InputError
	assert.ErrorAs(t, err, &bad)
	assert.ErrorContains(t, err, "too large for the 1.0 KiB")
}
