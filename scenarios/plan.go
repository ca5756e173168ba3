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
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/rows"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads"
	"github.com/lockpick/lockpick/workloads/store"
)

// Plan is a scenario that has been checked, with every default filled in.
type Plan struct {
	*Scenario
	LockKind     *locks.Kind // nil for a driver
	BackendSpec  backend.Spec
	WorkloadKind *workloads.Workload
	StoreMode    store.Mode
	Settings     *Settings
	ClientNames  []string
	AppServers   []Server // in the order of their names
	AppBackends  string   // theirs, as in postgres+redis

	anyWorkload bool         // The scenario names none, and the driver's caps are yet to choose it.
	storageSpec backend.Spec // zero for a store in memory
}

// Planner checks scenarios against the locks and backends that there are.
type Planner struct {
	Locks    []locks.Kind
	Backends []backend.Spec
}

// InMemory is the storage that is no database.
const InMemory = "memory"

func storages() []string { return append([]string{InMemory}, texts(rows.Dialects)...) }

// The values of a scenario's guard.
const (
	GuardCheck = "check"
	GuardNone  = "none"
)

// Plan checks a scenario, and leaves it as it was.
func (r Planner) Plan(s *Scenario) (*Plan, error) {
	resolved := *s
	p := &Plan{Scenario: &resolved}
	checks := []func() error{
		func() error { return p.chooseLock(r.Locks) },
		func() error { return p.chooseBackend(r.Backends) },
		func() error { return p.chooseWorkload(r.Backends) },
	}
	if p.App != nil {
		checks = []func() error{func() error { return p.planApp(r.Backends) }}
	}
	for _, check := range append(checks, p.checkServerSettings, p.nameClients, p.settleParams, p.checkVariables, p.checkSteps, p.checkParams, p.checkExpectations) {
		if err := check(); err != nil {
			return nil, err
		}
	}
	p.Settings.used = nil
	return p, nil
}

// Wrong blames a field of the file. It returns nil for a nil error.
func (s *Scenario) Wrong(path string, err error) error {
	if err == nil {
		return nil
	}
	return &InputError{s.source, s.lines[path], err}
}

// FindLock returns a built-in lock. Its name may carry its folder, as in flawed/redis-no-ttl.
func (r Planner) FindLock(name string) (locks.Kind, error) { return findLock(r.Locks, name) }

func findLock(kinds []locks.Kind, name string) (locks.Kind, error) {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "flawed/"), "lib/")
	return suggest.Find("lock", name, kinds, func(k locks.Kind) string { return k.Name })
}

func (p *Plan) chooseLock(kinds []locks.Kind) error {
	switch {
	case len(p.Servers)+len(p.Setup)+len(p.Invariants) > 0:
		return &InputError{p.source, max(p.lines["servers"], p.lines["setup"], p.lines["invariants"]), errors.New("servers, setup and invariants go with app, the program to run")}
	case p.Lock != "" && p.Driver != "":
		return p.Wrong("driver", errors.New("give a lock or a driver, not both"))
	case p.Driver != "":
		return p.checkDriverDir()
	case p.Lock == "":
		return &InputError{p.source, 1, errors.New("name a lock (see `lockpick list locks`) or a driver, or give an app")}
	}
	kind, err := findLock(kinds, p.Lock)
	p.LockKind, p.Lock = &kind, kind.Name
	return p.Wrong("lock", err)
}

func (p *Plan) chooseBackend(known []backend.Spec) (err error) {
	var offered []string
	if p.LockKind != nil {
		offered = p.LockKind.Backends
	} else if p.Backend == "" {
		return p.Wrong("driver", errors.New("a driver needs a backend"))
	}
	if p.Backend == "" {
		p.Backend = append(slices.Clip(offered), known[0].Name)[0]
	}
	if p.BackendSpec, err = suggest.Find("backend", p.Backend, known, func(b backend.Spec) string { return b.Name }); err != nil {
		return p.Wrong("backend", err)
	}
	if p.Backend = p.BackendSpec.Name; len(offered) > 0 && !slices.Contains(offered, p.Backend) {
		return p.Wrong("backend", fmt.Errorf("lock %s runs on %s, not on %s", p.Lock, strings.Join(offered, " or "), p.Backend))
	}
	if p.LockKind != nil {
		p.Nodes = cmp.Or(p.Nodes, p.LockKind.Nodes)
	}
	if p.Nodes = cmp.Or(p.Nodes, p.BackendSpec.Nodes); p.Nodes < p.BackendSpec.MinNodes || p.Nodes > p.BackendSpec.MaxNodes {
		return p.Wrong("nodes", fmt.Errorf("%s runs on %d to %d nodes, not on %d", p.Backend, p.BackendSpec.MinNodes, p.BackendSpec.MaxNodes, p.Nodes))
	}
	return nil
}

func (p *Plan) chooseWorkload(backends []backend.Spec) (err error) {
	if p.LockKind != nil {
		p.Workload = cmp.Or(p.Workload, p.LockKind.Workload, usualWorkload(p.LockKind.Caps, p.Storage).Name)
	}
	p.anyWorkload = p.Workload == ""
	p.WorkloadKind, err = suggest.Find("workload", cmp.Or(p.Workload, workloads.All[0].Name), workloads.All, func(w *workloads.Workload) string { return w.Name })
	if err != nil {
		return p.Wrong("workload", err)
	}
	p.StoreMode, err = suggest.Find("store", cmp.Or(p.Store, "plain"), store.Modes, func(m store.Mode) string { return m.Name })
	if err != nil {
		return p.Wrong("store", err)
	}
	p.Workload, p.Store = p.WorkloadKind.Name, p.StoreMode.Name
	if p.LockKind != nil && slices.Contains(p.LockKind.Caps, locks.CapStore) {
		p.Storage = cmp.Or(p.Storage, p.Backend)
	}
	if p.Storage, err = suggest.Word("storage", cmp.Or(p.Storage, InMemory), storages()); err != nil {
		return p.Wrong("storage", err)
	}
	if p.WorkloadKind == workloads.Pool && p.Storage != InMemory {
		return p.Wrong("storage", errors.New("the pool is kept in memory, so leave storage out"))
	}
	if i := slices.IndexFunc(backends, func(b backend.Spec) bool { return b.Name == p.Storage }); i >= 0 {
		p.storageSpec = backends[i]
	}
	p.Guard, err = suggest.Word("guard", cmp.Or(p.Guard, GuardCheck), []string{GuardCheck, GuardNone})
	return p.Wrong("guard", err)
}

var reservedNames = []string{history.Runner, history.Nemesis, nemesis.Store, nemesis.Leader, nemesis.Follower, nemesis.Nodes, nemesis.Clients}

// clientName also keeps names fit to be those of log files.
var clientName = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_.-]*$`)

func (p *Plan) nameClients() error {
	if len(p.Clients) == 0 {
		p.Clients = Names{"a", "b"}
	}
	p.ClientNames = p.Clients
	count, err := strconv.Atoi(p.Clients[0])
	if counted := err == nil && len(p.Clients) == 1; !counted {
		count = len(p.Clients)
	} else if count <= maxClients {
		p.ClientNames = nil
		for i := range count {
			p.ClientNames = append(p.ClientNames, "c"+strconv.Itoa(i+1))
		}
	}
	if count < 1 || count > maxClients {
		return p.Wrong("clients", fmt.Errorf("a run has 1 to %d clients, not %d", maxClients, count))
	}
	taken := slices.Concat(namesOf(p.farEnds(), strings.ToLower), reservedNames)
	for _, name := range p.ClientNames {
		if !clientName.MatchString(name) || utf8.RuneCountInString(name) > 40 {
			return p.Wrong("clients", fmt.Errorf("client name %.60q must be up to 40 letters, digits, dots and dashes", name))
		}
		if slices.Contains(taken, strings.ToLower(name)) {
			return p.Wrong("clients", fmt.Errorf("the name %q is taken; call the client something else", name))
		}
		taken = append(taken, strings.ToLower(name))
	}
	return p.checkShares()
}

func (p *Plan) checkShares() (err error) {
	p.Share = slices.Clone(p.Share)
	for i := range p.Share {
		if p.Share[i], err = words("client", p.Share[i], p.ClientNames); err != nil {
			return p.Wrong("share", err)
		}
	}
	if all := slices.Concat(p.Share...); len(slices.Compact(slices.Sorted(slices.Values(all)))) != len(all) {
		return p.Wrong("share", errors.New("a client can be in only one process"))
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
		if _, ours := defaults[strings.ToLower(name)]; ours || strings.EqualFold(name, Permits) || p.LockKind != nil {
			name = strings.ToLower(name)
		}
		params[name] = value
	}
	if p.Params = params; p.WorkloadKind != nil && p.WorkloadKind.Work != "" {
		params["work"] = cmp.Or(params["work"], p.WorkloadKind.Work)
	}
	var failed *paramError
	if p.Settings, failed = settle(params, 0); failed != nil {
		return p.Wrong("params."+failed.name, failed)
	}
	return nil
}

// checkParams runs after the steps, which may refer to parameters of their own.
func (p *Plan) checkParams() error {
	if p.LockKind == nil {
		return nil
	}
	known := slices.Concat(slices.Sorted(maps.Keys(defaults)), []string{Permits}, slices.Sorted(maps.Keys(p.LockKind.Params)), slices.Sorted(maps.Keys(p.Settings.used)))
	for _, name := range slices.Sorted(maps.Keys(p.Params)) {
		if !slices.Contains(known, name) {
			return p.Wrong("params."+name, suggest.Unknown("parameter", name, known))
		}
	}
	return p.checkRoom(p.LockKind.Caps)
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
			return p.Wrong("expect."+strings.ToLower(name), err)
		}
	}
	return nil
}
