package nemesis

import "github.com/lockpick/lockpick/internal/span"

// Variant is one way in which a hunt uses a fault.
type Variant struct {
	Name   string
	Where  Where
	Only   Side // of a command; a rest has none
	On     Aim
	Length Length
	Sequel Sequel
	Fault  Fault // with its arguments, if it has any
	// SidePaths also places it at the commands of tries, polls, stale handles, overdue holders and shared
	// processes, where the lock's code is that of its main path in another state.
	SidePaths bool
	// Apps also places it at the commands of an application.
	Apps bool
	// IndependentOnly leaves it out unless there are several independent nodes.
	ShardedOnly     bool // It needs a backend whose keys can move.
	IndependentOnly bool
	// Restarts leaves it out on a stand-in, which keeps no data.
	Restarts bool
	// WorksFor has the struck client go on using its lock for so long, where the play would have released it.
	WorksFor span.Span
}

// Where is a set of the positions in a play at which a fault can be placed.
type Where uint16

// The positions.
const (
	AtMessage       Where = 1 << iota
	AtAsking              // at a message of the client's own acquire
	AtRefusal             // at such a message, while another client holds the lock
	AtCall                // at a message of any other call of the client's own
	AtRelease             // at a message of its release of a lock that it holds
	AtRenewal             // at a message of a holder that does nothing but renew
	AtRest                // between two steps, on a client that holds or is asking
	AtHolder              // the same, on one that holds and has nobody waiting for it
	AtStart               // just before a client's acquire
	AtWaiter              // the same, while another client holds the lock
	BetweenRenewals       // between two steps, on a holder that does nothing but renew
	AtFirstRenewal        // the same, when it has just taken the lock
)

// Side is a command's request or its reply.
type Side int

// The sides. A client that is stopped at a request has sent it all the same, so its reply stands for both.
// A server that is stopped at a reply has sent that, so the next request stands for it.
const (
	Requests Side = iota + 1
	Replies
)

// Sequel is what the struck client does about a release that may have failed.
type Sequel int

// The sequels.
const (
	Retry           Sequel = iota + 1 // It releases again.
	RelockThenRetry                   // It takes the lock anew, and only then releases the old grant again.
)

// Aim says how a hunt or a random schedule picks a fault's target.
type Aim int

// The aims. A random schedule knows only the first three.
const (
	OnClient      Aim = iota
	OnNode            // a server itself
	OnAnyone          // a client or a node
	OnEveryNode       // the whole service
	OnEachInTurn      // a majority of the independent nodes, one TTL apart
	OnLink            // a client's link to one independent node, or all its links to a led cluster
	OnMajority        // a client's links to the first majority of independent nodes
	OnMinority        // its links to the last minority of them
	OnLeaderPeers     // the leader's links to the other nodes, which leaves it its clients
)

// Length says for how long a hunt keeps a fault, and what other clients do meanwhile.
type Length int

// The lengths.
const (
	Instant       Length = iota // The fault is not one that lasts.
	HealedAtOnce                // A server restarts straight away.
	Momentary                   // It is well within the outage that a renewed lease ought to survive.
	Brief                       // It is over before any lease is.
	Race                        // It is as brief, and another client performs a whole operation meanwhile, or blocks.
	Cancelled                   // It is brief, and the client cancels its call meanwhile.
	Released                    // It is brief, and the holder releases meanwhile.
	OneLease                    // It lasts one TTL.
	RivalPasses                 // It outlasts any lease, and a rival comes and goes within it.
	Outage                      // It outlasts any lease, with nobody else about.
	RivalStays                  // It ends once a rival has the lock, and a latecomer then asks too.
	LongHold                    // It lasts as long as the struck client works.
	UntilAnswered               // It lasts until the client gives up, while another keeps the lock.
)

// Draw is one way in which a random schedule uses a fault.
type Draw struct {
	On       Aim
	OneWay   bool
	Faults   []Fault // with the arguments to choose from, if it has any
	Restarts bool    // It is left out on a stand-in, which keeps no data.
}
