package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/builtin"
)

// clauses are the contract. A lock is held to each whose cap it declares.
var clauses = []struct {
	cap     locks.Cap
	upholds checker.Property
	steps   string
}{
	{"", checker.Exclusion, `
- acquire: {client: a, key: wait}
- acquire: {client: b, key: wait, wait: 300ms}
- release: b
- release: a`},
	{locks.CapTry, checker.Try, `
- acquire: {client: a, key: try, wait: 0s}
- acquire: {client: b, key: try, wait: 0s}
- release: b
- release: a`},
	{locks.CapCancel, checker.Truthful, `
- acquire: {client: a, key: cancel}
- acquire: {client: b, key: cancel, until: queued, wait: 14s}
- sleep: 100ms
- cancel: b
- acquire: b
- release: b
- release: a
- acquire: {client: c, key: cancel}
- release: c`},
	{"", checker.OwnerRelease, `
- acquire: {client: a, key: stale}
- release: a
- acquire: {client: b, key: stale}
- release: {client: a, stale: true}
- extend: {client: a, stale: true}
- acquire: {client: c, key: stale, wait: 0s}
- release: c
- release: b`},
	{locks.CapReentrant, checker.Reentrancy, `
- acquire: {client: a, key: nested}
- acquire: {client: a, key: nested}
- release: a
- acquire: {client: b, key: nested, wait: 0s}
- release: b
- release: a
- acquire: {client: b, key: nested}
- release: b`},
	{locks.CapFair, checker.Fairness, `
- acquire: {client: a, key: queue}
- acquire: {client: b, key: queue, until: queued}
- acquire: {client: c, key: queue, until: queued}
- release: a
- acquire: b
- release: b
- acquire: c
- release: c`},
	{locks.CapToken, checker.TokenOrder, ""},
	{"", checker.Recovery, `
- acquire: {client: a, key: crash}
- kill: a
- run: {client: b, key: crash}`},
}

// The key has what would be syntax in a path, a query or a script, and is too long for GET_LOCK.
const contractHead = `lock: %s
backend: %s
params: {ttl: 3s, key: "it's \"../é\" %%_; ]] -- and a name that goes on for more than sixty-four characters"}
clients: [a, b, c]
expect: {data: upheld%s}
steps:
- load: {operations: 5}`

func TestEveryReferenceLockKeepsTheContract(t *testing.T) {
	dir := t.TempDir()
	caps := map[string][]locks.Cap{}
	for _, kind := range builtin.Reference {
		for _, backend := range kind.Backends {
			var steps, expected string
			for _, c := range clauses {
				if !slices.Contains(kind.Caps, locks.CapLockless) && (c.cap == "" || slices.Contains(kind.Caps, c.cap)) {
					steps, expected = steps+c.steps, expected+fmt.Sprintf(", %s: upheld", c.upholds)
				}
			}
			name := kind.Name + "-on-" + backend
			caps[name] = kind.Caps
			write(t, dir, name+".yaml", fmt.Sprintf(contractHead, kind.Name, backend, expected)+steps)
		}
	}
	eachEntry(t, dir, []string{"."}, func(t *testing.T, entry results.Entry) {
		expectationsHold(t, entry)
		if slices.Contains(caps[entry.Name], locks.CapLockless) {
			return
		}
		rivals := acquiresOf(t, filepath.Join(dir, filepath.Dir(entry.Path)), "b")
		if got := rivals["wait"]; got.result != history.Fail || got.took < 290*time.Millisecond {
			t.Errorf("a wait of 300ms on a held lock gave %+v, want busy at its end", got)
		}
		if got := rivals["cancel"]; slices.Contains(caps[entry.Name], locks.CapCancel) && (got.result == history.OK || got.took >= 14*time.Second) {
			t.Errorf("a cancelled acquire gave %+v, want it to end early and without the lock", got)
		}
	})
}

type acquired struct {
	result history.Type
	took   time.Duration
}

// acquiresOf returns a client's last acquire of each key.
func acquiresOf(t *testing.T, dir, client string) map[string]acquired {
	file, err := os.Open(filepath.Join(dir, "history.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	reader, err := history.NewReader(file)
	found, asked := map[string]acquired{}, time.Duration(0)
	for e := new(history.Event); err == nil; err = reader.Next(e) {
		if e.Process == client && e.F == history.Acquire {
			found[e.Key], asked = acquired{e.Type, e.Time - asked}, e.Time
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return found
}
