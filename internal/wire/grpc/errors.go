package grpc

import (
	"bytes"
	"slices"
	"strconv"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc/status"

	"github.com/lockpick/lockpick/internal/traffic"
)

var statuses = map[string]error{
	"no-leader": rpctypes.ErrGRPCNoLeader, "timeout": rpctypes.ErrGRPCTimeout, "leader-changed": rpctypes.ErrGRPCLeaderChanged,
	"too-many-requests": rpctypes.ErrGRPCRequestTooManyRequests, "no-space": rpctypes.ErrGRPCNoSpace,
}

var (
	allErrors = []string{"no-leader", "timeout", "leader-changed", "too-many-requests", "no-space"}
	ofWrite   = []string{"no-leader", "too-many-requests"}
	ofOthers  = allErrors[:1]
)

// refusal is an error that waits for its turn among the server's frames.
type refusal struct {
	stream  *stream
	request *traffic.Command
	with    string
	unseen  int // bytes of DATA that the server never got, and so will never give back to the client's window
}

// Refuse ends the call at the server, and sends it an empty SETTINGS frame, whose acknowledgement then makes way for the error.
// The call's headers have been passed on, so both ends keep the same table for their compression.
func (d *decoder) Refuse(request *traffic.Command, data []byte, with string) ([]byte, bool) {
	s := d.last
	if s == nil || len(s.pending) == 0 || s.pending[len(s.pending)-1] != request || len(data) <= frameHeader {
		return nil, false
	}
	d.settings = append(d.settings, &refusal{s, request, with, len(data) - frameHeader})
	var substitute bytes.Buffer
	framer := http2.NewFramer(&substitute, nil)
	ok := framer.WriteRSTStream(s.id, http2.ErrCodeCancel) == nil && framer.WriteSettings() == nil
	return substitute.Bytes(), ok
}

func (d *decoder) readSettings(dir traffic.Direction, acknowledges bool, frame *traffic.Frame) {
	switch {
	case dir == traffic.Request && !acknowledges && len(d.settings) < maxStreams:
		d.settings = append(d.settings, nil)
	case dir == traffic.Reply && acknowledges && len(d.settings) > 0:
		r := d.settings[0]
		if d.settings = d.settings[1:]; r != nil {
			delete(d.streams, r.stream.id)
			failure := status.Convert(statuses[r.with])
			frame.Replace, frame.Abandons = r.frames(failure), slices.DeleteFunc(r.stream.pending, func(c *traffic.Command) bool { return c == r.request })
			frame.Reply = &traffic.Answer{To: r.request, Failed: true, Text: failure.Message()}
		}
	}
}

// frames returns the trailers of the failed call. Its fields are marked as sensitive, which keeps them out of the client's table.
func (r *refusal) frames(failure *status.Status) []byte {
	fields := [][2]string{{"grpc-status", strconv.Itoa(int(failure.Code()))}, {"grpc-message", failure.Message()}}
	if !r.stream.answered {
		fields = append([][2]string{{":status", "200"}, {"content-type", "application/grpc"}}, fields...)
	}
	var block, out bytes.Buffer // Writing to these cannot fail.
	encoder, framer := hpack.NewEncoder(&block), http2.NewFramer(&out, nil)
	for _, field := range fields {
		_ = encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1], Sensitive: true})
	}
	_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: r.stream.id, BlockFragment: block.Bytes(), EndStream: true, EndHeaders: true})
	_ = framer.WriteWindowUpdate(0, uint32(r.unseen))
	return out.Bytes()
}
