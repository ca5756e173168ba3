package mysql

import (
	"math"
	"slices"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

// statement is a prepared statement, or a query.
type statement struct {
	*sqltext.Statement
	types   []fieldType // of the parameters that can be shown. A client need send them only once.
	long    []int       // those of them that have been sent ahead of the next execution
	columns columns     // MariaDB need not send these again either.

	// sentTypes is the latest execution's list of types, if it had one. If that is refused, the
	// server has not seen types that the client takes for known, and they are owed to it.
	sentTypes []byte
	owed      bool
}

func (d *decoder) statement(id uint32) *statement {
	if id == math.MaxUint32 {
		return d.prepared
	}
	return d.statements.Get(id)
}

// refer reads a command that names a statement and does not run it.
func (d *decoder) refer(x *exchange, f *fields) {
	id := uint32(f.fixed(4))
	s := d.statement(id)
	if x.code == comFetch {
		x.phase, x.columns = inRows, new(columns)
	}
	switch {
	case s == nil:
	case x.code == comClose:
		d.statements.Delete(id)
	case x.code == comReset:
		s.long = nil
	case x.code == comFetch:
		x.columns, x.reply.Secret = &s.columns, s.Secret
	default:
		if param := int(f.fixed(2)); param < sqltext.MaxValues && !slices.Contains(s.long, param) {
			s.long = append(s.long, param)
		}
	}
}

// execute reads an execution. It returns a packet to send in its place if types are owed to the server.
func (d *decoder) execute(x *exchange, p packet) (replacement []byte) {
	f := &fields{rest: p.payload[1:]}
	s := d.statement(uint32(f.fixed(4)))
	x.statement, x.reply.Secret = s, s == nil || p.huge() || len(s.long) > 0 || sqltext.MentionsPassword(string(p.payload))
	switch {
	case s == nil:
		x.command = &traffic.Command{Name: "EXECUTE", Text: "execute an unknown statement", Shape: "EXECUTE"}
		return nil
	case x.code == comBulkExecute:
		d.run(x, nil)
		return nil
	}
	const countFollows = 1 << 3
	flags, count := f.fixed(1), uint64(s.Params)
	f.take(4) // the number of iterations, which is 1
	if d.can(canAttributes) && (count > 0 || flags&countFollows != 0) {
		count = f.count()
	}
	nulls := f.take((count + 7) / 8)
	hasTypes := f.fixed(1) != 0
	switch after := f.rest; {
	case hasTypes:
		types := readTypes(f, count, d.can(canAttributes))
		s.types = append(s.types[:0], types[:min(len(types), sqltext.MaxValues)]...)
		s.sentTypes = append(s.sentTypes[:0], after[:len(after)-len(f.rest)]...)
	case s.owed && !f.short && !p.huge():
		replacement = encode(0, p.payload[:len(p.payload)-len(after)-1], []byte{1}, s.sentTypes, after)
	default:
		s.sentTypes = nil
	}
	d.run(x, readValues(f, s.types, func(i int) string {
		if slices.Contains(s.long, i) {
			return "(long data)"
		}
		return null(nulls, i)
	}))
	s.long, s.owed = nil, false
	return replacement
}

// readTypes reads a list of parameters' types. With query attributes, each has a name.
func readTypes(f *fields, count uint64, named bool) (types []fieldType) {
	for ; count > 0 && !f.short; count-- {
		if types = append(types, fieldType{code: byte(f.fixed(1)), unsigned: f.fixed(1)&0x80 != 0}); named {
			f.counted()
		}
	}
	return types
}

// readValues writes parameters as SQL. One for which absent has words is not in the packet.
func readValues(f *fields, types []fieldType, absent func(int) string) (values []string) {
	for i, t := range types {
		value := absent(i)
		if value == "" {
			if value = t.read(f); !t.isNumber() {
				value = sqltext.Quote(value)
			}
		}
		if f.short {
			break
		}
		values = append(values, value)
	}
	return values
}

// null returns "NULL" if a bitmap has that bit set.
func null(bitmap []byte, bit int) string {
	if bit/8 < len(bitmap) && bitmap[bit/8]>>(bit%8)&1 != 0 {
		return "NULL"
	}
	return ""
}
