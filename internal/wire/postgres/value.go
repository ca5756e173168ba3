package postgres

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/lockpick/lockpick/internal/wire/sqltext"
)

// shown copies what is needed of a list that has an entry for each parameter or column.
func shown[T any](all []T) []T { return slices.Clone(all[:min(len(all), sqltext.MaxValues)]) }

// words words parameters or columns, and with asSQL quotes those that SQL would.
func words(values [][]byte, types []uint32, formats []int16, asSQL bool) []string {
	texts := make([]string, min(len(values), sqltext.MaxValues))
	for i := range texts {
		var oid uint32
		if i < len(types) {
			oid = types[i]
		}
		// A single format stands for all, and none for text.
		isBinary := len(formats) > 0 && formats[min(i, len(formats)-1)] == pgtype.BinaryFormatCode
		switch {
		case values[i] == nil:
			texts[i] = "NULL"
			continue
		case isBinary:
			texts[i] = binaryValue(oid, values[i])
		default:
			texts[i] = sqltext.Value(values[i])
		}
		if asSQL && !isNumber(oid) {
			texts[i] = sqltext.Quote(texts[i])
		}
	}
	return texts
}

func isNumber(oid uint32) bool {
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return true
	}
	return false
}

// epoch is the first second of 2000, from which the server counts time.
const epoch = 946_684_800

// binaryValue words the common types much as the server would in text, and others by their bytes.
func binaryValue(oid uint32, data []byte) string {
	n, fixed := integer(data)
	switch {
	case oid == pgtype.NumericOID:
		return numeric(data)
	case oid == pgtype.UUIDOID && len(data) == 16:
		return fmt.Sprintf("%x…", data[:4])
	case oid == pgtype.JSONBOID && len(data) > 0:
		return sqltext.Value(data[1:]) // after its version
	case oid == pgtype.IntervalOID && len(data) == 16:
		micros, _ := integer(data[:8])
		days, _ := integer(data[8:12])
		months, _ := integer(data[12:])
		if days == 0 && months == 0 {
			return (time.Duration(micros) * time.Microsecond).String()
		}
		return fmt.Sprintf("%d mons %d days %s", months, days, time.Duration(micros)*time.Microsecond)
	case !fixed:
		return sqltext.Value(data)
	}
	switch oid {
	case pgtype.BoolOID:
		return strconv.FormatBool(n != 0)[:1]
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return strconv.FormatInt(n, 10)
	case pgtype.OIDOID, pgtype.XIDOID:
		return strconv.FormatUint(uint64(uint32(n)), 10)
	case pgtype.Float4OID:
		return fmt.Sprint(math.Float32frombits(uint32(n)))
	case pgtype.Float8OID:
		return fmt.Sprint(math.Float64frombits(uint64(n)))
	case pgtype.DateOID:
		return time.Unix(epoch+n*24*60*60, 0).UTC().Format(time.DateOnly)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return time.Unix(epoch+n/1e6, n%1e6*1e3).UTC().Format(time.DateTime + ".999999")
	}
	return sqltext.Value(data)
}

func integer(data []byte) (n int64, ok bool) {
	switch len(data) {
	case 1:
		return int64(data[0]), true
	case 2:
		return int64(int16(binary.BigEndian.Uint16(data))), true
	case 4:
		return int64(int32(binary.BigEndian.Uint32(data))), true
	case 8:
		return int64(binary.BigEndian.Uint64(data)), true
	}
	return 0, false
}

// numeric reads a count of digits, a weight, a sign and a scale, and then the digits, in base 10,000.
func numeric(data []byte) string {
	const negative = 0x4000
	if len(data) < 8 || len(data) > 32 || binary.BigEndian.Uint16(data[4:])&^negative != 0 {
		return sqltext.Value(data)
	}
	digits := []byte("0.0")
	for rest := data[8:]; len(rest) >= 2; rest = rest[2:] {
		digits = fmt.Appendf(digits, "%04d", binary.BigEndian.Uint16(rest))
	}
	weight, _ := integer(data[2:4])
	value, _ := strconv.ParseFloat(fmt.Sprintf("%se%d", digits, 4*weight+5), 64) // One out of range is infinite.
	if binary.BigEndian.Uint16(data[4:]) == negative {
		value = -value
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
