package main

import (
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/verify"
	"github.com/lockpick/lockpick/locks/builtin"
)

// together runs a subtest for each case, all at once, since they mostly wait.
func together[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	var all sync.WaitGroup
	for name, c := range cases {
		all.Go(func() { t.Run(name, func(t *testing.T) { test(t, c) }) })
	}
	all.Wait()
}

func TestABrokenDriverGivesACauseAndNoVerdict(t *testing.T) {
	t.Parallel()
	const ready = `echo last words >&2; read l; echo '{"id":1,"result":"ok"}'; read l; `
	together(t, map[string][2]string{
		"missing":   {"no-such-program", "not found"},
		"exits":     {ready + "exit 7", "7"},
		"hangs":     {ready + "sleep 600", "no reply to acquire"},
		"floods":    {ready + "yes", "floods stdout"},
		"huge line": {ready + "tr '\\0' x </dev/zero", "over 1 MiB"},
		"nonsense":  {ready + `echo '{"id":2,"result":"perhaps"}'; sleep 600`, `"perhaps"`},
		"wrong id":  {ready + `echo '{"id":99,"result":"ok"}'; sleep 600`, "99"},
	}, func(t *testing.T, c [2]string) {
		in := command(t, t.TempDir(), "run", "redis-gc-pause", "--driver", c[0], "--json").exits(exitOpen).says(c[1])
		if strings.HasPrefix(c[0], ready) {
			in.says("last words")
		}
		if result := decode[map[string]any](in); result["properties"] != nil {
			t.Errorf("it gave verdicts: %v", result)
		}
	})
}

func TestFaultsReachADriverBehindAWrapper(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "wrapper.sh", "#!/bin/sh\ncat | "+served("redis")+"\necho done >&2\n")
	command(t, dir, "run", "redis-gc-pause", "--driver", "./wrapper.sh", "--json").exits(exitFailed).
		verdicts(want{checker.Data: checker.Refuted, checker.Exclusion: checker.Upheld})
	command(t, dir, "run", "redis-holder-crash", "--driver", "./wrapper.sh", "--json").exits(exitPassed).
		verdicts(want{checker.Recovery: checker.Upheld})
	write(t, dir, "s.yaml", "{driver: ./wrapper.sh, backend: redis, steps: [clock-jump: {target: a, by: 1h}, run: a]}")
	if in := command(t, dir, "run", "s.yaml"); runtime.GOARCH == "amd64" {
		in.exits(exitPassed).says("a told a time", "ahead")
	} else {
		in.exits(exitOpen).says("unsupported")
	}
}

func TestVerifyNamesTheAdaptersMistake(t *testing.T) {
	t.Parallel()
	filtered := func(in, out string) string {
		return "sed -u '" + in + "' | " + served("redis") + " | sed -u '" + out + "'"
	}
	together(t, map[string][2]string{
		"wrong id":      {filtered("", `s/"id":3,/"id":300,/`), "acquires, checks, does and releases"},
		"missing reply": {filtered("", `/"held"/d`), "acquires, checks, does and releases"},
		"fixed key":     {filtered(`s/"key":"[^"]*"/"key":"k"/`, ""), "keeps keys apart"},
		"no wait":       {filtered(`s/"wait_ms":[0-9]*/"wait_ms":0/`, ""), "waits as long as wait_ms"},
		"misspelt cap":  {filtered("", `s/"extend"/"extends"/`), "declares only known caps"},
		"fixed token":   {filtered("", `s/"token":"[0-9]*"/"token":"1"/`), "cap token"},
		"idle extend":   {filtered(`s/"op":"extend"/"op":"do"/`, ""), "cap extend"},
		"false renews":  {filtered("", `s/"extend"/"renews"/`), "cap renews"},
		"false nesting": {filtered("", `s/"extend"/"reentrant"/`), "cap reentrant"},
		"false queue":   {filtered("", `s/"extend"/"fair"/`), "cap fair"},
		"deaf cancel":   {filtered(`s/"target":[0-9]*/"target":1/`, ""), "cap cancel"},
		"false bond":    {filtered("", `s/"extend"/"connection"/`), "cap connection"},
		"seconds":       {filtered(`s/"ttl_ms":[0-9]*/&000/`, ""), "uses the given TTL"},
	}, func(t *testing.T, c [2]string) {
		in := command(t, t.TempDir(), "driver", "verify", "--backend", "redis", "--driver", c[0], "--json").exits(exitFailed)
		for _, result := range decode[verification](in).Checks {
			if result.Check == c[1] && result.Status == verify.Failed && result.Advice != "" {
				return
			}
		}
		t.Errorf("%q did not fail:\n%s", c[1], &in.stderr)
	})
}

func TestTheRedisLibrariesAdaptersVerify(t *testing.T) {
	t.Parallel()
	cases := map[string]string{}
	for _, kind := range builtin.Libraries {
		if kind.Backends[0] == "redis" {
			cases[kind.Name] = kind.Name
		}
	}
	together(t, cases, func(t *testing.T, lock string) {
		command(t, t.TempDir(), "driver", "verify", "--lock", lock).exits(exitPassed)
		command(t, t.TempDir(), "run", "redis-gc-pause", "--lock", lock, "--set", "ttl=2s", "--json").exits(exitFailed).
			verdicts(want{checker.Data: checker.Refuted, checker.Exclusion: checker.Upheld})
	})
}
