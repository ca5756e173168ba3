package checker

import (
	"cmp"
	"container/list"
	"slices"
	"strconv"

	"github.com/lockpick/lockpick/checker/timeline"
)

// maxTokens bounds what one key remembers for an acquire that is never answered.
const maxTokens = 1 << 16

// tokenOrder checks each token against the highest that was granted before its
// request, and against those granted while the request was open.
type tokenOrder struct {
	w       *world
	keys    perKey[tokenKey]
	asking  map[*timeline.Grant]*list.Element
	witness *Witness
	unsure  string
}

type tokenKey struct {
	highest issued
	// earlier is the highest token from a time before that of highest. Lines with one time may
	// be in any order, so a request at that very time can only be held to this.
	earlier   issued
	floors    list.List // for each open acquire, oldest first, the highest token issued before it was sent
	recent    []issued  // the tokens above the oldest floor, in rising order
	forgotten uint64    // the highest token that was dropped from recent for want of room
	tokens    int64
}

type issued struct {
	token uint64
	owner *timeline.Owner
	at    timeline.Moment
}

func newTokenOrder(w *world) judge {
	return &tokenOrder{w: w, asking: map[*timeline.Grant]*list.Element{}}
}

func (t *tokenOrder) observe(e *timeline.Call) {
	if t.witness != nil {
		return
	}
	switch e.Phase {
	case timeline.AcquireSent:
		k := t.keys.of(e.Key)
		floor := k.highest
		if floor.at.Time == e.Time {
			floor = k.earlier
		}
		t.asking[e.Grant] = k.floors.PushBack(floor)
	case timeline.Granted, timeline.Busy, timeline.AcquireUnknown:
		k := t.keys.of(e.Key)
		floor := k.floors.Remove(t.asking[e.Grant]).(issued)
		delete(t.asking, e.Grant)
		// A nested grant is its outer one over again, and readers may all be shown the last writer's token.
		if g := e.Grant; e.Phase == timeline.Granted && !g.Shared && (g.Outer == nil || g.Outer.Token != g.Token) {
			t.judge(k, g, floor)
		}
		k.prune()
	}
}

func (t *tokenOrder) judge(k *tokenKey, g *timeline.Grant, floor issued) {
	token, err := strconv.ParseUint(g.Token, 10, 64)
	if err != nil {
		if t.unsure == "" {
			t.unsure = "the grant on line " + strconv.FormatInt(g.Granted.Line, 10) + " has no token that is a 64-bit decimal number"
		}
		return
	}
	k.tokens++
	i, shared := slices.BinarySearchFunc(k.recent, token, func(a issued, token uint64) int { return cmp.Compare(a.token, token) })
	switch {
	case shared:
		t.witness = tokenWitness(k.recent[i], g, token)
	case floor.at.Happened() && token <= floor.token:
		t.witness = tokenWitness(floor, g, token)
	case token <= k.forgotten && k.forgotten > 0:
		t.unsure = "the grant on line " + strconv.FormatInt(g.Granted.Line, 10) + " was answered too late to compare its token with all the others"
	}
	next := issued{token, g.Owner, g.Granted}
	k.recent = slices.Insert(k.recent, i, next)
	if token >= k.highest.token {
		if next.at.Time > k.highest.at.Time {
			k.earlier = k.highest
		}
		k.highest = next
	}
}

func (k *tokenKey) prune() {
	floor := k.earlier
	if oldest := k.floors.Front(); oldest != nil {
		floor = oldest.Value.(issued)
	}
	for len(k.recent) > 0 && k.recent[0].token < floor.token {
		k.recent = k.recent[1:]
	}
	if len(k.recent) > maxTokens {
		k.forgotten, k.recent = max(k.forgotten, k.recent[0].token), k.recent[1:]
	}
}

func tokenWitness(first issued, g *timeline.Grant, token uint64) *Witness {
	w := newWitness(g.Key, first.at.Time, g.Granted.Time, "%s and %s were both granted %q with token %d", first.owner, g.Owner, g.Key.Name, token)
	if first.token != token {
		w = newWitness(g.Key, w.From, w.To, "%s was granted %q with token %d, after %s had been given token %d",
			g.Owner, g.Key.Name, token, first.owner, first.token)
	}
	return w.blame(first.owner.Name, "").about(g).
		cite(first.at, "%s is granted the lock with token %d", first.owner, first.token).
		cite(g.Asked, "%s asks for the lock", g.Owner).
		cite(g.Granted, "%s is granted the lock with token %d", g.Owner, token)
}

func (t *tokenOrder) result() Result {
	var compared int64
	for _, key := range t.w.Keys {
		if k := t.keys.of(key); k.tokens > 1 {
			compared += k.tokens
		}
	}
	switch {
	case t.witness != nil:
		return refuted(t.witness)
	case t.unsure != "":
		return inconclusive("%s", t.unsure)
	case compared == 0:
		return unexercised("no key was granted twice")
	}
	return upheld("%s, all different and in order", count(compared, "token"))
}
