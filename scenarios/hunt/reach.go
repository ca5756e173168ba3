package hunt

import (
	"slices"

	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

// needs reports whether steps strike a server or a clock, and whether they leave a mark on the servers.
func needs(steps []scenarios.Step) (alone, marks bool) {
	for _, step := range steps {
		if len(step.Steps) > 0 {
			inner, marked := needs(step.Steps)
			alone, marks = alone || inner, marks || marked
		}
		i := slices.IndexFunc(nemesis.Kinds, func(k *nemesis.Kind) bool { return k.Name == step.Verb })
		if i < 0 {
			continue
		}
		onServer := slices.ContainsFunc(step.Target, func(name string) bool { return !slices.Contains(clients, name) })
		class := nemesis.Kinds[i].Class
		alone = alone || onServer || class == nemesis.Clock
		marks = marks || onServer && (class == nemesis.Clock || class == nemesis.Amnesia || step.For == "")
	}
	return alone, marks
}

// bystanders returns the clients that no fault among the steps touches.
func bystanders(steps []scenarios.Step) []string {
	return slices.DeleteFunc(slices.Clone(clients), func(client string) bool {
		return slices.ContainsFunc(steps, func(s scenarios.Step) bool {
			return slices.Contains(s.Target, client) || s.At != nil && s.At.Client == client
		})
	})
}
