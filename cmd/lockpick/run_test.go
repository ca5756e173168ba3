package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/results"
)

type want = map[checker.Property]checker.Verdict

func TestRunWithNothingInstalledUsesANamedStandIn(t *testing.T) {
	dir := t.TempDir()
	in := command(t, dir, "run", "redlock-clock-drift", "--out", "out")
	in.Env = append(in.Env, "PATH=")
	in.exits(exitPassed).says("stand-in", "PASSED", filepath.Join("out", "report.html"))
	for _, name := range []string{"report.html", "result.json", "history.jsonl"} {
		if !strings.Contains(read(t, dir, "out", name), "stand-in") {
			t.Errorf("%s does not name the stand-in", name)
		}
	}
	command(t, dir, "run", "out/scenario.yaml", "--json").exits(exitPassed).
		verdicts(want{checker.Exclusion: checker.Refuted, checker.Data: checker.Refuted})
	before := read(t, dir, "out", "history.jsonl")
	command(t, dir, "run", "no-lock", "--out", "out").exits(exitUsage).says("already holds a run")
	if read(t, dir, "out", "history.jsonl") != before {
		t.Error("the earlier run was overwritten")
	}
}

func TestOverridesDropExpectations(t *testing.T) {
	dir := t.TempDir()
	command(t, dir, "run", "redis-contention", "--lock", "none", "--json").exits(exitFailed).verdicts(want{checker.Data: checker.Refuted})
	command(t, dir, "run", "no-lock", "--lock", "redis", "--json").exits(exitPassed).verdicts(want{checker.Data: checker.Upheld})
	command(t, dir, "run", "redlock-clock-drift", "--store", "fenced").exits(exitOpen).says("needs a token")
}

func TestAFaultThatDoesNotBiteIsInconclusive(t *testing.T) {
	for name, fault := range map[string]string{
		"idle link":     "partition: c",
		"never reached": "drop: {at: {client: a, node: n1, reply: 99}}",
		"dead already":  "kill: c\n- kill: c",
		"clock unmoved": "clock-rate: {target: n1, rate: 1}",
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, "s.yaml", "lock: redis\nparams: {ttl: 5s}\nclients: [a, b, c]\nsteps:\n- "+fault+
				"\n- run: {client: a, until: read}\n- run: {client: b, wait: 0s}\n- run: a\nexpect: {exclusion: upheld}\n")
			command(t, dir, "run", "s.yaml", "--json").exits(exitOpen).
				verdicts(want{checker.Exclusion: checker.Inconclusive, checker.Data: checker.Inconclusive})
		})
	}
}

func TestEveryNetworkFaultBites(t *testing.T) {
	dir := t.TempDir()
	text := "lock: redis\nstore: fenced\nparams: {ttl: 300ms}\nsteps:\n- load\n"
	for _, fault := range []string{
		"latency: {target: a, delay: 20ms, jitter: 5ms}", "bandwidth: {target: b, rate: 5000}", "reset: n1", "refuse: a",
		"partition: {target: b, one-way: out}", "hold: {at: {client: a, node: n1, request: 2}}", "drop: {at: {client: b, node: n1, reply: 1}}",
	} {
		text += "- await: {grants: 5}\n- " + fault + "\n- await: fault\n- heal\n"
	}
	write(t, dir, "s.yaml", text+"expect: {data: upheld, exclusion: upheld}\n")
	command(t, dir, "run", "s.yaml").exits(exitPassed)
}

func TestOverlappingPausesEndWithTheLast(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s.yaml", `{lock: redis, params: {ttl: 1s, stock: 1}, expect: {data: refuted}, steps: [
		run: {client: a, until: checked}, pause: {target: a, for: 300ms}, pause: a, run: b, heal, run: a]}`)
	command(t, dir, "run", "s.yaml").exits(exitPassed)
}

func TestALoadThatAFaultHoldsDoesNotHang(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s.yaml", "{lock: redis, params: {ttl: 200ms}, steps: [load: {wait: 10ms}, await: {grants: 1}, pause: a, stop]}")
	command(t, dir, "run", "s.yaml").exits(exitOpen).says("heal it first")
}

func TestRepeatReportsARate(t *testing.T) {
	in := command(t, t.TempDir(), "run", "local-mutex-two-servers", "--repeat", "3", "--json").exits(exitPassed)
	if got := decode[results.Repeat](in).Verdicts[checker.Data][checker.Refuted]; got != 3 {
		t.Errorf("data was refuted %d times of 3", got)
	}
}

func TestTwoRunsAtOnceDoNotCollide(t *testing.T) {
	dir := t.TempDir()
	first := command(t, dir, "run", "redis-contention", "--json")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	second := command(t, dir, "run", "redis-contention", "--json").exits(exitPassed)
	if decode[results.Run](first.exits(exitPassed)).Path == decode[results.Run](second).Path {
		t.Error("both runs wrote one report")
	}
}

func TestBadUsageExitsWithTwo(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "pause.yaml", "lock: redis\nsteps:\n  - run: a\n  - pause: c\n")
	for args, text := range map[string]string{
		"run redlock-clok-drift":       `did you mean "redlock-clock-drift"`,
		"run pause.yaml":               `pause.yaml:4: unknown client or node "c"`,
		"run missing.yaml":             "no such file",
		"run no-lock --lock redlok":    `did you mean "redlock"`,
		"run no-lock --set tll=1s":     `did you mean "ttl"`,
		"run no-lock --set ttl=soon":   "no length of time",
		"run no-lock --runtime cloudy": "unknown runtime",
		"suite --shard 3/2":            "I/N",
		"suite --tag nonesuch":         "unknown tag",
		"run no-lock --driver=":        "--driver is empty",
		"run no-lock --out pause.yaml": "is a file",
		"list nonesuch":                "invalid argument",
		"nonesuch":                     "unknown command",
	} {
		command(t, dir, strings.Fields(args)...).exits(exitUsage).says(text)
	}
}
