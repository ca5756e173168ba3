package reports

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/comparison"
)

// comparedLock has one result under the only fault, on either store.
func comparedLock(name string, run comparison.Cell, rate float64) *comparison.Lock {
	timed := &comparison.Cell{State: comparison.Upheld, Figures: map[string]float64{"sections-per-second": rate, "acquire-p50": 2, "acquire-p99": 30}}
	row := map[string]*comparison.Cell{comparison.Paused: &run}
	return &comparison.Lock{
		Name: name, Store: "fenced", Plain: row, Guarded: row,
		Benchmarks: map[string]*comparison.Cell{comparison.Low: timed, comparison.High: timed, comparison.Takeover: timed, comparison.NodeLoss: timed},
	}
}

func compared(locks ...*comparison.Lock) *Comparison {
	return NewComparison(&comparison.Comparison{Faults: []comparison.Story{{Name: comparison.Paused, Title: "Pause"}}, Locks: locks})
}

func TestComparisonAdviceFollowsTheResults(t *testing.T) {
	kept := comparison.Cell{State: comparison.Upheld, DataHeld: true}
	lost := comparison.Cell{State: comparison.DataRefuted, Refuted: []checker.Property{checker.Data}}
	for _, names := range [][2]string{{"x", "y"}, {"y", "x"}} {
		good, fast := names[0], names[1]
		c := compared(comparedLock(good, kept, 10), comparedLock(fast, lost, 90), comparedLock("z", comparison.Cell{State: comparison.Inconclusive}, 50))
		assert.Contains(t, c.Conclusion, "1 of 3 locks lost data on a plain store")
		assert.Contains(t, c.Advice[0].Text, "stories: "+good+" (fenced).")
		assert.Contains(t, c.Advice[0].Text, "did not save "+fast)
		speed := c.Advice[len(c.Advice)-1].Text
		assert.Contains(t, speed, "one key: "+fast+" (90), z (50) and "+good+" (10)")
		assert.Contains(t, speed, "the fastest was "+good)
	}
}

func TestComparisonShowsAnErrorAsText(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, compared(comparedLock("x", comparison.Cell{State: comparison.Errored, Detail: `"><script>`}, 1)).Save(dir))
	for _, name := range []string{"report.html", "report.md"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Contains(t, string(text), "&lt;script")
		assert.NotContains(t, string(text), "<script")
		assert.NotContains(t, string(text), "✓")
	}
}
