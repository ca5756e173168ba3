package nemesis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker/history"
)

func told(format string, args ...any) history.Value {
	return history.Value{Text: fmt.Sprintf(format, args...)}
}

// list gives "a", "a and b" or "a, b and c".
func list(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// agree picks the words that fit the number of targets.
func (s *strike) agree(one, many string) string {
	if len(s.Target) > 1 {
		return many
	}
	return one
}

func (s *strike) who() string { return list(s.Target) }

func (s *strike) was() string { return s.who() + s.agree(" was", " were") }

func (s *strike) clocks() string { return s.agree(s.who()+"'s clock", "the clocks of "+s.who()) }

// farSide leaves out the targets, since the links among them stay as they are.
func (s *strike) farSide() string {
	if len(s.From) == 0 {
		return "everything else"
	}
	others := slices.DeleteFunc(slices.Clone(s.From), func(name string) bool { return slices.Contains(s.Target, name) })
	if len(others) == 0 {
		return "no other node"
	}
	return list(others)
}

// between names both ends of the links, so that a list at either end stays apart from the other.
func (s *strike) between() string {
	far := s.farSide()
	if len(s.Target) > 1 || strings.Contains(far, " and ") {
		return fmt.Sprintf("of %s with %s", s.who(), far)
	}
	return fmt.Sprintf("between %s and %s", s.who(), far)
}

func (s *strike) traffic() string {
	switch s.OneWay {
	case Out:
		return fmt.Sprintf("traffic from %s to %s", s.who(), s.farSide())
	case In:
		return fmt.Sprintf("traffic from %s to %s", s.farSide(), s.who())
	}
	return "traffic " + s.between()
}

// skew gives "1h ahead" or "250ms back".
func skew(d time.Duration) string {
	text := d.Abs().Round(time.Millisecond).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	if d < 0 {
		return text + " back"
	}
	return text + " ahead"
}
