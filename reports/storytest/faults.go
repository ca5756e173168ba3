package storytest

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
)

const never = time.Duration(math.MaxInt64)

// fault is what the history has on one fault.
type fault struct {
	history.Value
	began, healed int // events; healed is -1 if it never was
	healText      string
	from, to      time.Duration // a moved clock counts until it is right again
	planned       bool          // it was never applied
}

func faultsOf(events []history.Event) []*fault {
	var all []*fault
	var clocks history.Clocks
	byNumber := map[int]*fault{}
	for i, e := range events {
		clocks.Observe(&e)
		switch f := byNumber[e.Value.Fault]; {
		case e.F == history.Fault && e.Type == history.Invoke:
			f = &fault{Value: e.Value, began: i, healed: -1, from: e.Time, to: never}
			all, byNumber[f.Fault] = append(all, f), f
			for _, f := range all {
				if f.Class == history.ClockClass && !slices.ContainsFunc(slices.Concat(f.Clients, f.Nodes), clocks.Wrong) {
					f.to = min(f.to, e.Time)
				}
			}
		case f == nil:
		case e.F == history.Heal:
			if f.healed, f.healText = i, e.Value.Text; f.Class != history.ClockClass {
				f.to = e.Time
			}
		case e.Value.Text == history.NeverTriggered:
			f.planned = true
		}
	}
	return all
}

var subject = regexp.MustCompile(`^(Client|Node|Processe)s? `)

// readFaults reads a sentence on one fault or on some heals, if it is one.
func (a *audit) readFaults(sentence string) (bool, error) {
	text := subject.ReplaceAllString(sentence, "")
	opens := func(text, words string) bool {
		return words != "" && strings.HasPrefix(strings.ToLower(text), strings.ToLower(words))
	}
	for _, f := range a.faults {
		if f.began <= max(a.at, a.retried) {
			continue
		}
		if f.planned && strings.Contains(text, "never struck") && strings.Contains(text, f.Text) {
			return true, nil
		}
		if !f.planned && opens(text, f.Text) {
			a.at, a.told[f.Fault] = f.began, !strings.Contains(text, ". That lasted ")
			for _, client := range f.Clients {
				a.dead[client] = a.dead[client] || f.Class == "crash"
			}
			return true, cmp.Or(f.checkSubject(sentence), a.checkAftermath(f, sentence))
		}
	}
	for n, heal := range strings.Split(text, "; ") {
		i := slices.IndexFunc(a.faults, func(f *fault) bool { return a.told[f.Fault] && f.healed > a.at && opens(heal, f.healText) })
		if i < 0 {
			return n > 0, fmt.Errorf("no fault ended so after line %d: %q", a.line(), heal)
		}
		f := a.faults[i]
		if delete(a.told, f.Fault); f.Class != "pause" { // a client may wake and act before its heal is recorded
			a.at = f.healed
		}
	}
	return true, nil
}

// checkSubject refuses a node that is called a client, and the reverse.
func (f *fault) checkSubject(sentence string) error {
	m := subject.FindStringSubmatch(sentence)
	if m == nil {
		return nil
	}
	others := map[string][]string{"Client": f.Nodes, "Node": f.Clients}[m[1]]
	names, _, _ := strings.Cut(sentence, " were ")
	names, _, _ = strings.Cut(names, " was ")
	names, _, _ = strings.Cut(names, "'s ") // "Client b's SET to n1 was held" is about b alone.
	for name := range strings.FieldsSeq(strings.ReplaceAll(names, ",", "")) {
		if slices.Contains(others, name) {
			return fmt.Errorf("%s is no %s", name, strings.ToLower(m[1]))
		}
	}
	return nil
}

// checkUnhealed refuses an act that seems to happen under a fault which was over.
func (a *audit) checkUnhealed() error {
	for _, f := range a.faults {
		if a.told[f.Fault] && f.healText != "" && f.healed < a.at {
			delete(a.told, f.Fault)
			return fmt.Errorf("the story leaves out that before it %s", f.healText)
		}
	}
	return nil
}

// checkCalm holds a witness to its claims of no fault. One of "no fault touched it"
// is about its first client and the nodes; any other is about the whole run at that time.
func (a *audit) checkCalm(w *checker.Witness) {
	claims := []checker.Cited{{Time: -1, Text: w.Summary}}
	for _, claim := range append(claims, w.Events...) {
		if !strings.Contains(claim.Text, "no fault") {
			continue
		}
		from, to := w.From, w.To
		if claim.Time >= 0 {
			from, to = claim.Time, claim.Time
		}
		for _, f := range a.faults {
			elsewhere := strings.Contains(claim.Text, "no fault touched") && !slices.Contains(f.Clients, w.Clients[0]) && (f.Private || len(f.Nodes) == 0)
			if !f.planned && !elsewhere && f.from <= to && f.to > from {
				a.untrue = append(a.untrue, fmt.Sprintf("the witness says %q, but %s", claim.Text, f.Text))
			}
		}
	}
}
