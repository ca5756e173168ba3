// Package locks defines what a lock is. Its sub-packages hold the locks.
package locks

import (
	"context"
	"errors"
	"time"
)

// ErrBusy and ErrLost are definite answers. After any other error, nobody knows
// what the call did.
var (
	ErrBusy = errors.New("the lock is taken")
	ErrLost = errors.New("the lock is no longer held")
)

// Lock is one process's connection to a lock service.
type Lock interface {
	// Acquire returns a grant, or ErrBusy once the request's wait is over.
	Acquire(ctx context.Context, req Request) (Grant, error)
	Close() error
}

// Request asks for one key.
type Request struct {
	Key    string
	Owner  string        // a reentrant lock lets the same owner in again, unless it is empty
	Wait   time.Duration // zero tries once
	Shared bool          // only for a lock that declares CapShared
	// Queued, if set, is called by a fair lock each time the request takes a place in the queue.
	Queued func()
}

// Grant is one acquisition. It stays safe to call after it is lost or released.
type Grant interface {
	// Held reports whether the lock is ours, without a break, since the grant.
	Held(ctx context.Context) bool
	// Release frees the lock, or returns ErrLost if it was no longer ours.
	Release(ctx context.Context) error
}

// Fenced is a grant of a lock that declares CapToken.
type Fenced interface {
	Token() uint64
}

// Extender is a grant of a lock that declares CapExtend.
type Extender interface {
	// Extend starts the lease anew, or returns ErrLost.
	Extend(ctx context.Context) error
}

// Leased is a lock whose server may grant another TTL than the one asked for.
type Leased interface {
	TTL() time.Duration
}

// Cap is something that a lock declares it can do.
type Cap string

// The caps of the driver protocol.
const (
	CapToken      Cap = "token"
	CapExtend     Cap = "extend"
	CapRenews     Cap = "renews"     // the lease or session is kept alive in the background
	CapConnection Cap = "connection" // the lock ends with the connection that took it
	CapReentrant  Cap = "reentrant"
	CapFair       Cap = "fair"
	CapTry        Cap = "try"        // a wait of zero answers without waiting for the holder
	CapConcurrent Cap = "concurrent" // several owners and requests at once in one process
	CapCancel     Cap = "cancel"
	CapStore      Cap = "store"    // grants are Storers
	CapLockless   Cap = "lockless" // claims no exclusion, and is judged on the data
	CapCounting   Cap = "counting" // a semaphore, with as many permits as the parameter says
	CapShared     Cap = "shared"   // a read-write lock
)

// Caps lists every cap.
var Caps = []Cap{
	CapToken, CapExtend, CapRenews, CapConnection, CapReentrant, CapFair, CapTry, CapConcurrent, CapCancel, CapStore, CapLockless, CapCounting, CapShared,
}

// Mode says whether a reader or a writer asks for a read-write lock.
type Mode string

// The modes. With none, an acquire is exclusive.
const (
	Shared    Mode = "shared"
	Exclusive Mode = "exclusive"
)

// Config is what a lock is opened with.
type Config struct {
	Backend   string
	Endpoints []string // host:port of each node
	TTL       time.Duration
	Params    map[string]string
}

// Kind describes a built-in lock.
type Kind struct {
	Name     string
	Summary  string
	Backends []string          // those that it runs on, the usual one first; none means any
	Nodes    int               // how many nodes it is meant for; zero leaves it to the backend
	Caps     []Cap             // what it declares
	Params   map[string]string // its own parameters, each with a line of help
	Workload string            // the one that it is meant for, if its caps do not say
	// Program, if set, is the driver that serves it, with its arguments. It then has no Open.
	Program []string
	Open    func(ctx context.Context, cfg Config) (Lock, error)
}
