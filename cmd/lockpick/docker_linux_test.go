package main

import (
	"bytes"
	"context"
	"debug/elf"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/lockpick/lockpick/internal/cluster/docker"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/testenv"
)

// realEngine skips the test where there is no engine, which even CI may lack.
func realEngine(t *testing.T) *client.Client {
	t.Helper()
	engine, err := docker.Connect(t.Context())
	if err != nil {
		t.Skipf("needs a Docker engine: %v", err)
	}
	local, err := engine.Has(docker.LocalImage)
	must(t, err)
	must(t, engine.Close())
	testenv.Need(t, "the image "+docker.LocalImage+" (make images)", local)
	c, err := client.New(client.FromEnv)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fakeEngine points DOCKER_HOST at a handler.
func fakeEngine(t *testing.T, handler http.HandlerFunc) {
	dir, err := os.MkdirTemp("/tmp", "engine") // short enough for a socket
	must(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, "sock"))
	must(t, err)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, _ = server.Close(), os.RemoveAll(dir) })
	t.Setenv(client.EnvOverrideHost, "unix://"+listener.Addr().String())
}

func containersOf(t *testing.T, engine *client.Client, in *invocation) []container.Summary {
	t.Helper()
	filters := client.Filters{}.Add("label", fmt.Sprint(docker.Label, "=", in.Process.Pid))
	list, err := engine.ContainerList(t.Context(), client.ContainerListOptions{All: true, Filters: filters})
	must(t, err)
	return list.Items
}

const pausedServer = `title: A lock outlives a pause of its server
description: One etcd member is stopped for a moment while a holds the lock.
backend: etcd
lock: etcd
params: {ttl: 30s}
clients: [a, b]
steps:
  - run: {client: a, until: read}
  - run: {client: b, until: queued}
  - pause: {target: n1, for: 100ms}
  - run: a
  - run: b
expect: {exclusion: upheld}
`

// Between them, these put every class of fault on a server.
func TestEveryBackendInContainers(t *testing.T) {
	realEngine(t)
	args := []string{
		"--runtime", "docker", "redlock-clock-drift", "redlock-node-restart", "redis-sentinel-failover",
		write(t, t.TempDir(), "paused-server.yaml", pausedServer), "zookeeper-leader-failover", "mysql-failover", "sql-table-db-clock",
	}
	eachEntry(t, t.TempDir(), args, func(t *testing.T, entry results.Entry) {
		expectationsHold(t, entry)
		for _, server := range entry.Servers {
			if server.Runtime != "docker" || server.Image != docker.LocalImage || server.Version == "" {
				t.Errorf("ran on %+v", server)
			}
		}
	})
}

func TestANamedImageIsRecorded(t *testing.T) {
	engine, dir := realEngine(t), t.TempDir()
	local, err := engine.ImageInspect(t.Context(), docker.LocalImage)
	must(t, err)
	in := command(t, dir, "run", "redis-gc-pause", "--image", "redis="+local.ID, "--out", "out", "--json").exits(exitPassed)
	in.says(`"image": "`+local.ID, `"runtime": "docker"`, "--image redis="+local.ID)
	if left := containersOf(t, engine, in); len(left) > 0 {
		t.Errorf("a normal end left %+v", left)
	}
}

func TestASignalLeavesNoContainer(t *testing.T) {
	engine := realEngine(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			dir := t.TempDir()
			in := command(t, dir, "run", "redis-gc-pause", "--runtime", "docker", "--set", "ttl=5m", "--out", "out")
			must(t, in.Start())
			eventually(t, "the history shows a stopped client", func() bool {
				history, _ := os.ReadFile(filepath.Join(dir, "out", "history.jsonl"))
				return bytes.Contains(history, []byte("seen stopped"))
			})
			running := containersOf(t, engine, in)
			if len(running) != 2 {
				t.Fatalf("found %+v; want the server and the scout", running)
			}
			details, err := engine.ContainerInspect(t.Context(), running[0].ID, client.ContainerInspectOptions{})
			must(t, err)
			if host := details.Container.HostConfig; host.Privileged || len(host.CapAdd) > 0 || len(host.CapDrop) == 0 {
				t.Errorf("the container has privileges: %+v", host)
			}
			must(t, in.Process.Signal(signal))
			in.exits(exitOpen, -1)
			eventually(t, "every container is gone", func() bool { return len(containersOf(t, engine, in)) == 0 })
		})
	}
}

// emptyImage has no files and no C library, and declares a volume and a port.
func emptyImage(t *testing.T, engine *client.Client) string {
	ref := fmt.Sprint("lockpick-test:", os.Getpid())
	emptyTar := client.ImageImportSource{Source: bytes.NewReader(make([]byte, 1024)), SourceName: "-"}
	progress, err := engine.ImageImport(t.Context(), emptyTar, ref, client.ImageImportOptions{Changes: []string{"VOLUME /data", "EXPOSE 2379"}})
	must(t, err)
	_, err = new(bytes.Buffer).ReadFrom(progress)
	must(t, err)
	must(t, progress.Close())
	t.Cleanup(func() { _, _ = engine.ImageRemove(context.Background(), ref, client.ImageRemoveOptions{Force: true}) })
	return ref
}

func TestAnImageWithoutTheServer(t *testing.T) {
	ref, dir := emptyImage(t, realEngine(t)), t.TempDir()
	redis := command(t, dir, "run", "redis-gc-pause", "--image", "redis="+ref).exits(exitOpen)
	self, err := elf.Open("/proc/self/exe")
	must(t, err)
	defer self.Close() //nolint:errcheck // It is only read.
	if dynamic := self.Section(".interp") != nil; dynamic {
		redis.says("unsupported here", "CGO_ENABLED=0")
		return
	}
	redis.says("the image " + ref + " has no redis-server")
	command(t, dir, "run", "etcd-gc-pause", "--image", "etcd="+ref).exits(exitPassed).says("etcd (built in)")
}

func TestAKillBetweenCreateAndStartLeavesNothing(t *testing.T) {
	engine := realEngine(t)
	ref := emptyImage(t, engine)
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine" },
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return engine.Dialer()(ctx) }},
	}
	var starting atomic.Bool
	held, release := context.WithCancel(t.Context())
	defer release()
	fakeEngine(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/start") {
			starting.Store(true)
			if <-held.Done(); r.Context().Err() != nil {
				return
			}
		}
		proxy.ServeHTTP(w, r)
	})
	in := command(t, t.TempDir(), "run", "etcd-gc-pause", "--image", "etcd="+ref)
	must(t, in.Start())
	eventually(t, "a container is about to start", starting.Load)
	created := containersOf(t, engine, in)
	must(t, in.Process.Kill())
	in.exits(-1)
	release()
	var volume string
	for _, c := range created {
		for _, m := range c.Mounts {
			if m.Type == mount.TypeVolume && c.State == container.StateCreated {
				volume = m.Name
			}
		}
	}
	if volume == "" {
		t.Fatalf("found %+v; want a created container with a volume", created)
	}
	eventually(t, "the container and its volume are gone", func() bool {
		_, err := engine.VolumeInspect(t.Context(), volume, client.VolumeInspectOptions{})
		return err != nil && len(containersOf(t, engine, in)) == 0
	})
}

func TestWithNoEngine(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(client.EnvOverrideHost, "unix://"+filepath.Join(dir, "none"))
	for _, args := range [][]string{{"run", "no-lock"}, {"suite"}, {"hunt", "--lock", "redis"}, {"compare"}} {
		command(t, dir, append(args, "--runtime", "docker")...).exits(exitOpen).says("no Docker engine answers at unix://")
	}
	command(t, dir, "doctor", "--runtime", "docker").exits(exitPassed).says("docker missing no Docker engine")
}

func TestTheEngineIsAskedOnlyForWhatWasWanted(t *testing.T) {
	var requests, pulls atomic.Int32
	fakeEngine(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, "/_ping"), strings.HasSuffix(path, "/info"):
			_, _ = fmt.Fprint(w, "{}")
		case strings.HasSuffix(path, "/images/create"):
			pulls.Add(1)
			http.Error(w, `{"message": "the registry is away"}`, http.StatusInternalServerError)
		default:
			http.Error(w, `{"message": "no such image"}`, http.StatusNotFound)
		}
	})
	dir := t.TempDir()
	if command(t, dir, "run", "no-lock").exits(exitPassed); requests.Load() > 0 {
		t.Error("the default runtime spoke to the engine")
	}
	command(t, dir, "run", "no-lock", "--runtime", "docker").exits(exitOpen).says("no image redis:", docker.NoPull)
	allowed := func(args ...string) *invocation {
		in := command(t, dir, args...)
		in.Env = append(in.Env, docker.NoPull+"=", "HOME="+dir, "DOCKER_CONFIG="+dir)
		return in
	}
	if allowed("doctor", "--runtime", "docker").exits(exitPassed).says("a run would pull it"); pulls.Load() > 0 {
		t.Error("an image was pulled unasked")
	}
	if allowed("run", "no-lock", "--image", "redis=redis:8").exits(exitOpen).says("pull redis:8", "the registry is away"); pulls.Load() != 1 {
		t.Errorf("%d pulls, want 1", pulls.Load())
	}
}

func TestBadImageFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--image redis":                   "not NAME=REF",
		"--image redis=":                  "invalid reference",
		"--image rediss=redis:8":          `unknown server "rediss"`,
		"--image redis=a --image redis=b": "twice",
		"--image redis=a --runtime local": "needs --runtime docker",
	} {
		command(t, t.TempDir(), strings.Fields("run no-lock "+args)...).exits(exitUsage).says(want)
	}
}

// A scan of /proc allocates for every process, and giving up on it hardly at all.
func TestStartingDoesNotScanProcesses(t *testing.T) {
	in := command(t, t.TempDir(), "--help")
	in.Env = append(in.Env, "GODEBUG=inittrace=1")
	_, rest, _ := strings.Cut(in.exits(exitPassed).stderr.String(), "testcontainers-go/internal/core/bootstrap ")
	_, rest, _ = strings.Cut(rest, "bytes, ")
	var allocations int
	if _, err := fmt.Sscan(rest, &allocations); err != nil || allocations > 60 {
		t.Errorf("testcontainers' init made %d allocations (%v)", allocations, err)
	}
}
