package checker

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
)

func verdictsOf(t *testing.T, events []history.Event) map[Property]Verdict {
	text := bytes.NewBufferString(`{"format":"lockpick","version":1}` + "\n")
	for _, e := range events {
		require.NoError(t, json.NewEncoder(text).Encode(e))
	}
	r, err := history.NewReader(text)
	require.NoError(t, err)
	report, err := Check(r)
	require.NoError(t, err)
	verdicts := map[Property]Verdict{}
	for p, result := range report.Properties {
		verdicts[p] = outcome(result)
	}
	return verdicts
}

// The commands have a finer clock than the other events, as if they came from another log.
func TestCommandsChangeNoVerdict(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 17))
		d := design{ttl: 2 * time.Second, heedless: pick(rng, 0, 0.2), renews: seed%3 == 0, converted: seed%2 == 0, tick: time.Millisecond}
		if d.converted {
			d.tick = pick(rng, time.Millisecond, time.Second)
		}
		events := simulate(d, rng).events
		with := []history.Event{events[0]}
		for i, e := range events[1:] {
			with = append(with, history.Event{
				Time: max(events[i].Time, e.Time-1), Process: pick(rng, e.Process, "stranger"), F: history.Command,
				Type: pick(rng, history.Invoke, history.OK, history.Fail, history.Info), Value: history.Value{Node: "n1", Name: "SET"},
			}, e)
		}
		require.Equal(t, verdictsOf(t, events), verdictsOf(t, with), "seed %d", seed)
	}
}
