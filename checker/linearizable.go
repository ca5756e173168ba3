package checker

import (
	"cmp"
	"fmt"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
	"github.com/lockpick/lockpick/models"
)

// linearizable feeds each key's whole operations to its model.
type linearizable struct {
	w      *world
	keys   perKey[linearizableKey]
	budget *models.Budget
}

type linearizableKey struct {
	stream    *models.Stream
	purchases bool
	ops       int64
}

func newLinearizable(w *world) judge { return &linearizable{w: w, budget: models.DefaultBudget()} }

func (l *linearizable) notice(e timeline.Event) {
	if a, ok := e.(timeline.Audit); ok && a.Final && l.keys.of(a.Key).purchases {
		l.keys.of(a.Key).stream.Final("the store", models.Moment(a.Moment), a.N)
	}
}

func (l *linearizable) observe(e *timeline.Call) {
	if e.F != history.Purchase && e.F != history.Job && e.F != history.Fetch {
		return
	}
	switch e.Phase {
	case timeline.WorkSent:
		k := l.keys.of(e.Key)
		if k.stream == nil {
			k.start(e.F, e.Key.Setup, l.budget)
		}
		k.stream.Invoke(e.Owner.Name, models.Moment(e.Moment))
	case timeline.WorkDone:
		l.keys.of(e.Key).complete(e)
	}
}

func (k *linearizableKey) start(f history.Func, setup timeline.Audit, budget *models.Budget) {
	if k.purchases = f == history.Purchase; k.purchases {
		k.stream = models.NewStream(models.Purchases, budget)
		if setup.Happened() {
			k.stream.Setup(setup.N)
		}
		return
	}
	k.stream = models.NewStream(models.Runs, budget)
	if setup.N != 0 {
		k.stream.Setup(0) // the marker was set already
	} else if setup.Happened() {
		k.stream.Setup(1)
	}
}

func (k *linearizableKey) complete(e *timeline.Call) {
	call, ret := models.Moment(e.Sent), models.Moment(e.Moment)
	switch {
	case e.Outcome == history.Fail:
		k.stream.Fail(call)
		return
	case e.Outcome == history.Info:
		k.stream.Complete(call, ret, models.Unknown, 0)
		return
	case !e.Done:
		k.stream.Complete(call, ret, models.Empty, 0)
	case k.purchases:
		k.stream.Complete(call, ret, models.Took, e.N)
	default:
		k.stream.Complete(call, ret, models.Took, 0)
	}
	k.ops++
}

func (l *linearizable) result() Result {
	var ops, contended, keys int64
	var overBudget error
	for _, key := range l.w.Keys {
		k := l.keys.of(key)
		if k.stream == nil {
			continue
		}
		window, err := k.stream.Finish()
		if window != nil {
			return refuted(k.witness(key, window))
		}
		overBudget = cmp.Or(overBudget, err)
		ops, keys = ops+k.ops, keys+1
		if key.Contended {
			contended += k.ops
		}
	}
	switch {
	case overBudget != nil:
		return inconclusive("%v", overBudget)
	case ops == 0:
		return unexercised("no purchase, job or fetch completed")
	case contended == 0:
		return unexercised(noContention)
	}
	return upheld("Porcupine found an order for %s on %s", count(ops, "whole operation"), count(keys, "key"))
}

func (k *linearizableKey) witness(key *timeline.Key, window *models.Window) *Witness {
	misfit, obstacle := window.Conflict()
	model := window.Model
	tell := func(op *models.Op) string { return op.Client + " " + model.DescribeOp(*op) }
	var why string
	switch {
	case obstacle == nil:
		why = fmt.Sprintf("%s, starting from %s", tell(misfit), model.DescribeState(window.Stock))
	case obstacle.Call.Time > misfit.Return.Time:
		why = fmt.Sprintf("%s, and only then began the operation in which %s", tell(misfit), tell(obstacle))
	case obstacle.To > misfit.From:
		why = fmt.Sprintf("%s, then %s, and nothing accounts for the difference", tell(obstacle), tell(misfit))
	default:
		why = fmt.Sprintf("%s, and %s", tell(obstacle), tell(misfit))
	}
	w := newWitness(key, misfit.Call.Time, misfit.Return.Time, "no order of the operations on %q explains their results: %s", key.Name, why)
	w.Window = window
	if obstacle == nil {
		w.cite(key.Setup.Moment, "the store starts with %s", model.DescribeState(window.Stock))
	}
	for _, op := range []*models.Op{obstacle, misfit} {
		if op == nil {
			continue
		}
		w.cite(timeline.Moment(op.Return), "%s", tell(op)).cite(timeline.Moment(op.Call), "%s begins", op.Client)
		if op.Kind != models.Final {
			w.blame(op.Client, "")
		}
	}
	w.From, w.To = w.Events[0].Time, w.Events[len(w.Events)-1].Time
	return w
}
