package main

import (
	"runtime"
	"testing"
)

func TestVersionByCommandAndByFlag(t *testing.T) {
	for _, way := range []string{"version", "--version"} {
		command(t, t.TempDir(), way).exits(exitPassed).says("lockpick ", runtime.Version())
		command(t, t.TempDir(), way, "--json").exits(exitPassed).says(`"platform": "` + runtime.GOOS)
	}
	command(t, t.TempDir(), "versio").exits(exitUsage).says("unknown command")
}

func TestCompletionOffersValues(t *testing.T) {
	for want, line := range map[string][]string{
		"redlock-clock-drift": {"run"},
		"redlock":             {"hunt", "--lock"},
		"zookeeper":           {"driver", "verify", "--backend"},
		"fenced-writes":       {"suite", "--store"},
		"embedded":            {"run", "--runtime"},
		"amnesia":             {"hunt", "--faults"},
	} {
		args := append(append([]string{"__complete"}, line...), "")
		command(t, t.TempDir(), args...).exits(exitPassed).says(want)
	}
}
