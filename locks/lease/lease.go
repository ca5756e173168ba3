// Package lease holds what every leased lock needs: a local deadline that never
// overstates the hold, and a retry loop that never overstates its answer.
package lease

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// ErrLate is the error of a grant whose lease ran out before its reply came.
var ErrLate = errors.New("the grant arrived after its lease had run out")

// Lease is the client's view of a lease, on the monotonic clock. The server
// starts counting at some moment after a request is sent, so a deadline counted
// from the sending is never later than the server's.
type Lease struct {
	validity time.Duration

	mu       sync.Mutex
	deadline time.Time
}

// Validity is the part of a TTL that a client may rely on. The rest allows for
// a server clock that runs 1% fast and counts in milliseconds.
func Validity(ttl time.Duration) time.Duration { return ttl - ttl/100 - 2*time.Millisecond }

// MinTTL is the shortest TTL that leaves a lease after the drift allowance.
const MinTTL = 10 * time.Millisecond

// CheckTTL refuses a TTL below MinTTL.
func CheckTTL(ttl time.Duration) error {
	if ttl < MinTTL {
		return fmt.Errorf("a TTL of %v is too short: give at least %v", ttl, MinTTL)
	}
	return nil
}

// New starts a lease at the time when the request for it was sent.
func New(sent time.Time, ttl time.Duration) *Lease {
	return &Lease{validity: Validity(ttl), deadline: sent.Add(Validity(ttl))}
}

// Valid reports whether the lease is running. Once false, it stays false.
func (l *Lease) Valid() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Before(l.deadline)
}

// End gives the lease up.
func (l *Lease) End() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.deadline = time.Time{}
}

// Extend calls send, which renews the lease on the server, and moves the
// deadline. A lease that lapses before the reply is lost, whatever the reply.
func (l *Lease) Extend(ctx context.Context, send func(context.Context) error) error {
	if !l.Valid() {
		return locks.ErrLost
	}
	sent := time.Now()
	if err := send(ctx); err != nil {
		if errors.Is(err, locks.ErrLost) {
			l.End()
		}
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !time.Now().Before(l.deadline) {
		return locks.ErrLost
	}
	if deadline := sent.Add(l.validity); deadline.After(l.deadline) {
		l.deadline = deadline
	}
	return nil
}

// KeepAlive extends a grant three times a TTL, and more often after an error,
// until the grant is lost or ctx ends.
func KeepAlive(ctx context.Context, grant locks.Extender, ttl time.Duration) {
	timer := time.NewTimer(ttl / 3)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		timer.Reset(ttl / 3) // from the sending, as the deadline is
		if err := grant.Extend(ctx); errors.Is(err, locks.ErrLost) {
			return
		} else if err != nil {
			timer.Reset(ttl / 20)
		}
	}
}
