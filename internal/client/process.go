package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/locks/driver"
)

const (
	// StartLimit leaves a slow starter, such as the JVM, time to answer init.
	StartLimit = 25 * time.Second
	// Hang is how long a driver may owe a reply, with no fault to excuse it.
	Hang = 10 * time.Second
)

// Shell returns the arguments that run a user's driver.
func Shell(command string) []string { return []string{"/bin/sh", "-c", command} }

// Process is one life of a driver.
type Process struct {
	Tree *proc.Process
	Conn *driver.Conn

	configs  string // a folder for its kubeconfig, if it has one
	stderr   tail
	pipes    []*os.File    // our ends
	drained  chan struct{} // closed once all of stderr is in the log
	ending   atomic.Bool
	watchers sync.WaitGroup
}

// Spec says which driver to start.
type Spec struct {
	Argv, Env []string
	Dir       string // With none, it runs in the working folder.
	Backend   backend.Spec
}

// Start starts a driver, with nothing in its environment that would lead it to the user's own servers.
func Start(supervisor *proc.Supervisor, spec Spec, log *Log) (*Process, error) {
	argv, env, dir := spec.Argv, spec.Env, spec.Dir
	for _, name := range spec.Backend.Hides {
		if os.Getenv(name) != "" {
			env = append(env, name+"=")
		}
	}
	var reads, writes [3]*os.File
	var err error
	for i := 0; i < 3 && err == nil; i++ {
		reads[i], writes[i], err = os.Pipe()
	}
	p := &Process{pipes: []*os.File{writes[0], reads[1], reads[2]}, drained: make(chan struct{})}
	defer closeAll(reads[0], writes[1], writes[2])
	if err == nil && dir == "" {
		dir, err = os.Getwd()
	}
	if err == nil && spec.Backend.Kubeconfig {
		p.configs, err = supervisor.TempDir()
		env = append(env, "KUBECONFIG="+p.kubeconfig())
	}
	if err == nil {
		p.Tree, err = supervisor.Start(proc.Spec{Argv: argv, Env: env, Dir: dir, Stdin: reads[0], Stdout: writes[1], Stderr: writes[2]})
	}
	if err != nil {
		closeAll(p.pipes...)
		return nil, err
	}
	p.Conn = driver.NewConn(writes[0], reads[1], log)
	p.watchers.Go(func() {
		_, _ = io.Copy(io.MultiWriter(log, &p.stderr), reads[2]) // it ends when the pipe does
		close(p.drained)
	})
	return p, nil
}

// kubeconfig is where its own will be, from its init on: a process may start before its servers have.
func (p *Process) kubeconfig() string { return filepath.Join(p.configs, "kubeconfig") }

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // a pipe has nothing to lose, and a nil file only says so
	}
}

// ErrSlowStart is the error of a driver that did not answer init in time.
var ErrSlowStart = fmt.Errorf("no reply to init within %v; answer every request with its id, and flush stdout", StartLimit)

// Init introduces the driver to its servers, and asks it for a TTL.
func (p *Process) Init(ctx context.Context, c *cluster.Cluster, access cluster.Access, ttl time.Duration, params map[string]string) (driver.Reply, error) {
	req := driver.Request{
		Op: driver.Init, Version: driver.Version, Backend: c.Backend.Name,
		Endpoints: access.Endpoints, TTLMillis: ttl.Milliseconds(), Params: map[string]string{},
	}
	maps.Copy(req.Params, params)
	maps.Copy(req.Params, access.Params)
	if p.configs != "" {
		if err := os.Symlink(access.Params["kubeconfig"], p.kubeconfig()); err != nil {
			return driver.Reply{}, err
		}
	}
	limited, cancel := context.WithTimeout(ctx, StartLimit)
	defer cancel()
	reply, err := p.Conn.Call(limited, req, nil)
	switch {
	case err != nil && limited.Err() != nil && ctx.Err() == nil:
		return reply, ErrSlowStart
	case err == nil && reply.Result != driver.OK:
		return reply, fmt.Errorf("init answered %s: %s", reply.Result, reply.Error)
	}
	return reply, err
}

// OnBreak calls f if the driver exits or breaks the protocol before End, or the end of ctx.
func (p *Process) OnBreak(ctx context.Context, f func(error)) {
	p.watchers.Go(func() {
		select {
		case <-ctx.Done():
		case <-p.Conn.Done():
			if !p.ending.Load() {
				f(p.Conn.Err())
			}
		}
	})
}

// End kills the process before closing its pipes, so that it gets no chance to tidy up.
func (p *Process) End() {
	p.ending.Store(true)
	_ = p.Tree.Kill() // it fails only with the supervisor gone, which takes its children along
	p.settle(100 * time.Millisecond)
	p.Conn.Close()
	closeAll(p.pipes...)
	p.watchers.Wait()
	_ = os.RemoveAll(p.configs) // or else the supervisor does
}

// Explain adds to an error how the driver ended, if it did, and the end of its stderr.
func (p *Process) Explain(err error) error {
	if errors.Is(err, driver.ErrClosed) {
		err = p.lastWords()
	} else {
		p.settle(50 * time.Millisecond)
	}
	return fmt.Errorf("%w%s", err, cluster.LastLines("its stderr", p.stderr.bytes()))
}

// settle gives stderr a moment to reach the log.
func (p *Process) settle(limit time.Duration) {
	select {
	case <-p.drained:
	case <-time.After(limit):
	}
}

func (p *Process) lastWords() error {
	p.settle(time.Second)
	select {
	case <-p.Tree.Done():
		if err := p.Tree.Err(); err != nil {
			return fmt.Errorf("it exited in mid-run (%w)", err)
		}
		return errors.New("it exited in mid-run (exit status 0); keep reading until the end of input")
	case <-time.After(time.Second):
		return errors.New("it closed its stdout")
	}
}
