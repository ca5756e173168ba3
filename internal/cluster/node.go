package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/cluster/proc"
)

// Node is one server. Its backend fills in the exported fields below Port.
type Node struct {
	Name string
	Dir  string     // its working folder; everything in it is its data
	User *proc.User // nil for our own
	Port *port.Port // where it serves clients

	Product string // if it is not the service's
	Version string
	Argv    []string
	// Prepare, if set, fills the empty Dir before the first start and after a wipe.
	Prepare func(ctx context.Context) error
	// ReadsClock says that the process calls clock.Now, and so needs no patch.
	ReadsClock bool

	cluster   *Cluster
	clock     *clock.Clock
	container Container // nil outside Docker

	mu       sync.Mutex
	process  *proc.Process // nil while down
	paused   bool
	prepared bool
	skewed   bool
}

// AddServers makes the nodes and the helpers, each with a folder, a port
// and, under Docker, a container.
func (c *Cluster) AddServers() error {
	for _, name := range c.Backend.ServerNames(c.Nodes) {
		n := &Node{Name: name, Dir: filepath.Join(c.dir, name), User: c.User, cluster: c}
		clockDir := n.Dir + ".clock"
		err := errors.Join(os.Mkdir(n.Dir, 0o755), os.Mkdir(clockDir, 0o755))
		if err != nil {
			return err
		}
		if n.Port, err = c.Port(); err != nil {
			return err
		}
		if n.clock, err = clock.New(clockDir); err != nil {
			return err
		}
		c.OnClose(func() { _ = n.clock.Close() })
		if err := n.User.Own(clockDir); err != nil {
			return err
		}
		c.Servers = append(c.Servers, n)
	}
	if image := c.Service.Product().Image; image != nil {
		return Each(c.Servers, func(n *Node) error { return n.contain(image) })
	}
	return nil
}

// contain gives the node a container, which outlasts its restarts.
func (n *Node) contain(image Image) (err error) {
	if n.container, err = image.Start(n.User); err != nil {
		return fmt.Errorf("start a container for %s: %w", n.Name, err)
	}
	n.cluster.OnClose(n.container.Close)
	return nil
}

// Log is the path of the node's log.
func (n *Node) Log() string { return filepath.Join(n.cluster.Logs, n.cluster.Prefix+n.Name+".log") }

// Up reports whether the node's process is running and not paused.
func (n *Node) Up() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.process != nil && !n.paused
}

// Running reports whether the node has a process, paused or not.
func (n *Node) Running() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.process != nil
}

// Start starts a node that is down, and returns once it answers.
func (n *Node) Start(ctx context.Context) error {
	if err := n.launch(ctx); err != nil {
		return fmt.Errorf("start %s: %w", n.Name, err)
	}
	return n.cluster.Await(ctx, n.Name+" to answer", func(ctx context.Context) error {
		if !n.Up() {
			return nil // another fault has struck it meanwhile
		}
		return n.cluster.Service.Answers(ctx, n)
	})
}

func (n *Node) launch(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process != nil {
		return nil
	}
	if product := n.cluster.Service.Product(); n.prepared && product.StandIn {
		return fmt.Errorf("%w: %s cannot restart with its data; `make deps` installs the real server", backend.ErrUnsupported, product.Name)
	}
	if !n.prepared && n.Prepare != nil {
		if err := n.Prepare(ctx); err != nil {
			return err
		}
	}
	if !n.prepared {
		if err := n.User.Own(n.Dir); err != nil {
			return err
		}
	}
	n.prepared = true
	process, err := n.spawn(n.Argv)
	if err != nil {
		return err
	}
	n.process, n.paused = process, false
	go n.watch(process)
	if n.skewed {
		return n.attach()
	}
	return nil
}

func (n *Node) spawn(argv []string) (*proc.Process, error) {
	log, err := OpenLog(n.Log())
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // The child writes through its own copy.
	spec := proc.Spec{Argv: argv, Dir: n.Dir, Env: n.clock.Env(), Stdout: log, Stderr: log}
	if n.container != nil {
		return n.container.Start(spec)
	}
	spec.User = n.User
	return n.cluster.Supervisor.Start(spec)
}

// Run runs a set-up command to its end, in the node's folder and as its user.
func (n *Node) Run(ctx context.Context, argv ...string) error {
	process, err := n.spawn(argv)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return errors.Join(context.Cause(ctx), process.Kill())
	case <-process.Done():
	}
	if err := process.Err(); err != nil {
		return fmt.Errorf("%s: %w%s", filepath.Base(argv[0]), err, LogTail(n.Log()))
	}
	return nil
}

func (n *Node) watch(process *proc.Process) {
	<-process.Done()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process == process {
		n.cluster.fail(fmt.Errorf("server %s died unasked (%w)%s", n.Name, cmp.Or(process.Err(), errors.New("exit status 0")), LogTail(n.Log())))
	}
}

// Kill sends SIGKILL, and returns once the node is down.
func (n *Node) Kill() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	process := n.process
	if process == nil {
		return nil
	}
	n.process = nil
	return process.Kill()
}

// Wipe kills the node and erases its data.
func (n *Node) Wipe() error {
	if err := n.Kill(); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.prepared = false
	return errors.Join(os.RemoveAll(n.Dir), os.Mkdir(n.Dir, 0o755))
}

// Pause returns once the node's processes are seen stopped.
func (n *Node) Pause() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process == nil {
		return backend.ErrDown
	}
	n.paused = true
	return n.process.Pause()
}

// Resume undoes Pause.
func (n *Node) Resume() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process == nil {
		return nil
	}
	n.paused = false
	return n.process.Resume()
}

// Clock puts the node's wall clock under our control, across restarts too.
func (n *Node) Clock() (*clock.Clock, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process == nil {
		return nil, backend.ErrDown
	}
	n.skewed = true
	return n.clock, n.attach()
}

func (n *Node) attach() error {
	if n.ReadsClock {
		return nil
	}
	if n.container != nil {
		return attachTree(n.process, func(pids []int) error { return n.container.Attach(n.clock, pids) })
	}
	return Attach(n.clock, n.process)
}

// Attach makes a whole process tree follow a clock.
func Attach(c *clock.Clock, process *proc.Process) error { return attachTree(process, c.Attach) }

func attachTree(process *proc.Process, attach func(pids []int) error) error {
	var err error
	// The second pass finds what was forked between the listing and the patch.
	for pass := 0; pass < 2 && err == nil; pass++ {
		var pids []int
		if pids, err = process.Tree(); err == nil {
			err = attach(pids)
		}
	}
	if errors.Is(err, clock.ErrUnsupported) {
		return fmt.Errorf("%w: %w", backend.ErrUnsupported, err)
	}
	return err
}

// Time asks the node for its wall clock, or returns errors.ErrUnsupported.
func (n *Node) Time(ctx context.Context) (time.Time, error) {
	keeper, ok := n.cluster.Service.(Timekeeper)
	if !ok {
		return time.Time{}, errors.ErrUnsupported
	}
	return keeper.Time(ctx, n)
}
