package reports

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/comparison"
)

var (
	comparedFaults = []comparison.Story{{Name: comparison.Paused, Title: "Pause"}}

	keptCell    = comparison.Cell{State: comparison.Upheld, DataHeld: true}
	sharedCell  = comparison.Cell{State: comparison.LockRefuted, Refuted: []checker.Property{checker.Exclusion}, DataHeld: true}
	lostCell    = comparison.Cell{State: comparison.DataRefuted, Refuted: []checker.Property{checker.Data}}
	unclearCell = comparison.Cell{State: comparison.Inconclusive}
)

// comparedLock has a result under the only fault on the plain store, the versioned one and, if given, the fenced one.
func comparedLock(name string, rate float64, cells ...comparison.Cell) *comparison.Lock {
	timed := &comparison.Cell{State: comparison.Upheld, Figures: map[string]float64{"sections-per-second": rate, "acquire-p50": 2, "acquire-p99": 30}}
	l := &comparison.Lock{
		Name: name, Benchmarks: comparison.Row{comparison.Low: timed, comparison.High: timed, comparison.Takeover: timed, comparison.NodeLoss: timed},
	}
	if len(cells) == 3 {
		l.Caps = []string{"token"}
	}
	l.Prepare(comparedFaults)
	for i, store := range []comparison.Store{comparison.Plain, comparison.Versioned, comparison.Fenced}[:len(cells)] {
		*l.On(store)[comparison.Paused] = cells[i]
	}
	l.CreditStores()
	return l
}

func comparedControl(versioned comparison.Cell) *comparison.Lock {
	l := comparedLock("none", 0, lostCell, versioned)
	l.Control, l.Benchmarks = true, nil
	return l
}

func compared(locks ...*comparison.Lock) *Comparison {
	return NewComparison(&comparison.Comparison{Faults: comparedFaults, Locks: locks})
}

func adviceOn(c *Comparison, need string) string {
	for _, a := range c.Advice {
		if strings.Contains(a.Need, need) {
			return a.Text
		}
	}
	return ""
}

// shown returns the terminal's text, the page and the Markdown.
func shown(t *testing.T, c *Comparison) (terminal, page, markdown string) {
	dir := t.TempDir()
	require.NoError(t, c.Save(dir))
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(text)
	}
	var out strings.Builder
	c.Print(&out, false)
	return strings.Join(strings.Fields(out.String()), " "), read("report.html"), read("report.md")
}

func TestComparisonCreditsAStoreThatNeedsNoLock(t *testing.T) {
	c := compared(
		comparedLock("tokenless", 90, lostCell, keptCell),
		comparedLock("forgetful", 50, lostCell, keptCell, lostCell),
		comparedLock("sturdy", 10, lostCell, keptCell, keptCell),
		comparedControl(sharedCell))
	assert.Equal(t, []comparison.Store{comparison.Versioned}, c.SafeStores)
	assert.Equal(t, "3 of 3 locks lost data on a plain store, 1 of 2 on a fenced one and 0 of 3 on a versioned one. "+
		"The versioned store kept the data with no lock at all.", c.Conclusion)
	data := adviceOn(c, "must be right")
	assert.Contains(t, data, "Use a versioned store.")
	assert.NotRegexp(t, "tokenless|forgetful|sturdy", data)
	assert.Equal(t, "On a fenced store, sturdy kept the data in all 1 stories. Under pause, it did not save forgetful.", adviceOn(c, "can check a token"))
	assert.Contains(t, adviceOn(c, "hot"), "on a fenced store, the fastest was sturdy")
	assert.NotContains(t, adviceOn(c, "hot"), "versioned")

	terminal, page, markdown := shown(t, c)
	assert.Contains(t, terminal, "forgetful store saved")
	assert.Contains(t, terminal, "none (control) data lost")
	for _, text := range []string{terminal, page, markdown} {
		assert.Contains(t, text, "Use a versioned store.")
		assert.Contains(t, text, "none (control)")
		assert.Contains(t, text, "store saved")
	}
}

func TestComparisonGivesNoCreditWithoutAVerdict(t *testing.T) {
	unproved := sharedCell
	unproved.DataHeld = false
	for _, cell := range []comparison.Cell{unclearCell, unproved, lostCell, {State: comparison.Unsupported}, {State: comparison.Errored}} {
		c := compared(comparedLock("x", 1, cell, cell, cell), comparedControl(cell))
		assert.Empty(t, c.SafeStores, cell.State)
		assert.Contains(t, adviceOn(c, "must be right"), "On a versioned store, no lock was seen to keep", cell.State)
		terminal, _, _ := shown(t, c)
		assert.NotRegexp(t, "upheld|safe wait|store saved|data kept|x kept|Use a", terminal, cell.State)
	}
}

func TestComparisonNamesWhatASafeStoreDidNotSave(t *testing.T) {
	inside := comparedLock("row-lock", 1, lostCell, lostCell)
	inside.Caps = []string{"store"}
	data := adviceOn(compared(inside, comparedControl(sharedCell)), "must be right")
	assert.Contains(t, data, "Under pause, it did not save row-lock. With row-lock the store is in the lock's own database")
}

func TestComparisonAdviceFollowsTheResults(t *testing.T) {
	for _, names := range [][2]string{{"x", "y"}, {"y", "x"}} {
		good, fast := names[0], names[1]
		c := compared(
			comparedLock(good, 10, keptCell, keptCell), comparedLock(fast, 90, lostCell, lostCell),
			comparedLock("z", 50, unclearCell, unclearCell), comparedControl(lostCell))
		assert.Contains(t, c.Conclusion, "1 of 3 locks lost data on a plain store")
		assert.Contains(t, c.Advice[0].Text, "On a versioned store, "+good+" kept the data")
		assert.Contains(t, c.Advice[0].Text, "did not save "+fast)
		assert.Contains(t, c.Advice[0].Text, "no full verdict on z (not judged under pause)")
		assert.Contains(t, adviceOn(c, "can't check"), "1 of 1 stories: "+good+".")
		assert.Contains(t, adviceOn(c, "hot"), "one key: "+fast+" (90), z (50) and "+good+" (10)")
		assert.Contains(t, adviceOn(c, "hot"), "the fastest was "+good)
	}
}

func TestComparisonListsAWeaknessApart(t *testing.T) {
	weak := keptCell
	weak.Weakness = "a gave up its lock after one reset"
	c := compared(comparedLock("touchy", 1, weak, weak))
	assert.Contains(t, adviceOn(c, "small fault"), "touchy (pause)")
	terminal, page, _ := shown(t, c)
	assert.NotContains(t, terminal, "lock broke")
	assert.Contains(t, page, weak.Weakness)
}

func TestComparisonShowsADriversCommandAsText(t *testing.T) {
	own := comparedLock("<i>a|b</i> \x1b[2J", 1, keptCell, keptCell)
	own.Driver, own.Summary = true, own.Name
	c := compared(own)
	c.Command = CommandLine("compare", "--driver", "my_lock <in && echo '*'")
	terminal, page, markdown := shown(t, c)
	for _, text := range []string{terminal, page, markdown} {
		assert.NotContains(t, text, "\x1b")
	}
	assert.NotContains(t, page, "<i>")
	assert.NotContains(t, markdown, "<i>")
	assert.Contains(t, markdown, `| driver &lt;i>a\|b`)
	assert.Contains(t, markdown, "\n    "+c.Command+"\n")
}

// The sample was saved when a lock met only two stores. It is never regenerated.
func TestAComparisonOnTwoStoresStillOpens(t *testing.T) {
	text, err := os.ReadFile("testdata/comparison-two-stores.json")
	require.NoError(t, err)
	var saved Comparison
	require.NoError(t, json.Unmarshal(text, &saved))
	again, err := json.Marshal(saved)
	require.NoError(t, err)
	var before, after map[string]any
	require.NoError(t, json.Unmarshal(text, &before))
	require.NoError(t, json.Unmarshal(again, &after))
	assert.Subset(t, after, before, "no field is lost")

	terminal, _, _ := shown(t, NewComparison(saved.Comparison))
	assert.Contains(t, terminal, "redis upheld data lost upheld upheld safe wait safe wait data lost data lost")
	assert.Contains(t, terminal, "redlock upheld upheld upheld upheld safe wait safe wait lock broke lock broke")
}

func TestComparisonShowsAnErrorAsText(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, compared(comparedLock("x", 1, comparison.Cell{State: comparison.Errored, Detail: `"><script>`})).Save(dir))
	for _, name := range []string{"report.html", "report.md"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Contains(t, string(text), "&lt;script")
		assert.NotContains(t, string(text), "<script")
		assert.NotContains(t, string(text), "✓")
	}
}
