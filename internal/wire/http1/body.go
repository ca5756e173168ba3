package http1

import (
	"bytes"
	"net/http"
	"strconv"

	"github.com/lockpick/lockpick/internal/traffic"
)

const (
	// maxStart is how much of a body is kept to be put into words.
	maxStart = 8 << 10
	// maxChunkLine is far longer than the size of a chunk with any extensions.
	maxChunkLine = 4096
)

// body is a message whose head has come.
type body struct {
	call    *call
	header  http.Header
	status  int   // of a reply
	left    int64 // its length, or below zero if that is not known
	chunked bool
	streams bool // Its call has been answered, and each chunk is a push.
	start   []byte
}

func (b *body) keep(data []byte) {
	b.start = append(b.start, data[:min(len(data), maxStart-len(b.start))]...)
}

// rest reads the next frame of a body.
func (d *decoder) rest(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	switch b := d.bodies[dir]; {
	case b.chunked:
		return d.chunk(dir, data)
	case b.left < 0:
		return traffic.Frame{Size: len(data)}, nil
	case int64(len(data)) < min(b.left, traffic.MaxFrame):
		return traffic.Frame{}, nil
	default:
		b.keep(data[:min(int64(len(data)), b.left)])
		return d.finish(dir, int(b.left)), nil
	}
}

func (d *decoder) chunk(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	b := d.bodies[dir]
	line, _, whole := bytes.Cut(data[:min(len(data), maxChunkLine)], []byte("\r\n"))
	if !whole && len(data) < maxChunkLine {
		return traffic.Frame{}, nil
	}
	digits, _, _ := bytes.Cut(line, []byte(";"))
	length, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, 31)
	if err != nil || !whole {
		return traffic.Frame{}, errGarbage
	}
	if length == 0 { // Any trailers end with a blank line.
		end := bytes.Index(data[len(line):], []byte("\r\n\r\n"))
		if end < 0 {
			return traffic.Frame{}, nil
		}
		return d.finish(dir, len(line)+end+4), nil
	}
	from := len(line) + 2
	size := from + int(length) + 2
	if len(data) < min(size, traffic.MaxFrame) {
		return traffic.Frame{}, nil
	}
	b.keep(data[from:min(len(data), size-2)])
	if !b.streams {
		return traffic.Frame{Size: size, More: true}, nil
	}
	push := &traffic.Answer{Name: "WATCH", Text: traffic.Clip(d.gist(b.call.request, b.header, b.start), traffic.MaxReply)}
	b.start = nil
	return traffic.Frame{Size: size, Reply: push}, nil
}
