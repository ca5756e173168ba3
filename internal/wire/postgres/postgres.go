// Package postgres reads PostgreSQL's wire protocol, version 3.
//
// The protocol's own messages are frames here. A request is a Query, or the frames of the extended
// protocol up to a Sync or a Flush. In a batch, each Execute ends a request of its own.
package postgres

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

// Codec reads PostgreSQL.
var Codec = traffic.Codec{
	Protocol: "PostgreSQL",
	Errors:   errorNames,
	Open:     func(traffic.Addresses) traffic.Decoder { return new(decoder) },
}

var (
	errGarbage     = errors.New("it is not PostgreSQL's protocol")
	errTLS         = errors.New("it uses TLS")
	errGSS         = errors.New("it uses GSSAPI encryption")
	errReplication = errors.New("it streams replication")
	errBacklog     = errors.New("too many requests are unanswered")
)

const (
	headerSize = 5 // a frame's type and length
	maxSteps   = 100_000
)

type decoder struct {
	started     bool             // The startup message has come, and later frames have a type.
	negotiation *traffic.Command // a request for encryption, whose answer is one byte

	statements sqltext.Table[string, statement]
	portals    sqltext.Table[string, portal]

	open     *exchange // the request whose last frame is to come
	latest   *exchange // the one before it
	steps    []*step   // what the server has yet to answer, in order
	skipping bool      // After an error, the server ignores all up to the next Sync.
	unsynced bool      // Something has been executed since the last Sync.
	session
}

// exchange is a request and its reply.
type exchange struct {
	command  *traffic.Command // nil until the request is whole
	size     int              // of the request so far
	subject  *step            // the step that names it, and that an error strikes
	waiting  int              // how many of its steps are unanswered
	synced   bool             // It ends with a Sync.
	answered bool
	reply    sqltext.Reply
}

// step is a frame that the server answers.
type step struct {
	kind   byte // the frame's type
	of     *exchange
	offset int // in its request
	// portal is what it runs. For a Parse or a Describe it only holds the statement.
	portal
	undo    func() // of a Parse, if that fails or is skipped
	refusal string // the error that it is to be answered with
}

func (d *decoder) Decode(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	switch {
	case dir == traffic.Request && !d.started:
		return d.startup(data)
	case dir == traffic.Reply && d.negotiation != nil && data[0] != 'E':
		return d.negotiated(data[0])
	case strings.IndexByte(frameTypes[dir], data[0]) < 0:
		return traffic.Frame{}, errGarbage
	case len(d.steps) > maxSteps:
		return traffic.Frame{}, errBacklog
	case len(data) < headerSize:
		return traffic.Frame{}, nil
	}
	size := 1 + int(int32(binary.BigEndian.Uint32(data[1:])))
	switch {
	case size < headerSize:
		return traffic.Frame{}, errGarbage
	case len(data) < min(size, traffic.MaxFrame):
		return traffic.Frame{}, nil
	case dir == traffic.Request:
		return d.request(data, size)
	}
	frame, err := d.reply(data[0], body(data, size))
	frame.Size = size
	return frame, err
}

var frameTypes = [...]string{traffic.Request: "BCDEFHPQSXcdfp", traffic.Reply: "123ACDEGHIKNRSTVWZcdnstv"}

// body returns what follows a frame's header, or of a huge frame the start of that.
func body(data []byte, size int) []byte { return data[headerSize:min(size, traffic.MaxFrame)] }

func routine(name, text string) *traffic.Command {
	return &traffic.Command{Name: name, Text: traffic.Clip(text, traffic.MaxText), Shape: name, Routine: true}
}
