package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/runner"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/scenarios"
)

const schemaFile = "../../docs/scenario.schema.json"

func TestTheSchemaIsCurrent(t *testing.T) {
	if command(t, t.TempDir(), "schema").exits(exitPassed).stdout.String() != read(t, schemaFile) {
		t.Error("run: go run ./cmd/lockpick schema > docs/scenario.schema.json")
	}
}

func schemaValidator(t *testing.T) func(text string) error {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	require.NoError(t, err)
	return func(text string) error {
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value))
		return schema.Validate(value)
	}
}

func TestTheCatalogueFitsTheSchema(t *testing.T) {
	const dir = "../../scenarios/catalogue"
	validate, files := schemaValidator(t), 0
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".yaml" {
			files++
			assert.NoError(t, validate(read(t, dir, path)), path)
		}
		return err
	}))
	catalogue, err := scenarios.Catalogue()
	require.NoError(t, err)
	assert.Len(t, catalogue, files)
}

func TestTheSchemaRefusesWhatTheRunnerRefuses(t *testing.T) {
	validate, runner := schemaValidator(t), runner.Runner{Backends: backends.Specs(), Locks: builtin.All()}
	const good = "lock: redis\nsteps: [run: a]\n"
	require.NoError(t, validate(good))
	mistakes := []string{
		"lock: redis", "steps: [run: a]", "lock: redlok\nsteps: [run: a]", "driver: x\nsteps: [run: a]",
		good + "driver: x\nbackend: redis", good + "titel: x", good + "backend: reddis", good + "nodes: three", good + "store: fence",
		good + "expect: {exclusive: upheld}", good + "expect: {exclusion: true}",
	}
	for _, step := range []string{
		"", "paws: a", "run", "{run: a, pause: a}", "run: {until: read}", "run: {client: a, till: read}", "run: {client: a, until: reed}",
		"acquire: {client: a, until: read}", "sleep: 5", "keep: a", "await: {}", "chaos: {classes: [weather], faults: 1}",
		"repeat: {times: 2, steps: [paws: a]}", "drop: {at: {client: a, node: n1}}",
	} {
		mistakes = append(mistakes, "lock: redis\nsteps: ["+step+"]")
	}
	for _, text := range mistakes {
		assert.Error(t, validate(text), text)
		s, err := scenarios.Parse("s.yaml", []byte(text))
		if err == nil {
			_, err = runner.Plan(s)
		}
		assert.Error(t, err, text)
	}
}
