package checker

import (
	"slices"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

// The names of the figures on a read-write lock's writers.
const (
	WriterWait      = "writer-wait"
	WriterOvertaken = "writer-overtaken"
)

// starvation measures how readers keep writers waiting. A lock may prefer readers, so it refutes nothing.
type starvation struct {
	w         *world
	keys      perKey[[]waitingWriter] // in the order in which they asked
	writers   int64
	longest   time.Duration
	overtaken int64
}

type waitingWriter struct {
	*timeline.Grant
	overtaken int64 // by readers that asked after it
}

func (s *starvation) observe(e *timeline.Call) {
	if !s.w.ReadWrite || e.F != history.Acquire {
		return
	}
	waiting := s.keys.of(e.Key)
	switch g := e.Grant; {
	case e.Phase == timeline.AcquireSent:
		if !g.Shared && !g.Try() {
			*waiting = append(*waiting, waitingWriter{Grant: g})
		}
	case !g.Shared:
		if i := slices.IndexFunc(*waiting, func(w waitingWriter) bool { return w.Grant == g }); i >= 0 {
			s.answer((*waiting)[i], e)
			*waiting = slices.Delete(*waiting, i, i+1)
		}
	case e.Phase == timeline.Granted && g.Outer == nil:
		for i := 0; i < len(*waiting) && (*waiting)[i].Asked.Time < g.Asked.Time; i++ {
			(*waiting)[i].overtaken++
		}
	}
}

func (s *starvation) answer(w waitingWriter, e *timeline.Call) {
	if !e.Cut && !s.w.Touched(e.Owner, e.Sent.Time) {
		s.writers, s.longest, s.overtaken = s.writers+1, max(s.longest, e.Took()), max(s.overtaken, w.overtaken)
	}
}

func (s *starvation) figures() []Figure {
	if s.writers == 0 {
		return nil
	}
	return []Figure{
		millis(WriterWait, "longest wait of a writer", s.longest),
		number(WriterOvertaken, "most readers that overtook one waiting writer", s.overtaken),
	}
}
