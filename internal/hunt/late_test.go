package hunt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
)

// storyEvents gives the events that each word of a story stands for. The writer is a.
var storyEvents = map[string][]history.Event{
	"acquire": {{Process: "a", Type: history.Invoke, F: history.Acquire, Grant: "g1"}, {Process: "a", Type: history.OK, F: history.Acquire, Grant: "g1"}},
	"guard":   {{Process: "a", Type: history.Invoke, F: history.Check, Grant: "g1"}},
	"probe":   {{Process: "a", Type: history.Invoke, F: history.Check, Grant: "g1", Value: history.Value{Probe: true}}},
	"send":    {{Process: "a", Type: history.Invoke, F: history.Write, Grant: "g1"}},
	"land":    {{Process: "a", Type: history.OK, F: history.Write, Grant: "g1"}},
	"reject":  {{Process: "a", Type: history.Fail, F: history.Write, Grant: "g1"}},
	"rival":   {{Process: "b", Type: history.Invoke, F: history.Acquire, Grant: "g2"}, {Process: "b", Type: history.OK, F: history.Acquire, Grant: "g2"}},
	"pause-a": {faultOn("pause", history.Value{Clients: []string{"a"}})},
	"pause-b": {faultOn("pause", history.Value{Clients: []string{"b"}})},
	"cut-a":   {faultOn("network", history.Value{Clients: []string{"a"}, Nodes: []string{"n1"}, Private: true})},
	"cut-b":   {faultOn("network", history.Value{Clients: []string{"b"}, Nodes: []string{"n1"}, Private: true})},
	"kill-n1": {faultOn("crash", history.Value{Nodes: []string{"n1"}})},
	"heal":    {{Process: history.Nemesis, Type: history.Info, F: history.Heal, Value: history.Value{Fault: 1}}},
	"stall":   {{Process: history.Runner, Type: history.Info, F: history.Stall, Value: history.Value{Duration: time.Second}}},
}

func faultOn(class string, v history.Value) history.Event {
	v.Fault, v.Class = 1, class
	return history.Event{Process: history.Nemesis, Type: history.Invoke, F: history.Fault, Value: v}
}

// historyOf writes a story out, for a lock with a TTL of 1 s. A number in it is a wait, in milliseconds.
func historyOf(t *testing.T, caps []string, story string) *history.Reader {
	var text bytes.Buffer
	fmt.Fprintf(&text, "{\"format\":%q,\"version\":%d}\n", history.Format, history.Version)
	var now time.Duration
	record := func(e history.Event) {
		now += time.Millisecond
		e.Time, e.Key = now, "k"
		require.NoError(t, json.NewEncoder(&text).Encode(e))
	}
	record(history.Event{Process: history.Runner, Type: history.Info, F: history.Start})
	for _, client := range []string{"a", "b"} {
		record(history.Event{Process: client, Type: history.Info, F: history.Init, Value: history.Value{Caps: caps, TTL: time.Second, Host: client}})
	}
	for word := range strings.FieldsSeq(story) {
		if millis, err := strconv.Atoi(word); err == nil {
			now += time.Duration(millis) * time.Millisecond
			continue
		}
		require.Contains(t, storyEvents, word)
		for _, e := range storyEvents[word] {
			record(e)
		}
	}
	reader, err := history.NewReader(&text)
	require.NoError(t, err)
	return reader
}

func TestOnlyAFaultBetweenGuardAndWriteExcusesLostData(t *testing.T) {
	for name, c := range map[string]struct {
		caps, story string
		want        excuse
	}{
		"paused after the guard":          {"", "acquire guard pause-a send 1200 rival heal land", lateByAFault},
		"the guard's reply was held":      {"", "acquire guard cut-a 1200 rival heal send land", lateByAFault},
		"paused, with no guard":           {"", "acquire probe pause-a 1200 rival heal probe send land", lateByAFault},
		"its connection was reset":        {"connection", "acquire guard cut-a heal rival send land", lateByAFault},
		"the server lost the lock":        {"", "acquire guard kill-n1 heal rival send land", lateByAFault},
		"a slow write lost its renewals":  {"renews", "acquire guard send cut-a 1500 rival land heal", lateByAFault},
		"the machine stood still":         {"", "acquire guard send 1100 rival land stall", lateByStall},
		"no fault":                        {"", "acquire guard send 1200 rival land", noExcuse},
		"a fault on the rival":            {"", "acquire 900 guard pause-b send 200 heal rival land", noExcuse},
		"a fault on the rival's link":     {"", "acquire 900 guard cut-b send 200 heal rival land", noExcuse},
		"a fault before the guard":        {"", "acquire pause-a 900 heal guard send 200 rival land", noExcuse},
		"a fault after the write":         {"", "acquire 900 guard send 200 rival land pause-a 1200 heal", noExcuse},
		"late with or without the pause":  {"", "acquire guard send pause-a 100 heal 1200 rival land", noExcuse},
		"no link candidates to the store": {"", "acquire guard send cut-a 1200 rival land heal", noExcuse},
		"a cut cannot shorten a lease":    {"", "acquire 900 guard send cut-a 200 rival land heal", noExcuse},
		"paused when already late":        {"", "acquire 900 guard send 200 rival pause-a 100 heal land", noExcuse},
		"nobody came while it was paused": {"", "acquire guard pause-a send 1200 heal land rival", noExcuse},
		"the late write was rejected":     {"", "acquire guard pause-a send 1200 rival heal reject", noExcuse},
	} {
		got, err := readExcuse(historyOf(t, strings.Fields(c.caps), c.story))
		require.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
}
