// Package serve runs this binary as the driver of a built-in lock. It stands
// apart from the command so that a client initialises the locks and no more.
package serve

import (
	"github.com/lockpick/lockpick/cmd/lockpick/serve/early"
	"github.com/lockpick/lockpick/internal/reexec"
	"github.com/lockpick/lockpick/locks/builtin"
)

func init() { early.Play(builtin.All()) }

// Command returns the argv of a lock's driver.
func Command(lock string) []string { return reexec.Command(early.Role, lock) }
