package cluster

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/proc"
)

// Source names the image that a server comes from.
type Source struct {
	Name     string // as in --image NAME=REF
	Official string // at a pinned tag, if there is one
}

// Images chooses an image for each server.
type Images interface {
	Open(Source) (Image, error)
}

// Image is a container image that can be searched and run.
type Image interface {
	Name() string
	Look(Lookup, string) ([]string, error)
	// Start starts an idle container, as a user or, for nil, as ourselves.
	Start(*proc.User) (Container, error)
}

// Container runs processes that share our network and the supervisor's folders.
type Container interface {
	Start(proc.Spec) (*proc.Process, error)
	// Attach is the clock's Attach, for the container's pids.
	Attach(c *clock.Clock, pids []int) error
	Close()
}

// MountedBinary is the path of our binary in every container.
const MountedBinary = "/.lockpick"

// Lookup is a question about a file name, answered with paths.
type Lookup int

// The lookups.
const (
	Program Lookup = iota // what a name on PATH or a full path would run, if anything
	Matches               // what a pattern matches
	Target                // the one file that a path's links lead to
)

// Site is where servers are found and run.
type Site struct {
	Runtime Runtime
	Image   Image // nil for this machine
}

// Look answers a lookup from the site's files.
func (s Site) Look(lookup Lookup, name string) ([]string, error) {
	switch {
	case s.Image != nil:
		return s.Image.Look(lookup, name)
	case lookup == Matches:
		return filepath.Glob(name)
	case lookup == Target:
		path, err := filepath.EvalSymlinks(name)
		return []string{path}, err
	}
	if path, err := exec.LookPath(name); err == nil {
		return []string{path}, nil
	}
	return nil, nil
}

// FindProgram returns the first candidate, a name on PATH or a full path, that
// can be run. Its error gives the install command for a Debian or Homebrew package.
func (s Site) FindProgram(debian, homebrew string, candidates ...string) (string, error) {
	if path, err := s.first(candidates); path != "" || err != nil {
		return path, err
	}
	return "", s.NotInstalled(candidates[0], debian, homebrew)
}

// first returns the first of some programs that the site has, if any.
func (s Site) first(candidates []string) (string, error) {
	for _, candidate := range candidates {
		if found, err := s.Look(Program, candidate); err != nil {
			return "", err
		} else if len(found) > 0 {
			return found[0], nil
		}
	}
	return "", nil
}

// NotInstalled is the error for a missing server.
func (s Site) NotInstalled(what, debian, homebrew string) error {
	if s.Image != nil {
		return fmt.Errorf("%w: the image %s has no %s; name another with --image", backend.ErrUnsupported, s.Image.Name(), what)
	}
	install := "sudo apt-get install " + debian
	if runtime.GOOS == "darwin" {
		install = "brew install " + homebrew
	}
	return fmt.Errorf("%w: %s is not installed; run `make deps` or `%s`", backend.ErrUnsupported, what, install)
}

// Installed describes a server that was found at the site.
func (s Site) Installed(name string) Product {
	if s.Image == nil {
		s.Runtime = Local
	}
	return Product{Name: name, Site: s}
}

// ImageName is empty for this machine.
func (s Site) ImageName() string {
	if s.Image == nil {
		return ""
	}
	return s.Image.Name()
}
