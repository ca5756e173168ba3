package locks

import (
	"context"
	"errors"
	"fmt"
)

// ErrRejected is the store's definite refusal of an action: nothing changed.
var ErrRejected = errors.New("rejected")

// Storer is a grant of a lock that declares CapStore. It performs store actions
// itself, on the connection and in the transaction that hold the lock.
type Storer interface {
	Do(ctx context.Context, action Action) (Effect, error)
}

// Verb says what an Action does to its key's record.
type Verb string

// The verbs.
const (
	Read  Verb = "read"
	Write Verb = "write" // set the record's number
	Apply Verb = "apply" // count one more effect
	// Commit follows the release when a write was Pending. It commits, or, where
	// the release already ended the transaction, says how that went.
	Commit Verb = "commit"
	// Borrow takes one from the number, even below zero, and Return gives it back. Only the store in memory has them.
	Borrow Verb = "borrow"
	Return Verb = "return"
)

// Action is one operation on the protected store. The store's mode is spelled
// out as conditions, so whoever performs it needs to know no modes.
type Action struct {
	Verb Verb   `json:"verb"`
	Key  string `json:"key"`
	N    int64  `json:"n,omitempty"`    // the number to write, worked out from the read
	By   int64  `json:"by,omitempty"`   // the same write as a change, for a store that does its own sums
	Base int64  `json:"base,omitempty"` // the version that the client last saw
	CAS  bool   `json:"cas,omitempty"`  // reject unless the version is still Base
	Once bool   `json:"once,omitempty"` // skip the effect if the record has one
	// Fence, if set, rejects the action if the record has seen a higher
	// token, and else becomes the record's mark in the same step.
	Fence *uint64 `json:"fence,omitempty,string"`
}

// Record is what the store keeps for a key.
type Record struct {
	N       int64
	Version int64 // rises with each write and effect
	Effects int64
	Fence   uint64 // the highest token that it was shown
}

// Allowed returns ErrRejected, with the reason, unless the record meets the action's conditions.
func (a Action) Allowed(r Record) error {
	switch {
	case a.Fence != nil && *a.Fence < r.Fence:
		return fmt.Errorf("%w: token %d is below %d", ErrRejected, *a.Fence, r.Fence)
	case a.CAS && a.Base != r.Version:
		return fmt.Errorf("%w: version %d was read, but it is %d now", ErrRejected, a.Base, r.Version)
	}
	return nil
}

// Effect is what an accepted Action found or left.
type Effect struct {
	N         int64 `json:"n,omitempty"`
	Version   int64 `json:"version,omitempty"`
	Base      int64 `json:"base,omitempty"`      // the version that a write built on: the action's, unless it read again
	Retries   int64 `json:"retries,omitempty"`   // conflicts retried through
	Pending   bool  `json:"pending,omitempty"`   // not yet committed
	Duplicate bool  `json:"duplicate,omitempty"` // skipped because of Once
}
