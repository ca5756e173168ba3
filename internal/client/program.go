package client

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/scenarios"
)

// program is one life of a service, or one run of a job.
type program struct {
	*proc.Process
	output  tail
	drained chan struct{}
	pipe    *os.File
	ending  atomic.Bool // We are killing it.
}

// inherited names what a program needs of the user's environment to run at all. No address of a server is among it.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "XDG_CACHE_HOME",
	"GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPROXY", "GOSUMDB", "GOTOOLCHAIN", "JAVA_HOME", "CLASSPATH", "NODE_PATH", "NVM_DIR",
	"PYTHONPATH", "VIRTUAL_ENV", "PYENV_ROOT", "PYENV_VERSION", "GEM_HOME", "GEM_PATH", "DOTNET_ROOT",
}

func environment(app *scenarios.App, v scenarios.Variables) (env []string) {
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v)) {
		// HOME is inherited, and a client would look for the user's own kubeconfig there.
		if strings.HasSuffix(name, ".kubeconfig") {
			env = append(env, "KUBECONFIG="+v[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(app.Env)) {
		value, _ := v.Fill(app.Env[name]) // The plan has checked it.
		env = append(env, name+"="+value)
	}
	return env
}

func startProgram(supervisor *proc.Supervisor, command, dir string, env []string, log *Log) (*program, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(write)
	p := &program{pipe: read, drained: make(chan struct{})}
	if p.Process, err = supervisor.Start(proc.Spec{Argv: Shell(command), Dir: dir, Env: env, OnlyEnv: true, Stdout: write, Stderr: write}); err != nil {
		closeAll(read)
		return nil, err
	}
	go func() {
		defer close(p.drained)
		_, _ = io.Copy(io.MultiWriter(log, &p.output), read) // it ends when the pipe does
	}()
	return p, nil
}

// end kills the program with all that it has started.
func (p *program) end() {
	p.ending.Store(true)
	_ = p.Kill() // it fails only with the supervisor gone, which takes its children along
	select {
	case <-p.drained:
	case <-time.After(100 * time.Millisecond):
	}
	closeAll(p.pipe)
}

func (p *program) exited() bool {
	select {
	case <-p.Done():
		return true
	default:
		return false
	}
}

// status says how a program that has exited did so.
func (p *program) status() string {
	if err := p.Err(); err != nil {
		return err.Error()
	}
	return "exit status 0"
}

func (p *program) lastLines() string { return cluster.LastLines("its output", p.output.bytes()) }

// lastLine returns what a job said last.
func (p *program) lastLine() string {
	output := strings.TrimSpace(string(p.output.bytes()))
	return output[strings.LastIndexByte(output, '\n')+1:]
}

// awaitListening returns once a service accepts connections.
func (p *program) awaitListening(ctx context.Context, addr string) error {
	for began := time.Now(); ; time.Sleep(min(time.Since(began)/10+time.Millisecond, 25*time.Millisecond)) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		switch {
		case err == nil:
			return conn.Close()
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case p.exited():
			return fmt.Errorf("it ended (%s) before it listened on %s; it must stay in the foreground", p.status(), addr)
		case time.Since(began) > StartLimit:
			return fmt.Errorf("it did not listen on %s within %v; give it ${port} in env, and have it listen there", addr, StartLimit)
		}
	}
}
