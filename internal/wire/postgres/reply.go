package postgres

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

// The types of a server's frames.
const (
	parsed         = '1'
	bound          = '2'
	released       = '3'
	notification   = 'A'
	complete       = 'C'
	dataRow        = 'D'
	failure        = 'E'
	copyIn         = 'G'
	emptyQuery     = 'I'
	notice         = 'N'
	authentication = 'R'
	parameter      = 'S'
	rowTypes       = 'T'
	copyBoth       = 'W'
	ready          = 'Z'
	noData         = 'n'
	suspended      = 's'
	paramTypes     = 't'
)

// reply reads one of the server's frames. It leaves the frame's size to its caller.
func (d *decoder) reply(kind byte, body []byte) (traffic.Frame, error) {
	switch {
	case kind == copyBoth:
		return traffic.Frame{}, errReplication
	case kind == notification:
		return notified(body), nil
	case kind == failure:
		return d.failed(body)
	case kind == ready:
		return d.ready(body), nil
	case len(d.steps) == 0:
		return traffic.Frame{}, nil
	case d.steps[0].refusal != "" && kind != parameter:
		return traffic.Frame{More: true, Replace: []byte{}}, nil // It answers the substitute.
	}
	s := d.steps[0]
	switch kind {
	case notice: // The statement may now wait for long.
		return traffic.Frame{}, nil
	case copyIn:
		d.ignoreSync(s.of)
		return traffic.Frame{}, nil
	case authentication:
		if s.kind == login && challenges(body) {
			s.of.reply.Add("a challenge")
			return d.pop(), nil
		}
	case paramTypes, rowTypes:
		s.learn(kind, body)
	case dataRow:
		s.row(body)
	case complete:
		s.complete(string(bytes.TrimSuffix(body, []byte{0})))
	case suspended:
		s.of.reply.EndRows()
	}
	if strings.IndexByte(lastFrames[s.kind], kind) >= 0 {
		return d.pop(), nil
	}
	return traffic.Frame{More: true}, nil
}

// lastFrames has the types that end the answer to each step. Other steps end with ReadyForQuery.
var lastFrames = [256]string{
	parse: string(parsed), bind: string(bound), release: string(released),
	describe: string(rowTypes) + string(noData),
	execute:  string(complete) + string(emptyQuery) + string(suspended),
}

// pop ends the first step, and with the last of its request's steps the reply.
func (d *decoder) pop() traffic.Frame {
	x := d.steps[0].of
	d.steps[0], d.steps = nil, d.steps[1:]
	if x.waiting--; x.waiting > 0 {
		return traffic.Frame{More: true}
	}
	return x.answer()
}

func (x *exchange) answer() traffic.Frame {
	if x.command == nil || x.answered {
		return traffic.Frame{}
	}
	x.answered = true
	return traffic.Frame{Reply: x.reply.Answer(x.command)}
}

// ready ends the steps up to the one that a ReadyForQuery answers. Any before that one were skipped.
func (d *decoder) ready(body []byte) traffic.Frame {
	d.report(body)
	end := slices.IndexFunc(d.steps, func(s *step) bool { return s.kind == sync || !d.skipping })
	if d.skipping = false; end < 0 {
		return traffic.Frame{}
	}
	for _, s := range slices.Backward(d.steps[:end]) {
		if s.undo != nil {
			s.undo()
		}
	}
	last := d.steps[end].of
	if end > 0 && d.steps[0].of != last && last.subject.kind != sync {
		last.reply.Secret = false
		last.reply.Fail("skipped", "after an error")
	}
	var skipped []*traffic.Command
	for range end {
		if frame := d.pop(); frame.Reply != nil {
			skipped = append(skipped, frame.Reply.To)
		}
	}
	frame := d.pop()
	if frame.Reply != nil {
		frame.Reply.Skipped = skipped
	}
	return frame
}

func (d *decoder) failed(body []byte) (frame traffic.Frame, _ error) {
	var e pgproto3.ErrorResponse
	if e.Decode(body) != nil && e.Code == "" { // The start of a huge one will do.
		return frame, errGarbage
	}
	severity := cmp.Or(e.SeverityUnlocalized, e.Severity)
	fatal := severity == "FATAL" || severity == "PANIC"
	if len(d.steps) == 0 || d.steps[0].of.answered || fatal && d.steps[0].of.command == nil {
		unasked := sqltext.Reply{Secret: sqltext.MentionsPassword(e.Message)}
		unasked.Fail(e.Code, e.Message)
		frame.Reply = unasked.Answer(d.negotiation)
		frame.Reply.Name, d.negotiation = traffic.Clip(cmp.Or(severity, "ERROR"), traffic.MaxName), nil
		return frame, nil
	}
	s := d.steps[0]
	x, swap := s.of, []byte(nil)
	if s.refusal != "" && !fatal {
		e, x.reply.Secret = s.refused(), false
		swap, s.refusal = encode(&e), ""
	}
	x.reply.Fail(e.Code, e.Message)
	extended := lastFrames[s.kind] != ""
	if d.skipping = extended; fatal || extended && !x.synced {
		frame = x.answer() // No ReadyForQuery is on its way.
	} else {
		frame.More = true
	}
	frame.Replace = swap
	return frame, nil
}

// ignoreSync forgets the Sync behind the Execute of a COPY FROM STDIN, as the server
// does. The client sends another after the data.
func (d *decoder) ignoreSync(x *exchange) {
	if x.synced && x.waiting > 1 {
		d.steps = slices.Delete(d.steps, x.waiting-1, x.waiting)
		x.synced, x.waiting = false, x.waiting-1
	}
}

func notified(body []byte) traffic.Frame {
	var m pgproto3.NotificationResponse
	if m.Decode(body) != nil {
		return traffic.Frame{}
	}
	text := traffic.Clip(m.Channel+" "+sqltext.Value([]byte(m.Payload)), traffic.MaxText)
	return traffic.Frame{Reply: &traffic.Answer{Name: "NOTIFY", Text: text}}
}

// learn keeps the types of a statement's parameters or columns, since later executions may not be told them.
func (s *step) learn(kind byte, body []byte) {
	if s.statement == nil {
		return
	}
	if kind == paramTypes {
		if m := new(pgproto3.ParameterDescription); m.Decode(body) == nil {
			s.params = shown(m.ParameterOIDs)
		}
		return
	}
	s.columns, s.secretColumns = s.columns[:0], sqltext.MentionsPassword(string(body))
	if m := new(pgproto3.RowDescription); m.Decode(body) == nil {
		for _, field := range m.Fields[:min(len(m.Fields), sqltext.MaxValues)] {
			s.columns = append(s.columns, field.DataTypeOID)
		}
	}
}

func (s *step) row(body []byte) {
	s.of.reply.Row(func() []string {
		var m pgproto3.DataRow
		if s.statement == nil || s.secretColumns || m.Decode(body) != nil {
			return nil
		}
		return words(m.Values, s.columns, s.formats, false)
	})
}

// complete words a result by its tag, such as "UPDATE 3".
func (s *step) complete(tag string) {
	reply := &s.of.reply
	count, err := strconv.ParseUint(tag[strings.LastIndexByte(tag, ' ')+1:], 10, 64)
	switch {
	case reply.Rows > 0 || tag == "SELECT 0" || tag == "FETCH 0":
		reply.EndRows()
	case err == nil:
		reply.Affected(count)
	case tag == "ROLLBACK" && s.statement != nil && s.Commits:
		reply.Add("rolled back")
	default:
		reply.Add("OK")
	}
}
