package reports

import (
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"
)

// sheet is the timeline with all the words that it needs away from its report.
type sheet struct {
	Conclusion  string
	Style       template.CSS
	Timeline    *drawing
	Top, Height int
	Diagram     *diagram
	DiagramTop  int
	Lines       []textLine
}

type textLine struct {
	Text, Class string
	Y           int
}

func (r *Run) writeSVG(w io.Writer) error {
	style, err := literalStyle()
	if err != nil {
		return err
	}
	s := &sheet{Conclusion: r.Conclusion, Style: style, Timeline: r.timeline().still(), Height: 10}
	s.write(r.Conclusion, "heading", 100, 22)
	s.write(shorten(r.heading(), maxText), "", 150, 18)
	s.Top = s.Height + 8
	if s.Height = s.Top + s.Timeline.Height + 32; r.Application { // It has no holds to draw.
		s.Timeline, s.Height = nil, s.Top
	}
	for i, l := range r.story.lines {
		s.write(fmt.Sprintf("%d. %s%s", i+1, l.Text, aside(l.When())), "step", 140, 18)
	}
	if _, s.Diagram = r.diagrams(); s.Diagram != nil {
		s.DiagramTop = s.Height + 20
		s.Height = s.DiagramTop + headHeight + s.Diagram.Height
		s.write(s.Diagram.Caption(), "", 150, 16)
	}
	s.Height += 8
	s.write(r.standIns()+" "+strings.Join(r.setup(), ", "), "", 150, 16)
	s.write(r.Command, "", 150, 16)
	s.Height += 18
	return templates().ExecuteTemplate(w, "timeline.svg", s)
}

// write adds text at the foot of the sheet. SVG does not wrap it.
func (s *sheet) write(text, class string, columns, leading int) {
	for _, part := range wrap(clean(text), columns) {
		if part != "" {
			s.Height += leading
			s.Lines = append(s.Lines, textLine{part, class, s.Height})
		}
	}
}

// literalStyle is the charts' style in its light colours, with the variables
// written out. Editors of documents do not know variables, and a page does not
// turn dark with the desktop.
func literalStyle() (template.CSS, error) {
	css, err := asset[string]("chart.css")
	if err != nil {
		return "", err
	}
	palettes, rules, _ := strings.Cut(css, "/* Rules */")
	var pairs []string // Each variable comes twice. The replacer takes the first, which is the light colour.
	for _, m := range regexp.MustCompile(`(--[\w-]+): ([^;]+);`).FindAllStringSubmatch(palettes, -1) {
		pairs = append(pairs, "var("+m[1]+")", m[2])
	}
	return template.CSS(strings.NewReplacer(pairs...).Replace(rules)), nil
}
