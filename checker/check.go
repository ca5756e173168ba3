package checker

import (
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// judge decides one property, in one pass over the history.
type judge interface {
	// observe is given each call when it is sent and when it ends, with the world as it was just before.
	observe(e *timeline.Call)
	result() Result
}

// bystander is a judge that is also given the events that are not calls.
type bystander interface {
	notice(e timeline.Event)
}

// measurer is a judge that has figures to show as well.
type measurer interface {
	figures() []Figure
}

// world is what the judges share, and only read.
type world struct {
	*timeline.Timeline
	stranded *stranded
}

// perKey is a judge's own state for each key.
type perKey[T any] []*T

func (p *perKey[T]) of(k *timeline.Key) *T {
	for len(*p) <= k.Index {
		*p = append(*p, nil)
	}
	if (*p)[k.Index] == nil {
		(*p)[k.Index] = new(T)
	}
	return (*p)[k.Index]
}

// Check reads a history to its end and judges every property. The only errors
// are the reader's.
func Check(r *history.Reader) (*Report, error) {
	w := &world{Timeline: timeline.New()}
	w.stranded = &stranded{w: w, failing: map[*timeline.Owner]*failures{}}
	conduct, tally := &conduct{w: w}, &tally{w: w}
	judges, bystanders := make([]judge, len(properties)), []bystander{conduct, w.stranded}
	for i, p := range properties {
		judges[i] = p.start(w)
		if b, ok := judges[i].(bystander); ok {
			bystanders = append(bystanders, b)
		}
	}
	err := w.Read(r, func(e timeline.Event) {
		call, ok := e.(*timeline.Call)
		if !ok {
			for _, b := range bystanders {
				b.notice(e)
			}
			return
		}
		tally.observe(call)
		w.stranded.observe(call)
		for _, j := range judges {
			j.observe(call)
		}
	})
	if err != nil {
		return nil, err
	}

	report := &Report{Properties: map[Property]Result{}, Events: w.Lines}
	report.Doubts, report.Notes = conduct.doubts(), conduct.notes(r)
	report.Figures = tally.figures()
	for i, p := range properties {
		report.Properties[p.name] = p.qualify(resultOf(judges[i]), w, report.Doubts)
		if m, ok := judges[i].(measurer); ok {
			report.Figures = append(report.Figures, m.figures()...)
		}
	}
	return report, nil
}

// resultOf lets a judge's suspects, if it embeds them, come before its own result.
func resultOf(j judge) Result {
	if s, ok := j.(interface{ verdict() (Result, bool) }); ok {
		if r, found := s.verdict(); found {
			return r
		}
	}
	return j.result()
}

// qualify applies the rules that all properties share to one judge's result.
func (p property) qualify(r Result, w *world, doubts []string) Result {
	switch {
	case p.demands&needsLock != 0 && w.Caps[timeline.CapLockless]:
		return Result{Verdict: Unsupported, Reason: "the lock claims no exclusion, and is judged on the data"}
	case p.cap != "" && !w.Caps[p.cap]:
		return Result{Verdict: Unsupported, Reason: "the lock does not declare `" + p.cap + "`"}
	case r.Verdict != Upheld:
		return r
	case len(doubts) > 0:
		return inconclusive("%s", doubts[0])
	case p.demands&needsContention != 0 && !w.Contended:
		return unexercised(noContention)
	}
	return r
}
