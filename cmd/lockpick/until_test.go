package main

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results/folder"
)

func TestAFaultLastsUntilItsClientGivesUp(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s.yaml", `
lock: redis
params: {ttl: 1s, timeout: 700ms}
steps:
  - acquire: a
  - partition: {target: b, for: 1h, until: answered}
  - acquire: {client: b, until: queued, wait: 0s}
  - keep: {client: a, for: 1h, until: healed}
`)
	command(t, dir, "run", "s.yaml", "--out", "out").exits(exitPassed)
	var answered, healed time.Duration
	_, err := folder.ReadHistory(filepath.Join(dir, "out"), func(r *history.Reader) (struct{}, error) {
		return struct{}{}, r.Each(func(e *history.Event) {
			if e.Process == "b" && e.F == history.Acquire && e.Type == history.Info {
				answered = e.Time
			} else if e.F == history.Heal {
				healed = e.Time
			}
		})
	})
	require.NoError(t, err)
	assert.Greater(t, answered, 700*time.Millisecond)
	assert.GreaterOrEqual(t, healed, answered)
}

func TestUntilAnsweredNeedsALimitAndAClient(t *testing.T) {
	for step, want := range map[string]string{
		"partition: {target: b, until: answered}":       "needs for",
		"pause: {target: n1, for: 1s, until: answered}": "needs one client",
		"keep: {client: a, for: 1s, until: granted}":    "healed",
	} {
		dir := t.TempDir()
		command(t, dir, "run", write(t, dir, "s.yaml", "lock: redis\nsteps: ["+step+"]")).exits(exitUsage).says(want)
	}
}
