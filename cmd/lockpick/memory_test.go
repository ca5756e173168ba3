package main

import (
	"context"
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
	assert.Equal(t, room((128+16)*mib), roomUnder(root, 1024*mib, 1024*mib))
	assert.Equal(t, room(944*mib), roomUnder(root, boundless, 1024*mib))

	root["proc/self/cgroup"] = &fstest.MapFile{Data: []byte("0::/jobs/mine\n")}
	root["sys/fs/cgroup/jobs/mine/memory.max"] = &fstest.MapFile{Data: []byte("max\n")}
	root["sys/fs/cgroup/jobs/memory.max"] = &fstest.MapFile{Data: fmt.Appendln(nil, 512*mib)}
	assert.Equal(t, room(482*mib), roomUnder(root, boundless, 1024*mib))
}

func TestAFullRoomEndsTheWorkAsBadInput(t *testing.T) {
	ctx, stop := room(1024).watch(t.Context())
	defer stop()
	<-ctx.Done()
	var bad *scenarios.InputError
	assert.ErrorAs(t, context.Cause(ctx), &bad)
	assert.ErrorContains(t, context.Cause(ctx), "too large for the 1.0 KiB")
}
