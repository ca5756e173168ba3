package hunt

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSlowServersStallTheTrialsAndHoldBackNewOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &probe{ttl: time.Second}
		answerIn := func(d time.Duration) {
			g.take(t.Context(), func(context.Context) error { time.Sleep(d); return nil })
		}
		answerIn(30 * time.Millisecond)
		answerIn(40 * time.Millisecond)
		assert.Zero(t, g.backoff(), "that is how long these servers take")

		answerIn(80 * time.Millisecond)
		assert.Positive(t, g.backoff())
		assert.Zero(t, g.stall(), "no lease is lost to that")

		go answerIn(530 * time.Millisecond)
		time.Sleep(330 * time.Millisecond)
		assert.Equal(t, 300*time.Millisecond, g.stall(), "a trial may end before the answer comes")
		time.Sleep(time.Second)
		answerIn(30 * time.Millisecond)
		assert.Equal(t, 500*time.Millisecond, g.stall())
		assert.Zero(t, g.backoff())
	})
}
