package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
)

const (
	maxLines      = 16 // a longer story is cut down to its witness
	maxClauses    = 5  // in one line
	maxFaultsTold = 5  // in a story that was cut down
)

// story is a run in a few numbered lines, with the calls and faults that it tells of.
type story struct {
	lines  []line
	calls  []*call
	faults []*fault
}

// line is one step of a story.
type line struct {
	Text    string
	Tone    string          // "fault", "violation" or none
	moments []time.Duration // of its clauses; none for a summary
}

// When gives the moment at which the line begins, if it has one.
func (l line) When() string {
	if len(l.moments) == 0 {
		return ""
	}
	return instant(l.moments[0])
}

func tell(d *digest, report *checker.Report) story {
	s := story{calls: d.calls, faults: d.faults.kept}
	s.narrate(&d.tally)
	if !d.short || len(s.lines) > maxLines {
		s = excerpt(d)
	}
	if w := report.Properties[checker.Exclusion].Witness; w != nil {
		text := fmt.Sprintf("%s both held the lock for %s.", names(w.Clients), span(w.To-w.From))
		s.lines = append(s.lines, line{Text: text, Tone: "violation"})
	} else if d.lead != nil && d.tally.damage() == "" {
		s.lines = append(s.lines, line{Text: sentence("This refutes " + string(d.refutes) + ": " + d.lead.Summary), Tone: "violation"})
	}
	if ending := d.tally.ending(); ending != "" {
		last := line{Text: ending}
		if report.Properties[checker.Data].Verdict == checker.Refuted {
			last.Tone = "violation"
		}
		s.lines = append(s.lines, last)
	}
	return s
}

func names(clients []string) string {
	if len(clients) == 0 {
		return "Two clients"
	}
	var short []string
	for _, c := range clients[:min(len(clients), maxClients)] {
		short = append(short, shorten(c, maxName))
	}
	return "Clients " + list(short)
}

// excerpt tells a long run as a summary and then its witness, or without one
// its first faults.
func excerpt(d *digest) story {
	var s story
	summary := d.tally.summary(d.whole)
	if d.lead == nil {
		s.faults = d.faults.kept[:min(len(d.faults.kept), maxFaultsTold)]
		for _, f := range s.faults {
			s.lines = append(s.lines, line{sentence(f.opening(f.told())), "fault", []time.Duration{f.from}})
		}
		if len(s.faults) < len(d.faults.kept) {
			summary += " The first faults:"
		}
	} else {
		s.calls = callsOf(d.lead, d.calls)
		s.faults = faultsBefore(extent(d.lead, s.calls), d.faults.kept)
		s.narrate(&d.tally)
		summary += fmt.Sprintf(" The witness, at %s:", span(d.lead.From-d.whole.from))
	}
	if cut := len(s.lines) - maxLines; cut > 0 {
		s.lines = s.lines[cut:]
		summary += " (its last steps)"
	}
	s.lines = slices.Insert(s.lines, 0, line{Text: summary})
	return s
}

// callsOf picks the calls that a witness cites, and the others of their grants.
func callsOf(w *checker.Witness, calls []*call) []*call {
	cited, grants := map[int64]bool{}, map[string]bool{}
	for _, e := range w.Events {
		cited[e.Line] = true
	}
	for _, grant := range w.Grants {
		grants[grant] = true
	}
	return slices.DeleteFunc(slices.Clone(calls), func(c *call) bool {
		return !grants[c.grant] && !cited[c.firstLine] && (!cited[c.lastLine] || c.f == granted)
	})
}

// extent is the time that a witness and its calls cover, less any waiting.
func extent(w *checker.Witness, calls []*call) interval {
	all := interval{w.From, w.To}
	for _, c := range calls {
		if c.f != granted {
			all = interval{min(all.from, c.to), max(all.to, c.to)}
		}
	}
	return all
}

// faultsBefore picks the last few faults that were active within a time.
func faultsBefore(within interval, faults []*fault) []*fault {
	active := slices.DeleteFunc(slices.Clone(faults), func(f *fault) bool { return !f.meets(within) })
	return active[max(0, len(active)-maxFaultsTold):]
}

func (f *fault) told() string {
	if f.missed {
		return f.text + ", but the fault was not seen to bite" + aside(f.evidence)
	}
	if f.evidence == "" {
		return f.text
	}
	return f.text + ": " + f.evidence
}

// opening makes words on a fault fit to begin a sentence. A name keeps its case,
// and is introduced instead.
func (f *fault) opening(text string) string {
	first, rest, _ := strings.Cut(text, " ")
	name, plural := strings.TrimRight(strings.TrimSuffix(first, "'s"), ","), " "
	if strings.HasSuffix(first, ",") || strings.HasPrefix(rest, "and ") {
		plural = "s "
	}
	switch {
	case slices.Contains(f.clients, name):
		return "Client" + plural + text
	case slices.Contains(f.nodes, name):
		return "Node" + plural + text
	case len(first) > 1 && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "":
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

// narrate joins what one client did in a row into one line, and likewise heals.
func (s *story) narrate(t *tally) {
	beats := append(faultBeats(s.faults), callBeats(s.calls, t.operation)...)
	slices.SortStableFunc(beats, func(a, b beat) int { return cmp.Compare(a.at, b.at) })
	beats = foldRepeats(dropIdleHeals(beats))
	for len(beats) > 0 {
		n := 1
		for n < min(len(beats), maxClauses) && beats[n].continues(beats[0]) {
			n++
		}
		s.lines = append(s.lines, lineOf(beats[:n]))
		beats = beats[n:]
	}
}

func lineOf(beats []beat) line {
	var l line
	var clauses []string
	for _, b := range beats {
		if b.repeats > 0 {
			b.text += " " + times(b.repeats+1)
		}
		clauses = append(clauses, b.text+b.detail)
		l.moments = append(l.moments, b.time)
	}
	l.Text = sentence(list(clauses))
	if beats[0].heal && len(beats) > 1 {
		l.Text, l.Tone = count(len(beats), "fault")+" were healed.", "fault"
	} else if client := beats[0].client; client != "" {
		l.Text = "Client " + shorten(client, maxName) + " " + l.Text
	} else {
		l.Text, l.Tone = beats[0].fault.opening(l.Text), "fault"
	}
	return l
}
