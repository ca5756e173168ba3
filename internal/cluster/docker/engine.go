// Package docker runs servers in containers, with the code and configuration
// that run them locally.
//
// A container shares the host's network and the supervisor's folders. Its
// entrypoint is our binary, which dials the harness, runs a process supervisor
// for it, and ends when that connection does. The engine then removes it.
package docker

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/client"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster/proc"
)

const (
	connectLimit = 5 * time.Second
	engineLimit  = 2 * time.Minute // to start or remove a container on a slow disk
)

// Engine is a Docker engine on this machine. Set its exported fields before Open.
type Engine struct {
	Version string

	Supervisor *proc.Supervisor  // owns the folders that containers see
	Named      map[string]string // images chosen by the user, by Source.Name
	// Pulling is told of each pull as it begins. If it is nil, nothing is pulled.
	Pulling func(ref string)

	ctx    context.Context // ends pulls
	client *client.Client

	opening sync.Mutex
	images  map[string]opened // by reference

	mu         sync.Mutex
	containers map[*container]bool // until they are removed
}

// Connect returns backend.ErrUnsupported, with the cause, unless the engine that
// DOCKER_HOST names can run our containers. It asks once, where testcontainers
// would search on for another.
func Connect(ctx context.Context) (*Engine, error) {
	if runtime.GOOS != "linux" {
		return nil, unsupported("--runtime docker needs Linux, since its containers run this binary; use docker-compose.yml")
	}
	c, err := client.New(client.FromEnv)
	if err != nil {
		return nil, unsupported("no Docker engine: %w", err)
	}
	version, err := examine(ctx, c)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &Engine{Version: version, ctx: ctx, client: c, images: map[string]opened{}, containers: map[*container]bool{}}, nil
}

func examine(ctx context.Context, c *client.Client) (version string, err error) {
	if !strings.HasPrefix(c.DaemonHost(), "unix://") {
		return "", unsupported("the Docker engine must be on this machine, behind a Unix socket, and DOCKER_HOST is %s", c.DaemonHost())
	}
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	answer, err := c.Info(ctx, client.InfoOptions{})
	if err != nil {
		return "", unsupported("no Docker engine answers at %s: %w", c.DaemonHost(), err)
	}
	if info := answer.Info; info.OperatingSystem == "Docker Desktop" || slices.Contains(info.SecurityOptions, "name=rootless") {
		return "", unsupported("Docker Desktop and rootless engines do not share this machine's loopback and users; use docker-compose.yml")
	}
	if strings.HasPrefix(answer.Info.DockerRootDir, "/var/snap/") {
		return "", unsupported("Docker from a snap has a /tmp of its own, and can't mount Lockpick's folders; install Docker from its packages, or use --runtime local")
	}
	return answer.Info.ServerVersion, nil
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %w", backend.ErrUnsupported, fmt.Errorf(format, args...))
}

// Close ends every container, and returns once the engine has removed them.
func (e *Engine) Close() error {
	e.mu.Lock()
	var left []*container
	for c := range e.containers {
		left = append(left, c)
	}
	e.mu.Unlock()
	for _, c := range left {
		c.Close()
	}
	ctx, cancel := context.WithTimeout(context.Background(), engineLimit)
	defer cancel()
	for _, c := range left {
		select {
		case <-c.removed:
		case <-ctx.Done():
			return fmt.Errorf("the engine has not removed the container %.12s after %v", c.id, engineLimit)
		}
	}
	return e.client.Close()
}
