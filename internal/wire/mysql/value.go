package mysql

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

// The types that the binary protocol does not send as strings.
const (
	typeTiny      = 1
	typeShort     = 2
	typeLong      = 3
	typeFloat     = 4
	typeDouble    = 5
	typeNull      = 6
	typeTimestamp = 7
	typeLongLong  = 8
	typeInt24     = 9
	typeDate      = 10
	typeTime      = 11
	typeDateTime  = 12
	typeYear      = 13
)

// widths has the size of each number.
var widths = [256]uint8{typeTiny: 1, typeShort: 2, typeYear: 2, typeLong: 4, typeInt24: 4, typeFloat: 4, typeLongLong: 8, typeDouble: 8}

// fieldType is the type of a parameter or a column.
type fieldType struct {
	code     byte
	unsigned bool
}

func (t fieldType) isNumber() bool { return widths[t.code] > 0 }

// read words a value of the binary protocol.
func (t fieldType) read(f *fields) string {
	switch width := uint64(widths[t.code]); {
	case t.code == typeNull:
		return "NULL"
	case t.code == typeFloat:
		return fmt.Sprint(math.Float32frombits(uint32(f.fixed(width))))
	case t.code == typeDouble:
		return fmt.Sprint(math.Float64frombits(f.fixed(width)))
	case width > 0 && t.unsigned:
		return strconv.FormatUint(f.fixed(width), 10)
	case width > 0:
		spare := 64 - 8*width
		return strconv.FormatInt(int64(f.fixed(width)<<spare)>>spare, 10)
	}
	// A time leaves out its last fields if they are zero.
	switch v := (&fields{rest: f.counted()}); t.code {
	case typeDate:
		return date(v)
	case typeDateTime, typeTimestamp:
		return date(v) + " " + clock(v, 0)
	case typeTime:
		sign := strings.Repeat("-", int(v.fixed(1)&1))
		return sign + clock(v, v.fixed(4))
	default:
		return sqltext.Value(v.rest)
	}
}

func date(f *fields) string { return fmt.Sprintf("%04d-%02d-%02d", f.fixed(2), f.fixed(1), f.fixed(1)) }

func clock(f *fields, days uint64) string {
	text := fmt.Sprintf("%02d:%02d:%02d.%06d", 24*days+f.fixed(1), f.fixed(1), f.fixed(1), f.fixed(4))
	return strings.TrimSuffix(text, ".000000")
}

// columns describes the rows of a result.
type columns struct {
	count  uint64
	types  []fieldType // of those that can be shown
	secret bool
}

// define reads a column's definition. It counts from the end, since MariaDB may add fields before that.
func (c *columns) define(p packet) {
	const tail, unsignedFlag = 6, 1 << 5 // the type, two bytes of flags, the decimals and a filler
	c.secret = c.secret || sqltext.MentionsPassword(string(p.payload))
	if at := len(p.payload) - tail; at >= 0 && len(c.types) < sqltext.MaxValues {
		c.types = append(c.types, fieldType{code: p.payload[at], unsigned: p.payload[at+1]&unsignedFlag != 0})
	}
}

// row words a row of the text or the binary protocol.
func (c *columns) row(p packet, binary bool) (values []string) {
	const nullText = 0xfb
	if c.secret {
		return nil
	}
	f, nulls := p.fields(), []byte(nil)
	if binary {
		f.take(1)
		nulls = f.take((c.count + 2 + 7) / 8) // Its first two bits are unused.
	}
	for i, t := range c.types {
		value := null(nulls, i+2)
		switch {
		case value != "":
		case binary:
			value = t.read(f)
		case len(f.rest) > 0 && f.rest[0] == nullText:
			value, f.rest = "NULL", f.rest[1:]
		default:
			value = sqltext.Value(f.counted())
		}
		if f.short {
			break
		}
		values = append(values, value)
	}
	return values
}
