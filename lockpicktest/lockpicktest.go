// Package lockpicktest puts a Go lock under Lockpick's faults from `go test`.
// The test binary is started again for each client, and serves the lock there.
//
// It needs the lockpick command on the PATH, or named by $LOCKPICK.
package lockpicktest

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Run plays one scenario, a built-in's name or a file, against the driver's lock.
// The flags are those of `lockpick run`.
func Run(t *testing.T, scenario string, d Driver, flags ...string) {
	t.Helper()
	if c := prepare(t, &d); c != nil {
		c.run(t, "run", append([]string{scenario, "--driver", driverCommand}, flags...)).settle(t)
	}
}

// Hunt replays the bugs kept under testdata/lockpick, each as a subtest. If none of them
// shows, the subtest "hunt" searches for more and keeps what it finds, unless -short is set.
// The flags are those of `lockpick hunt`.
func Hunt(t *testing.T, backend string, d Driver, flags ...string) {
	t.Helper()
	c := prepare(t, &d)
	if c == nil {
		return
	}
	kept, mended := corpusOf(t), true
	for _, file := range kept.scenarios(t) {
		mended = t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) { c.replay(t, file) }) && mended
	}
	t.Run("hunt", func(t *testing.T) {
		switch {
		case testing.Short():
			t.Skip("no search with -short")
		case !mended:
			t.Skip("no search while a kept bug still shows")
		}
		c.hunt(t, kept, append([]string{"--backend", backend, "--driver", driverCommand}, flags...))
	})
}

func (c *command) replay(t *testing.T, file string) {
	t.Helper()
	r := c.run(t, "run", []string{file})
	// A mended lock may no longer send the command at which the fault was to strike.
	if r.Status == "inconclusive" {
		r.Status = "skipped"
	}
	r.settle(t)
}

func (c *command) hunt(t *testing.T, kept corpus, args []string) {
	t.Helper()
	// What is left after the budget goes to cutting a finding down.
	if end, ok := t.Deadline(); ok && time.Until(end) < 2*time.Minute {
		args = append([]string{"--budget", (time.Until(end) / 2).Round(time.Millisecond).String()}, args...)
	}
	r := c.run(t, "hunt", args)
	for _, f := range r.Findings {
		file := kept.add(t, f)
		t.Run(f.Property, func(t *testing.T) { t.Errorf("%s\nKept as %s", f.told(t), file) })
	}
	for _, f := range r.Weaknesses {
		t.Run("weakness", func(t *testing.T) { t.Log(f.told(t)) })
	}
	r.settle(t)
}
