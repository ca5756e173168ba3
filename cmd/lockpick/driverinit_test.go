package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	"github.com/lockpick/lockpick/internal/cluster/redis"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/locks/driver/starter"
	"github.com/lockpick/lockpick/reports"
)

// toolchains holds a command that succeeds where each starter can run.
var toolchains = map[string][]string{
	"go":     {"go", "version"},
	"python": {"python3", "-c", "from typing import Protocol"},
	"java":   {"javac", "--release", "17", "-version"},
	"php":    {"php", "-v"},
	"node":   {"node", "-e", "require('node:timers/promises')"},
}

func needCommand(t *testing.T, argv ...string) {
	t.Helper()
	testenv.Need(t, strings.Join(argv, " "), exec.CommandContext(t.Context(), argv[0], argv[1:]...).Run() == nil)
}

// runScript is a --driver that starts the driver in dir, and keeps Java's builds out of the user's cache.
func runScript(t *testing.T, lang, dir string) string {
	words := []string{filepath.Join(dir, "run.sh")}
	if lang == "java" {
		words = append([]string{"env", "XDG_CACHE_HOME=" + t.TempDir()}, words...)
	}
	return reports.ShellLine(words...)
}

func TestStartersWorkAsGenerated(t *testing.T) {
	for _, language := range starter.Languages {
		t.Run(language.Name, func(t *testing.T) {
			t.Parallel()
			needCommand(t, toolchains[language.Name]...)
			project := t.TempDir() // somebody's own, whose settings must not reach the starter
			write(t, project, "go.mod", "module shop\n\ngo 1.21\n")
			write(t, project, "go.work", "go 1.21\n\nuse .\n")
			write(t, project, "package.json", `{"type": "module"}`)
			written := decode[writtenStarter](command(t, project, "driver", "init", "--json", "--lang", language.Name, "Jo's $lock").exits(exitPassed))
			if lines := strings.Count(read(t, written.Dir, written.Edit), "\n"); lines > 50 {
				t.Errorf("%s has %d lines, want about 40", written.Edit, lines)
			}
			script := runScript(t, language.Name, written.Dir)
			command(t, t.TempDir(), "driver", "verify", "--backend", "redis", "--driver", script).exits(exitPassed)

			story := command(t, t.TempDir(), "run", "--json", filepath.Join(written.Dir, "scenario.yaml"))
			if language.Name == "java" {
				story.Env = append(story.Env, "XDG_CACHE_HOME="+t.TempDir()) // both clients compile at once
			}
			story.exits(exitPassed).verdicts(map[checker.Property]checker.Verdict{"exclusion": checker.Upheld, "data": checker.Refuted})

			t.Run("old grants", func(t *testing.T) { forgetsOnlyEndedGrants(t, script) })
		})
	}
}

// forgetsOnlyEndedGrants holds one grant while more come and go than a starter remembers.
func forgetsOnlyEndedGrants(t *testing.T, script string) {
	server := clustertest.Start(t, redis.Backend, 1, time.Hour)
	access, err := server.Connect("a")
	if err != nil {
		t.Fatal(err)
	}
	defer access.Links[0].Close()
	var input bytes.Buffer
	var want []driver.Result
	ask := func(req driver.Request, result driver.Result) {
		want = append(want, result)
		req.ID = int64(len(want))
		if err := json.NewEncoder(&input).Encode(req); err != nil {
			t.Fatal(err)
		}
	}
	ask(driver.Request{Op: driver.Acquire, Grant: "early", Key: "k"}, driver.Unknown)
	ask(driver.Request{Op: driver.Init, Version: 2}, driver.Unsupported)
	ask(driver.Request{Op: driver.Init, Version: 1, Backend: "redis", Endpoints: access.Endpoints, TTLMillis: time.Hour.Milliseconds()}, driver.OK)
	ask(driver.Request{Op: driver.Acquire, Grant: "kept", Key: "\"é\\\r\n<🔒\u2028"}, driver.OK)
	for i := range 4100 {
		ask(driver.Request{Op: driver.Acquire, Grant: fmt.Sprint(i), Key: "k"}, driver.OK)
		ask(driver.Request{Op: driver.Release, Grant: fmt.Sprint(i)}, driver.OK)
	}
	ask(driver.Request{Op: driver.Check, Grant: "kept"}, driver.Held)
	ask(driver.Request{Op: driver.Release, Grant: "0"}, driver.Lost)
	ask(driver.Request{Op: driver.Extend, Grant: "4099"}, driver.Lost)

	process := exec.CommandContext(t.Context(), "/bin/sh", "-c", script)
	process.Stdin = &input
	output, err := process.Output()
	if err != nil {
		t.Fatal(err)
	}
	replies := json.NewDecoder(bytes.NewReader(output))
	for i, result := range want {
		var reply driver.Reply
		if err := replies.Decode(&reply); err != nil || reply.ID != int64(i+1) || reply.Result != result {
			t.Fatalf("reply %d is %+v (%v), want %s", i+1, reply, err, result)
		}
	}
}

func TestJavaStarterRebuildsAfterAnEdit(t *testing.T) {
	t.Parallel()
	needCommand(t, toolchains["java"]...)
	dir := t.TempDir()
	command(t, dir, "driver", "init", "--lang", "java", ".").exits(exitPassed)
	script := runScript(t, "java", dir)
	if output, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	write(t, dir, "MyLock.java", "half an edit")
	command(t, dir, "run", "redis-gc-pause", "--driver", script).exits(exitOpen).says("MyLock.java:1")
}

func TestDriverInitRefusesBadInput(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command(t, dir, "driver", "init", "--lang", "pyton", "new").exits(exitUsage).says(`did you mean "python"`)
	command(t, dir, "driver", "init", "new").exits(exitUsage).says("--lang go|python|java|node|php DIR")
	command(t, dir, "driver", "init", "--lang", "go").exits(exitUsage).says("one folder")
	write(t, dir, "run.sh", "mine")
	command(t, dir, "driver", "init", "--lang", "go", ".").exits(exitUsage).says("run.sh already exists")
	command(t, dir, "driver", "init", "--lang", "go", "run.sh").exits(exitUsage).says("not a directory")
	if left, err := os.ReadDir(dir); err != nil || len(left) != 1 || read(t, dir, "run.sh") != "mine" {
		t.Errorf("the folder changed: %v, %v", left, err)
	}
}

func TestStartersOnEachBackendsLibrary(t *testing.T) {
	for _, language := range starter.Languages {
		for _, backend := range language.Backends() {
			// These are copies of drivers that the catalogue runs, or differ from another only in their servers.
			if slices.Contains([]string{"consul", "kubernetes", "pgbouncer", "redis-sentinel", "redis-cluster"}, backend) {
				continue
			}
			t.Run(language.Name+" on "+backend, func(t *testing.T) {
				needBackend(t, backend)
				written := decode[writtenStarter](command(t, t.TempDir(), "driver", "init", "--json", "--lang", language.Name, "--backend", backend, "mine").exits(exitPassed))
				t.Setenv("PATH", "/usr/bin:"+os.Getenv("PATH")) // Debian's libraries are its own python3's.
				needCommand(t, filepath.Join(written.Dir, "run.sh"))
				command(t, written.Dir, "run", "scenario.yaml").exits(exitPassed)
			})
		}
	}
	command(t, t.TempDir(), "driver", "init", "--lang", "node", "--backend", "etcd", "mine").exits(exitUsage).says("use --lang go")
}
