package nemesis

import "github.com/lockpick/lockpick/internal/span"

// Variant is one way in which a hunt uses a fault.
type Variant struct {
	Name   string
	Where  Where
	On     Aim
	Length Length
	Fault  Fault // with its arguments, if it has any
	// IndependentOnly leaves it out unless there are several independent nodes.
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
	AtRest                // between two steps, on a client that holds or is asking
	AtStart               // just before a client's acquire
	AtWaiter              // the same, while another client holds the lock or is asking
	AtHolder              // between two steps, on a client that has just taken or extended the lock
	AtAsking              // at a message of the client's own acquire
	AtRefusal             // at such a message, while another client holds the lock
	AtCall                // at a message of any other call of the client's own
	AtRenewal             // at a message of a holder that does nothing but renew
	BetweenRenewals       // between two steps, on such a holder
	AtFirstRenewal        // between two steps, on such a holder that has just taken the lock
)

// Aim says how a hunt or a random schedule picks a fault's target.
type Aim int

// The aims. A random schedule knows only the first three.
const (
	OnClient      Aim = iota
	OnNode            // a server itself
	OnAnyone          // a client or a node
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
	Cancelled                   // It is brief, and the client cancels its acquire meanwhile.
	OneLease                    // It lasts one TTL.
	RivalPasses                 // It outlasts any lease, and a rival comes and goes within it.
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
