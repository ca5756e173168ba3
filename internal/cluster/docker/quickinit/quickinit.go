// Package quickinit keeps testcontainers from reading all of /proc as it is
// initialised, which every client and embedded server would pay for. It looks
// there only to name its reaper's session, and otherwise takes a random name.
//
// Packages that are ready are initialised in the order of their import paths, so
// this one comes first for as long as it imports nothing but os.
package quickinit

import "os"

// procVar tells gopsutil, which does the reading, where /proc is.
const procVar = "HOST_PROC"

var original, wasSet = os.LookupEnv(procVar)

func init() { _ = os.Setenv(procVar, os.DevNull) }

// Restore puts the environment back. Call it from the init of a package that imports testcontainers.
func Restore() {
	if wasSet {
		_ = os.Setenv(procVar, original)
	} else {
		_ = os.Unsetenv(procVar)
	}
}
