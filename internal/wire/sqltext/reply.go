package sqltext

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// Reply words the results of one request as they come.
type Reply struct {
	// Secret leaves out rows and the words of errors, which may repeat a password.
	Secret bool
	// Rows counts those of the current result.
	Rows uint64

	first  string // its first row
	text   string
	failed bool
}

// Row counts a row. It asks for the values only if they will be shown.
func (r *Reply) Row(values func() []string) {
	if r.Rows++; r.Rows == 1 && !r.Secret {
		r.first = strings.Join(values(), ", ")
	}
}

// EndRows ends a result that is a set of rows.
func (r *Reply) EndRows() {
	text := rows(r.Rows)
	if r.first != "" {
		if text += ": " + r.first; r.Rows > 1 {
			text += " …"
		}
	}
	r.Add(text)
}

// Affected adds the result of a change.
func (r *Reply) Affected(count uint64) { r.Add(rows(count) + " affected") }

// Fail adds an error.
func (r *Reply) Fail(code, message string) {
	if r.failed = true; r.Secret {
		message = traffic.Hidden
	}
	r.Add(code + " " + message)
}

// Add adds any other result.
func (r *Reply) Add(result string) {
	switch r.Rows, r.first = 0, ""; {
	case r.text == "":
		r.text = result
	case len(r.text) <= traffic.MaxText:
		r.text += "; " + result
	}
}

// Answer returns the whole reply.
func (r *Reply) Answer(to *traffic.Command) *traffic.Answer {
	return &traffic.Answer{To: to, Text: traffic.Clip(cmp.Or(r.text, "OK"), traffic.MaxText), Failed: r.failed}
}

func rows(count uint64) string {
	if count == 1 {
		return "1 row"
	}
	return strconv.FormatUint(count, 10) + " rows"
}
