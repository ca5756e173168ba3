package client

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxRuns bounds what a driver that forgets nothing can pile up.
const maxRuns = 500

// Pool keeps running clients between the runs on one cluster, since starting them is most of a short run's work.
//
// A kept client has a past that the next run's history does not show. So whatever such a run
// refutes is only a lead, until a run with new clients has shown it too.
type Pool struct {
	// Grants numbers the grants of all those runs, so that no process gets a name twice.
	Grants atomic.Int64

	mu    sync.Mutex
	idle  []*Host   // the longest idle first
	upset time.Time // clients from before this are not used again
}

// Upset says that something has befallen every client that is now running.
func (p *Pool) Upset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.upset = time.Now()
}

// Idle returns how many clients it has to lend.
func (p *Pool) Idle() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.idle)
}

// Lend gives a run up to so many running clients. It starts the others itself.
func (p *Pool) Lend(most int) *Loan {
	p.mu.Lock()
	defer p.mu.Unlock()
	loan := &Loan{Pool: p}
	for ; len(p.idle) > 0 && len(loan.lent) < most; p.idle = p.idle[1:] {
		if host := p.idle[0]; host.made.After(p.upset) && host.Process.Conn.Err() == nil {
			loan.lent = append(loan.lent, host)
		} else {
			loan.spent = append(loan.spent, host)
		}
	}
	loan.Reused = len(loan.lent)
	return loan
}

// Trim ends idle clients, until so many are left.
func (p *Pool) Trim(left int) {
	p.mu.Lock()
	extra := p.idle[:max(0, len(p.idle)-max(left, 0))]
	p.idle = p.idle[len(extra):]
	p.mu.Unlock()
	closeHosts(extra)
}

func closeHosts(hosts []*Host) {
	var closing sync.WaitGroup
	for _, host := range hosts {
		closing.Go(host.Close)
	}
	closing.Wait()
}

// Loan is one run's use of a pool. A nil Loan lends nothing.
type Loan struct {
	*Pool
	Reused int // how many clients it lends
	// Started, if set, is told of each new process, and how long that took to answer init.
	Started func(*Process, time.Duration)

	mu                sync.Mutex
	lent, used, spent []*Host
}

// take returns a host with a running process, which from now on logs to the path, or nil.
func (l *Loan) take(logPath string) (*Host, error) {
	if l == nil {
		return nil, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.lent) == 0 {
		return nil, nil
	}
	host := l.lent[0]
	if err := host.Log.moveTo(logPath); err != nil {
		return nil, err
	}
	l.lent = l.lent[1:]
	return host, nil
}

func (l *Loan) started(p *Process, took time.Duration) {
	if l != nil && l.Started != nil {
		l.Started(p, took)
	}
}

func (l *Loan) leave(host *Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.used = append(l.used, host)
}

// Settle follows the run. It keeps the clients that are fit for another, and ends the rest.
func (l *Loan) Settle(fit bool) {
	if l == nil {
		return
	}
	kept := l.lent
	for _, host := range l.used {
		if host.runs++; fit && host.Process != nil && host.runs < maxRuns {
			kept = append(kept, host)
		} else {
			l.spent = append(l.spent, host)
		}
	}
	l.Pool.mu.Lock()
	l.idle = slices.Concat(l.idle, kept)
	l.Pool.mu.Unlock()
	closeHosts(l.spent)
}
