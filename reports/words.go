package reports

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// The most characters that a report repeats of a name or a text from a history.
const (
	maxName = 40
	maxText = 160
)

// clean makes any text fit for one line of a terminal or an XML file. It leaves
// no control or direction characters, which could rewrite what the reader sees.
func clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// shorten cleans s and cuts it to at most n characters.
func shorten(s string, n int) string {
	runes := []rune(clean(s))
	if len(runes) <= n {
		return string(runes)
	}
	return string(runes[:n-1]) + "…"
}

// duration gives a length of time to about three digits.
func duration(d time.Duration) string {
	unit, name := time.Second, "s"
	switch {
	case d < time.Millisecond:
		unit, name = time.Microsecond, "µs"
	case d < time.Second:
		unit, name = time.Millisecond, "ms"
	}
	return number(float64(d)/float64(unit)) + name
}

// instant gives a moment of the run, always in one unit so that moments compare at a glance.
func instant(t time.Duration) string {
	return strconv.FormatFloat(t.Seconds(), 'f', 4, 64) + "s"
}

func number(v float64) string {
	scale := 1.0
	switch size := math.Abs(v); {
	case size < 0.1:
		scale = 10000
	case size < 10:
		scale = 100
	case size < 100:
		scale = 10
	}
	return humanize.Commaf(math.Round(v*scale) / scale)
}

// count gives "1 item" or "1,200 items".
func count[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + plural(n, noun)
}

func plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// were gives the verb that agrees with n things.
func were[N int | int64](n N) string {
	if n == 1 {
		return "was"
	}
	return "were"
}

// list gives "a", "a and b" or "a, b and c".
func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// sentence ends s with a full stop. It adds no capital: s may begin with a name.
func sentence(s string) string {
	return strings.TrimRight(clean(s), ". ") + "."
}

// aside gives " (s)", or nothing for an empty s.
func aside(s string) string {
	if s == "" {
		return ""
	}
	return " (" + shorten(s, maxText) + ")"
}
