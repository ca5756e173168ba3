package reports

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/results"
)

// summary is a Markdown page for a CI job. It has no links, since it is shown away from its folder.
type summary struct{ *bufio.Writer }

// summaryMarkup finds what to escape, including the ":/" and the dot of "www." that make a bare address a link.
var summaryMarkup = regexp.MustCompile("(?i)(www)(\\.)|([\\\\`*_\\[\\]<>#|~&$@!]|:\\b|:/|^[-+=])")

// line writes a format whose arguments stay text, whatever they hold.
func (s summary) line(format string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = summaryMarkup.ReplaceAllString(strings.TrimSpace(clean(text)), `$1\$2$3`)
	}
	_, _ = fmt.Fprintf(s, format+"\n", args...) // Flush returns any error.
}

// code writes a line of indented code, which has no fence to break out of.
func (s summary) code(text string) { _, _ = s.WriteString("    " + clean(text) + "\n") }

func summaryOf(w io.Writer, p *indexPage) summary {
	s := summary{bufio.NewWriter(w)}
	s.line("## Lockpick · %s\n", p.Subject)
	s.line("**%s** %s %s\n", strings.ToUpper(string(p.Status)), p.Conclusion, p.Explanation)
	s.line("%s\n", strings.Join(p.Setup, " · "))
	for _, warning := range append(p.Warnings, p.StandIns) {
		if warning != "" {
			s.line("> %s\n", warning)
		}
	}
	return s
}

func (s Suite) writeSummary(w io.Writer) error {
	out := summaryOf(w, s.page())
	entries := worstFirst(s.Scenarios)
	passed := len(entries) - s.Counts[expect.Passed]
	out.entries(entries[:passed])
	out.reruns(entries[:passed])
	if passed < len(entries) {
		out.line("<details><summary>%s passed</summary>\n", count(len(entries)-passed, "scenario"))
		out.entries(entries[passed:])
		out.line("</details>")
	}
	return out.Flush()
}

func (s summary) entries(entries []results.Entry) {
	if len(entries) == 0 {
		return
	}
	s.line("| Status | Scenario | Backend | Refuted | What happened |\n|---|---|---|---|---|")
	for _, e := range entries {
		backend, what := e.Backend, e.Conclusion
		if len(standInsOf(e)) > 0 {
			backend += " (stand-in, " + list(standInsOf(e)) + ")"
		}
		if e.Status != expect.Passed {
			what = strings.Join(e.Reasons, "; ")
		}
		s.line("| %s | %s | %s | %s | %s |", string(e.Status), e.Name, backend, strings.Join(refutedIn(e), ", "), what)
	}
	s.line("")
}

func (s summary) reruns(entries []results.Entry) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e results.Entry) bool { return e.Command == "" })
	if len(entries) == 0 {
		return
	}
	s.line("To run these again:\n")
	for _, e := range entries {
		s.code(e.Command)
	}
	s.line("")
}

func (h *Hunt) writeSummary(w io.Writer) error {
	out := summaryOf(w, h.page())
	for _, section := range h.Sections() {
		for _, f := range section.Findings {
			out.finding(f, section.Advice)
		}
	}
	out.line("%s\n", h.Covered())
	out.line("| Play | Placements |\n|---|---|")
	for _, play := range h.Coverage() {
		out.line("| %s | %s |", play.Name, play.Text)
	}
	for _, note := range h.Notes {
		out.line("\nNote: %s", note)
	}
	return out.Flush()
}

func (s summary) finding(f huntFinding, advice string) {
	s.line("### %s\n", f.Heading)
	if advice != "" {
		s.line("%s\n", advice)
	}
	s.line("- **What** %s\n- **When** %s", sentence(f.Summary), f.Cause)
	if f.Remedy != "" {
		s.line("- **Mend** %s", f.Remedy)
	}
	s.line("- **Rate** %s\n\nSteps:\n", f.Rate)
	for _, step := range f.Steps {
		s.code("- " + step)
	}
	if len(f.Commands) > 0 {
		s.line("\nCommands:\n")
	}
	for _, command := range f.Commands {
		s.code(command)
	}
	s.line("")
}
