package reports

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
)

const (
	maxLines      = 24 // a longer story is cut down to its witness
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
	Tone    string          // "fault", "violation", "weakness" or none
	moments []time.Duration // of its clauses; none for a summary
}

func (s story) texts() []string {
	texts := []string{}
	for _, l := range s.lines {
		texts = append(texts, l.Text)
	}
	return texts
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
	s.narrate(d)
	if !d.short || len(s.lines) > maxLines {
		s = excerpt(d)
	}
	switch {
	case d.lead == nil:
	case d.refutes == checker.Exclusion:
		s.lines = append(s.lines, line{Text: collision{d.lead}.step(), Tone: "violation"})
	case d.refutes.IsWeakness():
		s.lines = append(s.lines, line{Text: sentence("This is a weakness, and refutes " + string(d.refutes) + ": " + d.lead.Summary), Tone: "weakness"})
	case d.tally.damage() == "":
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

// excerpt tells a long run as a summary and then its witness, or without one
// its first faults.
func excerpt(d *digest) story {
	var s story
	summary := d.tally.summary(d.whole)
	if d.lead == nil {
		injected := slices.DeleteFunc(slices.Clone(d.faults.kept), func(f *fault) bool { return f.stall })
		s.faults = injected[:min(len(injected), maxFaultsTold)]
		for _, f := range s.faults {
			s.lines = append(s.lines, line{sentence(f.opening(f.told())) + f.lasted(d.whole.to), "fault", []time.Duration{f.from}})
		}
		if len(s.faults) < len(injected) {
			summary += " The first faults:"
		}
	} else {
		s.calls = callsOf(d.lead, d.calls)
		s.faults = faultsBefore(extent(d.lead, s.calls), d.faults.kept)
		s.narrate(d)
		summary += fmt.Sprintf(" The witness, at %s:", duration(d.lead.From))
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

// lasted says how long a fault had its effect, in a story that does not tell its heal.
func (f *fault) lasted(end time.Duration) string {
	switch {
	case f.instant:
		return ""
	case f.to == end:
		return " That lasted to the end of the run."
	}
	return " That lasted " + duration(f.to-f.from) + "."
}

// opening makes words on a fault fit to begin a sentence. A name keeps its case,
// and is introduced instead.
func (f *fault) opening(text string) string {
	words := strings.Fields(text)
	var clients, nodes int
	for _, word := range words {
		switch name := strings.TrimSuffix(strings.TrimSuffix(word, ","), "'s"); {
		case !f.Struck(): // its "a" is no client
		case slices.Contains(f.Clients, name):
			clients++
			continue
		case slices.Contains(f.Nodes, name):
			nodes++
			continue
		case word == "and":
			continue
		}
		break
	}
	switch {
	case clients > 0 && nodes > 0:
		return "Processes " + text
	case clients > 0:
		return plural(clients, "Client") + " " + text
	case nodes > 0:
		return plural(nodes, "Node") + " " + text
	case !f.Struck(), len(words) > 0 && len(words[0]) > 1 && strings.Trim(words[0], "abcdefghijklmnopqrstuvwxyz") == "":
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

// narrate joins what one client did in a row into one line, and likewise heals.
func (s *story) narrate(d *digest) {
	introduced := false
	for beats := beatsOf(s.calls, s.faults, &d.tally); len(beats) > 0; {
		n := 1
		for n < min(len(beats), maxClauses) && beats[n].continues(beats[0]) {
			n++
		}
		subject := "Client " + shorten(beats[0].client, maxName)
		if d.newcomer != "" && beats[0].client == d.newcomer && !introduced {
			subject, introduced = subject+", brought in to see whether anyone could get the lock,", true
		}
		s.lines = append(s.lines, lineOf(subject, beats[:n]))
		beats = beats[n:]
	}
}

// lineOf joins clauses. Those of a client follow its subject, and those of faults have their own.
func lineOf(subject string, beats []beat) line {
	var l line
	var clauses []string
	for _, b := range beats {
		if b.repeats > 0 {
			b.text += " " + times(b.repeats+1)
		}
		clauses = append(clauses, b.text+b.detail)
		l.moments = append(l.moments, b.Time)
	}
	if f := beats[0].fault; f != nil {
		l.Text, l.Tone = sentence(f.opening(strings.Join(clauses, "; "))), "fault"
		if !beats[0].heal {
			l.Text += f.aftermath()
		}
	} else {
		l.Text = sentence(subject + " " + list(clauses))
	}
	return l
}
