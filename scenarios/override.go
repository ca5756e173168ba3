package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Overrides are changes to a scenario from the command line.
type Overrides struct {
	Lock, Driver string
	Backend      string
	Nodes        int
	Store        string
	Storage      string
	Set          []string // name=value
	Settings     []string // the same, for the servers
}

// Override returns a changed copy of a scenario. Any change drops its
// expectations, and the description that explains them.
func (r Planner) Override(original *Scenario, o Overrides) (*Scenario, error) {
	s := *original
	if o.Lock+o.Driver+o.Backend+o.Store+o.Storage == "" && o.Nodes == 0 && len(o.Set)+len(o.Settings) == 0 {
		return &s, nil
	}
	s.Params, s.lines = maps.Clone(s.Params), maps.Clone(s.lines)
	s.Expect, s.Twin = nil, ""
	s.Description = fmt.Sprintf("The steps of %s, with other settings and no expectations.", s.Name)
	s.Title = cmp.Or(s.Title, s.Name) + " (modified)"
	if o.Lock != "" || o.Driver != "" {
		if err := r.swapLock(&s, o); err != nil {
			return nil, &InputError{Err: err}
		}
	}
	if o.Backend != "" && !strings.EqualFold(o.Backend, s.Backend) {
		s.Backend, s.Nodes, s.ServerSettings = o.Backend, 0, nil
	}
	s.Nodes, s.Store, s.Storage = cmp.Or(o.Nodes, s.Nodes), cmp.Or(o.Store, s.Store), cmp.Or(o.Storage, s.Storage)
	for path, given := range map[string]bool{"backend": o.Backend != "", "nodes": o.Nodes != 0, "store": o.Store != "", "storage": o.Storage != ""} {
		if given {
			delete(s.lines, path) // the file is not to blame
		}
	}
	for _, assignment := range o.Set {
		if err := s.set(assignment); err != nil {
			return nil, &InputError{Err: err}
		}
	}
	for _, assignment := range o.Settings {
		if err := s.setOnServers(assignment); err != nil {
			return nil, &InputError{Err: err}
		}
	}
	return &s, nil
}

// Adhoc returns a scenario with no steps for the lock, backend and parameters given.
// params are the caller's defaults.
func (r Planner) Adhoc(name string, params Params, o Overrides) (*Scenario, error) {
	switch {
	case (o.Lock == "") == (o.Driver == ""):
		return nil, &InputError{Err: errors.New("give either --lock NAME or --driver CMD")}
	case o.Driver != "" && o.Backend == "":
		return nil, &InputError{Err: errors.New("--driver needs --backend, to say which servers it talks to")}
	}
	s, err := r.Override(&Scenario{Name: name, Params: params}, o)
	if err == nil {
		s.Title, s.Description = "", ""
	}
	return s, err
}

// swapLock moves to the new lock's own backend if it cannot run on the scenario's.
func (r Planner) swapLock(s *Scenario, o Overrides) error {
	var next map[string]string
	if o.Lock != "" {
		kind, err := r.FindLock(o.Lock)
		if err != nil {
			return err
		}
		if len(kind.Backends) > 0 && !slices.Contains(kind.Backends, strings.ToLower(s.Backend)) {
			s.Backend, s.Nodes, s.ServerSettings = "", 0, nil
		}
		next = kind.Params
	}
	if old, err := r.FindLock(s.Lock); err == nil {
		maps.DeleteFunc(s.Params, func(name, _ string) bool { return old.Params[name] != "" && next[name] == "" })
		if o.Driver != "" && s.Backend == "" && len(old.Backends) > 0 {
			s.Backend = old.Backends[0]
		}
	}
	s.Lock, s.Driver, s.DriverDir, s.absoluteDir = o.Lock, o.Driver, "", false
	return nil
}

func (s *Scenario) set(assignment string) (err error) {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok || name == "" {
		return fmt.Errorf("--set %s: write name=value, such as ttl=30s", assignment)
	}
	lower := strings.ToLower(name)
	delete(s.lines, lower)
	delete(s.lines, "params."+lower)
	switch lower {
	case "guard":
		s.Guard = value
	case "workload":
		s.Workload = value
	case "clients":
		s.Clients = strings.Split(value, ",")
	case "durable":
		if s.Durable, err = strconv.ParseBool(value); err != nil {
			return fmt.Errorf("--set %s: durable must be true or false", assignment)
		}
	case "nodes":
		if s.Nodes, err = strconv.Atoi(value); err != nil {
			return fmt.Errorf("--set %s: nodes must be a whole number", assignment)
		}
	default:
		if s.Params == nil {
			s.Params = Params{}
		}
		maps.DeleteFunc(s.Params, func(old, _ string) bool { return strings.EqualFold(old, name) })
		s.Params[name] = value
	}
	return nil
}
