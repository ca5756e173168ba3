package checker

import "github.com/lockpick/lockpick/checker/history"

// recentWrites is how many committed writes a key remembers, to name a rival.
const recentWrites = 8

// isolation looks for a committed write that came after a rival's, although its
// read came before. The store's versions show that, so no timing is involved.
type isolation struct {
	w    *world
	keys perKey[isolationKey]

	key           *key // of the first violation
	victim, rival write
}

type isolationKey struct {
	recent            []write
	committed, judged int64
	// slots are the versions that writes with unknown outcomes would have made if
	// nothing came between, and that no confirmed write has made.
	slots    map[int64]bool
	final    int64
	hasFinal bool
}

func newIsolation(w *world) judge { return &isolation{w: w} }

func (s *isolation) observe(e *event) {
	if e.phase == aside && e.F == history.Final {
		k := s.keys.of(e.key)
		k.final, k.hasFinal = e.Value.Version, true
	}
	for _, w := range e.settled {
		switch w.fate {
		case history.OK:
			s.commit(e.key, w)
		case history.Info:
			s.keys.of(e.key).reserve(w.base + 1)
		}
	}
}

func (s *isolation) commit(key *key, w write) {
	k := s.keys.of(key)
	k.committed++
	if w.read.happened() && w.version > w.base {
		k.judged++
	}
	delete(k.slots, w.version)
	k.recent = pushRecent(k.recent, w, recentWrites)
	if w.intruded && s.key == nil {
		s.key, s.victim = key, w
	}
	// The rival's answer may be recorded after the victim's.
	if s.key == key && !s.rival.at.happened() {
		for _, r := range k.recent {
			if s.victim.base < r.version && r.version < s.victim.version {
				s.rival = r
			}
		}
	}
}

func (k *isolationKey) reserve(version int64) {
	if len(k.recent) == recentWrites && version < k.recent[0].version {
		return
	}
	for _, w := range k.recent {
		if w.version == version {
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
	for _, key := range s.w.keys {
		k := s.keys.of(key)
		landed := key.writesUnknown + key.writing
		if k.hasFinal {
			landed = min(landed, k.final-k.committed)
		}
		if landed > int64(len(k.slots)) {
			return inconclusive("a write to %q whose outcome is unknown may have landed after a rival's", key.name)
		}
		judged += k.judged
		if key.contended {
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
	if r.at.happened() {
		other = r.client
	}
	w := newWitness(s.key, v.read.Time, v.at.Time, "%s wrote to %q between %s's read and %s's write", other, s.key.name, v.client, v.client).
		blame(v.client, v.grant).
		cite(v.read, "%s reads %d", v.client, v.readN).
		cite(v.at, "%s, making version %d, though the last it saw was version %d", v.describe(), v.version, v.base)
	if r.at.happened() {
		w.blame(r.client, r.grant).cite(r.at, "%s, making version %d", r.describe(), r.version)
	}
	return w
}
