// Package history holds the events of a run and the files that they are saved in.
package history

import "time"

// Type is the phase of an operation, as in Jepsen.
type Type string

// An operation is an Invoke followed by at most one completion with the same
// process, function and grant. Events that stand alone have the type Info.
const (
	Invoke Type = "invoke"
	OK     Type = "ok"   // it happened
	Fail   Type = "fail" // it did not happen: busy, lost or rejected
	Info   Type = "info" // nobody knows
)

// Func says what an event is about.
type Func string

// Calls on the lock. Each carries Key and Grant, and the process is the owner.
const (
	Acquire Func = "acquire" // invoke has Wait (0 is a try) and perhaps Mode; ok may have Token; fail is busy
	Queued  Func = "queued"  // alone: the lock says that this acquire has its place in the queue
	Cancel  Func = "cancel"  // alone: the runner asked the driver to give up this acquire, or its release
	Check   Func = "check"   // invoke may have Probe; ok is held, fail is lost
	Extend  Func = "extend"  // fail is lost
	Release Func = "release" // fail is lost; a stale handle may be released again
)

// Calls on the protected store. Each carries Key and Grant, and fail means
// rejected. A key's record has a number N and a Version, which starts at 0 and
// rises by one with each write or effect that the store takes.
const (
	Read   Func = "read"   // ok has N and Version; the Grant is empty outside the lock
	Write  Func = "write"  // invoke has N; ok has the N and Version stored, and Base
	Apply  Func = "apply"  // a job's effect or a cache rebuild; ok has Version and Base, or Duplicate
	Commit Func = "commit" // settles the grant's Pending writes; fail means rolled back
	Borrow Func = "borrow" // takes a connection from a pool; ok has the N that are left, below 0 if it is overdrawn
	Return Func = "return" // gives it back; ok has N
)

// Whole operations of a workload, from before the acquire to after the release.
// Each carries Key and the Grant that it asks for. Fail means that it changed
// nothing; info, that it may have.
const (
	Purchase Func = "purchase" // ok has Done and N (the stock left), or neither when sold out
	Job      Func = "job"      // ok has Done when this run applied the effect
	Fetch    Func = "fetch"    // ok has Done when this fetch rebuilt the entry
	Query    Func = "query"    // uses a connection of a pool
	Report   Func = "report"   // reads the stock twice, as a reader
	Term     Func = "term"     // stands for election and then leads; each duty is an Apply
)

// Events of an application, whose clients declare the cap Application. It makes no calls on a lock.
const (
	// Operation is one request to a service or one run of a job, with Text. Fail is a refusal, such as a 4xx.
	Operation Func = "operation"
	// Invariant stands alone, as ok or fail, with its Name, its server as Node, its query as Text, and Result.
	Invariant Func = "invariant"

	Application = "application"
)

// Events on the wire between a client and a server. They explain verdicts, and decide none.
const (
	// Command is a request, with Node, Name, Text, Seq and perhaps Routine. Its completion has the
	// reply's Text: ok is an answer, fail an error or a lost request, and info a reply that never
	// arrived. An info with Push is a message that the server sent unasked.
	Command Func = "command"
	Unread  Func = "unread" // alone, and once in a run: a connection to Node could not be read
)

// The Error of a command that came to grief.
const (
	RequestLost = "the request never reached the server"
	ReplyLost   = "the reply never reached the client"
	NoReply     = "no reply was seen"
	Injected    = "a fault answered in the server's stead"
)

// Events about the run itself. All but Fault stand alone.
const (
	Start Func = "start" // first event: Steps is how many steps the scenario has
	Init  Func = "init"  // a client's process is ready: Caps, TTL, Bound, Host, Permits
	Exit  Func = "exit"  // a client was killed; a later Init under its name is a new owner
	Setup Func = "setup" // a key's record before any use: N
	Final Func = "final" // a key's record after the run: N, Version, Effects
	Step  Func = "step"  // a step fired: Step (from 1) and Text; with Error, it did not
	Stall Func = "stall" // the machine, or servers that no fault struck, stood still for Duration, ending at this event's time
	End   Func = "end"   // last event; with Error, the harness failed or was interrupted

	// Fault is invoked just before a fault is applied, with Fault, Kind, Class,
	// Clients, Nodes and Text, and at a command with its Name, Seq and perhaps Reply. It completes with ok once it was seen to bite
	// (Text is the evidence), or else with fail. Either may follow its Heal.
	Fault Func = "fault"
	// Heal ends the fault numbered Fault; for an instant one it follows at once.
	Heal Func = "heal"
	// Serving says that no fault is active and that the backend answered a probe.
	Serving Func = "serving"
)

// NeverTriggered is the Text with which a Fault fails if it waited in vain for its
// message. Such a fault is recorded at the end of the run, and was never applied.
const NeverTriggered = "the message that was to trigger it never came"

// The processes that are not clients.
const (
	Runner  = "runner"
	Nemesis = "nemesis"
	Store   = "store"
)

// Newcomer is the client that the runner adds when another has waited out the recovery
// bound, to tell a stuck lock from a stuck client. If the name is taken, it gains a "+".
const Newcomer = "newcomer"

// Event is one line of a history. Events are in the order of their times.
type Event struct {
	Index   int64         `json:"index"`
	Time    time.Duration `json:"time"` // since the run began, on the runner's monotonic clock
	Process string        `json:"process"`
	Type    Type          `json:"type"`
	F       Func          `json:"f"`
	Key     string        `json:"key,omitempty"`
	Grant   string        `json:"grant,omitempty"`
	Token   string        `json:"token,omitempty"`
	Value   Value         `json:"value,omitzero"`
	Error   string        `json:"error,omitempty"`

	Line int64 `json:"-"` // where a reader found the event, from 1
}

// Handle names a grant among those of its client: by its id, or by its key in a log that has no ids.
type Handle struct {
	name  string
	isKey bool
}

// HandleOf returns the handle of a grant, whose id may be empty.
func HandleOf(grant, key string) Handle {
	if grant != "" {
		return Handle{grant, false}
	}
	return Handle{key, true}
}

// Handle names the grant that the event is about.
func (e *Event) Handle() Handle { return HandleOf(e.Grant, e.Key) }

// Value holds an event's details. Each Func says which of them it uses.
type Value struct {
	Wait  time.Duration `json:"wait,omitempty"`
	Mode  Word          `json:"mode,omitempty"`
	Probe bool          `json:"probe,omitempty"` // the runner asked, not the workload's guard

	N         int64 `json:"n,omitempty"`
	Version   int64 `json:"version,omitempty"`
	Base      int64 `json:"base,omitempty"` // the version that the writer last saw, by its read or its own write
	Effects   int64 `json:"effects,omitempty"`
	Retries   int64 `json:"retries,omitempty"`   // conflicts that the driver retried through
	Pending   bool  `json:"pending,omitempty"`   // counts only if the grant's Commit is ok
	Duplicate bool  `json:"duplicate,omitempty"` // the store had this effect already and changed nothing
	Done      bool  `json:"done,omitempty"`

	Caps  []string      `json:"caps,omitempty"`
	TTL   time.Duration `json:"ttl,omitempty"`   // the real one, after any clamping by the server
	Bound time.Duration `json:"bound,omitempty"` // how long recovery may take
	Host  string        `json:"host,omitempty"`  // clients with the same host share an OS process
	// Permits is how many may hold a semaphore at once.
	Permits int `json:"permits,omitempty"`

	Fault   int      `json:"fault,omitempty"` // from 1
	Kind    string   `json:"kind,omitempty"`
	Class   string   `json:"class,omitempty"`
	Clients []string `json:"clients,omitempty"` // those whose process or links the fault touches
	Nodes   []string `json:"nodes,omitempty"`
	// Private says that the fault is on those clients' own links, and leaves the nodes themselves alone.
	Private bool          `json:"private,omitempty"`
	Closes  Flag          `json:"closes,omitempty"` // a partition that closes a connection too
	Delay   time.Duration `json:"delay,omitempty"`  // the most that a latency adds to a message
	By      time.Duration `json:"by,omitempty"`     // how far a clock is moved

	Node    Word  `json:"node,omitempty"`
	Name    Word  `json:"name,omitempty"`
	Result  Word  `json:"result,omitempty"`
	Seq     Count `json:"seq,omitempty"`     // numbers a run's commands, from 1
	Routine Flag  `json:"routine,omitempty"` // a handshake or a heartbeat
	Push    Flag  `json:"push,omitempty"`
	Reply   Flag  `json:"reply,omitempty"` // the fault struck at the command's reply, and not at its request

	Step     int           `json:"step,omitempty"`
	Steps    int           `json:"steps,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
	Text     string        `json:"text,omitempty"`
}
