// Package scenarios holds the scenario format, the catalogue and the runner.
package scenarios

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Scenario is a story to run against a lock, and the verdicts expected of it.
type Scenario struct {
	Name        string   `yaml:"name,omitempty"` // defaults to the file's name
	Title       string   `yaml:"title,omitempty"`
	Description string   `yaml:"description,omitempty"`
	Tags        Names    `yaml:"tags,omitempty,flow"`
	Twin        string   `yaml:"twin,omitempty"`
	Backend     string   `yaml:"backend,omitempty"`
	Nodes       int      `yaml:"nodes,omitempty"`
	Durable     bool     `yaml:"durable,omitempty"` // the servers sync every write to disk
	Lock        string   `yaml:"lock,omitempty"`
	Driver      string   `yaml:"driver,omitempty"`
	DriverDir   string   `yaml:"driver-dir,omitempty"` // relative to the file; defaults to the working folder
	Workload    string   `yaml:"workload,omitempty"`
	Store       string   `yaml:"store,omitempty"`
	Storage     string   `yaml:"storage,omitempty"`
	Guard       string   `yaml:"guard,omitempty"`
	Seed        int64    `yaml:"seed,omitempty"`
	Params      Params   `yaml:"params,omitempty,flow"`
	Clients     Names    `yaml:"clients,omitempty,flow"` // names, or how many
	Share       []Names  `yaml:"share,omitempty,flow"`   // clients in one process
	Steps       []Step   `yaml:"steps"`
	Expect      Expected `yaml:"expect,omitempty"`
	// Compare holds what others measured, to be shown beside our figure of that name.
	Compare map[string]string `yaml:"compare,omitempty"`
	// DriverDirInRepo is DriverDir from the top of the Git repository, so it holds wherever the file is copied.
	DriverDirInRepo string `yaml:"driver-dir-in-repo,omitempty"`

	source string         // the file, for errors
	lines  map[string]int // where each field is, by a path such as "params.ttl"

	absoluteDir bool // The file gave DriverDir as an absolute path.
}

// Names is a list of names. A single one needs no brackets.
type Names []string

// Params holds parameters as they were written.
type Params map[string]string

// Expected maps a property to one of expect.All.
type Expected map[string]string

// Step is one line of the story: a verb and its arguments.
type Step struct {
	Verb string
	Args
	line int
}

// Args holds the arguments of every verb. Each verb says which it takes.
type Args struct {
	Client     string `yaml:"client,omitempty"`
	Clients    Names  `yaml:"clients,omitempty"`
	Until      string `yaml:"until,omitempty"`
	Key        string `yaml:"key,omitempty"`
	Wait       Span   `yaml:"wait,omitempty"`
	Stale      bool   `yaml:"stale,omitempty"`
	Operations int    `yaml:"operations,omitempty"`

	Event    string `yaml:"event,omitempty"`
	Grants   int    `yaml:"grants,omitempty"`
	Refusals int    `yaml:"refusals,omitempty"`
	Classes  Names  `yaml:"classes,omitempty"`
	Faults   int    `yaml:"faults,omitempty"`
	Times    int    `yaml:"times,omitempty"`
	Steps    []Step `yaml:"steps,omitempty"`

	Target Names    `yaml:"target,omitempty"`
	From   Names    `yaml:"from,omitempty"`
	OneWay string   `yaml:"one-way,omitempty"`
	Delay  Span     `yaml:"delay,omitempty"`
	Jitter Span     `yaml:"jitter,omitempty"`
	By     Span     `yaml:"by,omitempty"`
	Rate   float64  `yaml:"rate,omitempty"`
	At     *Message `yaml:"at,omitempty,flow"`
	For    Span     `yaml:"for,omitempty"`
	Then   []Step   `yaml:"then,omitempty"` // run alongside the script once the fault strikes
}

// Message names the nth request or reply from now between a client and a node.
type Message struct {
	Client  string `yaml:"client"`
	Node    string `yaml:"node"`
	Request int    `yaml:"request,omitempty"`
	Reply   int    `yaml:"reply,omitempty"`
}

// MarshalYAML writes a step on one line, in its short form if it has one.
func (s Step) MarshalYAML() (any, error) {
	var args yaml.Node
	if err := args.Encode(s.Args); err != nil {
		return nil, err
	}
	if len(s.Steps)+len(s.Then) == 0 {
		args.Style = yaml.FlowStyle
	}
	if len(args.Content) == 0 {
		return s.Verb, nil
	}
	if v, err := findVerb(s.Verb); err == nil && len(args.Content) == 2 && args.Content[0].Value == v.short {
		args = *args.Content[1]
		args.Style |= yaml.FlowStyle
	}
	return map[string]*yaml.Node{s.Verb: &args}, nil
}

// MarshalYAML writes a single name without brackets.
func (n Names) MarshalYAML() (any, error) {
	if len(n) == 1 {
		return n[0], nil
	}
	return []string(n), nil
}

// String returns the step as a scenario would spell it.
func (s Step) String() string {
	if len(s.Steps) > 0 {
		return s.Verb + ": " + strconv.Itoa(s.Times) + " times"
	}
	s.Then = nil
	text, err := yaml.Marshal(s)
	if err != nil {
		return s.Verb
	}
	return string(bytes.TrimSpace(text))
}

// YAML returns the scenario as a file.
func (s *Scenario) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(s)
	return out.Bytes(), err
}

// Source returns the name or path by which Find finds the scenario.
func (s *Scenario) Source() string { return s.source }

// twinSource returns the name or path by which Find finds the twin: a file beside
// the scenario's own, if there is one, comes before the catalogue.
func (s *Scenario) twinSource() string {
	if s.Twin == "" || !isYAML(s.source) {
		return s.Twin
	}
	for _, extension := range []string{"", ".yaml", ".yml"} {
		path := filepath.Join(filepath.Dir(s.source), s.Twin+extension)
		if _, err := os.Stat(path); err == nil && isYAML(path) {
			return path
		}
	}
	return s.Twin
}

// IsFault reports whether the step injects, heals or waits for a fault.
func (s Step) IsFault() bool {
	v, err := findVerb(s.Verb)
	return err == nil && v.fault || s.Event != ""
}
