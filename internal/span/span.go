// Package span holds lengths of time that derive from parameters.
package span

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

// Signed is a span that may be negative.
type Signed Span

// Limits on a span, far above any real one.
const (
	maxSpan     = 10 * 365 * 24 * time.Hour // keeps sums far from overflow
	maxSpanText = 200
	maxTerms    = 32 // with those of the parameters that it names
)

var spanTerm = regexp.MustCompile(`^([+-]?)(?:([\d.]+)\*)?([\pL\d._]+)(?:/([\d.]+))?`)

// Eval works the span out, and counts its terms. named returns the value of a parameter.
func (s Span) Eval(terms *int, named func(string) (time.Duration, bool)) (time.Duration, error) {
	if len(s) > maxSpanText {
		return 0, fmt.Errorf("%.60q is over the limit of %d bytes for a length of time", string(s), maxSpanText)
	}
	var sum float64
	whole := strings.ToLower(strings.ReplaceAll(string(s), " ", ""))
	for rest := whole; rest != ""; {
		m := spanTerm.FindStringSubmatch(rest)
		if *terms++; m == nil || m[1] == "" && rest != whole || *terms > maxTerms {
			return 0, s.refusal(*terms)
		}
		rest = rest[len(m[0]):]
		unit, err := time.ParseDuration(m[3])
		if err != nil {
			var ok bool
			if unit, ok = named(m[3]); !ok {
				return 0, s.refusal(*terms)
			}
		}
		times, over := factor(m[2]), factor(m[4])
		if times < 0 || over <= 0 {
			return 0, s.refusal(*terms)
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

func (s Span) refusal(terms int) error {
	if terms > maxTerms {
		return fmt.Errorf("%.60q is over the limit of %d terms, with those of its parameters", string(s), maxTerms)
	}
	return fmt.Errorf("%.60q is no length of time; write one like 500ms, 2s, ttl/2 or 2*ttl+1s", string(s))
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
