package testenv_test

import (
	"fmt"
	"testing"

	"github.com/lockpick/lockpick/internal/testenv"
)

type recorder struct {
	testing.TB
	outcome string
}

func (r *recorder) Skipf(format string, args ...any) {
	r.outcome = "skip: " + fmt.Sprintf(format, args...)
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.outcome = "fail: " + fmt.Sprintf(format, args...)
}

func TestNeed(t *testing.T) {
	for _, c := range []struct {
		noSkip string
		have   bool
		want   string
	}{
		{"", true, ""},
		{"1", true, ""},
		{"", false, "skip: needs redis-server"},
		{"1", false, "fail: needs redis-server (LOCKPICK_NO_SKIP is set)"},
	} {
		t.Setenv("LOCKPICK_NO_SKIP", c.noSkip)
		r := &recorder{TB: t}
		testenv.Need(r, "redis-server", c.have)
		if r.outcome != c.want {
			t.Errorf("%+v: got %q", c, r.outcome)
		}
	}
}
