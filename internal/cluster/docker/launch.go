package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/containerd/errdefs"
	api "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/docker/quickinit"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/reexec"
)

const launcherRole = "launcher"

// Label is on every container. Its value is the pid of the harness.
const Label = "lockpick.harness"

func init() {
	quickinit.Restore()
	log.SetDefault(log.NewNoopLogger())
	reexec.Play(agentRole, runAgent)
	reexec.Play(launcherRole, func(args []string) int {
		signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		var o order
		err := json.Unmarshal([]byte(args[0]), &o)
		if err == nil {
			err = o.fulfil()
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return 0
	})
}

// order describes a container to a launcher.
type order struct {
	Image       string
	User        proc.User
	Shared, Dir string // the supervisor's folder, and the container's own within it
	Harness     int
}

// launch has a process of its own create and start a container, and returns the id.
// The engine removes only what has been started, so a SIGKILL of the harness must
// not come between the two.
func (e *Engine) launch(o order) (id string, err error) {
	o.Harness = os.Getpid()
	text, err := json.Marshal(o)
	if err != nil {
		return "", err
	}
	argv := reexec.Command(launcherRole, string(text))
	cmd := exec.Command(argv[0], argv[1:]...)
	// With nothing else set, testcontainers reads no settings that lead to another
	// engine or image. Its reaper is an image to pull, and would have no work.
	cmd.Env = []string{client.EnvOverrideHost + "=" + e.client.DaemonHost(), "TESTCONTAINERS_RYUK_DISABLED=true"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s (%w)", strings.TrimSpace(complaint.String()), err)
	}
	return string(out), nil
}

// fulfil prints the id of a started container, or leaves none.
func (o order) fulfil() error {
	ctx, cancel := context.WithTimeout(context.Background(), engineLimit)
	defer cancel()
	// Naming the host's network as the default keeps testcontainers from making one.
	provider, err := testcontainers.NewDockerProvider(testcontainers.WithDefaultBridgeNetwork("host"))
	if err != nil {
		return err
	}
	provider.SetClient(confined{provider.Client()})
	created, err := provider.CreateContainer(ctx, o.request())
	if err != nil {
		return err
	}
	if err := created.Start(ctx); err != nil {
		// The engine itself removes one that it tried to start.
		_, _ = provider.Client().ContainerRemove(context.Background(), created.GetContainerID(), client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		return err
	}
	fmt.Print(created.GetContainerID())
	return nil
}

func (o order) request() testcontainers.ContainerRequest {
	agent := reexec.Command(agentRole, o.Dir)
	return testcontainers.ContainerRequest{
		Image:      o.Image,
		Entrypoint: []string{cluster.MountedBinary},
		Cmd:        agent[1:],
		Labels:     map[string]string{Label: fmt.Sprint(o.Harness)},
		ConfigModifier: func(c *api.Config) {
			c.User, c.WorkingDir = fmt.Sprintf("%d:%d", o.User.UID, o.User.GID), "/"
			c.Healthcheck = &api.HealthConfig{Test: []string{"NONE"}}
		},
		HostConfigModifier: func(h *api.HostConfig) {
			h.AutoRemove = true // with the volumes that its image declares
			h.NetworkMode, h.UsernsMode = "host", "host"
			h.CapDrop, h.SecurityOpt = []string{"ALL"}, []string{"no-new-privileges"}
			h.Tmpfs = map[string]string{"/tmp": "mode=1777"}
			h.Mounts = []mount.Mount{
				{Type: mount.TypeBind, Source: agent[0], Target: cluster.MountedBinary, ReadOnly: true},
				{Type: mount.TypeBind, Source: filepath.Join(o.Dir, passwdFile), Target: "/etc/passwd", ReadOnly: true},
				{Type: mount.TypeBind, Source: o.Shared, Target: o.Shared},
			}
		},
	}
}

// confined keeps testcontainers from pulling, and from publishing an image's ports.
type confined struct{ client.APIClient }

func (confined) ImagePull(_ context.Context, ref string, _ client.ImagePullOptions) (client.ImagePullResponse, error) {
	return nil, errors.Join(errdefs.ErrNotFound, fmt.Errorf("the image %s was removed during the run", ref))
}

func (c confined) ContainerCreate(ctx context.Context, options client.ContainerCreateOptions) (client.ContainerCreateResult, error) {
	options.HostConfig.PortBindings = nil
	return c.APIClient.ContainerCreate(ctx, options)
}
