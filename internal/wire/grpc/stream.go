package grpc

import (
	"fmt"
	"maps"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/proto"

	"github.com/lockpick/lockpick/internal/traffic"
)

// stream is one gRPC call. A unary call is a stream with one message each way.
type stream struct {
	method
	needsLeader bool       // The client has asked for an error if the member has no leader.
	responding  bool       // The server has sent its headers.
	refused     bool       // We have reset it at the server.
	unfinished  [2]message // by direction

	waiting []*traffic.Command // which the server answers in order
	// cancels is by watch. They do not wait in line, as etcd ignores one for a watch that it does not know.
	cancels map[int64]*traffic.Command
}

// open reads the client's headers.
func (d *decoder) open(h headers) error {
	if h.stream <= d.newest {
		return nil
	}
	if !h.grpc {
		return errNotGRPC
	}
	d.newest = h.stream
	d.streams[h.stream] = &stream{method: methodAt(h.path), needsLeader: h.needsLeader}
	return nil
}

// respond reads the server's headers or trailers.
func (d *decoder) respond(h headers) traffic.Frame {
	s := d.streams[h.stream]
	if s == nil {
		return traffic.Frame{}
	}
	if s.responding = true; !h.last {
		return traffic.Frame{}
	}
	frame := traffic.Frame{Abandons: d.close(h.stream)}
	if failure := h.failure(); failure != "" {
		frame.Reply = &traffic.Answer{Name: s.name, Text: traffic.Clip(failure, traffic.MaxReply), Failed: true}
		if len(frame.Abandons) > 0 {
			frame.Reply.To, frame.Abandons = frame.Abandons[0], frame.Abandons[1:]
		}
	}
	return frame
}

// close forgets a stream, and returns its unanswered commands.
func (d *decoder) close(id uint32) []*traffic.Command {
	s := d.streams[id]
	if s == nil {
		return nil
	}
	delete(d.streams, id)
	left := s.waiting
	for _, watch := range slices.Sorted(maps.Keys(s.cancels)) {
		left = append(left, s.cancels[watch])
	}
	d.unanswered -= len(left)
	d.gathered -= len(s.unfinished[traffic.Request].body) + len(s.unfinished[traffic.Reply].body)
	return left
}

// read makes a command or an answer of a whole message.
func (d *decoder) read(dir traffic.Direction, s *stream, m *message) traffic.Frame {
	parsed := s.parse(dir, m)
	if dir == traffic.Request {
		command := s.command(parsed)
		if parsed == nil {
			command.Text = fmt.Sprintf("%s (%d bytes)", s.name, m.size())
		}
		if !command.Unanswered {
			d.unanswered++
		}
		return traffic.Frame{Request: command}
	}
	answer := s.answer(parsed)
	if parsed == nil {
		answer.Text = fmt.Sprintf("%d bytes", m.size())
	}
	if answer.To != nil {
		d.unanswered--
	}
	return traffic.Frame{Reply: answer}
}

func (s *stream) command(request proto.Message) *traffic.Command {
	c := &traffic.Command{
		Name:  s.name,
		Text:  traffic.Clip(s.name+" "+wording{}.request(request), traffic.MaxText),
		Shape: traffic.Clip(s.name+" "+wording{shape: true}.request(request), traffic.MaxText),
	}
	watch, _ := request.(*pb.WatchRequest)
	// Of a watch's requests, only the one that creates it is about the lock.
	c.Routine = s.routine() || watch != nil && watch.GetCreateRequest() == nil
	switch cancel := watch.GetCancelRequest(); {
	case watch == nil || watch.GetCreateRequest() != nil:
		s.waiting = append(s.waiting, c)
	case cancel == nil, s.cancels[cancel.WatchId] != nil: // etcd reports progress only when it can, and confirms a cancel once.
		c.Unanswered = true
	case s.cancels == nil:
		s.cancels = map[int64]*traffic.Command{cancel.WatchId: c}
	default:
		s.cancels[cancel.WatchId] = c
	}
	if !c.Routine {
		c.Errors = errorsOf(request, s.needsLeader)
	}
	return c
}

func (s *stream) answer(response proto.Message) *traffic.Answer {
	a := &traffic.Answer{Name: s.name, Text: traffic.Clip(responseText(response), traffic.MaxReply)}
	// Only events make a watch's response too long to parse.
	switch watch, _ := response.(*pb.WatchResponse); {
	case s.name != "Watch" || watch.GetCreated():
		if len(s.waiting) > 0 {
			a.To, s.waiting = s.waiting[0], s.waiting[1:]
		}
		a.Failed = watch.GetCanceled()
	case watch.GetCompactRevision() != 0:
		a.Failed = true
	case watch.GetCanceled():
		a.To = s.cancels[watch.WatchId]
		delete(s.cancels, watch.WatchId)
	default:
		a.Routine = watch != nil && len(watch.Events) == 0
	}
	return a
}
