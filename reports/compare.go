package reports

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// Comparison is the report on several locks. Its JSON form is result.json.
type Comparison struct {
	Conclusion string `json:"conclusion"`
	*comparison.Comparison
	// SafeStores kept the data in every story with no lock at all.
	SafeStores []comparison.Store `json:"safe_stores"`
	Advice     []Advice           `json:"advice"`
	Notes      []string           `json:"notes,omitempty"`
	Path       string             `json:"report,omitempty"` // of report.html, once saved
}

// NewComparison draws the conclusion and the advice from the results.
func NewComparison(results *comparison.Comparison) *Comparison {
	c := &Comparison{Comparison: results}
	c.SafeStores = c.safeStores()
	c.Conclusion, c.Advice, c.Notes = c.conclude(), c.advise(), c.notes()
	return c
}

// Save writes report.html, report.md and result.json into dir, and sets Path.
func (c *Comparison) Save(dir string) error {
	c.Path = filepath.Join(dir, folder.PageFile)
	s := c.sheet()
	page := func(w io.Writer) error { return templates().ExecuteTemplate(w, "compare.html", s) }
	return save(dir, file{folder.PageFile, page}, file{folder.MarkdownFile, s.writeMarkdown}, resultFile(c))
}

// notes says what was not run, not decided or not real.
func (c *Comparison) notes() (notes []string) {
	for _, l := range c.Locks {
		if l.NotRun != "" {
			notes = append(notes, sentence(lockLabel(l)+" was not run: "+l.NotRun))
			continue
		}
		if len(l.Servers) > 0 && l.Servers[0].StandIn {
			notes = append(notes, fmt.Sprintf("%s ran on %s, which says nothing of the real server's speed or durability.", lockLabel(l), l.Servers[0].Product))
		}
		for _, s := range slices.Concat(c.Faults, c.Benchmarks) {
			for _, row := range rowsOf(l) {
				if run := row[s.Name]; run != nil && !decisive(run) {
					notes = append(notes, sentence(fmt.Sprintf("%s, %s: %s", lockLabel(l), strings.ToLower(s.Title), shorten(run.Detail, 2*maxText))))
				}
			}
		}
	}
	return slices.Compact(notes)
}

// rowsOf returns a lock's row on each store, nil where it has none, and its performance runs.
func rowsOf(l *comparison.Lock) (rows []comparison.Row) {
	for _, store := range comparison.Stores {
		rows = append(rows, l.On(store))
	}
	return append(rows, l.Benchmarks)
}

func decisive(run *comparison.Cell) bool {
	return run.State == comparison.Upheld || len(run.Refuted) > 0
}

// maxCommand is how much of a driver's command fits in the name of a row.
const maxCommand = 18

// lockLabel names a lock for people. A long command keeps its end, which says more than its folders.
func lockLabel(l *comparison.Lock) string {
	if !l.Driver {
		return l.Name
	}
	command := []rune(clean(l.Name))
	if len(command) > maxCommand {
		return "driver …" + string(command[len(command)-maxCommand+1:])
	}
	return "driver " + string(command)
}

// stateLook is how a cell is shown. Its sign carries the meaning without colour.
type stateLook struct {
	Sign, Word, Tone, Meaning string
}

var (
	blockedLook  = stateLook{"✓", "safe wait", "upheld", "upheld, by keeping a rival waiting"}
	stuckLook    = stateLook{"!", "stuck", "broke", "nobody got the lock within the recovery bound"}
	savedLook    = stateLook{"◆", "store saved", "saved", "the store kept data that the same story lost on the plain store"}
	unharmedLook = stateLook{"○", "data kept", "saved", "the data stayed right with no lock"}
	stateLooks   = map[comparison.State]stateLook{
		comparison.Upheld:       {"✓", "upheld", "upheld", "nothing refuted in this run"},
		comparison.LockRefuted:  {"▲", "lock broke", "broke", "two holders or another broken promise, with no data seen lost"},
		comparison.DataRefuted:  {"✗", "data lost", "refuted", "a lost or conflicting update"},
		comparison.Inconclusive: {"?", "unclear", "inconclusive", "inconclusive: the run can't tell"},
		comparison.Unsupported:  {"–", "n/a", "unsupported", "this server or machine can't take the fault"},
		comparison.Errored:      {"E", "error", "inconclusive", "the run failed, and says nothing of the lock"},
		comparison.NotRun:       {"·", "not run", "skipped", "the backend can't run here"},
	}
	lookStyles = map[string]style{"upheld": green, "refuted": red, "broke": yellow, "saved": green}
)

func lookOf(run *comparison.Cell) stateLook {
	switch {
	case run.State == comparison.Upheld && run.StoreSaved:
		return savedLook
	case run.State == comparison.Upheld && run.Blocked:
		return blockedLook
	case slices.Equal(run.Refuted, []checker.Property{checker.Recovery}):
		return stuckLook
	}
	return stateLooks[run.State]
}

// controlLookOf goes by the data alone, since the control has no promise to break.
func controlLookOf(run *comparison.Cell) stateLook {
	switch {
	case run.StoreSaved:
		return savedLook
	case run.DataHeld:
		return unharmedLook
	case run.State == comparison.LockRefuted:
		return stateLooks[comparison.Inconclusive]
	}
	return lookOf(run)
}
