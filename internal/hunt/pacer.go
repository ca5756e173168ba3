package hunt

import (
	"context"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/memory"
)

const (
	// memoryPerCore is what all clients together may take, and maxClients keeps them within a database's connections.
	memoryPerCore, maxClients = 800 << 20, 320
	// A client grows by about so much once it is at work. Where its size can't be read, it is taken to be usualClient.
	clientGrowth, usualClient = 3 << 20, 24 << 20
	// A client has pipes and a log, and a link to each server with a connection or two.
	clientFiles, linkFiles = 5, 6

	maxStarting = 48
	// busyLag is how late a timer wakes on cores that have no time left for another trial.
	busyLag = 3 * time.Millisecond
	// longestYield keeps a hunt going on a machine that something else is keeping busy.
	longestYield = 100 * time.Millisecond
)

// pacer admits trials as fast as the cores, the memory and the open files allow. Trials mostly wait, so many overlap.
type pacer struct {
	memory  uint64 // for all clients
	files   int    // how many clients the open files allow
	lag     func() time.Duration
	backoff func() time.Duration // that the shared servers need
	turns   [2]chan struct{}     // One ordinary trial at a time waits to be admitted, and one urgent one.
	quiet   atomic.Bool          // No ordinary one is.

	mu       sync.Mutex
	pools    []*client.Pool
	size     uint64 // of one client
	inUse    int    // clients
	starting int
	// window is how many clients may start at once. It grows while that does not slow their starts,
	// so that a driver which waits for a second as it starts does not set the pace.
	window   int
	quickest time.Duration
}

func newPacer(limit uint64, servers int) *pacer {
	p := &pacer{
		memory: min(limit/2, memoryPerCore*uint64(runtime.GOMAXPROCS(0))), files: maxClients, window: 2 * runtime.GOMAXPROCS(0),
		turns: [2]chan struct{}{make(chan struct{}, 1), make(chan struct{}, 1)},
	}
	if files := new(syscall.Rlimit); syscall.Getrlimit(syscall.RLIMIT_NOFILE, files) == nil {
		p.files = int(min(maxClients, files.Cur*3/4/uint64(clientFiles+linkFiles*servers)))
	}
	return p
}

// room returns how many clients may be alive.
func (p *pacer) room() int {
	if p.size == 0 {
		return min(p.files, int(p.memory/usualClient))
	}
	return min(p.files, int(p.memory/(p.size+clientGrowth)))
}

// batch returns how many trials may strike servers together.
func (p *pacer) batch() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(1, p.room()/3/len(clients[:3]))
}

func (p *pacer) newPool() *client.Pool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pools = append(p.pools, new(client.Pool))
	return p.pools[len(p.pools)-1]
}

// ticket admits one trial.
type ticket struct {
	*client.Loan
	// ready says that the trial's clients have started, and done that it is over and its loan is settled.
	ready, done func()
}

// await returns once the cores have time for a trial, and admit has found room for it.
func (p *pacer) await(ctx context.Context, j job, admit func() bool) error {
	turn := p.turns[0]
	if j.urgent {
		turn = p.turns[1]
	}
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for began := time.Now(); ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		waited := time.Since(began)
		yields := waited < longestYield && (p.lag() > busyLag || !j.urgent && len(p.turns[1]) > 0) || waited < p.backoff()
		if !yields && (j.urgent || !p.quiet.Load()) && admit() {
			if j.admitted != nil {
				j.admitted()
			}
			return nil
		}
	}
	return context.Cause(ctx)
}

// admit returns nil unless there is room for a trial with so many processes.
func (p *pacer) admit(j job, pool *client.Pool, processes int) *ticket {
	p.mu.Lock()
	defer p.mu.Unlock()
	borrowed := min(processes, pool.Idle())
	if j.fresh {
		borrowed = 0
	}
	room := p.room()
	if j.urgent { // Ordinary trials may have filled the room, and those that strike together wait for each other.
		room += room / 2
	}
	if p.inUse > 0 && p.inUse+processes > room || borrowed < processes && p.starting >= p.window {
		return nil
	}
	loan := pool.Lend(borrowed)
	loan.Started = p.started
	starts := processes - loan.Reused
	p.inUse, p.starting = p.inUse+processes, p.starting+starts
	p.trim(pool)
	t := &ticket{Loan: loan, ready: sync.OnceFunc(func() { p.add(&p.starting, -starts) })}
	t.done = func() {
		t.ready()
		p.add(&p.inUse, -processes)
	}
	return t
}

// trim ends the idle clients that there is no room for, those of other pools first.
func (p *pacer) trim(wanted *client.Pool) {
	left := p.room() - p.inUse
	if left -= wanted.Idle(); left < 0 {
		wanted.Trim(wanted.Idle() + left)
	}
	for _, pool := range p.pools {
		if pool != wanted {
			pool.Trim(left)
			left -= pool.Idle()
		}
	}
}

func (p *pacer) add(count *int, n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*count += n
}

func (p *pacer) started(process *client.Process, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.quickest == 0 {
		pids, _ := process.Tree.Tree() // With none, the size stays unknown.
		p.size = uint64(memory.Own(os.DirFS("/"), pids))
	}
	if p.quickest == 0 || took < p.quickest {
		p.quickest = took
	}
	if took < p.quickest*3/2 {
		p.window = min(maxStarting, p.window+1)
	} else {
		p.window = max(2*runtime.GOMAXPROCS(0), p.window-1)
	}
}
