// Package mysql reads the client/server protocol of MySQL and MariaDB.
package mysql

import (
	"errors"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

// Codec reads MySQL and MariaDB.
var Codec = traffic.Codec{
	Protocol: "MySQL",
	Errors:   errorNames,
	Open:     func(traffic.Addresses) traffic.Decoder { return new(decoder) },
}

var (
	errGarbage     = errors.New("it is not MySQL's protocol")
	errTLS         = errors.New("it uses TLS")
	errCompression = errors.New("it uses compression")
	errReplication = errors.New("it streams replication")
	errBacklog     = errors.New("too many requests are unanswered")
)

const (
	headerSize = 4        // a packet's length and its number within the exchange
	fullPacket = 0xffffff // A payload of this length goes on in the next packet.
	maxPending = 50_000
)

type decoder struct {
	greeted, introduced bool   // The first packet of the server, and of the client, has come.
	capabilities        uint32 // the server's, and then those that both sides have
	product             string // "MySQL" or "MariaDB"

	continued [2]bool // By direction, the next packet goes on with a payload.
	uploading bool    // The client is sending a file for LOAD DATA LOCAL.
	pending   []*exchange

	statements sqltext.Table[uint32, statement]
	prepared   *statement // the latest, which MariaDB lets a client execute before it knows the id
	session
}

// exchange is a request that has a reply.
type exchange struct {
	command   *traffic.Command
	code      byte       // the command's first byte
	statement *statement // what it prepares or runs, if that is known
	reply     sqltext.Reply

	phase   phase
	left    uint64 // packets of that phase
	columns *columns

	refusal string // the error that it is to be answered with
	surplus int    // replies to the substitute that come before that error
}

func (d *decoder) Decode(dir traffic.Direction, data []byte) (frame traffic.Frame, err error) {
	if len(data) < headerSize {
		return frame, nil
	}
	length, number := int(data[0])|int(data[1])<<8|int(data[2])<<16, data[3]
	size := headerSize + length
	switch {
	case dir == traffic.Reply && !d.greeted && number != 0, dir == traffic.Request && !d.introduced && (number != 1 || !d.greeted):
		return frame, errGarbage
	case len(data) < min(size, traffic.MaxFrame):
		return frame, nil
	case len(d.pending) > maxPending:
		return frame, errBacklog
	}
	p := packet{payload: data[headerSize:min(size, traffic.MaxFrame)], length: length, number: number}
	switch {
	case d.continued[dir]:
		frame.More = dir == traffic.Reply && len(d.pending) > 0
	case dir == traffic.Request:
		frame, err = d.request(p)
	default:
		frame, err = d.reply(p)
	}
	d.continued[dir], frame.Size = length == fullPacket, size
	return frame, err
}

func routine(name, text string) *traffic.Command {
	return &traffic.Command{Name: name, Text: traffic.Clip(text, traffic.MaxText), Shape: name, Routine: true}
}
