// Package resp reads the Redis protocol, in versions 2 and 3.
package resp

import (
	"errors"
	"slices"

	"github.com/lockpick/lockpick/internal/traffic"
)

// Codec reads the traffic of Redis, Sentinel and servers that imitate them.
var Codec = traffic.Codec{
	Protocol: "RESP",
	Errors:   errorNames[anyError],
	Open:     func(own traffic.Addresses) traffic.Decoder { return &decoder{own: own} },
}

// ClusterCodec reads that of Redis Cluster, which has errors of its own.
var ClusterCodec = traffic.Codec{
	Protocol: "RESP",
	Errors:   slices.Concat(clusterErrors, errorNames[anyError]),
	Open:     func(own traffic.Addresses) traffic.Decoder { return &decoder{own: own, sharded: true} },
}

// maxPending bounds the memory that a client takes which sends and never reads.
const maxPending = 1 << 16

var (
	errTLS         = errors.New("it uses TLS")
	errGarbage     = errors.New("it is not the Redis protocol")
	errBacklog     = errors.New("too many requests are unanswered")
	errUnasked     = errors.New("a reply came to no request")
	errReplication = errors.New("it is a replication stream")
	errModeInMulti = errors.New("a transaction changes how the server replies")
)

// decoder pairs replies with requests by their order, which is all that the protocol offers.
type decoder struct {
	own      traffic.Addresses
	sharded  bool
	scanners [2]scanner // by direction
	args     [][]byte   // reused for each request
	pending  []*call

	// The requests so far have set these.
	multi      *transaction // nil outside MULTI
	repliesOff bool
	skipReply  bool // of the next request

	// The replies so far have set these.
	subscriptions subscriptions
	monitoring    bool
}

// call is a command, with what it takes to read or replace its reply.
type call struct {
	traffic.Command
	argc      int // not counting the name
	secrecy   secrecy
	announces bool    // The reply may have servers' addresses.
	script    *script // the one that it runs at once, if any
	refusal   []byte  // what the client gets in place of the reply
}

func (d *decoder) Decode(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	s := &d.scanners[dir]
	if dir == traffic.Request && !s.begun() && len(data) > 0 && data[0] != '*' {
		return d.inline(data)
	}
	size, v, err := s.scan(data)
	switch {
	case err != nil || size == 0:
		return traffic.Frame{}, err
	case v.items == nil:
		return traffic.Frame{Size: size, More: true}, nil
	case dir == traffic.Reply:
		return d.reply(size, v)
	}
	d.args = d.args[:0]
	defer func() { clear(d.args) }() // They point into the data.
	for i := 1; i < len(v.items); i++ {
		if v.items[i].kind != '$' {
			return traffic.Frame{}, errGarbage
		}
		d.args = append(d.args, v.text(i))
	}
	frame, err := d.request(size, d.args, v.items[0].count-1)
	if c := frame.Request; d.sharded && c != nil && len(c.Errors) > 0 && !c.Routine {
		c.Errors = slices.Concat(clusterErrors, c.Errors)
	}
	return frame, err
}
