package merge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/results"
)

func TestAuditShards(t *testing.T) {
	missing, misfits := auditShards(results.ShardsOf("2/2, 1/2", "work"))
	assert.Empty(t, missing)
	assert.Empty(t, misfits)

	missing, misfits = auditShards(append(results.ShardsOf("1/3, 1/3", "work"), results.ShardsOf("1/1", "other work")...))
	assert.Equal(t, []string{"This covers only 1 of 3 shards. Missing: 2/3, 3/3."}, missing)
	require.Len(t, misfits, 2)
	assert.Contains(t, misfits[0], "Shard 1/3 was given 2 times")
	assert.Contains(t, misfits[1], "different runs")
}
