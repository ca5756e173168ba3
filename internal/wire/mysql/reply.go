package mysql

import (
	"bytes"
	"strconv"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

// The first bytes of a server's packets.
const (
	markOK     = 0x00
	markUpload = 0xfb
	markEOF    = 0xfe
	markError  = 0xff
)

// The flags of a status.
const (
	statusInTransaction = 1 << 0
	statusMoreResults   = 1 << 3
	statusCursor        = 1 << 6
)

// phase is where in a reply the next packet is.
type phase int

const (
	atResult phase = iota
	inColumns
	afterColumns // An EOF comes before the rows.
	inRows
	inPrepared // The definitions of parameters and columns follow a statement's id.
)

// progress begins MariaDB's report on a long statement, which is an error packet in form only.
var progress = []byte{markError, 0xff, 0xff}

func (d *decoder) reply(p packet) (traffic.Frame, error) {
	switch {
	case bytes.HasPrefix(p.payload, progress):
		return traffic.Frame{}, nil
	case len(d.pending) == 0 && p.is(markError):
		var unasked sqltext.Reply
		fail(&unasked, p)
		frame := traffic.Frame{Reply: unasked.Answer(nil)}
		frame.Reply.Name = "ERROR"
		return frame, nil
	case !d.greeted:
		return d.greeting(p)
	case len(d.pending) == 0:
		return traffic.Frame{}, errGarbage
	}
	switch x := d.pending[0]; {
	case x.refusal != "":
		return d.refused(x, p), nil
	case p.is(markError):
		fail(&x.reply, p)
		return d.answer(), nil
	case x.code == comChangeUser && !p.is(markOK):
		return d.challenge(x, p), nil
	case x.code == comStatistics, x.code == comFieldList && p.isEOF():
		return d.answer(), nil
	case x.code == comFieldList:
		return more, nil
	case x.code == comPrepare:
		return d.preparation(x, p), nil
	case x.phase == atResult:
		return d.result(x, p), nil
	default:
		return d.resultSet(x, p), nil
	}
}

var more = traffic.Frame{More: true}

func (p packet) is(mark byte) bool { return p.length > 0 && p.payload[0] == mark }

// isEOF tells the end of rows from a row whose first value has 16 MB, which begins with the same byte.
func (p packet) isEOF() bool { return p.is(markEOF) && p.length < fullPacket }

// answer ends the first pending exchange.
func (d *decoder) answer() traffic.Frame {
	x := d.pending[0]
	d.pending[0], d.pending = nil, d.pending[1:]
	return traffic.Frame{Reply: x.reply.Answer(x.command)}
}

func fail(r *sqltext.Reply, p packet) {
	f := p.fields()
	f.take(1)
	code := f.fixed(2)
	if bytes.HasPrefix(f.rest, []byte("#")) {
		f.take(1 + 5) // the SQLSTATE
	}
	r.Fail(strconv.FormatUint(code, 10), string(f.rest))
}

// outcome reads an OK or an EOF. With CLIENT_DEPRECATE_EOF, the second has the fields of the first.
func (d *decoder) outcome(p packet) (affected, status uint64) {
	f := p.fields()
	if f.fixed(1) == markEOF && !d.can(canDeprecateEOF) {
		f.take(2) // warnings
		return 0, f.fixed(2)
	}
	affected = f.count()
	f.count() // the last insert's id
	return affected, f.fixed(2)
}

// endResult ends the reply too, unless another result follows.
func (d *decoder) endResult(x *exchange, status uint64) traffic.Frame {
	d.changed = d.changed && status&statusInTransaction != 0
	if x.phase = atResult; status&statusMoreResults != 0 {
		return more
	}
	return d.answer()
}

// result reads the first packet of a result.
func (d *decoder) result(x *exchange, p packet) traffic.Frame {
	switch {
	case p.is(markUpload):
		d.uploading = true
		return traffic.Frame{}
	case p.is(markOK) || p.isEOF():
		affected, status := d.outcome(p)
		if affected > 0 || x.statement != nil && x.statement.Changes {
			x.reply.Affected(affected)
		} else {
			x.reply.Add("OK")
		}
		return d.endResult(x, status)
	}
	if x.columns = new(columns); x.statement != nil {
		x.columns = &x.statement.columns
	}
	f := p.fields()
	x.phase, x.left = inColumns, f.count()
	// With cached or optional metadata, one more byte says whether the definitions follow.
	if len(f.rest) > 0 && f.rest[0] == 0 {
		x.phase = d.phaseAfterColumns()
	} else {
		*x.columns = columns{count: x.left}
	}
	return more
}

func (d *decoder) phaseAfterColumns() phase {
	if d.can(canDeprecateEOF) {
		return inRows
	}
	return afterColumns
}

func (d *decoder) resultSet(x *exchange, p packet) traffic.Frame {
	switch {
	case x.phase == inColumns:
		x.columns.define(p)
		if x.left--; x.left == 0 {
			x.phase = d.phaseAfterColumns()
		}
		return more
	case !p.isEOF():
		x.reply.Row(func() []string { return x.columns.row(p, x.code != comQuery) })
		return more
	}
	switch _, status := d.outcome(p); {
	case status&statusCursor != 0 && x.code == comExecute && x.reply.Rows == 0:
		x.reply.Add("a cursor")
		return d.endResult(x, status)
	case x.phase == afterColumns:
		x.phase = inRows
		return more
	default:
		x.reply.EndRows()
		return d.endResult(x, status)
	}
}

// preparation reads the reply to a PREPARE.
func (d *decoder) preparation(x *exchange, p packet) traffic.Frame {
	s, eof := x.statement, uint64(1)
	if d.can(canDeprecateEOF) {
		eof = 0
	}
	if x.phase == inPrepared {
		if x.left--; !p.isEOF() && x.left < s.columns.count+eof {
			s.columns.define(p)
		}
	} else {
		f := p.fields()
		f.take(1)
		d.statements.Put(uint32(f.fixed(4)), s)
		s.columns.count, s.Params = f.fixed(2), int(f.fixed(2))
		f.take(1 + 2) // a filler and the warnings
		defined := len(f.rest) == 0 || f.rest[0] != 0
		for _, count := range []uint64{uint64(s.Params), s.columns.count} {
			if count > 0 && defined {
				x.left += count
			}
			x.left += min(count, eof)
		}
		x.phase = inPrepared
	}
	if x.left > 0 {
		return more
	}
	return d.answer()
}
