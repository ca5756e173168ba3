// Package grpc is the codec for etcd, whose clients speak gRPC over HTTP/2.
package grpc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"net/url"
	"path"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/lockpick/lockpick/internal/traffic"
)

// Codec reads etcd's gRPC.
var Codec = traffic.Codec{Protocol: "gRPC", Errors: allErrors, Open: func(traffic.Addresses) traffic.Decoder {
	d := &decoder{streams: map[uint32]*stream{}}
	for dir := range d.headers {
		d.headers[dir] = hpack.NewDecoder(4096, d.field)
		d.headers[dir].SetAllowedMaxDynamicTableSize(1 << 16)
		d.headers[dir].SetMaxStringLength(1 << 16)
	}
	return d
}}

var errNotHTTP2 = errors.New("it is not gRPC, and may use TLS or HTTP/1")

const (
	frameHeader, messageHeader = 9, 5
	maxStreams                 = 10_000
	// longestMessage is how much of one is read.
	longestMessage = 16 << 10
)

type decoder struct {
	begun   bool
	headers [2]*hpack.Decoder
	fields  map[string]string // of the header block that is being read
	blocks  [2]map[string]string
	streams map[uint32]*stream
	last    *stream // that the latest request was on
	// settings has an entry for each SETTINGS frame that the server has yet to acknowledge: nil for the client's own.
	settings []*refusal
}

// stream is one call.
type stream struct {
	id       uint32
	method   string
	answered bool // The client has had its headers.
	pending  []*traffic.Command
	messages [2]message
}

// message is one that is under way in DATA frames.
type message struct {
	data []byte // its start
	have int
}

// add takes in a frame's data, and returns the start of each message that ends in it.
func (m *message) add(data []byte) (ended [][]byte) {
	for len(data) > 0 {
		size := messageHeader
		if m.have >= messageHeader {
			size += int(binary.BigEndian.Uint32(m.data[1:]))
		}
		n := min(len(data), size-m.have)
		m.data, m.have, data = append(m.data, data[:min(n, max(0, longestMessage-m.have))]...), m.have+n, data[n:]
		if m.have >= messageHeader && m.have == messageHeader+int(binary.BigEndian.Uint32(m.data[1:])) {
			ended, *m = append(ended, m.data[messageHeader:]), message{}
		}
	}
	return ended
}

// field keeps the only headers that are read. Any other may be a token.
func (d *decoder) field(f hpack.HeaderField) {
	if f.Name == ":path" || f.Name == "grpc-status" || f.Name == "grpc-message" {
		d.fields[f.Name] = f.Value
	}
}

func (d *decoder) Decode(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	if preface := []byte(http2.ClientPreface); dir == traffic.Request && !d.begun {
		if n := min(len(data), len(preface)); !bytes.Equal(data[:n], preface[:n]) {
			return traffic.Frame{}, errNotHTTP2
		} else if d.begun = n == len(preface); !d.begun {
			return traffic.Frame{}, nil
		}
		return traffic.Frame{Size: len(preface)}, nil
	}
	if len(data) < frameHeader {
		return traffic.Frame{}, nil
	}
	header, _ := http2.ReadFrameHeader(bytes.NewReader(data)) // All of it is there.
	frame := traffic.Frame{Size: frameHeader + int(header.Length)}
	if frame.Size > len(data) {
		return traffic.Frame{}, nil
	}
	body, s := unpadded(header, data[frameHeader:frame.Size]), d.streams[header.StreamID]
	switch header.Type {
	case http2.FrameHeaders, http2.FrameContinuation:
		err := d.readHeaders(dir, header, body, &frame)
		return frame, err
	case http2.FrameData:
		if s != nil {
			d.readData(dir, s, body, &frame)
		}
	case http2.FrameRSTStream:
		if delete(d.streams, header.StreamID); s != nil {
			frame.Abandons = s.pending
		}
	case http2.FrameSettings:
		d.readSettings(dir, header.Flags.Has(http2.FlagSettingsAck), &frame)
	}
	return frame, nil
}

func unpadded(header http2.FrameHeader, body []byte) []byte {
	if header.Type > http2.FrameHeaders {
		return body
	}
	if header.Flags.Has(http2.FlagDataPadded) && len(body) > 0 {
		body = body[1:max(1, len(body)-int(body[0]))]
	}
	if header.Type == http2.FrameHeaders && header.Flags.Has(http2.FlagHeadersPriority) {
		body = body[min(5, len(body)):]
	}
	return body
}

func (d *decoder) readHeaders(dir traffic.Direction, header http2.FrameHeader, block []byte, frame *traffic.Frame) error {
	if header.Type == http2.FrameHeaders || d.blocks[dir] == nil {
		d.blocks[dir] = map[string]string{}
	}
	d.fields = d.blocks[dir]
	if _, err := d.headers[dir].Write(block); err != nil || len(d.streams) > maxStreams {
		return errNotHTTP2
	}
	if !header.Flags.Has(http2.FlagHeadersEndHeaders) {
		return nil
	}
	if d.headers[dir].Close() != nil {
		return errNotHTTP2
	}
	switch s, status := d.streams[header.StreamID], d.fields["grpc-status"]; {
	case dir == traffic.Request && s == nil:
		d.streams[header.StreamID] = &stream{id: header.StreamID, method: traffic.Clip(path.Base(d.fields[":path"]), traffic.MaxName)}
	case dir == traffic.Request, s == nil:
	case status == "":
		s.answered = true
	default:
		if delete(d.streams, s.id); len(s.pending) > 0 {
			text, _ := url.PathUnescape(d.fields["grpc-message"])
			frame.Reply = &traffic.Answer{To: s.pending[0], Failed: status != "0", Text: traffic.Clip(cmp.Or(text, "status "+status), traffic.MaxReply)}
			frame.Abandons = s.pending[1:]
		}
	}
	return nil
}

// readData words the last message that ends in a frame. gRPC's own libraries put no more than one in each.
func (d *decoder) readData(dir traffic.Direction, s *stream, body []byte, frame *traffic.Frame) {
	for _, message := range s.messages[dir].add(body) {
		if dir == traffic.Request {
			d.last, frame.Request = s, describe(s.method, message)
			if !frame.Request.Unanswered && len(s.pending) < maxStreams {
				s.pending = append(s.pending, frame.Request)
			}
			continue
		}
		if frame.Reply != nil {
			frame.Abandons = append(frame.Abandons, frame.Reply.To)
		}
		text, unasked := result(s.method, message)
		if frame.Reply = (&traffic.Answer{Name: s.method, Text: text}); !unasked && len(s.pending) > 0 {
			frame.Reply.To, s.pending = s.pending[0], s.pending[1:]
		}
	}
}
