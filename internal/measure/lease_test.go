package measure

import (
	"testing"
	"time"
)

const (
	ms  = time.Millisecond
	sec = time.Second
)

func TestWhichLeasesArePlayedBy(t *testing.T) {
	for name, c := range map[string]struct {
		asked, length, instead time.Duration
		tooLong                bool
	}{
		"as asked":                 {30 * sec, 30 * sec, 0, false},
		"rounded up":               {600 * ms, sec, sec, false},
		"rounded down":             {1999 * ms, sec, sec, false},
		"fixed and short":          {30 * sec, sec, sec, false},
		"fixed and long":           {sec, 30 * sec, 30 * sec, true},
		"long, but so was the TTL": {20 * sec, 30 * sec, 30 * sec, false},
		"a tenth":                  {sec, 100 * ms, 0, false},
		"in microseconds":          {time.Hour, 3600 * ms, 0, false},
		"in seconds":               {600 * ms, 600 * sec, 0, false},
		"a day":                    {sec, 24 * time.Hour, 0, false},
	} {
		lease := measured(c.asked, c.length)
		if lease.Instead != c.instead || (lease.Playable() != nil) != c.tooLong {
			t.Errorf("%s: it goes by %v, and its error is %v", name, lease.Instead, lease.Playable())
		}
	}
}

func TestALeaseIsRoundAndLittleOverWhatWasSeen(t *testing.T) {
	for b, want := range map[bounds]time.Duration{
		{980 * ms, 1015 * ms}:    sec,
		{1480 * ms, 1530 * ms}:   1500 * ms,
		{722 * ms, 736 * ms}:     730 * ms,
		{930 * ms, 2400 * ms}:    sec,
		{29700 * ms, 30200 * ms}: 30 * sec,
		{0, 900 * ms}:            20 * ms,
	} {
		if got := b.proven(); got != want {
			t.Errorf("%v to %v gave %v, want %v", b.least, b.most, got, want)
		}
	}
}
