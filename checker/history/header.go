package history

import "time"

// Format and Version mark a history as ours, and say how new it is.
const (
	Format  = "lockpick"
	Version = 1
)

// Header is the first line of a history. Reports read it; the checker never does.
type Header struct {
	Format   string            `json:"format"`
	Version  int               `json:"version"`
	Started  time.Time         `json:"started,omitzero"`
	Seed     int64             `json:"seed"`
	Params   map[string]string `json:"params,omitempty"`
	Servers  []Server          `json:"servers,omitempty"`
	Scenario Scenario          `json:"scenario,omitzero"`
}

// Server describes one node of a run.
type Server struct {
	Name    string `json:"name"`
	Product string `json:"product"` // such as "redis", or "miniredis (stand-in)"
	Version string `json:"version"`
	Runtime string `json:"runtime"` // local, embedded or docker
	Image   string `json:"image,omitempty"`
	StandIn bool   `json:"stand_in,omitempty"`
}

// Scenario says what was run, so that a report can be rebuilt from the history.
type Scenario struct {
	Name        string            `json:"name,omitempty"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Backend     string            `json:"backend,omitempty"`
	Lock        string            `json:"lock,omitempty"` // a built-in lock's name, or a driver's command
	App         string            `json:"app,omitempty"`  // an application's command
	Workload    string            `json:"workload,omitempty"`
	Store       string            `json:"store,omitempty"`
	Twin        string            `json:"twin,omitempty"`    // the scenario that shows the remedy
	Expect      map[string]string `json:"expect,omitempty"`  // property to verdict, either or not-refuted
	Compare     map[string]string `json:"compare,omitempty"` // a figure's name to what others measured
	Command     string            `json:"command,omitempty"` // reruns it
}
