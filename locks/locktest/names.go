package locktest

import (
	"errors"
	"strings"
	"testing"

	"github.com/lockpick/lockpick/locks"
)

// Names are lock names that a server could confuse with each other, or with syntax.
var Names = []string{
	"k", "K", "k ", " k", "e", "\u00e9", "e\u0301", "🔒", "🔑", "\uf000", // collations
	"k/", "k/inner", "k%2Finner", "/", ".", "..", "k/..", "", // paths and prefixes
	"*", "k%", "token:lock:k", `'?; \`, "$1", "'); error('\r\n", // patterns, SQL and Lua
	strings.Repeat("x", 511) + "1", strings.Repeat("x", 511) + "2",
}

// NamesStayApart takes all of Names and any more at once, and then releases one
// after another. Each must be a lock of its own.
func NamesStayApart(t testing.TB, lock locks.Lock, more ...string) {
	t.Helper()
	try := func(name, owner string, want error) locks.Grant {
		t.Helper()
		grant, err := lock.Acquire(t.Context(), locks.Request{Key: name, Owner: owner})
		if !errors.Is(err, want) {
			t.Fatalf("trying for %.40q gave the error %v, want %v", name, err, want)
		}
		return grant
	}
	grants := map[string]locks.Grant{}
	for _, name := range append(more, Names...) {
		grants[name] = try(name, "holder of "+name, nil)
	}
	for name, grant := range grants {
		try(name, "rival", locks.ErrBusy)
		Is(t, grant.Release(t.Context()), nil)
	}
}
