package hunt

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results/folder"
)

func TestAStoryEndsWithTheStepThatShowsItsBug(t *testing.T) {
	one := &trial{dir: t.TempDir()}
	file, err := os.Create(filepath.Join(one.dir, folder.HistoryFile))
	require.NoError(t, err)
	recorder := history.NewRecorder(file, history.Header{})
	// a is granted, b is granted too, and only then do both claim the lock.
	for i, step := range []struct {
		client string
		f      history.Func
	}{{"a", history.Acquire}, {"b", history.Acquire}, {"a", history.Check}, {"b", history.Check}, {"a", history.Release}, {"b", history.Release}} {
		for _, phase := range []history.Type{history.Invoke, history.OK} {
			recorder.Record(history.Event{Process: step.client, Type: phase, F: step.f, Key: "k", Grant: step.client})
		}
		recorder.Record(history.Event{Process: history.Runner, Type: history.Info, F: history.Step, Value: history.Value{Step: i + 1}})
	}
	require.NoError(t, recorder.Flush())
	require.NoError(t, file.Close())
	assert.Equal(t, 4, one.stepsUntil(checker.Exclusion))
	assert.Equal(t, 6, one.stepsUntil(checker.Data), "with no step to blame, all stay")
}
