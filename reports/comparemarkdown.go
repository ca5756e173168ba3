package reports

import (
	"io"
	"iter"
	"strings"
	"text/template"
)

var compareEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "&", "&amp;", "[", `\[`, "*", `\*`, "_", `\_`, "`", "\\`")

func (s *compareSheet) writeMarkdown(w io.Writer) error {
	return template.Must(template.New("compare.md").Funcs(template.FuncMap{
		"text": func(text string) string { return compareEscapes.Replace(clean(text)) },
		// A command must be copied as it is, so nothing in its lines is escaped.
		"lines": func(command string) iter.Seq[string] { return strings.Lines(Printable(command)) },
		"link": func(report, text string) string {
			if report == "" {
				return text
			}
			return "[" + text + "](" + report + ")"
		},
	}).ParseFS(assets, "assets/compare.md")).Execute(w, s)
}

// FlaggedText is the figure, with a word on its run if that did not uphold everything.
func (r barRow) FlaggedText() string {
	if r.Flag == nil {
		return r.Text
	}
	return r.Text + aside(r.Flag.Word)
}
