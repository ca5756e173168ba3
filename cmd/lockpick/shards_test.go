package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAWholeSetOfShardsPasses(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"mine/a.yaml", "mine/b.yaml", "other/a.yaml", "other/c.yaml"} {
		plant(t, dir, name, lostUpdate+"expect: {data: refuted}")
	}
	for out, of := range map[string][2]string{"one": {"mine", "1/2"}, "again": {"mine", "1/2"}, "two": {"mine", "2/2"}, "stranger": {"other", "2/2"}} {
		command(t, dir, "suite", of[0], "--shard", of[1], "--out", out).exits(exitPassed)
	}
	command(t, dir, "report", "one", "two").exits(exitPassed)
	command(t, dir, "report", "one", "again", "two").exits(exitOpen).says("Shard 1/2 was given 2 times")
	command(t, dir, "report", "one", "stranger").exits(exitOpen).says("different runs")

	command(t, dir, "report", "one", "--out", "half", "--junit", "junit.xml").exits(exitOpen).says("Missing: 2/2")
	assert.Contains(t, read(t, dir, "junit.xml"), `errors="1"`)
	for _, file := range []string{"junit.xml", "half/summary.md", "half/report.html"} {
		assert.Contains(t, read(t, dir, file), "Missing: 2/2")
	}
	command(t, dir, "report", "half").exits(exitOpen)
	command(t, dir, "report", "half", "two", "--junit", "junit.xml").exits(exitPassed)
}
