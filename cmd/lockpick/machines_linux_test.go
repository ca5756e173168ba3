package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// These tests stand in for machines that are set up otherwise than this one.

func TestATemporaryFolderOfAnyName(t *testing.T) {
	for _, scenario := range [][2]string{{"postgres", "postgres-advisory"}, {"mysql", "mysql-named"}} {
		needBackend(t, scenario[0])
		parent, err := os.MkdirTemp("", "")
		require.NoError(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(parent) })
		temp := filepath.Join(parent, strings.Repeat("Jo's files ", 12))
		require.NoError(t, os.Mkdir(temp, 0o755))
		require.NoError(t, os.Chmod(parent, 0o755))
		driver := `ls "$TMPDIR" >> seen; env >> seen; exec ` + served(scenario[1])
		in := command(t, parent, "run", write(t, parent, "one.yaml", "steps: [run: a]"), "--backend", scenario[0], "--driver", driver)
		in.Env = append(in.Env, "TMPDIR="+temp, "PGSERVICE=production", "PGOPTIONS=-c nonsense=1", "PGHOSTADDR=127.0.0.2")
		in.exits(exitPassed)
		require.Contains(t, read(t, parent, "seen"), "lockpick-")
		require.NotContains(t, read(t, parent, "seen"), "PGSERVICE")
		left, err := os.ReadDir(temp)
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

// The script is in a private folder, and reports the user that it runs as.
func TestNoServerRunsAsRoot(t *testing.T) {
	needBackend(t, "redis")
	server, err := exec.LookPath("redis-server")
	require.NoError(t, err)
	dir := t.TempDir()
	write(t, dir, "redis-server", "#!/bin/sh\necho \"uid $(id -u).\"\nexec '"+server+"' \"$@\"\n")
	in := command(t, dir, "run", "redlock-clock-drift", "--out", "out")
	in.Env = append(in.Env, "PATH="+dir+":"+os.Getenv("PATH"))
	in.exits(exitPassed)
	require.Regexp(t, `uid [1-9]\d*\.`, read(t, dir, "out", "logs", "n1.log"))
}

func TestDepsInstallsOnlyWhatIsMissing(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "apt-get", "#!/bin/sh\n\"$POLICY_RC_D\"; echo \"policy $? $*\"\n")
	write(t, dir, "dpkg-query", "#!/bin/sh\ncase $* in *zookeeper) echo installed; esac\n")
	write(t, dir, "sudo", "#!/bin/sh\nexec \"$@\"\n")
	write(t, dir, "mysqld", "")
	policy := write(t, dir, "policy", "the user's own")
	deps := exec.CommandContext(t.Context(), "../../scripts/deps.sh")
	deps.Env = append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"), "POLICY_RC_D="+policy)
	out, err := deps.CombinedOutput()
	require.NoError(t, err, string(out))
	require.Regexp(t, "policy 101 install .*--no-remove.* pgbouncer", string(out))
	require.NotRegexp(t, "mariadb|zookeeper", string(out))
	require.Equal(t, "the user's own", read(t, policy))
}

func TestAShownScenarioRunsAsAFile(t *testing.T) {
	dir := t.TempDir()
	shown := command(t, dir, "show", "Redis-GC-pause").exits(exitPassed)
	command(t, dir, "run", write(t, dir, "mine.yaml", shown.stdout.String())).exits(exitPassed).says("mine", "DATA LOST")
	command(t, dir, "show", "redis-gc-paws").exits(exitUsage).says("redis-gc-pause")
}

// The driver stops answering once it has met a fault, as a library would on a dead connection.
func TestAClientThatHangsAfterAFaultIsKilled(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	driver := `while read -r line; do case $line in *'"key":"hangs"'*) sleep 600;; esac; echo "$line"; done | ` + served("redis")
	story := write(t, dir, "hang.yaml", `backend: redis
clients: [a, b]
steps: [acquire: a, acquire: {client: b, wait: 200ms}, release: b, release: a, reset: a, acquire: {client: a, key: hangs, wait: 0s}, run: b]
`)
	run := command(t, dir, "run", story, "--driver", driver, "--json", "--out", "out").exits(exitPassed, exitOpen).verdicts(want{"exclusion": "upheld"})
	require.NotEqual(t, "error", string(run.Status))
	require.Contains(t, read(t, dir, "out", "logs", "a.log"), "lockpick killed this client")
}
