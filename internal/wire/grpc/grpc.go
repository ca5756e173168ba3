// Package grpc reads etcd's API, which is gRPC over HTTP/2.
//
// Each gRPC message is a command or an answer, also within a stream. All other frames pass at once.
// So do the DATA frames of a message before its last, since flow control may make their sender wait.
package grpc

import (
	"bytes"
	"errors"

	"golang.org/x/net/http2"

	"github.com/lockpick/lockpick/internal/traffic"
)

// Codec reads the connections of etcd's clients.
var Codec = traffic.Codec{
	Protocol: "gRPC",
	Errors:   []string{noLeader, timeout, leaderChanged, tooManyRequests, noSpace},
	Open: func(traffic.Addresses) traffic.Decoder {
		return &decoder{streams: map[uint32]*stream{}, headers: [2]*headerReader{newHeaderReader(), newHeaderReader()}}
	},
}

const (
	frameHeaderSize = 9
	tlsHandshake    = 0x16
	// maxOpen bounds a connection's streams, and also its unanswered commands.
	maxOpen = 20_000
)

var (
	errTLS        = errors.New("it uses TLS")
	errHTTP1      = errors.New("it uses HTTP/1, not gRPC")
	errNotGRPC    = errors.New("it is not gRPC")
	errCompressed = errors.New("it uses compression")
	errBacklog    = errors.New("too many calls are unanswered")
)

type decoder struct {
	// These are by direction.
	greeted [2]bool
	headers [2]*headerReader
	frames  [2]dataFrame

	streams    map[uint32]*stream
	newest     uint32 // the highest ID of any stream so far
	unanswered int    // commands, in all streams
	gathered   int    // bytes of unfinished messages, in all streams

	refusable refusal   // the latest request
	refusals  []refusal // those that wait for their turn
	// The server acknowledges each SETTINGS frame, and does so in order.
	settings, acknowledged int
}

// Decode implements traffic.Decoder.
func (d *decoder) Decode(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	switch {
	case len(d.streams) > maxOpen || d.unanswered > maxOpen || len(d.refusals) > maxOpen:
		return traffic.Frame{}, errBacklog
	case dir == traffic.Request && !d.greeted[dir]:
		return d.preface(data)
	case d.frames[dir].left > 0:
		return d.payload(dir, data, 0)
	case len(data) < frameHeaderSize:
		return traffic.Frame{}, nil
	}
	header, err := http2.ReadFrameHeader(bytes.NewReader(data))
	if err != nil || !d.greeted[dir] && header.Type != http2.FrameSettings {
		return traffic.Frame{}, errNotGRPC
	}
	d.greeted[dir] = true
	size := frameHeaderSize + int(header.Length)
	switch {
	case header.Type == http2.FrameData && len(data) >= min(size, traffic.MaxFrame):
		return d.data(dir, header, data)
	case len(data) < size:
		return traffic.Frame{}, nil
	}
	frame, err := d.control(dir, header, data[:size])
	frame.Size = size
	return frame, err
}

func (d *decoder) preface(data []byte) (traffic.Frame, error) {
	n := min(len(data), len(http2.ClientPreface))
	switch {
	case string(data[:n]) == http2.ClientPreface:
		d.greeted[traffic.Request] = true
		return traffic.Frame{Size: n}, nil
	case string(data[:n]) == http2.ClientPreface[:n]:
		return traffic.Frame{}, nil
	case data[0] == tlsHandshake:
		return traffic.Frame{}, errTLS
	case bytes.Contains(data, []byte(" HTTP/1.")):
		return traffic.Frame{}, errHTTP1
	}
	return traffic.Frame{}, errNotGRPC
}

// control reads any frame but DATA.
func (d *decoder) control(dir traffic.Direction, header http2.FrameHeader, frame []byte) (traffic.Frame, error) {
	switch header.Type {
	case http2.FrameHeaders, http2.FrameContinuation:
		h, whole, err := d.headers[dir].read(frame)
		switch {
		case err != nil || !whole:
			return traffic.Frame{}, err
		case dir == traffic.Request:
			return traffic.Frame{}, d.open(h)
		}
		return d.respond(h), nil
	case http2.FrameRSTStream:
		return traffic.Frame{Abandons: d.close(header.StreamID)}, nil
	case http2.FrameSettings:
		switch ack := header.Flags.Has(http2.FlagSettingsAck); {
		case dir == traffic.Request && !ack:
			d.settings++
		case dir == traffic.Reply && ack:
			return d.acknowledge(), nil
		}
	}
	return traffic.Frame{}, nil
}
