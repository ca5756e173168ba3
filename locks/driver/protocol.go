// Package driver is the line protocol between the runner and a client process:
// Serve is the client's end, and Conn the runner's.
package driver

import "github.com/lockpick/lockpick/locks"

// Version is the version of the protocol.
const Version = 1

// Op is what a request asks for.
type Op string

// The ops.
const (
	Init    Op = "init"
	Acquire Op = "acquire"
	Check   Op = "check"
	Do      Op = "do"
	Extend  Op = "extend"
	Release Op = "release"
	Cancel  Op = "cancel"
	Time    Op = "time" // optional: the driver's wall clock, as evidence of a clock fault
)

// Result is a driver's answer.
type Result string

// The results.
const (
	OK          Result = "ok"
	Busy        Result = "busy"
	Held        Result = "held"
	Lost        Result = "lost"
	Rejected    Result = "rejected" // to a do, from a driver with the store cap
	Unknown     Result = "unknown"
	Unsupported Result = "unsupported"
)

// Request is one line from the runner.
type Request struct {
	ID int64 `json:"id"`
	Op Op    `json:"op"`

	Version   int               `json:"version,omitempty"`
	Backend   string            `json:"backend,omitempty"`
	Endpoints []string          `json:"endpoints,omitzero"`
	TTLMillis int64             `json:"ttl_ms,omitempty"`
	Params    map[string]string `json:"params,omitzero"`

	Grant      string        `json:"grant,omitempty"`
	Owner      string        `json:"owner,omitempty"`
	Key        string        `json:"key,omitempty"`
	WaitMillis *int64        `json:"wait_ms,omitempty"` // every acquire has it, even when zero
	Mode       locks.Mode    `json:"mode,omitempty"`
	Action     *locks.Action `json:"action,omitempty"`
	Target     int64         `json:"target,omitempty"` // the id of the request to cancel
}

// Reply is one line from the driver.
type Reply struct {
	ID     int64  `json:"id,omitempty"`
	Result Result `json:"result,omitempty"`
	Error  string `json:"error,omitempty"`

	Caps      []locks.Cap   `json:"caps,omitempty"`
	TTLMillis int64         `json:"ttl_ms,omitempty"` // to init: the real TTL, if the server changed it
	Token     string        `json:"token,omitempty"`
	Effect    *locks.Effect `json:"effect,omitempty"`
	UnixMilli int64         `json:"unix_ms,omitempty"` // to time

	// Queued makes the line a notice, with no id or result: the acquire with
	// this id has its place in a fair lock's queue.
	Queued int64 `json:"queued,omitempty"`
}
