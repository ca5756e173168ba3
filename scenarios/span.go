package scenarios

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Span is a length of time that may derive from parameters: a sum of terms such
// as `200ms`, `ttl`, `1.5*ttl` and `ttl/3`.
type Span string

// maxSpan keeps sums far from overflow.
const maxSpan = 10 * 365 * 24 * time.Hour

var spanTerm = regexp.MustCompile(`^([+-]?)(?:([\d.]+)\*)?([\pL\d._]+)(?:/([\d.]+))?`)

// eval works the span out. named returns the value of a parameter.
func (s Span) eval(named func(string) (time.Duration, bool)) (time.Duration, error) {
	bad := fmt.Errorf("%.60q is no length of time; write one like 500ms, 2s, ttl/2 or 2*ttl+1s", string(s))
	var sum float64
	for rest := strings.ToLower(strings.ReplaceAll(string(s), " ", "")); rest != ""; {
		m := spanTerm.FindStringSubmatch(rest)
		if m == nil {
			return 0, bad
		}
		rest = rest[len(m[0]):]
		unit, err := time.ParseDuration(m[3])
		if err != nil {
			var ok bool
			if unit, ok = named(m[3]); !ok {
				return 0, bad
			}
		}
		times, over := factor(m[2]), factor(m[4])
		if times < 0 || over <= 0 {
			return 0, bad
		}
		if m[1] == "-" {
			times = -times
		}
		if sum += float64(unit) * times / over; sum > float64(maxSpan) || sum < -float64(maxSpan) {
			return 0, fmt.Errorf("%.60q is over the limit of ten years", string(s))
		}
	}
	return time.Duration(sum), nil
}

// factor returns 1 for no number and -1 for a bad one.
func factor(text string) float64 {
	if text == "" {
		return 1
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return -1
	}
	return n
}
