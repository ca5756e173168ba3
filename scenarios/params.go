package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// defaults holds the runner's own parameters. The rest belong to the lock, or
// are lengths of time that the steps use.
var defaults = Params{
	"ttl":   "1s",
	"work":  "2ms",      // between the read and the write; a range such as 0s..2s is random
	"bound": "2*ttl+2s", // for recovery
	"stock": "1000000",
	"items": "1", // keys
	"key":   "",  // the keys' name; by default the workload's
}

// Limits on a run, far above any real use.
const (
	maxClients = 500
	maxItems   = 100_000
	maxCount   = 1_000_000_000 // in a step; for nested repeats, their product
	maxKey     = 512
	maxTTL     = time.Hour
)

// settings are the parameters, worked out for one TTL.
type settings struct {
	params           Params
	ttl, bound       time.Duration
	minWork, maxWork time.Duration
	stock            int64
	items            int
	used             map[string]bool // parameters that spans refer to; nil once the plan is checked
}

// paramError says which parameter is at fault.
type paramError struct {
	name string
	err  error
}

func (e *paramError) Error() string { return fmt.Sprintf("parameter %s: %v", e.name, e.err) }

// settle works out the parameters. realTTL, unless zero, replaces the one asked for.
func settle(params Params, realTTL time.Duration) (*settings, *paramError) {
	s := &settings{params: maps.Clone(defaults), ttl: realTTL, used: map[string]bool{}}
	maps.Copy(s.params, params)
	var failed *paramError
	note := func(name string, err error) {
		if err != nil && failed == nil {
			failed = &paramError{name, err}
		}
	}
	length := func(name, text string, least, most time.Duration) time.Duration {
		d, err := s.span(Span(text))
		if err == nil && (d < least || d > most || strings.TrimSpace(text) == "") {
			err = fmt.Errorf("%q must be between %v and %v", text, least, most)
		}
		note(name, err)
		return d
	}
	number := func(name string, least, most int64) int64 {
		n, err := strconv.ParseInt(s.params[name], 10, 64)
		if err != nil || n < least || n > most {
			note(name, fmt.Errorf("%.60q must be a whole number from %d to %d", s.params[name], least, most))
		}
		return n
	}
	if realTTL == 0 {
		s.ttl = length("ttl", s.params["ttl"], time.Millisecond, maxTTL).Truncate(time.Millisecond)
	}
	s.bound = length("bound", s.params["bound"], time.Millisecond, 10*maxTTL)
	least, most, ranged := strings.Cut(s.params["work"], "..")
	s.minWork = length("work", least, 0, 10*maxTTL)
	if s.maxWork = s.minWork; ranged {
		s.maxWork = length("work", most, s.minWork, 10*maxTTL)
	}
	note("key", checkKey(s.params["key"]))
	s.stock, s.items = number("stock", 0, 1<<53), int(number("items", 1, maxItems))
	return s, failed
}

func checkKey(key string) error {
	if len(key) > maxKey || strings.ContainsRune(key, 0) || !utf8.ValidString(key) {
		return fmt.Errorf("a key is UTF-8 text of up to %d bytes, with no NUL", maxKey)
	}
	return nil
}

func (s *settings) span(span Span) (time.Duration, error) { return s.nested(span, nil, new(int)) }

// nested works out a span inside the definitions of the parameters in within.
func (s *settings) nested(span Span, within []string, terms *int) (time.Duration, error) {
	return span.eval(terms, func(name string) (time.Duration, bool) {
		if name == "ttl" && s.ttl > 0 {
			return s.ttl, true
		}
		text, ok := s.params[name]
		if !ok || text == "" || slices.Contains(within, name) {
			return 0, false
		}
		if s.used != nil {
			s.used[name] = true
		}
		d, err := s.nested(Span(text), append(within, name), terms)
		return d, err == nil
	})
}

// length works out a span that the plan has already checked.
func (s *settings) length(span, otherwise Span) time.Duration {
	if span == "" {
		span = otherwise
	}
	d, _ := s.span(span)
	return d
}
