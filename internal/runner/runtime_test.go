package runner

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/redis"
	"github.com/lockpick/lockpick/scenarios"
)

func TestTheStandInServesWhereNoClockCanBeMoved(t *testing.T) {
	for _, c := range []struct {
		scenario    string
		attaches    bool
		asked, want cluster.Runtime
	}{
		{"redlock-clock-drift", false, cluster.Auto, cluster.Embedded},
		{"redlock-clock-drift", true, cluster.Auto, cluster.Auto},
		{"redlock-clock-drift", false, cluster.Local, cluster.Local},
		{"redis-gc-pause", false, cluster.Auto, cluster.Auto},
	} {
		s, err := scenarios.Find(c.scenario)
		require.NoError(t, err)
		require.Equal(t, c.want, runtimeFor(c.asked, redis.Backend, s.Steps, c.attaches), c)
	}
}
