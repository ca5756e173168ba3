package hunt

import (
	"slices"

	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// needs reports whether steps strike a server or a clock, and whether they leave a mark on the servers.
func needs(steps scenarios.Steps) (alone, marks bool) {
	for _, step := range scenarios.OfType[scenarios.Inject](steps) {
		onServer := slices.ContainsFunc(step.Target, func(name string) bool { return !slices.Contains(clients, name) })
		class := step.Fault.Kind().Class
		alone = alone || onServer || class == nemesis.ClockClass
		marks = marks || onServer && (class == nemesis.ClockClass || class == nemesis.AmnesiaClass || step.For == "")
	}
	return alone, marks
}

// bystanders returns the clients that no fault among the steps touches.
func bystanders(steps scenarios.Steps) []string {
	faults := scenarios.OfType[scenarios.Inject](steps)
	return slices.DeleteFunc(slices.Clone(clients), func(client string) bool {
		return slices.ContainsFunc(faults, func(f scenarios.Inject) bool { return slices.Contains(f.Target, client) || f.Client() == client })
	})
}
