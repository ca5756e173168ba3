package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/locks"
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
	maxPermits = 10_000
	maxItems   = 100_000
	maxCount   = 1_000_000_000 // in a step; for nested repeats, their product
	maxKey     = 512
	maxTTL     = time.Hour
)

// Settings are the parameters, worked out for one TTL.
type Settings struct {
	Params           Params
	TTL, Bound       time.Duration
	MinWork, MaxWork time.Duration
	Stock            int64
	Items, Permits   int
	used             map[string]bool // parameters that spans refer to; nil once the plan is checked
}

// paramError says which parameter is at fault.
type paramError struct {
	name string
	err  error
}

func (e *paramError) Error() string { return fmt.Sprintf("parameter %s: %v", e.name, e.err) }

// settle works out the parameters. realTTL, unless zero, replaces the one asked for.
func settle(params Params, realTTL time.Duration) (*Settings, *paramError) {
	s := &Settings{Params: maps.Clone(defaults), TTL: realTTL, used: map[string]bool{}}
	maps.Copy(s.Params, params)
	var failed *paramError
	note := func(name string, err error) {
		if err != nil && failed == nil {
			failed = &paramError{name, err}
		}
	}
	length := func(name, text string, least, most time.Duration) time.Duration {
		d, err := s.span(span.Span(text))
		if err == nil && (d < least || d > most || strings.TrimSpace(text) == "") {
			err = fmt.Errorf("%q must be between %v and %v", text, least, most)
		}
		note(name, err)
		return d
	}
	number := func(name string, least, most int64) int64 {
		n, err := strconv.ParseInt(s.Params[name], 10, 64)
		if err != nil || n < least || n > most {
			note(name, fmt.Errorf("%.60q must be a whole number from %d to %d", s.Params[name], least, most))
		}
		return n
	}
	if realTTL == 0 {
		s.TTL = length("ttl", s.Params["ttl"], time.Millisecond, maxTTL).Truncate(time.Millisecond)
	}
	s.Bound = length("bound", s.Params["bound"], time.Millisecond, 10*maxTTL)
	least, most, ranged := strings.Cut(s.Params["work"], "..")
	s.MinWork = length("work", least, 0, 10*maxTTL)
	if s.MaxWork = s.MinWork; ranged {
		s.MaxWork = length("work", most, s.MinWork, 10*maxTTL)
	}
	note("key", checkKey(s.Params["key"]))
	s.Stock, s.Items = number("stock", 0, 1<<53), int(number("items", 1, maxItems))
	s.Permits = locks.DefaultPermits
	if _, given := params[Permits]; given {
		s.Permits = int(number(Permits, 1, maxPermits))
	}
	return s, failed
}

func checkKey(key string) error {
	if len(key) > maxKey || strings.ContainsRune(key, 0) || !utf8.ValidString(key) {
		return fmt.Errorf("a key is UTF-8 text of up to %d bytes, with no NUL", maxKey)
	}
	return nil
}

func (s *Settings) span(length span.Span) (time.Duration, error) {
	return s.nested(length, nil, new(int))
}

// nested works out a span inside the definitions of the parameters in within.
func (s *Settings) nested(length span.Span, within []string, terms *int) (time.Duration, error) {
	return length.Eval(terms, func(name string) (time.Duration, bool) {
		if name == "ttl" && s.TTL > 0 {
			return s.TTL, true
		}
		text, ok := s.Params[name]
		if !ok || text == "" || slices.Contains(within, name) {
			return 0, false
		}
		if s.used != nil {
			s.used[name] = true
		}
		d, err := s.nested(span.Span(text), append(within, name), terms)
		return d, err == nil
	})
}

// Length works out a span that the plan has already checked.
func (s *Settings) Length(length span.Span) time.Duration {
	d, _ := s.span(length)
	return d
}

// SettingsFor works out the plan's parameters for the TTL that its lock really has.
func (p *Plan) SettingsFor(ttl time.Duration) (*Settings, error) {
	s, failed := settle(p.Params, ttl)
	if failed != nil {
		return nil, failed
	}
	s.used = nil
	return s, nil
}
