package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/testenv"
)

// shell is how a page's commands are run. Exit 1 is a refutation, which many examples
// are meant to show. Commands that take minutes have tests of their own: here they must
// start and still be at work when stopped. Those that would pull an image are only parsed.
const shell = `set -eo pipefail
lockpick() {
	case "$*" in
	*--image*|*"--runtime docker"*) "$PRODUCT" "$@" --help >/dev/null ;;
	hunt*|compare*) timeout 3 "$PRODUCT" "$@" || [[ $? =~ ^(1|124)$ ]] ;;
	*) "$PRODUCT" "$@" || [ $? = 1 ] ;;
	esac
}
make() {
	case $1 in
	scenario) command make -C "$ROOT" "$@" ARGS="--out $PWD/made" ;;
	*) command make -C "$ROOT" --dry-run "$@" ;;
	esac
}
`

// notRun marks the blocks that reach outside a scratch folder, or that take an hour.
var notRun = []string{"go install", "git config --global", "make dist", "docker compose", "go test"}

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	tableCell  = regexp.MustCompile("(?m)^\\| [^|`]+ \\| `(lockpick [^`]+)` \\|$")
)

// commandsOf returns a page's shell blocks, and the commands that a table of it says to type.
func commandsOf(page string) (commands []string) {
	for _, match := range slices.Concat(shellBlock.FindAllStringSubmatch(page, -1), tableCell.FindAllStringSubmatch(page, -1)) {
		if !slices.ContainsFunc(notRun, func(text string) bool { return strings.Contains(match[1], text) }) {
			commands = append(commands, match[1])
		}
	}
	return commands
}

// readersFolder holds the files that the manual takes its reader to have.
func readersFolder(t *testing.T, root string) string {
	dir := t.TempDir()
	if err := os.Symlink(filepath.Join(root, "docs"), filepath.Join(dir, "docs")); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(dir, "my-scenarios"), 0o755); err != nil {
		t.Fatal(err)
	}
	example := func(page, language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(read(t, root, "docs", page))[1]
	}
	write(t, dir, "my-scenarios/pause.yaml", example("scenarios.md", "yaml"))
	write(t, dir, "locks.log", example("histories.md", "text"))
	for _, driver := range []string{"run.sh", "my-lock"} {
		write(t, dir, driver, "#!/bin/sh\nexec "+served("redis")+"\n")
	}
	write(t, dir, "history.edn", jepsenEvents)
	write(t, dir, "history.jsonl", read(t, "testdata", "format-1", "history.jsonl"))
	write(t, dir, "convert-my-log", "#!/bin/sh\ncat history.jsonl\n")
	return dir
}

func TestTheManualsCommandsWork(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		commands := commandsOf(read(t, page))
		if len(commands) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			script := strings.Join(commands, "\n")
			// A hunt or a comparison takes every core, and would stall another page's runs.
			if !strings.Contains(script, "lockpick hunt") && !strings.Contains(script, "lockpick compare") {
				t.Parallel()
			}
			if strings.Contains(script, "--lang python") {
				needCommand(t, toolchains["python"]...)
			}
			in := command(t, readersFolder(t, root))
			in.Env = append(in.Env, "PRODUCT="+in.Path, "ROOT="+root, "PATH="+os.Getenv("PATH")+":"+in.Dir)
			in.Path, in.Args = "/bin/bash", []string{"bash", "-xc", shell + script}
			err := in.Run()
			testenv.Need(t, "the page's servers", err == nil || !strings.Contains(in.stderr.String(), backend.ErrUnsupported.Error()))
			if err != nil {
				t.Errorf("%v\n%s", err, &in.stderr)
			}
		})
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			heading := "# " + strings.ReplaceAll(link[2], "-", " ") + "\n"
			if !exists(target) || link[2] != "" && !strings.Contains(strings.NewReplacer("-", " ").Replace(strings.ToLower(read(t, target))), heading) {
				t.Errorf("%s links to %s", page, link[0])
			}
		}
	}
}
