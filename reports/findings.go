package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
)

// finding is a verdict as every output shows it.
type finding struct {
	Property checker.Property
	Verdict  checker.Verdict
	Grounds  string // the witness's summary, the coverage or the reason
	Expected string // how it compares with the expectation, if there was one
	Unmet    bool
	Weakness bool // it is refuted, but no promise of the lock
	Witness  *checker.Witness
}

// findings gives the verdicts, refutations first, and apart from them those of
// properties that were neither put to the test nor expected to be.
func (r *Run) findings() (tested, untested []finding) {
	for _, p := range checker.Properties() {
		result, ok := r.Properties[p]
		if !ok {
			continue
		}
		f := finding{Property: p, Verdict: result.Verdict, Witness: result.Witness}
		f.Grounds = cmp.Or(result.Coverage, result.Reason)
		if result.Witness != nil {
			f.Grounds = result.Witness.Summary
		}
		if f.Weakness = p.IsWeakness() && result.Verdict == checker.Refuted; f.Weakness {
			f.Expected = "a weakness"
		}
		want, pinned := r.Expect[string(p)]
		if pinned {
			f.Unmet = !expect.Met(want, result)
			f.Expected = expectation(want, result)
		}
		if !pinned && r.Application && p != checker.Data {
			continue // Only a lock has the others.
		}
		if !pinned && !r.Application && (result.Unexercised || result.Verdict == checker.Unsupported) {
			untested = append(untested, f)
		} else {
			tested = append(tested, f)
		}
	}
	order := []checker.Verdict{checker.Refuted, checker.Inconclusive, checker.Unsupported, checker.Upheld}
	slices.SortStableFunc(tested, func(a, b finding) int {
		return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
	})
	return tested, untested
}

func expectation(want string, got checker.Result) string {
	switch {
	case !expect.Met(want, got):
		return "expected " + shorten(want, maxName)
	case want == expect.Either:
		return "in a race"
	case got.Unexercised:
		return "but not refuted"
	}
	return "as expected"
}

// foldUntested names the untested properties in one line.
func foldUntested(untested []finding) string {
	var unexercised, unsupported, parts []string
	for _, f := range untested {
		if f.Verdict == checker.Unsupported {
			unsupported = append(unsupported, string(f.Property))
		} else {
			unexercised = append(unexercised, string(f.Property))
		}
	}
	if len(unexercised) > 0 {
		parts = append(parts, "Not exercised: "+strings.Join(unexercised, ", ")+".")
	}
	if len(unsupported) > 0 {
		parts = append(parts, "Not offered: "+strings.Join(unsupported, ", ")+".")
	}
	return strings.Join(parts, " ")
}

// tellingFigures leaves out the rates and percentiles of a handful of grants,
// which would pass for measurements.
func (r *Run) tellingFigures() []checker.Figure {
	const enough = 20
	needMany := []string{"grants", "acquire-p50", "acquire-p99", "sections-per-second", "lost-updates-share"}
	return slices.DeleteFunc(slices.Clone(r.Figures), func(f checker.Figure) bool {
		return r.digest.tally.grants < enough && slices.Contains(needMany, f.Name) && r.Compare[f.Name] == ""
	})
}

func figureValue(f checker.Figure) string { return number(f.Value) + f.Unit }

// setup says what was run, in the parts that the header has.
func (r *Run) setup() []string {
	var parts []string
	for _, p := range [][2]string{{"app", r.App}, {"lock", r.Lock}, {"workload", r.Workload}, {"store", r.Store}} {
		if p[1] != "" {
			parts = append(parts, p[0]+" "+p[1])
		}
	}
	for _, group := range groupServers(r.Servers) {
		parts = append(parts, fmt.Sprintf("%d × %s", len(group), strings.TrimSpace(group[0].Product+" "+group[0].Version)))
	}
	return parts
}

func groupServers(servers []history.Server) [][]history.Server {
	var groups [][]history.Server
	for _, s := range servers {
		i := slices.IndexFunc(groups, func(g []history.Server) bool {
			return g[0].Product == s.Product && g[0].Version == s.Version && g[0].StandIn == s.StandIn
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], s)
	}
	return groups
}

// standIns warns of any servers that were not the real thing.
func (r *Run) standIns() string {
	var products []string
	for _, group := range groupServers(r.Servers) {
		if group[0].StandIn {
			products = append(products, strings.TrimSuffix(group[0].Product, " (stand-in)"))
		}
	}
	if len(products) == 0 {
		return ""
	}
	return sentence("This ran on a stand-in, " + list(products) + ", and not on the real server")
}
