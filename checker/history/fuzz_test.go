package history_test

import (
	"encoding/json"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
)

const (
	header = `{"format":"lockpick","version":1}` + "\n"
	start  = `{"time":0,"process":"runner","type":"info","f":"start"}` + "\n"
)

func check(text string) (*checker.Report, error) {
	r, err := history.NewReader(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return checker.Check(r)
}

func FuzzRead(f *testing.F) {
	f.Add(header + `{"time":1,"process":"a","type":"info","f":"init","value":{"caps":["token"],"ttl":5}}`)
	f.Add("\ufeff" + header + `{"time":1,"process":7,"type":"invoke","f":"acquire","key":"\u00e9","grant":null}` + "\r\n" +
		`{"time":2,"process":7,"type":"ok","f":"acquire","key":"é","token":33,"more":[{}]}` + "\n" + `{"time":3,"pro`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := check(text); err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("%v names no line", err)
		}
	})
}

var funcs = []history.Func{
	history.Acquire, history.Queued, history.Cancel, history.Check, history.Extend, history.Release,
	history.Read, history.Write, history.Apply, history.Commit, history.Purchase, history.Job, history.Fetch,
	history.Start, history.Init, history.Exit, history.Setup, history.Final, history.Step, history.Stall, history.End,
	history.Fault, history.Heal, history.Serving,
}

// FuzzCheck makes an event of every three bytes, since changes to a text seldom
// leave it well formed. So the checker meets events in any order.
func FuzzCheck(f *testing.F) {
	f.Add([]byte{0, 0, 0, 32, 0, 1, 0, 1, 0, 32, 1, 2, 3, 0, 0, 35, 0, 0, 3, 1, 0, 35, 1, 0})
	f.Add([]byte{13, 0, 0, 14, 0, 255, 16, 0, 3, 10, 0, 0, 6, 0, 0, 38, 0, 3, 7, 0, 2, 39, 0, 2, 42, 0, 18, 17, 0, 2, 20, 0, 0})
	f.Fuzz(func(t *testing.T, script []byte) {
		var text strings.Builder
		for i := 0; i+2 < len(script); i += 3 {
			writeEvent(&text, i/3, script[i], script[i+1], script[i+2])
		}
		report, err := check(header + text.String())
		if err != nil { // as a converted log it may be refused, but as a run it never is
			if report, err = check(header + start + text.String()); err != nil {
				t.Fatal(err)
			}
		}
		for property, result := range report.Properties {
			if (result.Verdict == checker.Refuted) != (result.Witness != nil) {
				t.Errorf("%s is %+v for:\n%s", property, result, &text)
			}
		}
	})
}

func writeEvent(w io.Writer, place int, what, who, detail byte) {
	pick := func(bits byte, from ...string) string { return from[int(bits)%len(from)] }
	amounts := []int64{0, 1, 2, 3, -1, 1e9, math.MaxInt64, math.MinInt64}
	n, m := amounts[detail%8], amounts[detail>>5]
	_ = json.NewEncoder(w).Encode(history.Event{
		Time: time.Duration(place) * time.Second, F: funcs[int(what%32)%len(funcs)],
		Type:    history.Type(pick(what>>5, "invoke", "ok", "fail", "info")),
		Process: pick(who, "a", "b"), Key: pick(who>>1, "k", "l"), Grant: pick(who>>2, "", "g", "h", "i"), Token: pick(detail, "", "1", "2", "x"),
		Value: history.Value{
			N: n, Version: m, Base: n, Effects: m, Wait: time.Duration(n), TTL: time.Duration(m), Duration: time.Duration(n),
			Pending: detail&8 != 0, Done: detail&16 != 0, Duplicate: who&16 != 0, Probe: who&32 != 0,
			Caps: []string{pick(who>>6, "token", "fair", "try", "reentrant"), pick(detail>>3, "", "renews")}, Fault: int(n), Clients: []string{"a"}[:who%2],
		},
	})
}
