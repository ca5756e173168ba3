package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
)

func TestTheStarterApplicationsBugIsFoundAndThenMended(t *testing.T) {
	needCommand(t, "python3", "--version")
	dir := t.TempDir()
	command(t, dir, "app", "init", "shop").exits(exitPassed)
	command(t, dir, "app", "init", "shop").exits(exitUsage)
	found := decode[survey.Survey](command(t, dir, "hunt", "shop/app.yaml", "--faults", "pause,network", "--budget", "30s", "--json").exits(exitFailed))
	require.Len(t, found.Findings, 1)
	f := found.Findings[0]
	assert.Equal(t, "a pause past the lease", f.Takes)
	assert.Equal(t, "never oversold", f.Invariant)
	assert.Contains(t, strings.Join(f.Commands, "\n"), "DECR")
	command(t, dir, "run", f.Scenario, "--json").exits(exitFailed).verdicts(want{checker.Data: checker.Refuted})
	mended := strings.Replace(read(t, dir, f.Scenario), `"no"`, `"yes"`, 1)
	command(t, dir, "run", write(t, filepath.Join(dir, filepath.Dir(f.Scenario)), "mended.yaml", mended)).exits(exitPassed)
}

func TestTheShopOversellsUnlessItsUpdateIsConditional(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(examplesFolder, "shop"))))
	build := exec.CommandContext(t.Context(), "go", "build", "-o", "shop", ".")
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	const race = `
steps:
  - hold: {at: {client: a, node: db, command: COMMIT, request: 1}, then: [{run: {client: b, wait: 2s}}, {heal: a}]}
  - run: a
`
	for file, backend := range map[string]string{"broken.yaml": "postgres", "mysql.yaml": "mysql"} {
		t.Run(backend, func(t *testing.T) {
			needBackend(t, backend)
			story := write(t, dir, "race-"+file, read(t, dir, file)+race)
			command(t, dir, "run", story, "--json").exits(exitFailed).verdicts(want{checker.Data: checker.Refuted})
			command(t, dir, "run", story, "--set", "checkout=conditional", "--json").exits(exitPassed).verdicts(want{checker.Data: checker.Upheld})
		})
	}
}

func TestANightlyJobBillsTwiceAfterACrashUnlessItsMarkerSharesTheTransaction(t *testing.T) {
	needCommand(t, "/usr/bin/python3", "-c", "import psycopg2")
	needBackend(t, "postgres")
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(examplesFolder, "nightly"))))
	const crash = `
steps:
  - kill: {target: a, at: {client: a, node: db, like: INTO invoices, reply: 1}}
  - run: a
  - run: b
expect: {data: not-refuted}
`
	command(t, dir, "run", write(t, dir, "a.yaml", read(t, dir, "broken.yaml")+crash)).exits(exitFailed).says(`"nobody is billed twice" is false`)
	command(t, dir, "run", write(t, dir, "b.yaml", read(t, dir, "mended.yaml")+crash)).exits(exitPassed)
}

// job returns the file of an application on Redis.
func job(app, query string) string {
	return "servers: {cache: redis}\nsetup: {cache: SET n 0}\napp: " + app + "\ninvariants: [{query: \"" + query + "\"}]\n"
}

func TestAnApplicationThatCannotBeTestedIsToldWhy(t *testing.T) {
	const idle, holds = "{operation: {run: 'true'}}", "EXISTS n"
	for name, c := range map[string]struct {
		file string
		exit int
		says string
	}{
		"an unknown variable":  {job("{env: {URL: '${cash.url}'}, operation: {run: 'true'}}", holds), exitUsage, "${cache.url}"},
		"one in a command":     {job("{operation: {run: 'echo ${port}'}}", holds), exitUsage, "put it in env"},
		"no operation":         {job("{start: serve}", holds), exitUsage, "needs either http"},
		"a request elsewhere":  {job("{start: serve, operation: {http: 'GET http://127.0.0.1:1/'}}", holds), exitUsage, "own port"},
		"a bad query":          {job(idle, "NOSUCH n"), exitUsage, "NOSUCH"},
		"false from the start": {job(idle, "EXISTS other"), exitUsage, "setup"},
		"it won't start":       {job("{start: 'echo no such table; exit 7', operation: {http: GET /}}", holds), exitOpen, "no such table"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			command(t, dir, "run", write(t, dir, "app.yaml", c.file)).exits(c.exit).says(c.says)
		})
	}
}

func TestAnApplicationThatIgnoresItsServersRunsOnceAndLeavesNothing(t *testing.T) {
	for _, verb := range []string{"run", "hunt"} {
		dir := t.TempDir()
		write(t, dir, "job.sh", `echo "url=$DATABASE_URL" >> ran; sleep 300 >/dev/null 2>&1 & echo $! > child`)
		in := command(t, dir, verb, write(t, dir, "app.yaml", job("{operation: {run: sh job.sh}}", "EXISTS n")))
		in.Env = append(in.Env, "DATABASE_URL=the-real-one")
		in.exits(exitOpen).says("real")
		assert.Equal(t, "url=\n", read(t, dir, "ran"))
		child, err := strconv.Atoi(strings.TrimSpace(read(t, dir, "child")))
		require.NoError(t, err)
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(child) + "/stat")
		assert.True(t, syscall.Kill(child, 0) != nil || strings.Contains(string(stat), ") Z"), "its child is still running")
	}
}

func TestAnApplicationsServersMayBeContainers(t *testing.T) {
	realEngine(t)
	needCommand(t, "python3", "--version")
	dir := t.TempDir()
	command(t, dir, "app", "init", "shop").exits(exitPassed)
	const race = "steps: [{hold: {at: {client: a, request: 1}, then: [run: b, heal: a]}}, run: a]\n"
	file := write(t, filepath.Join(dir, "shop"), "race.yaml", read(t, dir, "shop", "app.yaml")+race)
	run := command(t, dir, "run", file, "--runtime", "docker", "--json").exits(exitPassed).verdicts(want{checker.Data: checker.Upheld})
	assert.Equal(t, "docker", run.Servers[0].Runtime)
}
