// Package testenv decides what a test does when the machine lacks something.
package testenv

import (
	"os"
	"testing"
)

// Need skips the test unless have is true. With LOCKPICK_NO_SKIP set it fails
// the test instead, so that CI cannot pass by skipping.
func Need(t testing.TB, what string, have bool) {
	t.Helper()
	switch {
	case have:
	case os.Getenv("LOCKPICK_NO_SKIP") != "":
		t.Fatalf("needs %s (LOCKPICK_NO_SKIP is set)", what)
	default:
		t.Skipf("needs %s", what)
	}
}
