package reports

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// indexPage is what a page shows of many runs: a suite, a repeat or a hunt.
type indexPage struct {
	Subject, Conclusion, Explanation string
	Status                           expect.Status
	Setup, Warnings                  []string
	StandIns                         string // one more warning, or ""
	Shares                           []indexShare
	Rates                            []indexRate
	Groups                           []indexGroup
	Hunt                             *Hunt
}

// verdictOrder is the order in which a page shows verdicts.
var verdictOrder = []checker.Verdict{checker.Refuted, checker.Upheld, checker.Inconclusive, checker.Unsupported}

// indexShare is a part of a bar. Tone is the class that colours it.
type indexShare struct {
	Tone, Label string
	N           int
}

// indexRate is a named bar.
type indexRate struct {
	Name, Text string
	Shares     []indexShare
}

type indexGroup struct {
	Name, Servers string
	Entries       []results.Entry
}

// file returns the page as it is saved in dir, from where its links lead.
func (p *indexPage) file(dir string) file {
	t := template.Must(template.New("index.html").Funcs(template.FuncMap{
		"css":      asset[template.CSS],
		"clean":    clean,
		"sentence": sentence,
		"list":     list,
		"split":    strings.Split,
		"refuted":  refutedIn,
		"foreseen": foreseen,
		"standIns": standInsOf,
		"relative": func(path string) (string, error) { return filepath.Rel(dir, path) },
		"link":     func(path string) string { return (&url.URL{Path: filepath.ToSlash(path)}).String() },
	}).ParseFS(assets, "assets/index/*.html"))
	return file{folder.PageFile, func(w io.Writer) error { return t.Execute(w, p) }}
}

func statusShares(counts map[expect.Status]int) []indexShare {
	var shares []indexShare
	for _, status := range slices.Backward(expect.Statuses) {
		n, label := counts[status], string(status)
		switch status {
		case expect.Skipped, expect.Inconclusive:
			label = were(n) + " " + label
		case expect.Errored:
			label = "ended in an error"
		}
		if n > 0 {
			shares = append(shares, indexShare{string(status), label, n})
		}
	}
	return shares
}

// statusCounts gives "2 failed", "1 was skipped" and so on, the worst first.
func statusCounts(counts map[expect.Status]int) []string {
	var parts []string
	for _, share := range statusShares(counts) {
		parts = append(parts, fmt.Sprintf("%d %s", share.N, share.Label))
	}
	return parts
}

// worstFirst orders entries so that what needs a look leads.
func worstFirst(entries []results.Entry) []results.Entry {
	return slices.SortedStableFunc(slices.Values(entries), func(a, b results.Entry) int {
		return slices.Index(expect.Statuses, b.Status) - slices.Index(expect.Statuses, a.Status)
	})
}

func (s Suite) setup() []string {
	parts := []string{time.Duration(s.Seconds * float64(time.Second)).Round(100 * time.Millisecond).String()}
	if s.Merged {
		parts[0] = "rebuilt from saved runs that took " + parts[0]
	}
	if s.Shard != "" {
		parts = append(parts, "shard "+s.Shard)
	}
	return parts
}

func (s Suite) page() *indexPage {
	p := &indexPage{
		Subject: "Suite", Conclusion: s.conclusion(), Explanation: passRule, Status: s.Status,
		Setup: s.setup(), Warnings: s.warnings(), Shares: statusShares(s.Counts),
	}
	entries := slices.Clone(s.Scenarios)
	slices.SortStableFunc(entries, func(a, b results.Entry) int {
		return cmp.Or(cmp.Compare(a.Backend, b.Backend), cmp.Compare(a.Name, b.Name))
	})
	for _, e := range worstFirst(entries) {
		name := "Did not pass"
		if e.Status == expect.Passed {
			name = "Passed on " + cmp.Or(e.Backend, "an unnamed backend")
		}
		if len(p.Groups) == 0 || p.Groups[len(p.Groups)-1].Name != name {
			p.Groups = append(p.Groups, indexGroup{Name: name})
		}
		group := &p.Groups[len(p.Groups)-1]
		group.Entries = append(group.Entries, e)
	}
	for i, group := range p.Groups {
		var products []string
		for _, e := range group.Entries {
			for _, server := range e.Servers {
				products = append(products, server.Product+" "+server.Version)
			}
		}
		p.Groups[i].Servers = list(slices.Compact(slices.Sorted(slices.Values(products))))
	}
	return p
}

func (r *Repeat) page() *indexPage {
	p := &indexPage{
		Subject:     cmp.Or(r.Title, r.Name),
		Conclusion:  "Of " + count(r.Runs, "run") + " of " + r.Name + ", " + list(statusCounts(r.Statuses)) + ".",
		Explanation: passRule, Status: r.Status, Setup: r.worst.setup(), Shares: statusShares(r.Statuses),
		Warnings: r.Warnings(), StandIns: r.worst.standIns(),
	}
	for _, property := range checker.Properties() {
		counts := r.Verdicts[property]
		if counts[checker.Refuted]+counts[checker.Upheld] == 0 {
			continue
		}
		rate := indexRate{Name: string(property)}
		var parts []string
		for _, verdict := range verdictOrder {
			if n := counts[verdict]; n > 0 {
				rate.Shares = append(rate.Shares, indexShare{string(verdict), string(verdict), n})
				parts = append(parts, fmt.Sprintf("%s in %d", verdict, n))
			}
		}
		rate.Text = fmt.Sprintf("%s of %d", list(parts), r.Runs)
		p.Rates = append(p.Rates, rate)
	}
	p.Groups = []indexGroup{{Name: "The runs, the worst first", Entries: worstFirst(r.entries)}}
	return p
}
