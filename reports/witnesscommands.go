package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

const maxWitnessCommands = 12

// bearing says how much a command has to do with a witness, the most first.
type bearing int

const (
	struckByFault bearing = iota
	inWitness             // it was part of one of the calls that the witness cites, or of its acquires
	leadingUp             // it came before the witness was complete
	retried               // it failed, and its call went on to succeed
	unrelated
)

// commandsBehind picks the few exchanges that explain a witness, in order.
func (d *digest) commandsBehind(p checker.Property, w *checker.Witness) []*entry {
	bearingOf := d.bearingOn(p, w)
	related := exchange(d.commands.kept).where(func(c *command) bool { return bearingOf(c) != unrelated })
	var entries []*entry
	for _, x := range exchangesOf(related, func(_, _ timeline.Moment) bool { return false }) {
		entries = append(entries, requestEntry(x, x[0].sender()))
	}
	entries = fold(entries)
	rank := func(e *entry) bearing {
		return bearingOf(slices.MinFunc(e.exchange, func(a, b *command) int { return cmp.Compare(bearingOf(a), bearingOf(b)) }))
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), b.Compare(a.Moment)) })
	entries = entries[:min(len(entries), maxWitnessCommands)]
	slices.SortFunc(entries, entriesByMoment)
	return entries
}

func (d *digest) bearingOn(p checker.Property, w *checker.Witness) func(*command) bearing {
	cited, grants, end := map[int64]bool{}, map[string]bool{}, w.To
	for _, e := range w.Events {
		cited[e.Line], end = true, max(end, e.Time)
	}
	if p == checker.Exclusion {
		end = w.From // The harm is done with the second grant.
	}
	for _, grant := range w.Grants {
		grants[grant] = true
	}
	// Among a few clients, the one that left the lock stuck need not be named by the witness.
	everyone := d.short && max(len(d.clients), len(d.commands.latest)) <= maxClientLanes
	return func(c *command) bearing {
		call := c.during
		isCited := call != nil && (cited[call.Sent.Line] || cited[call.Line])
		switch {
		case c.routine(), c.Sent.Time > end && (!isCited || p == checker.Exclusion), !everyone && len(w.Clients) > 0 && !slices.Contains(w.Clients, c.sender()):
			return unrelated
		case c.struck != nil:
			return struckByFault
		case call != nil && call.F == history.Check && (!isCited || call.Probe):
			return unrelated
		case c.retried() && (isCited || grants[call.GrantID]):
			return retried
		case isCited || call != nil && grants[call.GrantID] && call.F == history.Acquire:
			return inWitness
		case call != nil && grants[call.GrantID]:
			return leadingUp
		case call != nil && w.Key != "" && call.Key.Name != w.Key:
			return unrelated
		case !d.short && len(w.Grants) > 0, c.early && len(d.calls)+len(d.operations) > 0:
			return unrelated
		}
		return leadingUp
	}
}

// explain gives each witness its commands, and marks those of the lead for the diagram.
func (d *digest) explain(report *checker.Report) {
	for p, result := range report.Properties {
		w := result.Witness
		if w == nil {
			continue
		}
		w.Commands = nil
		var told []string
		entries := d.commandsBehind(p, w)
		for i, e := range entries {
			first := e.exchange[0]
			endsCall := !slices.ContainsFunc(entries[i+1:], func(o *entry) bool { return o.exchange[0].during == first.during })
			w.Commands, told = append(w.Commands, d.inWords(e, unrepeated(first.text(), told), endsCall)), append(told, first.text())
			for _, c := range e.exchange {
				c.telling = c.telling || w == d.lead
			}
		}
	}
	d.nameCommands()
}

// unrepeated cuts short a long ending that has been shown already, as a script is.
func unrepeated(text string, told []string) string {
	const long, enough = 80, 24
	for i := range max(0, len(text)-long) {
		if text[i] == ' ' && slices.ContainsFunc(told, func(t string) bool { return strings.HasSuffix(t, text[i:]) }) {
			return text[:i] + shorten(text[i:], enough) + " (as above)"
		}
	}
	return text
}

// inWords gives "a to n1: SETNX k v → 1 [in acquire, which got the lock]".
func (d *digest) inWords(e *entry, text string, endsCall bool) string {
	x := e.exchange
	client := shorten(x[0].sender(), maxName)
	words := fmt.Sprintf("%s to %s: %s → %s", client, x.nodes(), text, x.answers(maxText))
	if x[0].Push {
		words = fmt.Sprintf("%s to %s, unasked: %s", x.nodes(), client, text)
	}
	var notes []string
	if call := x[0].call(); call != "" && endsCall {
		notes = append(notes, "in "+call+outcomeOf(x[0].during))
	} else if call != "" {
		notes = append(notes, "in "+call)
	}
	if c := x[0]; c.greeting != "" && c.call() == string(history.Release) {
		notes = append(notes, "just after "+shorten(c.greeting, maxName)) // A login shows that it went on a new connection.
	}
	for _, c := range x {
		if c.struck != nil {
			notes = append(notes, c.struck.Text)
		}
		if c.last && c.struck != nil && c.struck.kills(c.Client) {
			notes = append(notes, "it sent nothing else")
		} else if c.last && d.short && !d.commands.gaps {
			notes = append(notes, client+" was killed before it sent anything else")
		}
	}
	if words += e.times(); len(notes) > 0 {
		words += " [" + strings.Join(notes, "; ") + "]"
	}
	return words
}

// outcomeOf says what the client made of a call, which may well differ from what its commands were told.
func outcomeOf(c *timeline.Call) string {
	switch {
	case c.Phase == timeline.Granted:
		return ", which got the lock"
	case c.Phase == timeline.Busy:
		return ", which was refused"
	case c.Outcome == history.Fail && c.Grant != nil:
		return ", which reported the lock lost"
	}
	return ""
}

// Commands returns those that explain the witness with which the report leads.
func (r *Run) Commands() []string {
	if r.digest.lead == nil {
		return nil
	}
	return r.digest.lead.Commands
}
