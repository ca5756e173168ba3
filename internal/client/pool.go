package client

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxRuns bounds what a driver that forgets nothing can pile up.
const maxRuns = 100

// Pool keeps running clients between the runs on one cluster, since starting
// them is most of a short run's work.
//
// A run's verdicts come from its own history, so a kept client must have met
// nothing that could excuse its lock: no fault, and no long stall of the machine.
type Pool struct {
	// Grants numbers the grants of all those runs, so that no process gets a name twice.
	Grants atomic.Int64

	longStall time.Duration

	mu    sync.Mutex
	idle  map[string][]*Host
	pulse time.Time
	upset time.Time // clients from before this are not used again
}

// NewPool returns a pool, whose owner must call Pulse much more often than longStall.
func NewPool(longStall time.Duration) *Pool {
	return &Pool{longStall: longStall, idle: map[string][]*Host{}, pulse: time.Now()}
}

// Pulse notes that the machine is running.
func (p *Pool) Pulse() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if now.Sub(p.pulse) > p.longStall {
		p.upset = now
	}
	p.pulse = now
}

// Upset says that something has befallen every client that is now running.
func (p *Pool) Upset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.upset = time.Now()
}

// take returns a sound host of that name, or nil.
func (p *Pool) take(name string) *Host {
	p.Pulse() // a stall may have ended this instant
	for {
		host, upset := p.pop(name)
		if host == nil || host.made.After(upset) && host.Process.Conn.Err() == nil {
			return host
		}
		host.Close()
	}
}

func (p *Pool) pop(name string) (_ *Host, upset time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	hosts := p.idle[name]
	if len(hosts) == 0 {
		return nil, p.upset
	}
	p.idle[name] = hosts[1:]
	return hosts[0], p.upset
}

// Close ends the idle clients. It must follow the last Settle.
func (p *Pool) Close() {
	var closing sync.WaitGroup
	for _, hosts := range p.idle {
		for _, host := range hosts {
			closing.Go(host.Close)
		}
	}
	closing.Wait()
}

// Loan is one run's use of a pool. A nil Loan lends nothing.
type Loan struct {
	*Pool
	bystanders []string
	used       []*Host
}

// Lend offers a run kept processes for the clients that none of its faults touches.
func (p *Pool) Lend(bystanders []string) *Loan { return &Loan{Pool: p, bystanders: bystanders} }

// Covers reports whether the process of these clients may come from the pool, and go back to it.
func (l *Loan) Covers(clients []string) bool {
	return l != nil && !slices.ContainsFunc(clients, func(name string) bool { return !slices.Contains(l.bystanders, name) })
}

// Take returns a host with a running process, which from now on logs to the path, or nil.
func (l *Loan) Take(name, logPath string) (*Host, error) {
	host := l.take(name)
	if host == nil {
		return nil, nil
	}
	if err := host.Log.moveTo(logPath); err != nil {
		host.Close()
		return nil, err
	}
	return host, nil
}

// Leave hands over a host that the run is done with.
func (l *Loan) Leave(host *Host) { l.used = append(l.used, host) }

// Settle keeps the run's hosts if nothing went wrong in it, and else ends them.
func (l *Loan) Settle(keep bool) {
	if l == nil {
		return
	}
	for _, host := range l.used {
		if host.runs++; !keep || host.Process == nil || host.runs >= maxRuns {
			host.Close()
			continue
		}
		l.mu.Lock()
		l.idle[host.Name] = append(l.idle[host.Name], host)
		l.mu.Unlock()
	}
}
