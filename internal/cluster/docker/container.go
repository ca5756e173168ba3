package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	api "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/proc"
)

// The files in a container's private folder.
const (
	socketFile = "harness.sock"
	passwdFile = "passwd"
	logFile    = "container.log"
)

// container is the harness's handle on an agent and its supervisor.
type container struct {
	supervisor *proc.Supervisor
	id         string
	removed    chan struct{}

	asking sync.Mutex
	agent  *net.UnixConn
}

// start returns once a new container has dialled us.
func (e *Engine) start(image string, user *proc.User) (*container, error) {
	user = cmp.Or(user, &proc.User{UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())})
	dir, err := e.Supervisor.TempDir()
	if err != nil {
		return nil, err
	}
	listener, err := furnish(dir, *user)
	if err != nil {
		return nil, err
	}
	defer listener.Close() //nolint:errcheck // A container that dials later is refused, and ends.
	c := &container{removed: make(chan struct{})}
	if c.id, err = e.launch(order{Image: image, User: *user, Shared: e.Supervisor.Root(), Dir: dir}); err != nil {
		return nil, err
	}
	go func() {
		e.awaitRemoval(c.id)
		_ = listener.Close() // in case it never dialled
		close(c.removed)
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.containers, c)
	}()
	if err := c.accept(listener); err != nil {
		return nil, fmt.Errorf("its entrypoint never answered: %w%s", err, cluster.LogTail(filepath.Join(dir, logFile)))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.containers[c] = true
	return c, nil
}

// furnish fills a container's folder, and makes it private to the container's user.
func furnish(dir string, user proc.User) (*net.UnixListener, error) {
	// PostgreSQL's initdb refuses a user that has no name.
	passwd := fmt.Appendf(nil, "lockpick:x:%d:%d::/tmp:/bin/sh\n", user.UID, user.GID)
	if err := errors.Join(os.Chmod(dir, 0o700), os.WriteFile(filepath.Join(dir, passwdFile), passwd, 0o600)); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, socketFile)})
	if err != nil {
		return nil, err
	}
	for _, name := range []string{socketFile, passwdFile, "."} {
		if err := os.Lchown(filepath.Join(dir, name), int(user.UID), int(user.GID)); err != nil {
			return nil, errors.Join(err, listener.Close())
		}
	}
	return listener, nil
}

// accept takes the agent's connection, and then its supervisor's.
func (c *container) accept(listener *net.UnixListener) (err error) {
	if err := listener.SetDeadline(time.Now().Add(engineLimit)); err != nil {
		return err
	}
	if c.agent, err = listener.AcceptUnix(); err != nil {
		return err
	}
	conn, err := listener.AcceptUnix()
	if err == nil {
		c.supervisor, err = proc.Adopt(conn)
	}
	if err != nil {
		return errors.Join(err, c.agent.Close())
	}
	return nil
}

func (e *Engine) awaitRemoval(id string) {
	wait := e.client.ContainerWait(context.Background(), id, client.ContainerWaitOptions{Condition: api.WaitConditionRemoved})
	select {
	case <-wait.Result:
	case <-wait.Error: //nolint:errcheck // It is gone already, or the engine is.
	}
}

// Close returns once its processes are dead. Only Engine.Close waits for the slow removal.
func (c *container) Close() {
	_ = c.supervisor.Close() // an adopted one reports nothing
	_ = c.agent.Close()
}

func (c *container) Start(spec proc.Spec) (*proc.Process, error) { return c.supervisor.Start(spec) }

func (c *container) Attach(to *clock.Clock, pids []int) error {
	_, err := c.ask(question{Clock: to.Path(), PIDs: pids})
	return err
}

func (c *container) ask(q question) ([]string, error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	var a answer
	err := json.NewEncoder(c.agent).Encode(q)
	if err == nil {
		err = json.NewDecoder(c.agent).Decode(&a)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the container %.12s has ended: %w", c.id, err)
	case a.Unsupported:
		return nil, unsupported("%s", a.Err)
	case a.Err != "":
		return nil, errors.New(a.Err)
	}
	return a.Paths, nil
}
