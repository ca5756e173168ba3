package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/docker"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/reports"
)

// diagnoses annotates a command that reports a missing engine or image, where
// others would fail or pull.
const diagnoses = "diagnoses"

// chooseImages reads --image, which turns the runtime auto into docker.
func (a *app) chooseImages() (map[string]string, error) {
	var names []string
	for _, backend := range backends.All {
		names = append(names, backend.Source.Name)
	}
	names = slices.Compact(names)
	images := map[string]string{}
	for _, choice := range a.images {
		name, ref, ok := strings.Cut(choice, "=")
		if !ok {
			return nil, fmt.Errorf("--image %q is not NAME=REF, such as redis=redis:8", choice)
		}
		if _, err := suggest.Word("server", name, names); err != nil {
			return nil, fmt.Errorf("--image: %w", err)
		}
		if _, err := reference.ParseAnyReference(ref); err != nil {
			return nil, fmt.Errorf("--image %q: %w", choice, err)
		}
		if images[name] != "" {
			return nil, fmt.Errorf("--image names %s twice", name)
		}
		images[name] = ref
	}
	if len(images) > 0 {
		if a.runner.Runtime != cluster.Auto && a.runner.Runtime != cluster.Docker {
			return nil, fmt.Errorf("--image needs --runtime docker, not %s", a.runner.Runtime)
		}
		a.runner.Runtime = cluster.Docker
	}
	return images, nil
}

// connect makes the runner use the Docker engine.
func (a *app) connect(cmd *cobra.Command, images map[string]string) (err error) {
	diagnosing := cmd.Annotations[diagnoses] != ""
	if a.engine, err = docker.Connect(cmd.Context()); err != nil {
		if diagnosing {
			a.runner.Images = noEngine{err}
			return nil
		}
		return err
	}
	if err := a.supervise(); err != nil {
		return err
	}
	a.engine.Supervisor, a.engine.Named, a.runner.Images = a.runner.Supervisor, images, a.engine
	if !diagnosing {
		a.engine.Pulling = func(ref string) { progress("Pulling %s", ref) }
	}
	return nil
}

// noEngine has no images, and says why.
type noEngine struct{ cause error }

func (n noEngine) Open(cluster.Source) (cluster.Image, error) { return nil, n.cause }

// rerunFile spells the command that runs a saved scenario on the servers that this one uses.
func (a *app) rerunFile(path string) string { return reports.RunCommand(path, a.runtimeFlags()...) }

// runtimeFlags returns the flags that start servers as this command does.
func (a *app) runtimeFlags() (args []string) {
	if a.runner.Runtime != cluster.Auto {
		args = append(args, "--runtime", string(a.runner.Runtime))
	}
	for _, image := range a.images {
		args = append(args, "--image", image)
	}
	return args
}
