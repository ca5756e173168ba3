package checker

import (
	"cmp"
	"container/list"
	"slices"
	"strconv"
)

// maxTokens bounds what one key remembers for an acquire that is never answered.
const maxTokens = 1 << 16

// tokenOrder checks each token against the highest that was granted before its
// request, and against those granted while the request was open.
type tokenOrder struct {
	w       *world
	keys    perKey[tokenKey]
	asking  map[*grant]*list.Element
	witness *Witness
	unsure  string
}

type tokenKey struct {
	highest issued
	// earlier is the highest before the time of that one. Lines with one time may
	// be in any order, so a request at that very time can only be held to this.
	earlier   issued
	floors    list.List // of issued: the highest at each open request, oldest first
	recent    []issued  // by token; only those above the oldest floor
	forgotten uint64    // the highest dropped for want of room
	tokens    int64
}

type issued struct {
	token uint64
	owner *owner
	at    mark
}

func newTokenOrder(w *world) judge { return &tokenOrder{w: w, asking: map[*grant]*list.Element{}} }

func (t *tokenOrder) observe(e *event) {
	if t.witness != nil {
		return
	}
	switch e.phase {
	case askSent:
		k := t.keys.of(e.key)
		floor := k.highest
		if floor.at.Time == e.Time {
			floor = k.earlier
		}
		t.asking[e.grant] = k.floors.PushBack(floor)
	case askGranted, askBusy, askUnknown:
		k := t.keys.of(e.key)
		floor := k.floors.Remove(t.asking[e.grant]).(issued)
		delete(t.asking, e.grant)
		// A nested grant is its outer one over again.
		if g := e.grant; e.phase == askGranted && (g.outer == nil || g.outer.token != g.token) {
			t.judge(k, g, floor)
		}
		k.prune()
	}
}

func (t *tokenOrder) judge(k *tokenKey, g *grant, floor issued) {
	token, err := strconv.ParseUint(g.token, 10, 64)
	if err != nil {
		if t.unsure == "" {
			t.unsure = "the grant on line " + strconv.FormatInt(g.granted.Line, 10) + " has no token that is a 64-bit decimal number"
		}
		return
	}
	k.tokens++
	i, shared := slices.BinarySearchFunc(k.recent, token, func(a issued, token uint64) int { return cmp.Compare(a.token, token) })
	switch {
	case shared:
		t.witness = tokenWitness(k.recent[i], g, token)
	case floor.at.happened() && token <= floor.token:
		t.witness = tokenWitness(floor, g, token)
	case token <= k.forgotten && k.forgotten > 0:
		t.unsure = "the grant on line " + strconv.FormatInt(g.granted.Line, 10) + " was answered too late to compare its token with all the others"
	}
	next := issued{token, g.owner, g.granted}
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

func tokenWitness(first issued, g *grant, token uint64) *Witness {
	w := newWitness(g.key, first.at.Time, g.granted.Time, "%s and %s were both granted %q with token %d", first.owner, g.owner, g.key.name, token)
	if first.token != token {
		w = newWitness(g.key, w.From, w.To, "%s was granted %q with token %d, after %s had been given token %d",
			g.owner, g.key.name, token, first.owner, first.token)
	}
	return w.blame(first.owner.name, "").about(g).
		cite(first.at, "%s is granted the lock with token %d", first.owner, first.token).
		cite(g.asked, "%s asks for the lock", g.owner).
		cite(g.granted, "%s is granted the lock with token %d", g.owner, token)
}

func (t *tokenOrder) result() Result {
	var compared int64
	for _, key := range t.w.keys {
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
