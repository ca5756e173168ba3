package compare

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
)

var (
	//go:embed faults.yaml
	faultsYAML string
	//go:embed benchmarks.yaml
	benchmarksYAML string
)

// story is one column, told in as many ways as the shapes of backend call for.
type story struct {
	comparison.Story
	tellings []*scenarios.Scenario
}

func loadStories(file, text string) (stories []*story, columns []comparison.Story, err error) {
	for document := range strings.SplitSeq(text, "\n---\n") {
		s, err := scenarios.Parse(file, []byte(document))
		if err != nil {
			return nil, nil, err
		}
		if len(columns) == 0 || columns[len(columns)-1].Name != s.Name {
			column := comparison.Story{Name: s.Name, Title: s.Title, Description: s.Description}
			stories, columns = append(stories, &story{Story: column}), append(columns, column)
		}
		last := stories[len(stories)-1]
		last.tellings = append(last.tellings, s)
	}
	return stories, columns, nil
}

// shapeOf says how a backend's nodes relate, which decides what a server fault means for it.
func shapeOf(p *scenarios.Plan) string {
	if topology := p.BackendSpec.Topology; topology != backend.Independent {
		return string(topology)
	}
	if len(p.BackendSpec.Helpers) > 0 {
		return "fronted" // The node only stands before the helper that has the data.
	}
	return fmt.Sprintf("%s-%d", backend.Independent, p.Nodes)
}

// scenario returns the story as told for a lock. The last telling suits any shape.
func (s *story) scenario(e *entrant, store comparison.Store) *scenarios.Scenario {
	told := *s.tellings[len(s.tellings)-1]
	if i := slices.IndexFunc(s.tellings, func(t *scenarios.Scenario) bool { return slices.Contains(t.Tags, e.shape) }); i >= 0 {
		told = *s.tellings[i]
	}
	told.Name = strings.Join([]string{e.folder(), s.Name, string(store)}, "-")
	told.Title = fmt.Sprintf("%s: %s on the %s store", s.Title, e.Name, store)
	told.Description, told.Tags, told.Store = s.Description, nil, string(store)
	told.Lock, told.Driver, told.Backend, told.Nodes = e.usual.Lock, e.usual.Driver, e.usual.Backend, cmp.Or(told.Nodes, e.usual.Nodes)
	told.Params, told.ServerSettings = merged(told.Params, e.usual.Params), e.usual.ServerSettings
	if e.Can(string(locks.CapStore)) {
		told.Storage = told.Backend
	}
	if e.Control {
		told.Steps = slices.DeleteFunc(slices.Clone(told.Steps), func(step scenarios.Step) bool { return missesControl(step, e.usual.Clients) })
		told.Description += " With no lock there is no server to strike or to be cut off from, so any such fault is left out."
	}
	return &told
}

// merged returns the parameters with those that the user set in their place.
func merged(params, set scenarios.Params) scenarios.Params {
	all := scenarios.Params{}
	maps.Copy(all, params)
	maps.Copy(all, set)
	return all
}

// missesControl reports whether a step is a fault that a client with no server would never feel.
// One that did not bite would leave the run inconclusive.
func missesControl(step scenarios.Step, clients []string) bool {
	switch step := step.(type) {
	case scenarios.Inject:
		class := step.Fault.Kind().Class
		return class != nemesis.PauseClass && class != nemesis.CrashClass || !allClients(step.Target, clients)
	case scenarios.Heal:
		return !allClients(step.Target, clients)
	}
	return scenarios.AboutFaults(step)
}

func allClients(targets, clients []string) bool {
	return !slices.ContainsFunc(targets, func(target string) bool { return !slices.Contains(clients, target) })
}

// sparesServers reports whether a plan's faults touch only its clients, so that it can share servers.
func sparesServers(p *scenarios.Plan) bool {
	return !slices.ContainsFunc(scenarios.OfType[scenarios.Inject](p.Steps), func(f scenarios.Inject) bool { return !allClients(f.Target, p.Clients) })
}
