package survey

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
)

func TestAMergeKeepsTheKindsApart(t *testing.T) {
	shard := func(name string) *Survey {
		return &Survey{
			Shard: name, Status: expect.Passed,
			Weaknesses: []*Finding{{Property: checker.Resilience, Cause: "after a reset", Seen: 2}},
			Limits:     []*Finding{{Property: checker.Data, Cause: "after a pause in shard " + name}},
		}
	}
	all := Merge([]*Survey{shard("1/2"), shard("2/2")})
	assert.Equal(t, expect.Passed, all.Status)
	assert.Empty(t, all.Findings)
	assert.Len(t, all.Limits, 2)
	require.Len(t, all.Weaknesses, 1)
	assert.Equal(t, 4, all.Weaknesses[0].Seen)
	assert.Regexp(t, "^No bug found.*The lock has a weakness.$", all.Conclusion)
}

func TestAMergeWithAnInterruptedShardIsInterrupted(t *testing.T) {
	all := Merge([]*Survey{
		{Shard: "1/2", Status: expect.Inconclusive, Interrupted: true},
		{Shard: "2/2", Status: expect.Passed},
	})
	assert.True(t, all.Interrupted)
	assert.Equal(t, expect.Inconclusive, all.Status)
	assert.Contains(t, all.Conclusion, "interrupted")
}

func TestAResultFromBeforeWeaknessesGetsAnEmptyList(t *testing.T) {
	var old Survey
	require.NoError(t, json.Unmarshal([]byte(`{"status":"failed","findings":[{"property":"recovery"}],"limits":[{"property":"data"}]}`), &old))
	merged := Merge([]*Survey{&old})
	assert.Len(t, merged.All(), 2)
	text, err := json.Marshal(merged)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"weaknesses":[]`)
}
