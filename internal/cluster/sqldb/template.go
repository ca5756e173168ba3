package sqldb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/proc"
)

// templates holds a *template for each templateKey. Initialising a server's data
// takes many times longer than copying it.
var templates sync.Map

type templateKey struct {
	supervisor *proc.Supervisor // owns the folder
	engine     string
}

type template struct {
	mu  sync.Mutex
	dir string // empty until an attempt succeeds
}

// copyTemplate fills a node's folder with the data of a server that was shut down cleanly.
func copyTemplate(ctx context.Context, supervisor *proc.Supervisor, e engine, n *cluster.Node) error {
	entry, _ := templates.LoadOrStore(templateKey{supervisor, e.name()}, new(template))
	dir, err := entry.(*template).get(ctx, supervisor, e, n)
	if err != nil {
		return fmt.Errorf("initialise %s: %w", e.name(), err)
	}
	return os.CopyFS(n.Dir, os.DirFS(dir))
}

func (t *template) get(ctx context.Context, supervisor *proc.Supervisor, e engine, n *cluster.Node) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dir != "" {
		return t.dir, nil
	}
	parent, err := supervisor.TempDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, "data")
	if err := errors.Join(os.Mkdir(dir, 0o700), n.User.Own(parent), n.User.Own(n.Dir)); err != nil {
		return "", err
	}
	if err := e.initialise(ctx, n, dir); err != nil {
		return "", err
	}
	t.dir = dir
	return dir, nil
}

// writeScript saves set-up SQL beside a template's folder, which must stay empty.
func writeScript(n *cluster.Node, dir, script string) (string, error) {
	path := dir + ".sql"
	return path, errors.Join(os.WriteFile(path, []byte(script), 0o600), n.User.Own(path))
}
