package clock

import (
	"errors"
	"math"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/reexec"
)

func TestNowFollowsTheClockInTheEnvironment(t *testing.T) {
	c := newClock(t)
	follower := start(t, proc.Spec{Argv: reexec.Command("teller"), Env: c.Env()})
	follower.wantOffset("now", 0)
	c.Jump(time.Hour)
	follower.wantOffset("now", time.Hour)
	c.Jump(-3 * time.Hour)
	follower.wantOffset("now", -2*time.Hour)
	follower.wantOffset("wall", 0)
	if c.Reads() != 3 || c.Offset() != -2*time.Hour {
		t.Errorf("%d reads at offset %v, want 3 at -2h", c.Reads(), c.Offset())
	}
	wantTime(t, 0, time.Nanosecond, func() int64 { return Now().UnixNano() })
}

func TestRate(t *testing.T) {
	for asked, want := range map[float64]float64{0: 0, 0.5: 0.5, 3: 3, -1: 0, math.Inf(1): MaxRate, math.NaN(): 1} {
		c := newClock(t)
		c.SetRate(asked)
		c.Jump(time.Hour)
		anchor := c.page.anchor.Load()
		for _, elapsed := range []time.Duration{24 * time.Hour, -time.Second} {
			got := c.page.at(anchor+int64(elapsed)) - c.page.at(anchor)
			if got != int64(want*float64(elapsed)) {
				t.Errorf("rate %v: gained %v in %v", asked, time.Duration(got), elapsed)
			}
		}
	}
}

func TestEndingADriftKeepsTheOffset(t *testing.T) {
	c := newClock(t)
	c.SetRate(MaxRate)
	eventually(t, "the clock is a second ahead", func() bool { return c.Offset() > time.Second })
	c.SetRate(1)
	if first, second := c.Offset(), c.Offset(); first < time.Second || first != second {
		t.Errorf("the offset was %v, then %v", first, second)
	}
}

func TestUseAfterClose(t *testing.T) {
	c := newClock(t)
	c.Jump(time.Hour)
	check(t, c.Close(), c.Close())
	if c.Offset() != time.Hour {
		t.Errorf("the offset is %v", c.Offset())
	}
	if err := c.Attach(nil); !errors.Is(err, os.ErrClosed) {
		t.Errorf("Attach gave %v", err)
	}
	if _, err := os.Stat(c.file.Name()); err == nil {
		t.Error("the file is left")
	}
}

func TestSupported(t *testing.T) {
	want := ErrUnsupported
	if runtime.GOOS == "linux" && runtime.GOARCH == "amd64" {
		want = nil
	}
	if err := Supported(); !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}
