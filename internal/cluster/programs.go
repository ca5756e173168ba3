package cluster

import (
	"fmt"
	"go/build"
	"os"
	"path/filepath"

	"github.com/lockpick/lockpick/internal/backend"
)

// modules says which module under servers/ each of our other programs is built from.
var modules = map[string]string{
	"lockpick-consul": "consul", "lockpick-consul-api": "consul-api", "lockpick-kubernetes": "kubernetes", "lockpick-client-go": "kubernetes",
}

// FindBuilt returns one of our other programs: on PATH, beside this one, or where `go install` puts it.
func (s Site) FindBuilt(name string) (string, error) {
	self, _ := os.Executable() // Without it, there is one place fewer to look.
	folders := []string{filepath.Dir(self), os.Getenv("GOBIN")}
	for _, root := range filepath.SplitList(build.Default.GOPATH) {
		folders = append(folders, filepath.Join(root, "bin"))
	}
	candidates := []string{name}
	for _, folder := range folders {
		if filepath.IsAbs(folder) && s.Image == nil {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	}
	path, err := s.first(candidates)
	switch {
	case path != "" || err != nil:
		return path, err
	case s.Image != nil:
		return "", s.NotInstalled(name, "", "")
	}
	return "", fmt.Errorf("%w: %s is not installed; run `make deps` or `go install github.com/lockpick/lockpick/servers/%s/...@latest`",
		backend.ErrUnsupported, name, modules[name])
}
