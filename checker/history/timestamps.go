package history

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	// maxLength bounds a history's times and lengths of time, so that their sums cannot overflow.
	maxLength = 10 * 365 * 24 * time.Hour
	// maxExact is the largest number that every reader of JSON keeps exactly.
	maxExact = 1 << 53
)

var errTime = errors.New(`write whole nanoseconds, from 0 to 2^63-1, or an RFC 3339 string with its offset, such as "2026-03-01T12:00:00.25Z"`)

// timestamp is the JSON text of a "time". It is empty if the event has none.
type timestamp []byte

func (t *timestamp) UnmarshalJSON(text []byte) error {
	*t = append((*t)[:0], text...)
	return nil
}

func (t timestamp) isDate() bool { return t[0] == '"' }

func (t timestamp) date() (time.Time, error) {
	var text name // some encoders escape the plus sign
	if err := text.UnmarshalJSON(t); err != nil {
		return time.Time{}, err
	}
	// RFC 3339 allows lower case and a space for the T, which package time does not.
	return time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(string(text)), " ", "T", 1))
}

// timebase turns timestamps into the times of events. Dates, and numbers as large
// as nanoseconds since 1970, are counted from the first of them.
type timebase struct {
	previous timestamp
	last     time.Duration
	begun    bool

	origin     int64 // the first number
	originDate time.Time
}

// read returns the time of the next event, which is about f.
func (b *timebase) read(t timestamp, f Func) (time.Duration, error) {
	if len(t) == 0 {
		return 0, fmt.Errorf(`the event needs a "time": %w`, errTime)
	}
	if len(b.previous) > 0 && t.isDate() != b.previous.isDate() {
		return 0, fmt.Errorf(`"time" is %.50s after %.50s: write every time as a number, or every time as an RFC 3339 string`, t, b.previous)
	}
	now, ok := b.convert(t)
	switch {
	case !ok:
		return 0, fmt.Errorf(`malformed event: "time" cannot be %.50s: %w`, t, errTime)
	case now < b.last:
		return 0, fmt.Errorf("time goes back from %.50s to %.50s: sort the events by time, and keep the order of those at equal times", b.previous, t)
	case now > maxLength:
		return 0, fmt.Errorf("time leaps from %.50s to %.50s, over ten years into the history: use one clock and one unit for all events", b.previous, t)
	}
	b.previous, b.last = append(b.previous[:0], t...), now
	// A converter may put its init events at 0, whatever the clock of the log.
	b.begun = b.begun || f != Init || b.origin != 0 || t.isDate()
	return now, nil
}

func (b *timebase) convert(t timestamp) (now time.Duration, ok bool) {
	if t.isDate() {
		date, err := t.date()
		if !b.begun {
			b.originDate = date
		}
		return date.Sub(b.originDate), err == nil
	}
	n, err := strconv.ParseInt(string(t), 10, 64)
	if err != nil || n < 0 {
		return 0, false
	}
	if !b.begun {
		b.origin = n
	}
	if b.origin > maxExact {
		n -= b.origin
	}
	return time.Duration(n), true
}

// note says where the times are counted from, unless they are as in the file.
func (b *timebase) note() string {
	switch {
	case len(b.previous) > 0 && b.previous.isDate():
		return "times are counted from " + b.originDate.Format(time.RFC3339Nano)
	case b.origin > maxExact:
		return fmt.Sprintf("times are counted from %d", b.origin)
	}
	return ""
}
