package mysql

import (
	"cmp"
	"fmt"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

// The first bytes of commands.
const (
	comQuit        = 0x01
	comInitDB      = 0x02
	comQuery       = 0x03
	comFieldList   = 0x04
	comStatistics  = 0x09
	comKill        = 0x0c
	comPing        = 0x0e
	comChangeUser  = 0x11 // It also stands for every other step of authentication.
	comBinlog      = 0x12
	comPrepare     = 0x16
	comExecute     = 0x17
	comLongData    = 0x18
	comClose       = 0x19
	comReset       = 0x1a
	comSetOption   = 0x1b
	comFetch       = 0x1c
	comBinlogGTID  = 0x1e
	comResetAll    = 0x1f
	comBulkExecute = 0xfa // MariaDB's
)

// plain has the commands that are the same each time.
var plain = map[byte]traffic.Command{
	comQuit:       {Name: "QUIT", Text: "close the connection", Routine: true, Unanswered: true},
	comFieldList:  {Name: "FIELDS", Text: "list a table's columns", Routine: true},
	comStatistics: {Name: "STATISTICS", Text: "ask for statistics", Routine: true},
	comKill:       {Name: "KILL", Text: "kill a connection"},
	comPing:       {Name: "PING", Text: "PING", Routine: true},
	comLongData:   {Name: "DATA", Text: "send part of a parameter", Routine: true, Unanswered: true},
	comClose:      {Name: "CLOSE", Text: "close a statement", Routine: true, Unanswered: true},
	comReset:      {Name: "RESET", Text: "reset a statement", Routine: true},
	comSetOption:  {Name: "OPTION", Text: "set an option", Routine: true},
	comFetch:      {Name: "FETCH", Text: "fetch rows from a cursor"},
	comResetAll:   {Name: "RESET", Text: "reset the session"}, // It frees the session's locks.
}

func (d *decoder) request(p packet) (traffic.Frame, error) {
	switch {
	case !d.introduced:
		return d.introduction(p)
	case d.uploading: // The file belongs to its statement, whose reply comes after it.
		d.uploading = p.length > 0
		return traffic.Frame{}, nil
	case p.number != 0:
		return d.expect(&exchange{code: comChangeUser, command: routine("AUTH", traffic.Hidden)}), nil
	case p.length == 0:
		return traffic.Frame{}, errGarbage
	}
	f := p.fields()
	x := &exchange{code: byte(f.fixed(1))}
	if c, ok := plain[x.code]; ok {
		c.Shape, x.command = c.Text, &c
	}
	var replacement []byte
	switch x.code {
	case comBinlog, comBinlogGTID:
		return traffic.Frame{}, errReplication
	case comInitDB:
		x.command = routine("USE", "USE "+string(f.rest))
	case comChangeUser:
		x.command = routine("LOGIN", "log in as "+f.terminated())
	case comQuery:
		if d.can(canAttributes) {
			skipAttributes(f)
		}
		x.statement = newStatement(f.rest, p.huge())
		d.run(x, nil)
	case comPrepare:
		s := newStatement(f.rest, p.huge())
		d.prepared, x.statement, x.reply.Secret = s, s, s.Secret
		x.command = routine("PREPARE", "PREPARE "+s.Text(nil))
		x.command.Shape += " " + s.Shape
	case comExecute, comBulkExecute:
		replacement = d.execute(x, p)
	case comLongData, comClose, comReset, comFetch:
		d.refer(x, f)
	}
	if x.command == nil {
		text := fmt.Sprintf("command %#02x", x.code)
		x.command = &traffic.Command{Name: "COMMAND", Text: text, Shape: text}
	}
	frame := d.expect(x)
	frame.Replace = replacement
	return frame, nil
}

func (d *decoder) expect(x *exchange) traffic.Frame {
	if !x.command.Unanswered {
		d.pending = append(d.pending, x)
	}
	return traffic.Frame{Request: x.command}
}

// run makes the command of an exchange that runs its statement.
func (d *decoder) run(x *exchange, values []string) {
	s := x.statement
	x.reply.Secret = x.reply.Secret || s.Secret
	x.command = &traffic.Command{Name: cmp.Or(s.Name, "QUERY"), Text: s.Text(values), Shape: s.Shape, Routine: s.Heartbeat()}
	if risks := d.risks(s.Statement); !x.command.Routine && x.code != comBulkExecute {
		x.command.Errors = risks
	}
}

// skipAttributes reads past the named values that MySQL lets a client put before a query.
func skipAttributes(f *fields) {
	count := f.count()
	if f.count(); count > 0 { // the number of sets of them, which is 1
		nulls := f.take((count + 7) / 8)
		f.take(1) // that types follow, as they always do
		readValues(f, readTypes(f, count, true), func(i int) string { return null(nulls, i) })
	}
}

// newStatement takes a huge one for secret, since its end is not seen.
func newStatement(sql []byte, huge bool) *statement {
	s := &statement{Statement: sqltext.Parse(sqltext.MySQL, string(sql))}
	s.Secret = s.Secret || huge
	return s
}
