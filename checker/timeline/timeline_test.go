package timeline

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
)

// shown reads a run whose nth event is at time n, and returns the events of one type.
func shown[T Event](t *testing.T, events ...history.Event) (found []T) {
	t.Helper()
	var text bytes.Buffer
	out := json.NewEncoder(&text)
	require.NoError(t, out.Encode(history.Header{Format: history.Format, Version: history.Version}))
	require.NoError(t, out.Encode(note(history.Runner, history.Start)))
	for i, e := range events {
		e.Time = time.Duration(i + 1)
		require.NoError(t, out.Encode(e))
	}
	r, err := history.NewReader(&text)
	require.NoError(t, err)
	require.NoError(t, New().Read(r, func(e Event) {
		if e, ok := e.(T); ok {
			found = append(found, e)
		}
	}))
	return found
}

func note(process string, f history.Func) history.Event {
	return history.Event{Process: process, Type: history.Info, F: f}
}

func call(f history.Func, outcome history.Type) history.Event {
	return history.Event{Process: "a", Type: outcome, F: f, Key: "k", Grant: "g1"}
}

func fault(outcome history.Type, v history.Value) history.Event {
	return history.Event{Process: history.Nemesis, Type: outcome, F: history.Fault, Value: v}
}

func TestAHoldEndsAtTheSendingOfItsLastClaim(t *testing.T) {
	calls := shown[*Call](t,
		call(history.Acquire, history.Invoke), call(history.Acquire, history.OK),
		call(history.Check, history.Invoke), call(history.Check, history.OK),
		call(history.Release, history.Invoke), call(history.Release, history.Fail))
	require.Len(t, calls, 6)
	assert.Same(t, calls[0], calls[1])
	g := calls[5].Grant
	assert.Same(t, calls[0].Grant, g)
	assert.Equal(t, []time.Duration{1, 2, 3, 5, 6}, []time.Duration{g.Asked.Time, g.Granted.Time, g.HeldUntil, g.Released.Time, g.Lost.Time})
}

func TestACallOutlivesItsClient(t *testing.T) {
	events := []history.Event{
		call(history.Acquire, history.Invoke), call(history.Acquire, history.OK), call(history.Write, history.Invoke),
		note("a", history.Exit), note("a", history.Init), call(history.Write, history.OK),
	}
	exit := shown[Exit](t, events...)[0]
	require.Len(t, exit.Calls, 1)
	assert.Len(t, exit.Grants, 1)
	write := exit.Calls[0]
	assert.True(t, write.Cut && write.Owner.Dead)
	assert.Equal(t, history.OK, write.Outcome)
	assert.Empty(t, shown[Cutoff](t, events...)[0].Calls)
}

func TestHalfACall(t *testing.T) {
	unanswered := shown[*Call](t, call(history.Acquire, history.Invoke))[1]
	assert.True(t, unanswered.Abandoned)
	assert.Equal(t, AcquireUnknown, unanswered.Phase)
	assert.Len(t, shown[Orphan](t, call(history.Acquire, history.OK)), 1)
}

func TestAFaultOnNodesIsOverOnlyWhenTheyServe(t *testing.T) {
	for over, v := range map[time.Duration]history.Value{2: {Clients: []string{"a"}}, 4: {Nodes: []string{"n1"}}} {
		f := shown[*Fault](t,
			fault(history.Invoke, v), note(history.Nemesis, history.Heal),
			fault(history.OK, history.Value{Text: "it bit"}), note(history.Nemesis, history.Serving))[0]
		assert.Equal(t, []time.Duration{1, 2, 3, 4}, []time.Duration{f.Began.Time, f.Healed.Time, f.Bit.Time, f.Ended.Time})
		assert.Equal(t, over, f.Over().Time)
		assert.Equal(t, "it bit", f.Evidence)
	}
}

func TestAClockIsWrongUntilItIsMovedBack(t *testing.T) {
	move := func(number int, by time.Duration) history.Event {
		return fault(history.Invoke, history.Value{Fault: number, Class: history.ClockClass, Clients: []string{"a"}, By: by})
	}
	faults := shown[*Fault](t, move(1, time.Minute), move(2, -time.Minute))
	assert.True(t, faults[0].Skews)
	assert.Equal(t, faults[1].Began, faults[0].Undone)
	assert.True(t, faults[1].Undoes && !faults[1].Skews)
}
