package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/survey"
)

// huntSection holds the findings of one kind.
type huntSection struct {
	kind          survey.Kind
	Title, Advice string
	Tone          checker.Verdict
	Findings      []huntFinding
}

type huntFinding struct {
	*survey.Finding
	Heading, Rate string
	Rerun         func(scenario string) string
}

type huntVerdict struct {
	Property      checker.Property
	Verdict, Tone checker.Verdict
	Grounds       string
}

func (h *Hunt) page() *indexPage {
	return &indexPage{
		Subject: "Hunt in " + h.Lock, Conclusion: h.Conclusion, Status: h.Status, Explanation: h.explanation(),
		Setup: append(h.setup(), strings.TrimSuffix(h.pace(), ".")), StandIns: runOn(h.Servers).standIns(), Hunt: h,
	}
}

func (h *Hunt) verdict(p checker.Property) huntVerdict {
	r := h.Properties[p]
	v := huntVerdict{p, r.Verdict, r.Verdict, r.Coverage + r.Reason}
	if r.Witness != nil {
		v.Grounds = r.Witness.Summary
	}
	if p == checker.Resilience && r.Verdict == checker.Refuted {
		v.Tone = checker.Inconclusive // A weakness must not take the colour of a bug.
	}
	return v
}

// Verdicts returns the verdict on each property, the refutations first.
func (h *Hunt) Verdicts() (all []huntVerdict) {
	for _, verdict := range verdictOrder {
		for _, p := range checker.Properties() {
			if h.Properties[p].Verdict == verdict && (!h.Application || p == checker.Data) {
				all = append(all, h.verdict(p))
			}
		}
	}
	return all
}

func (h *Hunt) explanation() string {
	if h.Status != expect.Passed {
		return sentence(strings.Join(h.Reasons, "; "))
	}
	text := "A hunt speaks only for the faults that it tried."
	if len(h.Limits) > 0 {
		text += " It also met " + count(len(h.Limits), "limit") + " that every lease has."
	}
	return text
}

// Sections returns the findings by kind, as the page, the summary and the terminal all show them.
func (h *Hunt) Sections() []huntSection {
	bugs := "Bugs in the lock"
	if h.Application {
		bugs = "Bugs in the application"
	}
	return []huntSection{
		{survey.Bug, bugs, "", checker.Refuted, h.headed("Bug", h.Findings)},
		{survey.Weakness, "Weaknesses of the lock", weaknessAdvice, checker.Inconclusive, h.headed("Weakness", h.Weaknesses)},
		{survey.Limit, "Limits of any lease", fencingAdvice, checker.Inconclusive, h.headed("Limit", h.Limits)},
	}
}

func (h *Hunt) headed(kind string, findings []*survey.Finding) (all []huntFinding) {
	for i, f := range findings {
		refuted := []string{string(f.Property)}
		for _, p := range f.Also {
			refuted = append(refuted, string(p))
		}
		heading := fmt.Sprintf("%s %d: %s refuted", kind, i+1, list(refuted))
		if f.Title != "" {
			heading = fmt.Sprintf("%s %d: %s (%s refuted)", kind, i+1, f.Title, list(refuted))
		}
		all = append(all, huntFinding{
			Finding: f,
			Heading: heading,
			Rate:    fmt.Sprintf("%d of %d runs of its %d-step scenario; seen in %s of the search", f.Reproduced, f.Runs, len(f.Steps), count(f.Seen, "trial")),
			Rerun:   func(scenario string) string { return RunCommand(scenario, h.RunFlags...) },
		})
	}
	return all
}

// Coverage gives a bar to each play, and one to the random schedules.
func (h *Hunt) Coverage() []indexRate {
	var rates []indexRate
	for _, play := range h.Plays {
		rate := tallyRate(play.Name, play.Tally, max(0, play.Placements-play.Tried()))
		rate.Text = humanize.Comma(int64(play.Tried())) + " of " + humanize.Comma(int64(play.Placements)) + " tried" + rate.Text
		if play.Broken && play.Placements == 0 {
			rate.Text, rate.Shares = "fails with no fault, so none was placed", []indexShare{{"refuted", "broken play", 1}}
		}
		rates = append(rates, rate)
	}
	for i, beyond := range []survey.Tally{h.MergedAway, h.Random} {
		if rate := tallyRate([]string{"other placements", "random schedules"}[i], beyond, 0); beyond.Tried() > 0 {
			rate.Text = humanize.Comma(int64(beyond.Tried())) + " tried" + rate.Text
			rates = append(rates, rate)
		}
	}
	return rates
}

func tallyRate(name string, t survey.Tally, untried int) indexRate {
	shares := slices.DeleteFunc([]indexShare{
		{"refuted", "with a bug", t.Bugs}, {"upheld", "clean", t.Clean}, {"inconclusive", "inconclusive", t.Inconclusive},
	}, func(s indexShare) bool { return s.N == 0 })
	rate, joint := indexRate{Name: name, Shares: shares}, ": "
	for _, share := range shares {
		rate.Text += joint + humanize.Comma(int64(share.N)) + " " + share.Label
		joint = ", "
	}
	if untried > 0 {
		rate.Shares = append(rate.Shares, indexShare{"untried", "untried", untried})
	}
	return rate
}
