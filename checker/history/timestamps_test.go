package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// stamped writes an acquire's invoke and its refusal in turn, at each of the times.
func stamped(times string) string {
	var text strings.Builder
	for i, at := range strings.Split(times, ", ") {
		fmt.Fprintf(&text, `{"time":%s,"process":"a","type":%q,"f":"acquire","key":"k"}`+"\n", at, []Type{Invoke, Fail}[i%2])
	}
	return text.String()
}

func TestTimesAreNanosecondsOrDates(t *testing.T) {
	const ms = time.Millisecond
	initAtZero := `{"time":0,"process":"a","type":"info","f":"init"}` + "\n"
	for _, c := range []struct {
		events string
		want   []time.Duration
		origin string
	}{
		{stamped("7, 9"), []time.Duration{7, 9}, ""},
		{stamped("1700000000000, 1700002000000"), []time.Duration{1700_000 * ms, 1700_002 * ms}, ""},
		{stamped("1700000000000, 1700000000000, 1700001000000"), []time.Duration{1700_000 * ms, 1700_000 * ms, 1700_001 * ms}, ""},
		{stamped("1772366400000000001, 1772366400000000004"), []time.Duration{0, 3}, "1772366400000000001"},
		{stamped("9223372036854775800, 9223372036854775807"), []time.Duration{0, 7}, "9223372036854775800"},
		{initAtZero + stamped("1772366400000000000, 1772366400002000000"), []time.Duration{0, 0, 2 * ms}, "1772366400000000000"},
		{
			stamped(`"2026-03-01T12:00:00Z", "2026-03-01T17:30:00.25+05:30", "2026-03-01t12:00:00.250000001999z", "2026-03-01 04:00:01-08:00"`),
			[]time.Duration{0, 250 * ms, 250*ms + 1, time.Second}, "2026-03-01T12:00:00Z",
		},
		{stamped(`"9999-12-31T23:59:58Z", "9999-12-31T23:59:59Z"`), []time.Duration{0, time.Second}, "9999-12-31T23:59:58Z"},
		{stamped(`"2026-03-01T12:00:00\u002B01:00", "2026-03-01T11:00:01Z"`), []time.Duration{0, time.Second}, "2026-03-01T12:00:00+01:00"},
	} {
		r, events, err := readAll(header + c.events)
		var got []time.Duration
		for _, e := range events {
			got = append(got, e.Time)
		}
		if origin := strings.TrimPrefix(strings.Join(r.Notes(), ""), "times are counted from "); err != nil || !slices.Equal(got, c.want) || origin != c.origin {
			t.Errorf("%sgot %v from %q and %v, want %v", c.events, got, origin, err, c.want)
		}
	}
}

func TestTimesThatWouldMisleadAreRefused(t *testing.T) {
	for times, want := range map[string]string{
		`5, "2026-03-01T12:00:00Z"`:                                  "every time as a number, or every time as an RFC 3339 string",
		`"2026-03-01T12:00:00Z", 5`:                                  "every time as a number, or every time as an RFC 3339 string",
		`"2026-03-01T12:00:00Z", "2026-03-01T12:00:01"`:              "with its offset",
		`"2026-03-01T12:00:00Z", "2026-03-01T12:30:00+01:00"`:        `goes back from "2026-03-01T12:00:00Z"`,
		`"0001-01-01T00:00:00Z", "2026-03-01T12:00:00Z"`:             "over ten years",
		"1772366400000000005, 4":                                     "goes back from 1772366400000000005 to 4",
		"1772366400000, 1772366400002000000":                         "one unit for all events",
		"1772366400, 1772366401":                                     "seconds since 1970: append 9 zeros",
		"1772366400123, 1772366400125":                               "milliseconds since 1970: append 6 zeros",
		"1772366400123456, 1772366400163456":                         "microseconds since 1970: append 3 zeros",
		"1772366400123, 1772366400123, 1772368400125, 1772368400125": "milliseconds since 1970",
		"0, 1772366400.5":                                            "whole nanoseconds",
		"0, 9223372036854775808":                                     "whole nanoseconds",
		"0, -1":                                                      "whole nanoseconds",
		"0, null":                                                    "whole nanoseconds",
	} {
		last := fmt.Sprintf("line %d: ", 2+strings.Count(times, ", "))
		if _, _, err := readAll(header + stamped(times)); err == nil || !strings.HasPrefix(err.Error(), last) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", times, err, want)
		}
	}
}
