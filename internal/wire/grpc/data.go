package grpc

import (
	"encoding/binary"

	"golang.org/x/net/http2"

	"github.com/lockpick/lockpick/internal/traffic"
)

const (
	// A message starts with a flag for compression, and four bytes of length.
	prefixSize = 5
	// maxBody is the size of the longest message that is put into words.
	maxBody = 64 << 10
	// maxGathered bounds the unfinished messages of a connection, taken together.
	maxGathered = 4 << 20
)

// dataFrame is the rest of a DATA frame. One that holds several messages is decoded in as many parts.
type dataFrame struct {
	stream        uint32
	left, padding int
}

// data reads a DATA frame as far as the end of its first message.
func (d *decoder) data(dir traffic.Direction, header http2.FrameHeader, data []byte) (traffic.Frame, error) {
	f, start := dataFrame{stream: header.StreamID, left: int(header.Length)}, frameHeaderSize
	if header.Flags.Has(http2.FlagDataPadded) {
		if f.left == 0 || int(data[start]) >= f.left {
			return traffic.Frame{}, errNotGRPC
		}
		f.padding = int(data[start])
		f.left -= 1 + f.padding
		start++
	}
	d.frames[dir] = f
	frame, err := d.payload(dir, data, start)
	// A request that shares its frame cannot be taken out of it.
	if frame.Request != nil && frame.Size == frameHeaderSize+int(header.Length) {
		d.refusable = refusal{command: frame.Request, stream: header.StreamID, window: header.Length}
	}
	return frame, err
}

// payload reads on from data[start], to the end of a message, of the frame or of the data.
func (d *decoder) payload(dir traffic.Direction, data []byte, start int) (frame traffic.Frame, _ error) {
	f := &d.frames[dir]
	n := min(f.left, len(data)-start)
	// What crosses the end of a stream is ignored by its receiver, and is no message.
	if s := d.streams[f.stream]; s != nil {
		m := &s.unfinished[dir]
		d.gathered -= len(m.body)
		n = m.take(data[start:start+n], min(maxBody, maxGathered-d.gathered))
		switch {
		case m.prefix[0] == 1:
			return frame, errCompressed
		case m.prefix[0] != 0:
			return frame, errNotGRPC
		case m.whole():
			frame = d.read(dir, s, m)
			*m = message{}
		}
		d.gathered += len(m.body)
	}
	frame.Size = start + n
	if f.left -= n; f.left == 0 {
		frame.Size += f.padding
	}
	return frame, nil
}

// message gathers one gRPC message from the DATA frames of its stream.
type message struct {
	prefix [prefixSize]byte
	seen   int64  // bytes so far, with the prefix
	body   []byte // falls short if there was no room for it
}

func (m *message) size() int64 { return int64(binary.BigEndian.Uint32(m.prefix[1:])) }

func (m *message) whole() bool { return m.seen == prefixSize+m.size() }

// take adds the start of data to the message, and returns how many bytes belonged to it.
func (m *message) take(data []byte, room int) (n int) {
	if m.seen < prefixSize {
		n = copy(m.prefix[m.seen:], data)
		if m.seen += int64(n); m.seen < prefixSize {
			return n
		}
	}
	more := int(min(int64(len(data)-n), prefixSize+m.size()-m.seen))
	if m.size() <= int64(room) {
		m.body = append(m.body, data[n:n+more]...)
	}
	m.seen += int64(more)
	return n + more
}
