package lease

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// These tests run on synctest's clock, where a sleep takes no time.

func TestExtend(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		sent, took time.Duration
		reply      error
		want       error
		until      time.Duration
	}{
		"counts from the sending":      {500 * ms, 300 * ms, nil, nil, 1488 * ms},
		"an error keeps the old lease": {500 * ms, 0, io.EOF, io.EOF, 988 * ms},
		"a refusal ends it":            {500 * ms, 0, locks.ErrLost, locks.ErrLost, 500 * ms},
		"a late reply revives nothing": {900 * ms, 200 * ms, nil, locks.ErrLost, 1100 * ms},
		"nor does a late request":      {990 * ms, 0, nil, locks.ErrLost, 990 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				l := New(start, time.Second)
				time.Sleep(c.sent)
				err := l.Extend(t.Context(), func(context.Context) error { time.Sleep(c.took); return c.reply })
				for l.Valid() {
					time.Sleep(ms)
				}
				if !errors.Is(err, c.want) || time.Since(start) != c.until {
					t.Errorf("got %v and a lease until %v, want %v and %v", err, time.Since(start), c.want, c.until)
				}
			})
		})
	}
}

type extender func(context.Context) error

func (e extender) Extend(ctx context.Context) error { return e(ctx) }

func TestKeepAliveOutlastsErrorsAndEndsWithTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, sends := time.Now(), 0
		l := New(start, time.Second)
		KeepAlive(t.Context(), extender(func(ctx context.Context) error {
			return l.Extend(ctx, func(context.Context) error {
				if sends++; sends%5 != 0 || time.Since(start) > time.Minute {
					return io.EOF
				}
				return nil
			})
		}), time.Second)
		if lived := time.Since(start); lived < time.Minute || lived > time.Minute+2*time.Second {
			t.Errorf("the lease lived %v, want just over a minute", lived)
		}
	})
}

func TestRetryAnswersBusyOnlyWhenSure(t *testing.T) {
	for name, c := range map[string]struct {
		first, rest error
		doubt, busy bool
	}{
		"always busy":              {locks.ErrBusy, locks.ErrBusy, false, true},
		"a harmless error first":   {io.EOF, locks.ErrBusy, false, true},
		"an unanswered request":    {io.EOF, locks.ErrBusy, true, false},
		"errors at the end":        {locks.ErrBusy, io.EOF, false, false},
		"split votes after a busy": {locks.ErrBusy, ErrUndecided, false, true},
		"nothing but split votes":  {ErrUndecided, ErrUndecided, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				_, err := Retry(t.Context(), time.Second, nil, func(_ context.Context, doubt *Doubt) (locks.Grant, error) {
					if time.Since(start) > 0 {
						return nil, c.rest
					}
					if c.doubt {
						doubt.Raise(c.first)
					}
					return nil, c.first
				})
				if err == nil || errors.Is(err, locks.ErrBusy) != c.busy || time.Since(start) != time.Second {
					t.Errorf("got %v after %v, want busy=%v after 1s", err, time.Since(start), c.busy)
				}
			})
		})
	}
}

func TestRetryLetsARequestOutlastTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := Retry(t.Context(), time.Second, nil, func(ctx context.Context, _ *Doubt) (locks.Grant, error) {
			time.Sleep(2 * time.Second)
			return nil, ctx.Err()
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestRetryWakesAndCancels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		start, attempts, wake := time.Now(), 0, make(chan struct{}, 1)
		wake <- struct{}{}
		_, err := Retry(ctx, time.Hour, wake, func(context.Context, *Doubt) (locks.Grant, error) {
			if attempts++; attempts == 2 {
				cancel()
			}
			return nil, locks.ErrBusy
		})
		if !errors.Is(err, locks.ErrBusy) || !errors.Is(err, context.Canceled) || time.Since(start) != 0 {
			t.Errorf("got %v after %v, want busy and cancelled at once", err, time.Since(start))
		}
	})
}
