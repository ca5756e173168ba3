package checker

import (
	"slices"
	"sort"

	"github.com/lockpick/lockpick/checker/timeline"
)

// latestOwners is how many owners' holds a request is compared with. Two would
// find every violation; the others help to find the longest.
const latestOwners = 4

// latest has the last hold of a few owners, latest claim first.
type latest []hold

func (l *latest) add(h hold) {
	holds := *l
	i := slices.IndexFunc(holds, func(r hold) bool { return r.Owner == h.Owner })
	if i < 0 && len(holds) < latestOwners {
		holds = append(holds, hold{})
	}
	if i < 0 {
		i = len(holds) - 1
	}
	for ; i >= 0 && holds[i].until.Line < h.until.Line; i-- {
		if i > 0 && holds[i-1].until.Line < h.until.Line {
			holds[i] = holds[i-1]
		} else {
			holds[i] = h
		}
	}
	*l = holds
}

// requests are one key's checks and extends that await an answer.
//
// A claim counts up to when it was sent but is known only when answered, maybe
// much later. So a request has two sorts of rival: the holds known when it was
// sent, and those confirmed since that were granted before it was sent. If any
// of either sort overlaps it, the one that lasted latest does. A Fenwick tree
// finds that one in logarithmic time, however many requests are open.
type requests struct {
	known latest
	sent  []request // in the order of sending, and never more than since has room for
	since []latest  // the Fenwick tree, in which a hold is filed under the first request after its grant
	open  int
}

type request struct {
	overlap
	answered bool
}

func (r *requests) send(claim hold) {
	if len(r.sent) == len(r.since) {
		r.rebuild()
	}
	o := overlap{a: claim}
	for _, rival := range r.known {
		o.consider(rival)
	}
	r.sent = append(r.sent, request{overlap: o})
	r.open++
}

// answer ends a request, and returns the overlap that its claim would prove.
func (r *requests) answer(sent timeline.Moment) (o overlap, found bool) {
	i := sort.Search(len(r.sent), func(i int) bool { return r.sent[i].a.until.Line >= sent.Line })
	if i == len(r.sent) || r.sent[i].a.until != sent {
		return overlap{}, false
	}
	r.catchUp(i)
	r.sent[i].answered = true
	r.open--
	return r.sent[i].overlap, true
}

// confirm makes a hold a rival of the open requests and of all later ones.
func (r *requests) confirm(h hold) {
	r.known.add(h)
	if r.open == 0 {
		return
	}
	first := sort.Search(len(r.sent), func(i int) bool { return r.sent[i].a.until.Time > h.Granted.Time })
	for i := first; i < len(r.since); i |= i + 1 {
		r.since[i].add(h)
	}
}

func (r *requests) catchUp(request int) {
	for i := request; i >= 0; i = i&(i+1) - 1 {
		for _, rival := range r.since[i] {
			r.sent[request].consider(rival)
		}
	}
}

// rebuild drops the answered requests, and leaves room for as many as remain.
func (r *requests) rebuild() {
	for i := range r.sent {
		if !r.sent[i].answered {
			r.catchUp(i)
		}
	}
	r.sent = slices.DeleteFunc(r.sent, func(q request) bool { return q.answered })
	size := 2*r.open + 1
	r.since = slices.Grow(r.since[:0], size)[:size]
	for i := range r.since {
		r.since[i] = r.since[i][:0]
	}
}
