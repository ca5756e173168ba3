package reports

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/lockpick/lockpick/checker/expect"
)

// Printable keeps a text's lines, but nothing else that could steer a terminal.
func Printable(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = clean(line)
	}
	return strings.Join(lines, "\n")
}

func jsonOf(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}

func statusCell(status expect.Status) cell {
	look, ok := statusStyles[status]
	if !ok {
		look = yellow
	}
	return cell{strings.ToUpper(string(status)) + "  ", bold + ";" + look}
}

// verbatim writes a path or a command, if there is one. It is never wrapped, so that it can be clicked or copied.
func (t *terminal) verbatim(label, text string) {
	if text != "" {
		t.out.WriteString(t.paint(label, faint) + clean(text) + "\n")
	}
}

func (t *terminal) writeTo(w io.Writer) {
	_, _ = io.WriteString(w, t.out.String()) // a closed pipe must not change the outcome
}
