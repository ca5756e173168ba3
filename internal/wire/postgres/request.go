package postgres

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

// The types of a client's frames.
const (
	query     = 'Q'
	parse     = 'P'
	bind      = 'B'
	describe  = 'D'
	execute   = 'E'
	release   = 'C' // Close
	flush     = 'H'
	sync      = 'S'
	call      = 'F' // FunctionCall
	login     = 'p' // a password. Its step also stands for the startup message.
	terminate = 'X'
)

func (d *decoder) request(data []byte, size int) (traffic.Frame, error) {
	kind, content, frame := data[0], body(data, size), traffic.Frame{Size: size}
	// Whether an execution is over shows only in the next frame. Its sender
	// cannot be waiting, since the server answers only after a Sync or a Flush.
	executed := kind == execute || kind == release && d.open != nil && d.open.executes()
	if executed && len(data) <= size {
		return traffic.Frame{}, nil
	}
	huge := size > traffic.MaxFrame
	switch kind {
	case query:
		s := newStatement(bytes.TrimSuffix(content, []byte{0}), huge)
		d.expect(kind, portal{statement: s, text: s.Text(nil), secret: s.Secret})
	case parse:
		d.parse(content, huge)
	case bind:
		d.bind(content, huge)
	case describe, release:
		if len(content) == 0 {
			return traffic.Frame{}, errGarbage
		}
		d.refer(kind, content[0] == 'S', key(content[1:]))
	case execute:
		d.expect(kind, *cmp.Or(d.portals.Get(key(content)), &portal{}))
	case sync, call, login:
		d.expect(kind, portal{})
	case terminate:
		d.open, frame.Request = nil, routine("QUIT", "close the connection")
		frame.Request.Unanswered = true
		return frame, nil
	case flush:
		if d.open == nil {
			return frame, nil
		}
	default: // The data of a COPY belongs to the statement, whose reply comes after it.
		return frame, nil
	}
	d.open.size += size
	switch kind {
	case parse, bind, describe, release, execute:
		frame.More = !executed || data[size] == sync || data[size] == flush || data[size] == release
	}
	if !frame.More {
		frame.Request = d.finish(d.command(d.open.subject))
	}
	if kind == sync {
		d.unsynced = false
	}
	return frame, nil
}

func (x *exchange) executes() bool { return x.subject.kind == execute }

// importance orders the types of frames by how much they say of their request.
const importance = string(release) + string(describe) + string(bind) + string(parse) + string(execute) +
	string(query) + string(call) + string(login)

// expect adds a step to the open request.
func (d *decoder) expect(kind byte, p portal) *step {
	if d.open == nil {
		d.open = new(exchange)
	}
	x := d.open
	s := &step{kind: kind, of: x, offset: x.size, portal: p}
	if x.subject == nil || strings.IndexByte(importance, kind) > strings.IndexByte(importance, x.subject.kind) {
		x.subject = s
	}
	x.waiting++
	x.synced, x.reply.Secret = kind == sync, x.reply.Secret || p.secret
	d.steps = append(d.steps, s)
	return s
}

// finish ends the open request.
func (d *decoder) finish(c *traffic.Command) *traffic.Command {
	// The server may have answered it all, if the link let the first frames go ahead.
	d.open.command, c.Unanswered = c, d.open.waiting == 0
	d.open, d.latest = nil, d.open
	return c
}

func (d *decoder) command(s *step) *traffic.Command {
	switch s.kind {
	case login:
		return routine("AUTH", traffic.Hidden)
	case release:
		return routine("CLOSE", "close a statement or a portal")
	case sync:
		c := routine("SYNC", "end the batch")
		c.Routine = !d.unsynced // Outside a transaction, it commits what was executed.
		return c
	case call:
		return &traffic.Command{Name: "FUNCTION", Text: "call a function by its number", Shape: "FUNCTION"}
	case parse, bind, describe:
		c := routine("PREPARE", "PREPARE")
		if s.statement != nil {
			c.Text, c.Shape = traffic.Clip("PREPARE "+s.Text(nil), traffic.MaxText), "PREPARE "+s.Shape
		}
		return c
	}
	d.unsynced = s.kind == execute
	switch {
	case s.statement == nil:
		return &traffic.Command{Name: "EXECUTE", Text: "execute an unknown statement", Shape: "EXECUTE"}
	case s.Heartbeat():
		return routine(cmp.Or(s.Name, "PING"), cmp.Or(s.text, "an empty statement"))
	}
	return &traffic.Command{Name: cmp.Or(s.Name, "QUERY"), Text: s.text, Shape: s.Shape, Errors: d.risks(s.Effects)}
}

// statement is a prepared statement, or a Query.
type statement struct {
	*sqltext.Statement
	params, columns []uint32 // their types, as far as they are known and can be shown
	secretColumns   bool
}

// portal is a statement with its parameters. The statement is nil if it is unknown.
type portal struct {
	*statement
	text    string
	secret  bool
	formats []int16 // of its columns
}

// newStatement takes a huge one for secret, since its end is not seen.
func newStatement(sql []byte, huge bool) *statement {
	s := &statement{Statement: sqltext.Parse(sqltext.Postgres, string(sql))}
	s.Secret = s.Secret || huge
	return s
}

// key returns the name that a frame's body begins with, cut as the server cuts it.
func key(body []byte) string {
	name, _, _ := bytes.Cut(body[:min(len(body), 63)], []byte{0})
	return string(name)
}

func afterName(body []byte) []byte {
	_, rest, _ := bytes.Cut(body, []byte{0})
	return rest
}

func (d *decoder) parse(body []byte, huge bool) {
	name := key(body)
	sql, _, _ := bytes.Cut(afterName(body), []byte{0})
	s, before := newStatement(sql, huge), d.statements.Get(name)
	if m := new(pgproto3.Parse); m.Decode(body) == nil {
		s.params = shown(m.ParameterOIDs)
	}
	d.statements.Put(name, s)
	d.expect(parse, portal{statement: s, secret: s.Secret}).undo = func() {
		if d.statements.Get(name) == s {
			d.statements.Put(name, before)
		}
	}
}

func (d *decoder) bind(body []byte, huge bool) {
	p := &portal{statement: d.statements.Get(key(afterName(body))), secret: true}
	if p.statement != nil {
		var values []string
		if m := new(pgproto3.Bind); m.Decode(body) == nil {
			values, p.formats = words(m.Parameters, p.params, m.ParameterFormatCodes, true), shown(m.ResultFormatCodes)
		}
		p.text, p.secret = p.Text(values), p.Secret || huge || sqltext.MentionsPassword(string(body))
	}
	d.portals.Put(key(body), p)
	d.expect(bind, *p)
}

// refer reads a Describe or a Close, which names a statement or a portal.
func (d *decoder) refer(kind byte, isStatement bool, name string) {
	var p portal
	switch {
	case kind == release && isStatement:
		d.statements.Delete(name)
	case kind == release:
		d.portals.Delete(name)
	case isStatement:
		p.statement = d.statements.Get(name)
	default:
		p = *cmp.Or(d.portals.Get(name), &p)
	}
	d.expect(kind, p)
}
