package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads"
	"github.com/lockpick/lockpick/workloads/store"
)

// Plan is a scenario that has been checked, with every default filled in.
type Plan struct {
	*Scenario
	lock     *locks.Kind // nil for a driver
	backend  cluster.Backend
	workload *workloads.Workload
	mode     store.Mode
	settings *settings
	clients  []string
}

// The values of a scenario's guard.
const (
	guardCheck = "check"
	guardNone  = "none"
)

// Plan checks a scenario, and leaves it as it was.
func (r *Runner) Plan(s *Scenario) (*Plan, error) {
	resolved := *s
	p := &Plan{Scenario: &resolved}
	for _, check := range []func() error{
		func() error { return p.chooseLock(r.Locks) },
		p.chooseBackend, p.chooseWorkload, p.nameClients, p.settleParams,
		p.checkSteps, p.checkParams, p.checkExpectations,
	} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	p.settings.used = nil
	return p, nil
}

// wrong blames a field of the file. It returns nil for a nil error.
func (s *Scenario) wrong(path string, err error) error {
	if err == nil {
		return nil
	}
	return &InputError{s.source, s.lines[path], err}
}

// FindLock returns a built-in lock. Its name may carry its folder, as in flawed/redis-no-ttl.
func (r *Runner) FindLock(name string) (locks.Kind, error) { return findLock(r.Locks, name) }

func findLock(kinds []locks.Kind, name string) (locks.Kind, error) {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "flawed/"), "lib/")
	return suggest.Find("lock", name, kinds, func(k locks.Kind) string { return k.Name })
}

func (p *Plan) chooseLock(kinds []locks.Kind) error {
	switch {
	case p.Lock != "" && p.Driver != "":
		return p.wrong("driver", errors.New("give a lock or a driver, not both"))
	case p.Driver != "":
		return p.checkDriverDir()
	case p.Lock == "":
		return &InputError{p.source, 1, errors.New("name a lock (see `lockpick list locks`) or a driver")}
	}
	kind, err := findLock(kinds, p.Lock)
	p.lock, p.Lock = &kind, kind.Name
	return p.wrong("lock", err)
}

func (p *Plan) chooseBackend() (err error) {
	var offered []string
	if p.lock != nil {
		offered = p.lock.Backends
	} else if p.Backend == "" {
		return p.wrong("driver", errors.New("a driver needs a backend"))
	}
	if p.Backend == "" {
		p.Backend = append(slices.Clip(offered), backends.All[0].Name)[0]
	}
	if p.backend, err = backends.Find(p.Backend); err != nil {
		return p.wrong("backend", err)
	}
	if p.Backend = p.backend.Name; len(offered) > 0 && !slices.Contains(offered, p.Backend) {
		return p.wrong("backend", fmt.Errorf("lock %s runs on %s, not on %s", p.Lock, strings.Join(offered, " or "), p.Backend))
	}
	if p.lock != nil {
		p.Nodes = cmp.Or(p.Nodes, p.lock.Nodes)
	}
	if p.Nodes = cmp.Or(p.Nodes, p.backend.Nodes); p.Nodes < p.backend.MinNodes || p.Nodes > p.backend.MaxNodes {
		return p.wrong("nodes", fmt.Errorf("%s runs on %d to %d nodes, not on %d", p.Backend, p.backend.MinNodes, p.backend.MaxNodes, p.Nodes))
	}
	return nil
}

func (p *Plan) chooseWorkload() (err error) {
	p.workload, err = suggest.Find("workload", cmp.Or(p.Workload, "inventory"), workloads.All, func(w *workloads.Workload) string { return w.Name })
	if err != nil {
		return p.wrong("workload", err)
	}
	p.mode, err = suggest.Find("store", cmp.Or(p.Store, "plain"), store.Modes, func(m store.Mode) string { return m.Name })
	if err != nil {
		return p.wrong("store", err)
	}
	p.Workload, p.Store = p.workload.Name, p.mode.Name
	if p.lock != nil && slices.Contains(p.lock.Caps, locks.CapStore) {
		p.Storage = cmp.Or(p.Storage, p.Backend)
	}
	if p.Storage, err = suggest.Word("storage", cmp.Or(p.Storage, inMemory), storages()); err != nil {
		return p.wrong("storage", err)
	}
	p.Guard, err = suggest.Word("guard", cmp.Or(p.Guard, guardCheck), []string{guardCheck, guardNone})
	return p.wrong("guard", err)
}

// clientName also keeps names fit to be those of log files.
var clientName = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_.-]*$`)

func (p *Plan) servers() []string {
	return slices.Concat(cluster.NodeNames(p.Nodes), p.backend.Helpers)
}

func (p *Plan) nameClients() error {
	if len(p.Clients) == 0 {
		p.Clients = Names{"a", "b"}
	}
	p.clients = p.Clients
	count, err := strconv.Atoi(p.Clients[0])
	if counted := err == nil && len(p.Clients) == 1; !counted {
		count = len(p.Clients)
	} else if count <= maxClients {
		p.clients = nil
		for i := range count {
			p.clients = append(p.clients, "c"+strconv.Itoa(i+1))
		}
	}
	if count < 1 || count > maxClients {
		return p.wrong("clients", fmt.Errorf("a run has 1 to %d clients, not %d", maxClients, count))
	}
	taken := append(p.servers(), history.Runner, history.Nemesis, nemesis.Store, nemesis.Leader, nemesis.Follower, nemesis.Nodes, nemesis.Clients)
	for _, name := range p.clients {
		if !clientName.MatchString(name) || utf8.RuneCountInString(name) > 40 {
			return p.wrong("clients", fmt.Errorf("client name %.60q must be up to 40 letters, digits, dots and dashes", name))
		}
		if slices.Contains(taken, strings.ToLower(name)) {
			return p.wrong("clients", fmt.Errorf("the name %q is taken; call the client something else", name))
		}
		taken = append(taken, strings.ToLower(name))
	}
	return p.checkShares()
}

func (p *Plan) checkShares() (err error) {
	p.Share = slices.Clone(p.Share)
	for i := range p.Share {
		if p.Share[i], err = words("client", p.Share[i], p.clients); err != nil {
			return p.wrong("share", err)
		}
	}
	if all := slices.Concat(p.Share...); len(slices.Compact(slices.Sorted(slices.Values(all)))) != len(all) {
		return p.wrong("share", errors.New("a client can be in only one process"))
	}
	return nil
}

// words returns a copy of names in their known spelling.
func words(what string, names Names, known []string) (spelled Names, err error) {
	spelled = slices.Clone(names)
	for i, name := range names {
		if spelled[i], err = suggest.Word(what, name, known); err != nil {
			return nil, err
		}
	}
	return spelled, nil
}

func (p *Plan) settleParams() error {
	params := Params{}
	for name, value := range p.Params {
		// A driver's own parameters reach it as they were written.
		if _, ours := defaults[strings.ToLower(name)]; ours || p.lock != nil {
			name = strings.ToLower(name)
		}
		params[name] = value
	}
	p.Params = params
	var failed *paramError
	if p.settings, failed = settle(params, 0); failed != nil {
		return p.wrong("params."+failed.name, failed)
	}
	return nil
}

// checkParams runs after the steps, which may refer to parameters of their own.
func (p *Plan) checkParams() error {
	if p.lock == nil {
		return nil
	}
	known := slices.Concat(slices.Sorted(maps.Keys(defaults)), slices.Sorted(maps.Keys(p.lock.Params)), slices.Sorted(maps.Keys(p.settings.used)))
	for _, name := range slices.Sorted(maps.Keys(p.Params)) {
		if !slices.Contains(known, name) {
			return p.wrong("params."+name, suggest.Unknown("parameter", name, known))
		}
	}
	return nil
}

func (p *Plan) checkExpectations() error {
	written := p.Expect
	p.Expect = Expected{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		property, err := suggest.Word("property", checker.Property(name), checker.Properties())
		if err == nil {
			p.Expect[string(property)], err = suggest.Word("verdict", written[name], expect.All)
		}
		if err != nil {
			return p.wrong("expect."+strings.ToLower(name), err)
		}
	}
	return nil
}
