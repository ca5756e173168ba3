// Package suggest words the error for a name that is not one of the known ones.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	listed  = 24  // how many known names an error spells out
	longest = 200 // how many characters of the unknown one
)

// Unknown returns an error such as `unknown lock "redlok"; did you mean "redlock"?`.
func Unknown(what, name string, known []string) error {
	if runes := []rune(name); len(runes) > longest {
		name = string(runes[:longest]) + "…"
	}
	msg := fmt.Sprintf("unknown %s %q", what, name)
	if len(known) == 0 {
		return fmt.Errorf("%s (there are none)", msg)
	}
	short := len(known) <= listed
	if short {
		msg += " (known: " + strings.Join(known, ", ") + ")"
	}
	best := slices.MinFunc(known, func(a, b string) int { return distance(name, a) - distance(name, b) })
	if !short || distance(name, best) <= len(name)/2 {
		return fmt.Errorf("%s; did you mean %q?", msg, best) //nolint:staticcheck // It is a question.
	}
	return fmt.Errorf("%s", msg)
}

// Find returns the item with this name, in any letter case.
func Find[T any](what, name string, items []T, nameOf func(T) string) (T, error) {
	known := make([]string, len(items))
	for i, item := range items {
		if known[i] = nameOf(item); strings.EqualFold(known[i], name) {
			return item, nil
		}
	}
	var none T
	return none, Unknown(what, name, known)
}

// Word returns the known spelling of a name given in any letter case.
func Word[S ~string](what string, name S, known []S) (S, error) {
	return Find(what, string(name), known, func(s S) string { return string(s) })
}

func distance(name, candidate string) int {
	name, candidate = strings.ToLower(name), strings.ToLower(candidate)
	d := levenshtein.ComputeDistance(name, candidate)
	if len(name) >= 4 && strings.Contains(candidate, name) {
		return min(d, 1+d/8) // a part of a long name is a near miss
	}
	return d
}
