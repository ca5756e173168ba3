package main

import (
	"testing"

	"github.com/lockpick/lockpick/checker"
)

const twoReaders = `backend: redis
clients: [a, b, c]
steps:
  - run: {client: a, mode: shared, until: read}
  - run: {client: b, mode: SHARED, until: read}
  - run: {client: c, wait: 0s}
`

func TestRoomThatALockDoesNotHaveIsBadInput(t *testing.T) {
	dir := t.TempDir()
	readers := write(t, dir, "readers.yaml", twoReaders)
	for says, args := range map[string][]string{
		"readers.yaml:4: the mode shared needs a read-write lock, and redis": {"run", readers, "--lock", "redis"},
		"the driver does not declare the cap `shared`":                       {"run", readers, "--driver", served("redis")},
		`"0" must be a whole number from 1`:                                  {"run", "redis-semaphore-race", "--set", "permits=0"},
		"3 permits need a semaphore, and redis":                              {"hunt", "--lock", "redis", "--set", "permits=3"},
		"the driver does not declare the cap `counting`":                     {"hunt", "--backend", "redis", "--driver", served("redis"), "--set", "permits=3"},
		"takes up to 16": {"hunt", "--lock", "redis-semaphore", "--set", "permits=17"},
	} {
		command(t, dir, args...).exits(exitUsage).says(says)
	}
}

func TestADriversCapsChooseItsWorkload(t *testing.T) {
	dir := t.TempDir()
	crowd := write(t, dir, "crowd.yaml", "backend: redis\nclients: 5\nparams: {permits: 3, work: 10ms}\nsteps: [load: {operations: 10}]\n")
	for lock, c := range map[string]struct{ file, workload string }{"redis-semaphore": {crowd, "pool"}, "redis-rwlock": {write(t, dir, "readers.yaml", twoReaders), "report"}} {
		run := command(t, dir, "run", c.file, "--driver", served(lock), "--json").exits(exitPassed).
			verdicts(map[checker.Property]checker.Verdict{checker.Exclusion: checker.Upheld, checker.Data: checker.Upheld})
		if run.Workload != c.workload {
			t.Errorf("%s ran the workload %s", lock, run.Workload)
		}
	}
}

func TestVerifyKnowsPermitsAndReaders(t *testing.T) {
	for lock, check := range map[string]string{"redis-semaphore": "ok cap counting", "redis-rwlock": "ok cap shared"} {
		t.Run(lock, func(t *testing.T) {
			t.Parallel()
			command(t, t.TempDir(), "driver", "verify", "--lock", lock).exits(exitPassed).says(check)
		})
	}
}
