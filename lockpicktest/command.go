package lockpicktest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// driverCommand is how scenarios name the test binary, whose own path changes with every build.
	driverCommand = "go-test"
	// callVariable tells the test binary which call of Run or Hunt it is to serve.
	callVariable = "LOCKPICKTEST_CALL"
	install      = "go install github.com/lockpick/lockpick/cmd/lockpick@latest"
)

// calls counts those that each running test has made.
var calls sync.Map

// command runs lockpick, with the test binary for a driver.
type command struct {
	path     string
	env      []string
	covering sync.Once
}

// prepare returns nil in a client's process, which has only to find its call and serve it.
func prepare(t *testing.T, d *Driver) *command {
	t.Helper()
	count, _ := calls.LoadOrStore(t, new(0))
	t.Cleanup(func() { calls.Delete(t) })
	*count.(*int)++
	call := fmt.Sprint(t.Name(), " ", *count.(*int))
	if wanted := os.Getenv(callVariable); wanted == call {
		serve(t, d)
	} else if wanted != "" {
		return nil
	}
	path, err := exec.LookPath(cmp.Or(os.Getenv("LOCKPICK"), "lockpick"))
	if err != nil {
		t.Fatalf("%v\nInstall it with: %s", err, install)
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, driverCommand), script(t, call), 0o700); err != nil {
		t.Fatal(err)
	}
	return &command{path: path, env: append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))}
}

func serve(t *testing.T, d *Driver) {
	replies := os.Stdout
	os.Stdout = os.Stderr // Printing goes to the client's log.
	if err := d.Serve(context.Background(), os.Stdin, replies); err != nil {
		t.Fatal(err)
	}
	t.SkipNow() // Unlike os.Exit, this lets the binary write its coverage.
}

// script starts the test binary for this test alone. A data race ends it, and so fails the run.
func script(t *testing.T, call string) []byte {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	words := []string{"env", callVariable + "=" + call, "GORACE=halt_on_error=1 atexit_sleep_ms=0 " + os.Getenv("GORACE"), self, "-test.run=" + pattern}
	if dir := flag.Lookup("test.gocoverdir").Value.String(); dir != "" {
		words = append(words, "-test.gocoverdir="+dir)
	}
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return []byte("#!/bin/sh\nexec " + strings.Join(words, " ") + "\n")
}

// run returns what a subcommand found. Its folder outlives a test that fails.
func (c *command) run(t *testing.T, subcommand string, args []string) *result {
	t.Helper()
	out := t.ArtifactDir()
	if flag.Lookup("test.artifacts").Value.String() != "true" {
		var err error
		if out, err = os.MkdirTemp("", "lockpick-"); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			if !t.Failed() && !testing.Verbose() {
				_ = os.RemoveAll(out) // It is only a temporary folder.
			}
		})
	}
	stdout, stderr, exit := c.output(t, append([]string{subcommand, "--json", "--out", filepath.Join(out, subcommand)}, args...))
	r := new(result)
	if err := json.Unmarshal(stdout, r); err != nil {
		t.Fatalf("lockpick %s: %v\n%s", subcommand, cmp.Or(exit, err), stderr)
	}
	// Clients are killed, which loses their coverage. Those of `driver verify` end in peace.
	if testing.CoverMode() != "" && r.Backend != "" {
		c.covering.Do(func() {
			_, _, _ = c.output(t, []string{"driver", "verify", "--out", t.TempDir(), "--backend", r.Backend, "--driver", driverCommand, "--set", "ttl=1s"})
		})
	}
	return r
}

// output interrupts lockpick shortly before -timeout would end the test, so that it can still report.
func (c *command) output(t *testing.T, args []string) (stdout, stderr []byte, err error) {
	ctx, grace := t.Context(), 5*time.Second
	if end, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		grace = min(grace, time.Until(end)/5)
		ctx, cancel = context.WithDeadline(ctx, end.Add(-grace))
		defer cancel()
	}
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, c.path, args...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = c.env, &log, grace*3/4
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, err = cmd.Output()
	return stdout, log.Bytes(), err
}
