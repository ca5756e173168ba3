package redis

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/cluster"
)

func TestValkeyIsNamedAsValkey(t *testing.T) {
	var n cluster.Node
	identify(&n, map[string]string{"redis_version": "7.2.4", "valkey_version": "8.1.1"})
	require.Equal(t, "valkey 8.1.1", n.Product+" "+n.Version)
}
