// Package builtin is the table of the locks that ship with Lockpick.
package builtin

import (
	"slices"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/control"
	"github.com/lockpick/lockpick/locks/flawed"
	"github.com/lockpick/lockpick/locks/redis"
	"github.com/lockpick/lockpick/locks/redlock"
)

// All returns the controls, then the reference locks, then the flawed ones.
func All() []locks.Kind {
	return slices.Concat(
		control.Kinds,
		redis.Kinds,
		[]locks.Kind{redlock.Kind},
		flawed.Kinds,
	)
}
