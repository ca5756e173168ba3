package nemesis

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFaultsAreToldWithTheRightNames(t *testing.T) {
	one, two, all := []string{"n2"}, []string{"n1", "n3"}, []string{"n1", "n2", "n3"}
	for want, fault := range map[string]Spec{
		"n2 was cut off from n1 and n3":                   {Fault: Partition{}, Target: one, From: all},
		"n1 and n3 were cut off from everything else":     {Fault: Partition{}, Target: two},
		"traffic from n1 and n3 to n2 was held":           {Fault: Partition{}, Target: one, From: all, OneWay: In},
		"the connections of n1 and n3 with n2 were reset": {Fault: Reset{}, Target: two, From: all},
		"the connections between n2 and a were reset":     {Fault: Reset{}, Target: one, From: []string{"a"}},
		"n2's clock jumped 2h ahead":                      {Fault: ClockJump{"2h"}, Target: one},
		"n2's clock was set 10s back":                     {Fault: ClockOffset{By: "-10s"}, Target: one},
		"the clocks of n1 and n3 were set 1h30m ahead":    {Fault: ClockOffset{By: "90m"}, Target: two},
	} {
		assert.Equal(t, want, fault.Fault.describe(&strike{Spec: fault, World: &World{Length: length}}).Text)
	}
}
