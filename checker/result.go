package checker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/timeline"
)

const noContention = "no two clients competed for a key"

func refuted(w *Witness) Result { return Result{Verdict: Refuted, Witness: w} }

func upheld(format string, args ...any) Result {
	return Result{Verdict: Upheld, Coverage: fmt.Sprintf(format, args...)}
}

func inconclusive(format string, args ...any) Result {
	return Result{Verdict: Inconclusive, Reason: fmt.Sprintf(format, args...)}
}

func unexercised(reason string) Result {
	return Result{Verdict: Inconclusive, Reason: reason, Unexercised: true}
}

// newWitness starts the witness of a violation that lasted from one time to another.
func newWitness(k *timeline.Key, from, to time.Duration, format string, args ...any) *Witness {
	return &Witness{Summary: fmt.Sprintf(format, args...), Key: k.Name, From: from, To: to, Room: k.Room()}
}

// blame adds a client and its grant, if that has a name.
func (w *Witness) blame(client, grant string) *Witness {
	if !slices.Contains(w.Clients, client) {
		w.Clients = append(w.Clients, client)
	}
	if grant != "" && !slices.Contains(w.Grants, grant) {
		w.Grants = append(w.Grants, grant)
	}
	return w
}

// about adds grants and their owners.
func (w *Witness) about(grants ...*timeline.Grant) *Witness {
	for _, g := range grants {
		w.blame(g.Owner.Name, g.Name)
	}
	return w
}

// cite adds an event in its place, unless it never happened or is there already.
func (w *Witness) cite(at timeline.Moment, format string, args ...any) *Witness {
	i, found := slices.BinarySearchFunc(w.Events, at.Line, func(c Cited, line int64) int { return cmp.Compare(c.Line, line) })
	if at.Happened() && !found {
		w.Events = slices.Insert(w.Events, i, Cited{at.Line, at.Time, fmt.Sprintf(format, args...)})
	}
	return w
}

func (w *Witness) citeGrant(g *timeline.Grant) *Witness {
	return w.cite(g.Granted, "%s is granted the lock%s", g.Owner, g.Purpose())
}

// count writes "1 grant" or "2 grants".
func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func number(name, label string, n int64) Figure {
	return Figure{Name: name, Label: label, Value: float64(n)}
}

func millis(name, label string, d time.Duration) Figure {
	return Figure{Name: name, Label: label, Value: float64(d) / float64(time.Millisecond), Unit: "ms"}
}

func percent(name, label string, part, whole int64) Figure {
	return Figure{Name: name, Label: label, Value: 100 * float64(part) / float64(whole), Unit: "%"}
}
