package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/workloads"
)

// App is the user's own program, which runs unmodified, one process for each client.
type App struct {
	Start     string            `yaml:"start,omitempty"` // It is left out for a job.
	Env       map[string]string `yaml:"env,omitempty"`
	Operation Operation         `yaml:"operation"`
}

// Operation is one use of an application: a request to a service, or one run of a job.
type Operation struct {
	HTTP    string            `yaml:"http,omitempty"` // a method and a path
	Body    string            `yaml:"body,omitempty"`
	Headers map[string]string `yaml:"headers,omitempty"`
	Run     string            `yaml:"run,omitempty"`
	Timeout span.Span         `yaml:"timeout,omitempty"`
}

// Invariant is a query that must give true once all is quiet.
type Invariant struct {
	Name   string `yaml:"name,omitempty"`
	Server string `yaml:"server,omitempty"`
	Query  string `yaml:"query"`
}

// Server is one of an application's servers.
type Server struct {
	Name     string
	Backend  backend.Spec
	Setup    string // the text itself
	Settings Params
}

// NodeName returns what a scenario calls one of the server's processes.
func (s Server) NodeName(process string) string {
	if len(s.Backend.ServerNames(s.Backend.MinNodes)) == 1 {
		return s.Name
	}
	return s.Name + "." + process
}

// Limits on an application, far above any real one.
const (
	maxServers    = 8
	maxInvariants = 100
	maxSetup      = 64 << 20
)

// usualStory is what an application with no steps is run with.
var usualStory = Steps{Load{Operations: 3}}

var serverName = regexp.MustCompile(`^[a-zA-Z][\w-]{0,39}$`)

// planApp takes the place of choosing a lock, a backend and a workload.
func (p *Plan) planApp(backends []backend.Spec) error {
	for _, field := range [][2]string{
		{"lock", p.Lock}, {"driver", p.Driver}, {"backend", p.Backend}, {"workload", p.Workload}, {"store", p.Store}, {"storage", p.Storage}, {"guard", p.Guard},
	} {
		if field[1] != "" {
			return p.Wrong(field[0], fmt.Errorf("an app has its own lock and data, so it takes no %s; its backends go under servers", field[0]))
		}
	}
	if p.Nodes != 0 || len(p.Share) > 0 {
		return p.Wrong("app", errors.New("an app takes no nodes and no share: each server has one node, and each client one process"))
	}
	if p.WorkloadKind = workloads.Bare; len(p.Steps) == 0 {
		p.Steps = usualStory
	}
	if err := cmp.Or(p.checkDriverDir(), p.checkOperation()); err != nil {
		return err
	}
	if err := p.chooseServers(backends); err != nil {
		return err
	}
	return p.checkInvariants()
}

var request = regexp.MustCompile(`^[A-Za-z]+\s+/\S*$`)

func (p *Plan) checkOperation() error {
	var err error
	switch op := p.App.Operation; {
	case (op.HTTP == "") == (op.Run == ""):
		err = errors.New("the operation needs either http, such as `http: POST /buy`, or run, such as `run: python3 nightly.py`")
	case op.HTTP != "" && !request.MatchString(strings.TrimSpace(op.HTTP)):
		err = fmt.Errorf("http is a method and a path, such as `POST /buy`, and goes to the app's own port; not %.60q", op.HTTP)
	case op.HTTP != "" && p.App.Start == "":
		err = errors.New("an http operation needs start, the command that runs the service")
	case op.Run != "" && op.Body+strings.Join(slices.Collect(maps.Keys(op.Headers)), "") != "":
		err = errors.New("body and headers go with http, and not with run")
	}
	return p.Wrong("app.operation", err)
}

func (p *Plan) chooseServers(backends []backend.Spec) error {
	if len(p.Servers) == 0 || len(p.Servers) > maxServers {
		return p.Wrong("app", fmt.Errorf("an app needs 1 to %d servers, each with a name and a backend, such as `servers: {db: postgres}`", maxServers))
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(p.Servers)) {
		spec, err := suggest.Find("backend", p.Servers[name], backends, func(b backend.Spec) string { return b.Name })
		if !serverName.MatchString(name) || slices.Contains(reservedNames, strings.ToLower(name)) {
			err = fmt.Errorf("%.60q cannot name a server: use up to 40 letters, digits and dashes, and none of %v", name, reservedNames)
		}
		if err != nil {
			return p.Wrong("servers."+strings.ToLower(name), err)
		}
		p.AppServers, names = append(p.AppServers, Server{Name: name, Backend: spec}), append(names, spec.Name)
	}
	p.AppBackends = strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "+")
	for _, name := range slices.Sorted(maps.Keys(p.Setup)) {
		server, err := p.queriedServer(name)
		if err == nil {
			server.Setup, err = p.readSetup(p.Setup[name])
		}
		if err != nil {
			return p.Wrong("setup."+strings.ToLower(name), err)
		}
	}
	return nil
}

// queriedServer finds a server that takes a setup and queries. With no name, there must be only one.
func (p *Plan) queriedServer(name string) (*Server, error) {
	if name == "" && len(p.AppServers) > 1 {
		return nil, errors.New("say which server the invariant asks, with server")
	}
	names := namesOf(p.AppServers, func(s Server) string { return s.Name })
	name, err := suggest.Word("server", cmp.Or(name, names[0]), names)
	if err != nil {
		return nil, err
	}
	server := &p.AppServers[slices.Index(names, name)]
	if !server.Backend.Queries {
		return nil, fmt.Errorf("%s is %s, which takes no setup and no queries; keep the data in Redis, MySQL or PostgreSQL", name, server.Backend.Name)
	}
	return server, nil
}

// readSetup takes a value for a file's name, unless it has several words and names none.
func (p *Plan) readSetup(value string) (string, error) {
	path := value
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.DriverDir, value)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && len(strings.Fields(value)) > 1 && !strings.HasSuffix(strings.ToLower(value), ".sql"):
		return value, nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > maxSetup:
		return "", fmt.Errorf("%s must be a file of up to 64 MiB", path)
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data), err
}

func (p *Plan) checkInvariants() error {
	if len(p.Invariants) == 0 || len(p.Invariants) > maxInvariants {
		return p.Wrong("app", fmt.Errorf("an app needs 1 to %d invariants, each a query that must give true: they are all that it is judged by", maxInvariants))
	}
	p.Invariants = slices.Clone(p.Invariants)
	for i := range p.Invariants {
		invariant := &p.Invariants[i]
		server, err := p.queriedServer(invariant.Server)
		if err == nil && strings.TrimSpace(invariant.Query) == "" {
			err = errors.New("it needs a query")
		}
		if invariant.Name = cmp.Or(invariant.Name, fmt.Sprint("invariant ", i+1)); err != nil {
			return p.Wrong("invariants", fmt.Errorf("%q: %w", invariant.Name, err))
		}
		invariant.Server = server.Name
	}
	return nil
}

// checkAppStep refuses what only a lock can be asked.
func checkAppStep(step Step) error {
	if ModeOf(step) != "" {
		return errors.New("an app takes its own locks, so its operation has no mode")
	}
	switch step := step.(type) {
	case Acquire, Release, Extend, Check, Cancel, Keep, Occupy, Fill:
		return fmt.Errorf("%s is a call on a lock; an app has run, load and the faults", step.form().verb)
	case Run:
		if step.Until != "" && step.Until != workloads.Done || step.Key != "" {
			return errors.New("an app's operation has no key and no points; to stop it at a command, use hold with at")
		}
	}
	return nil
}
