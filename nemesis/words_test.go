package nemesis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestFaultsAreToldWithTheRightNames(t *testing.T) {
	one, two, all := []string{"n2"}, []string{"n1", "n3"}, []string{"n1", "n2", "n3"}
	for want, fault := range map[string]Fault{
		"n2 was cut off from n1 and n3":                   {Kind: partition, Targets: one, From: all},
		"n1 and n3 were cut off from everything else":     {Kind: partition, Targets: two},
		"traffic from n1 and n3 to n2 was held":           {Kind: partition, Targets: one, From: all, OneWay: In},
		"the connections of n1 and n3 with n2 were reset": {Kind: reset, Targets: two, From: all},
		"the connections between n2 and a were reset":     {Kind: reset, Targets: one, From: []string{"a"}},
		"n2's clock jumped 2h ahead":                      {Kind: clockJump, Targets: one, By: 2 * time.Hour},
		"n2's clock was set 10s back":                     {Kind: clockOffset, Targets: one, By: -10 * time.Second},
		"the clocks of n1 and n3 were set 1h30m ahead":    {Kind: clockOffset, Targets: two, By: 90 * time.Minute},
	} {
		assert.Equal(t, want, fault.Kind.Tell(&Strike{Fault: fault}))
	}
}
