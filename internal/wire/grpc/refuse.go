package grpc

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc/status"

	"github.com/lockpick/lockpick/internal/traffic"
)

// refusal is a request that the server is not to see.
type refusal struct {
	command *traffic.Command
	stream  uint32
	window  uint32 // what its frame took from the client's window
	status  *status.Status
	turn    int // the number of the SETTINGS frame whose acknowledgement becomes the error
}

// Refuse implements traffic.Decoder. An error in gRPC ends the whole stream, so the server is told that
// the client has reset it. That has no answer, but an empty SETTINGS frame has one, and changes nothing.
// The call's headers have already passed, which keeps the server's HPACK table in step with the client's.
func (d *decoder) Refuse(request *traffic.Command, _ []byte, with string) (substitute []byte, ok bool) {
	r := d.refusable
	s := d.streams[r.stream]
	known := slices.IndexFunc(Codec.Errors, func(name string) bool { return strings.EqualFold(name, with) })
	if request != r.command || request.Unanswered || s == nil || s.refused || known < 0 {
		return nil, false
	}
	d.settings++
	s.refused, r.status, r.turn = true, status.Convert(statuses[Codec.Errors[known]]), d.settings
	d.refusals = append(d.refusals, r)

	var out bytes.Buffer // Writing to it cannot fail.
	framer := http2.NewFramer(&out, nil)
	_ = framer.WriteRSTStream(r.stream, http2.ErrCodeCancel)
	_ = framer.WriteSettings()
	return out.Bytes(), true
}

// acknowledge reads the server's acknowledgement of a SETTINGS frame, and swaps it for the error if the frame was ours.
func (d *decoder) acknowledge() (frame traffic.Frame) {
	if d.acknowledged++; len(d.refusals) == 0 || d.refusals[0].turn != d.acknowledged {
		return frame
	}
	r := d.refusals[0]
	d.refusals = d.refusals[1:]

	var out bytes.Buffer // Writing to it cannot fail.
	framer := http2.NewFramer(&out, nil)
	// The server cannot give back the window for bytes that it never saw.
	_ = framer.WriteWindowUpdate(0, r.window)
	// Either end may have given the call up meanwhile.
	if s := d.streams[r.stream]; s != nil {
		_ = framer.WriteHeaders(http2.HeadersFrameParam{
			StreamID: r.stream, BlockFragment: trailers(r.status, s.responding), EndHeaders: true, EndStream: true,
		})
		frame.Reply = &traffic.Answer{To: r.command, Text: r.status.Message(), Failed: true}
		frame.Abandons = slices.DeleteFunc(d.close(r.stream), func(c *traffic.Command) bool { return c == r.command })
	}
	frame.Replace = out.Bytes()
	return frame
}

// trailers encodes an error. Its fields are never indexed, so the client's HPACK table stays in step with the server's.
func trailers(failure *status.Status, responding bool) []byte {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	write := func(name, value string) {
		_ = encoder.WriteField(hpack.HeaderField{Name: name, Value: value, Sensitive: true})
	}
	if !responding {
		write(":status", "200")
		write("content-type", "application/grpc")
	}
	write("grpc-status", strconv.Itoa(int(failure.Code())))
	write("grpc-message", failure.Message())
	return block.Bytes()
}
