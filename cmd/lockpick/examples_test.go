package main

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/locks/driver/starter"
)

const examplesFolder = "../../examples"

var examples = []struct {
	lang, backend, pause string
	library              []string // succeeds if it is installed
}{
	{"python", "redis", "redis-gc-pause", []string{"/usr/bin/python3", "-c", "import redis"}},
	{"java", "zookeeper", "zookeeper-session-expiry", []string{"test", "-f", "/usr/share/java/curator-recipes.jar"}},
	{"node", "redis", "redis-gc-pause", []string{"test", "-d", "/usr/share/nodejs/redis"}},
}

func TestExamplesKeepTheStartersProtocolFile(t *testing.T) {
	for _, example := range examples {
		language := starter.Languages[slices.IndexFunc(starter.Languages, func(l starter.Language) bool { return l.Name == example.lang })]
		files, err := language.Files()
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(files, starter.File{Name: language.ProtocolFile, Text: read(t, examplesFolder, example.lang, language.ProtocolFile)}) {
			t.Errorf("examples/%s/%s differs from the starter's: copy it again", example.lang, language.ProtocolFile)
		}
	}
}

func TestExamplesLoseDataToAPauseUnlessTheStoreIsVersioned(t *testing.T) {
	for _, example := range examples {
		t.Run(example.lang, func(t *testing.T) {
			t.Parallel()
			needCommand(t, toolchains[example.lang]...)
			needCommand(t, example.library...)
			servers, err := backends.Find(example.backend)
			if err != nil {
				t.Fatal(err)
			}
			service, err := servers.Locate(cluster.Auto, nil)
			testenv.Need(t, "a real "+example.backend, !errors.Is(err, backend.ErrUnsupported) && (err != nil || !service.Product().StandIn))
			dir, err := filepath.Abs(filepath.Join(examplesFolder, example.lang))
			if err != nil {
				t.Fatal(err)
			}
			script := runScript(t, example.lang, dir)
			command(t, t.TempDir(), "driver", "verify", "--backend", example.backend, "--driver", script).exits(exitPassed)
			command(t, t.TempDir(), "run", example.pause, "--json", "--driver", script).
				exits(exitFailed).verdicts(map[checker.Property]checker.Verdict{"data": checker.Refuted})
			// Curator may answer a check before it hears that its session has expired, which refutes exclusion.
			exits := []int{exitPassed}
			if example.lang == "java" {
				exits = append(exits, exitFailed)
			}
			command(t, t.TempDir(), "run", example.pause, "--json", "--driver", script, "--store", "versioned").
				exits(exits...).verdicts(map[checker.Property]checker.Verdict{"data": checker.Upheld})
		})
	}
}
