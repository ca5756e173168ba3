// Package scenarios is the scenario format: its steps, YAML and schema, and the catalogue. It runs nothing.
package scenarios

import (
	"os"
	"path/filepath"
)

// Scenario is a story to run against a lock, and the verdicts expected of it.
type Scenario struct {
	Name           string            `yaml:"name,omitempty"` // defaults to the file's name
	Title          string            `yaml:"title,omitempty"`
	Description    string            `yaml:"description,omitempty"`
	Tags           Names             `yaml:"tags,omitempty,flow"`
	Twin           string            `yaml:"twin,omitempty"`
	Backend        string            `yaml:"backend,omitempty"`
	Nodes          int               `yaml:"nodes,omitempty"`
	Durable        bool              `yaml:"durable,omitempty"` // the servers sync every write to disk
	ServerSettings Params            `yaml:"settings,omitempty,flow"`
	Lock           string            `yaml:"lock,omitempty"`
	Driver         string            `yaml:"driver,omitempty"`
	DriverDir      string            `yaml:"driver-dir,omitempty"`   // relative to the file; defaults to the working folder, and for an app to the file's
	Servers        map[string]string `yaml:"servers,omitempty,flow"` // an app's: name to backend
	Setup          map[string]string `yaml:"setup,omitempty"`        // by server: a file, or the text itself
	App            *App              `yaml:"app,omitempty"`
	Invariants     []Invariant       `yaml:"invariants,omitempty"`
	Workload       string            `yaml:"workload,omitempty"`
	Store          string            `yaml:"store,omitempty"`
	Storage        string            `yaml:"storage,omitempty"`
	Guard          string            `yaml:"guard,omitempty"`
	Seed           int64             `yaml:"seed,omitempty"`
	Params         Params            `yaml:"params,omitempty,flow"`
	Clients        Names             `yaml:"clients,omitempty,flow"` // names, or how many
	Share          []Names           `yaml:"share,omitempty,flow"`   // clients in one process
	Steps          Steps             `yaml:"steps"`
	Expect         Expected          `yaml:"expect,omitempty"`
	// Compare holds what others measured, to be shown beside our figure of that name.
	Compare map[string]string `yaml:"compare,omitempty"`
	// DriverDirInRepo is DriverDir from the top of the Git repository, so it holds wherever the file is copied.
	DriverDirInRepo string `yaml:"driver-dir-in-repo,omitempty"`

	source    string         // the file, for errors
	lines     map[string]int // where each field is, by a path such as "params.ttl"
	stepLines []int          // where each step is, nested ones too, in order

	absoluteDir bool // The file gave DriverDir as an absolute path.
}

// Names is a list of names. A single one needs no brackets.
type Names []string

// Params holds parameters as they were written.
type Params map[string]string

// Expected maps a property to one of expect.All.
type Expected map[string]string

// Source returns the name or path by which Find finds the scenario.
func (s *Scenario) Source() string { return s.source }

// TwinSource returns the name or path by which Find finds the twin: a file beside
// the scenario's own, if there is one, comes before the catalogue.
func (s *Scenario) TwinSource() string {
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
