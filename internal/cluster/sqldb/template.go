package sqldb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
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
	if err := errors.Join(os.Mkdir(dir, 0o700), handOver(parent, n.User), handOver(n.Dir, n.User)); err != nil {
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
	return path, errors.Join(os.WriteFile(path, []byte(script), 0o600), handOver(path, n.User))
}

// serverUser is whom the servers run as, or nil for ourselves. They refuse root.
func serverUser() (*proc.User, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("SQL servers do not run as root: %w", err)
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return &proc.User{UID: uint32(uid), GID: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// handOver makes a file or folder private to the servers' user.
func handOver(root string, to *proc.User) error {
	if err := os.Chmod(root, 0o700); err != nil || to == nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, int(to.UID), int(to.GID))
	})
}
