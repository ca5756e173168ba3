package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/reports"
)

const goTestGlue = `package lock

import (
	"testing"

	lp "github.com/lockpick/lockpick/lockpicktest"
)

func TestLock(t *testing.T) {
	t.Run("Jo's (one)", func(t *testing.T) { lp.Hunt(t, "redis", lp.Driver{Caps: caps, Connect: connect}, "--budget", "10s") })
}
`

// The lock is the Go starter's, with a release that deletes the key whoever holds it.
func TestGoTestKeepsABugUntilItIsMended(t *testing.T) {
	needCommand(t, "go", "version")
	dir, templates := t.TempDir(), "../../locks/driver/starter/_templates/go"
	module, err := filepath.Abs("../../lockpicktest")
	require.NoError(t, err)
	const path = "github.com/lockpick/lockpick/lockpicktest"
	write(t, dir, "go.mod", "module lock\n\ngo 1.27\n\nrequire "+path+" v0.0.0\n\nreplace "+path+" => \""+module+"\"\n")
	write(t, dir, "lock_test.go", goTestGlue)
	write(t, dir, "resp.go", strings.Replace(read(t, templates, "resp.go"), "package main", "package lock", 1))
	sound := strings.Replace(read(t, templates, "lock.go"), "package main", "package lock\n\nimport . \""+path+"\"", 1)
	write(t, dir, "lock.go", strings.Replace(sound, `ifOurs("redis.call('del', KEYS[1])")`,
		`func(ctx context.Context) (bool, error) { n, err := l.redis.eval(ctx, "return redis.call('del', KEYS[1])", keys); return n == 1, err }`, 1))

	self := command(t, dir)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "lockpick"), []byte("#!/bin/sh\nexec "+reports.ShellLine(self.Args...)+" \"$@\"\n"), 0o700))
	goTest := func(lockpick string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "go", append([]string{"test", "-v", "-count=1", "-artifacts"}, args...)...)
		cmd.Dir, cmd.Env = dir, append(self.Environ(), "GOWORK=off", "LOCKPICK="+lockpick)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	fails := func(lockpick string, words ...string) {
		t.Helper()
		out, err := goTest(lockpick)
		require.Error(t, err, out)
		for _, word := range words {
			require.Contains(t, out, word)
		}
	}
	fails("./missing", "go install")
	fails("./lockpick", "--- FAIL: TestLock/Jo's_(one)/hunt/owner-release", "Kept as testdata/lockpick/", "report.html")
	fails("./lockpick", "--- FAIL: TestLock/Jo's_(one)/owner-release-", "--- SKIP: TestLock/Jo's_(one)/hunt")

	write(t, dir, "lock.go", sound)
	out, err := goTest("./lockpick", "-short", "-cover")
	require.NoError(t, err, out)
	require.Contains(t, out, "--- PASS: TestLock/Jo's_(one)/owner-release-")
	require.NotContains(t, out, "coverage: 0.0%")
}
