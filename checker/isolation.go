package checker

import (
	"fmt"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// recentWrites is how many committed writes a key remembers, to name a rival.
const recentWrites = 8

// isolation looks for a committed write that came after a rival's, although its
// read came before. The store's versions show that, so no timing is involved.
type isolation struct {
	w    *world
	keys perKey[isolationKey]

	key           *timeline.Key // the key on which the first violation was found
	victim, rival timeline.Write
}

type isolationKey struct {
	recent            []timeline.Write
	committed, judged int64
	// slots are the versions that writes with unknown outcomes would have made if
	// nothing came between, and that no confirmed write has made.
	slots map[int64]bool
}

func newIsolation(w *world) judge { return &isolation{w: w} }

func (s *isolation) observe(e *timeline.Call) {
	for _, w := range e.Settled {
		switch w.Fate {
		case history.OK:
			s.commit(e.Key, w)
		case history.Info:
			s.keys.of(e.Key).reserve(w.Base + 1)
		}
	}
}

func (s *isolation) commit(key *timeline.Key, w timeline.Write) {
	k := s.keys.of(key)
	k.committed++
	if w.Read.Happened() && w.Version > w.Base {
		k.judged++
	}
	delete(k.slots, w.Version)
	k.recent = pushRecent(k.recent, w, recentWrites)
	if w.Intruded && s.key == nil {
		s.key, s.victim = key, w
	}
	// The rival's answer may be recorded after the victim's.
	if s.key == key && !s.rival.At.Happened() {
		for _, r := range k.recent {
			if s.victim.Base < r.Version && r.Version < s.victim.Version {
				s.rival = r
			}
		}
	}
}

func (k *isolationKey) reserve(version int64) {
	if len(k.recent) == recentWrites && version < k.recent[0].Version {
		return
	}
	for _, w := range k.recent {
		if w.Version == version {
			return
		}
	}
	if k.slots == nil {
		k.slots = map[int64]bool{}
	}
	k.slots[version] = true
}

// pushRecent appends to a list that keeps only its last few items.
func pushRecent[T any](list []T, item T, limit int) []T {
	if len(list) == limit {
		list = list[:copy(list, list[1:])]
	}
	return append(list, item)
}

func (s *isolation) result() Result {
	if s.key != nil {
		return refuted(s.witness())
	}
	var judged, contended int64
	for _, key := range s.w.Keys {
		k := s.keys.of(key)
		landed := key.WritesUnknown + key.Writing
		if key.Final.Happened() {
			landed = min(landed, key.Final.Version-k.committed)
		}
		if landed > int64(len(k.slots)) {
			return inconclusive("a write to %q whose outcome is unknown may have landed after a rival's", key.Name)
		}
		judged += k.judged
		if key.Contended {
			contended += k.judged
		}
	}
	switch {
	case judged == 0:
		return unexercised("no write that followed a read was committed")
	case contended == 0:
		return unexercised(noContention)
	}
	return upheld("%s, with no other write since the writer's read", count(judged, "committed write"))
}

func (s *isolation) witness() *Witness {
	v, r := s.victim, s.rival
	other := "another client"
	if r.At.Happened() {
		other = r.Client
	}
	w := newWitness(s.key, v.Read.Time, v.At.Time, "%s wrote to %q between %s's read and %s's write", other, s.key.Name, v.Client, v.Client).
		blame(v.Client, v.Grant).
		cite(v.Read, "%s reads %d", v.Client, v.ReadN).
		cite(v.At, "%s, making version %d, though the last it saw was version %d", describe(v), v.Version, v.Base)
	if r.At.Happened() {
		w.blame(r.Client, r.Grant).cite(r.At, "%s, making version %d", describe(r), r.Version)
	}
	return w
}

func describe(w timeline.Write) string {
	if w.F == history.Apply {
		return w.Client + " applies the effect"
	}
	return fmt.Sprintf("%s writes %d", w.Client, w.N)
}
