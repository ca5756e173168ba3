package hunt

import (
	"context"
	"fmt"
	"sync"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/survey"
)

// confirmations is how many runs with new clients a lead gets.
const confirmations = 2

// judge counts a trial, and looks into it if it shows something new. swept says that it is one of the sweep's.
func (h *hunter) judge(ctx context.Context, t *trial, swept bool) verdict {
	t = h.rerunInQuiet(ctx, t)
	seen := t.ended
	kind, refuted := t.shown()
	var why cause
	if len(refuted) > 0 {
		turn, _ := h.confirming.LoadOrStore(refuted[0], new(sync.Mutex))
		turn.(*sync.Mutex).Lock()
		defer turn.(*sync.Mutex).Unlock()
		if why = h.outcomes.causeOf(t, refuted[0]); t.reused && !h.outcomes.explains(t, why) {
			if t = h.confirm(ctx, t); t == nil {
				return inconclusive
			}
			if kind, refuted = t.shown(); len(refuted) > 0 {
				why = h.outcomes.causeOf(t, refuted[0])
			}
		}
	}
	came := inconclusive
	if kind == survey.Bug {
		came = buggy
	} else if t.conclusive() {
		came = clean
	}
	fresh, news := h.outcomes.enter(t, seen, why, swept)
	if fresh == nil {
		t.discard()
		return came
	}
	if title, _ := diagnose(kind, why); news {
		h.Progress(fmt.Sprintf("%3.0f s  found a %s: %s: %s, %s", fresh.After, kind, title, t.report.Properties[why.property].Witness.Summary, why))
	}
	h.investigations.Go(func() { h.investigate(ctx, fresh) })
	return came
}

// maxQuietRuns bounds the time for which a hunt stands still on a machine that stalls whatever it does.
const maxQuietRuns = 3

// rerunInQuiet reruns a trial in which the lock seemed stuck while the machine stalled, and starts no others meanwhile.
// Such a trial lasts for seconds, so on busy cores it would meet stalls every time. Any other trial is returned as it is.
func (h *hunter) rerunInQuiet(ctx context.Context, t *trial) *trial {
	if !t.report.Properties[checker.Recovery].Stalled || !h.quiet.TryLock() {
		return t
	}
	defer h.quiet.Unlock()
	if h.quietRuns == maxQuietRuns || h.outcomes.foundBug() {
		return t
	}
	h.quietRuns++
	again, err := h.run(ctx, job{scenario: t.scenario, fresh: true, urgent: true, quiet: true})
	if err != nil {
		return t
	}
	t.discard()
	return again
}

// confirm reruns a trial with new clients, since what happened to the old ones earlier is not in its history.
// It returns a run that shows something too, or else the last, or nil if none could be run.
func (h *hunter) confirm(ctx context.Context, lead *trial) (t *trial) {
	lead.discard()
	for range confirmations {
		again, err := h.run(ctx, job{scenario: lead.scenario, fresh: true, urgent: true})
		if err != nil {
			break
		}
		if t != nil {
			t.discard()
		}
		t = again
		if kind, _ := t.shown(); kind != "" {
			break
		}
	}
	return t
}
