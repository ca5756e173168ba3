package main

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results"
)

// pasted gives a line to a shell that has lockpick on its PATH.
func pasted(t *testing.T, dir, line string) *invocation {
	t.Helper()
	in, bin := command(t, dir), t.TempDir()
	require.NoError(t, os.Symlink(in.Path, filepath.Join(bin, "lockpick")))
	in.Path, in.Args = "/bin/sh", []string{"sh", "-c", line}
	in.Env = append(in.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return in
}

// printed returns the first command in a text that begins with some words.
func printed(t *testing.T, text, words string) string {
	t.Helper()
	line := regexp.MustCompile("lockpick " + words + "[^<`\n]*").FindString(text)
	require.NotEmpty(t, line, "no %q in:\n%.3000s", words, text)
	line, _, _ = strings.Cut(html.UnescapeString(line), "\n")
	return line
}

func TestEveryOutputOfASuiteHasACommandThatWorks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	plant(t, dir, "Jo's $work/a story.yaml", "lock: redlock\nsteps: [run: {client: a, until: checked}, pause: a, run: b, heal: a, run: a]\n")
	plant(t, dir, "Jo's $work/my lock.sh", "exec "+served("redis"))
	for _, lock := range [][]string{{"--lock", "redis"}, {"--driver", "true\n\tsh \"Jo's \\$work/my lock.sh\""}} {
		out := filepath.Join(t.TempDir(), "my results")
		in := command(t, dir, slices.Concat([]string{"suite", "Jo's $work", "--out", out, "--junit", filepath.Join(out, "junit.xml"),
			"--backend", "redis", "--store", "plain", "--set", "ttl=2s", "--runtime", "auto"}, lock)...).exits(exitFailed)
		line := printed(t, in.stdout.String(), "run")
		for _, file := range []string{"summary.md", "junit.xml", "report.html", "a-story/report.html"} {
			assert.Equal(t, line, printed(t, read(t, out, file), "run"), file)
		}
		run := pasted(t, dir, line+" --json").exits(exitFailed).verdicts(want{checker.Data: checker.Refuted})
		assert.Equal(t, []string{lock[1], "2s", line}, []string{run.Lock, run.Params["ttl"], run.Command})
	}
}

func TestTheRemedyAndAHintWorkAsPrinted(t *testing.T) {
	dir := t.TempDir()
	plant(t, dir, "my tests/broken.yaml", lostUpdate+"twin: mended")
	plant(t, dir, "my tests/mended.yaml", lostUpdate+"store: versioned\nexpect: {data: upheld}")
	in := command(t, dir, "run", "my tests/broken.yaml", "--runtime", "auto", "--out", "my run").exits(exitFailed)
	remedy := printed(t, in.stdout.String(), "run")
	assert.Contains(t, remedy, "--runtime auto")
	pasted(t, dir, remedy).exits(exitPassed)

	hint := command(t, dir, "report", "my run/history.jsonl").exits(exitUsage).stderr.String()
	pasted(t, dir, printed(t, hint, "check")).exits(exitFailed)
}

// It follows the starter's README, with a lock whose release deletes the key whoever holds it.
func TestAnOutsideDriversFindingOutlivesItsRepository(t *testing.T) {
	needCommand(t, "python3")
	repository := filepath.Join(t.TempDir(), "my shop")
	plant(t, repository, ".git/HEAD", "")
	written := decode[writtenStarter](command(t, repository, "driver", "init", "--lang", "python", "Jo's lock", "--json").exits(exitPassed))
	readme := read(t, written.Dir, "README.md")
	pasted(t, t.TempDir(), strings.Join([]string{written.Commands[0], printed(t, readme, "driver verify"), printed(t, readme, "run")}, " && ")).exits(exitPassed)

	blind := strings.Replace(read(t, written.Dir, "lock.py"), `if_ours("redis.call('del', KEYS[1])")`, `self.redis.eval("return redis.call('del', KEYS[1])", keys) == 1`, 1)
	write(t, written.Dir, "lock.py", blind)
	notes := plant(t, written.Dir, "my hunt/findings/notes.md", "mine")
	in := pasted(t, written.Dir, printed(t, readme, "hunt")+" --budget 15s --out 'my hunt'").exits(exitFailed)
	assert.Equal(t, "mine", read(t, notes))
	pasted(t, written.Dir, printed(t, in.stdout.String(), "run")).exits(exitFailed)
	var found survey.Survey
	require.NoError(t, results.Read(filepath.Join(written.Dir, "my hunt"), &found))
	assert.Equal(t, printed(t, readme, "hunt")+" --budget 15s", found.Command)

	clone := filepath.Join(t.TempDir(), "a clone")
	require.NoError(t, os.Rename(repository, clone))
	finding, refuted := filepath.Join(clone, "Jo's lock", found.Findings[0].Scenario), want{found.Findings[0].Property: checker.Refuted}
	command(t, t.TempDir(), "run", finding, "--json").exits(exitFailed).verdicts(refuted)
	command(t, t.TempDir(), "run", plant(t, clone, "tests/locks/bug.yaml", read(t, finding)), "--json").exits(exitFailed).verdicts(refuted)

	merged := decode[results.Hunt](command(t, clone, "report", "Jo's lock/my hunt", "--out", "all of it", "--json").exits(exitFailed))
	pasted(t, clone, printed(t, read(t, clone, merged.Findings[0].Report), "run ")+" --json").exits(exitFailed).verdicts(refuted)
	page := filepath.Join(clone, "all of it")
	pasted(t, page, printed(t, read(t, page, "report.html"), "run ")+" --json").exits(exitFailed).verdicts(refuted)
}
