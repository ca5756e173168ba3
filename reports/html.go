package reports

import (
	"cmp"
	"embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
)

// maxCited is how many events of one witness a page lists; result.json has all.
const maxCited = 200

//go:embed assets
var assets embed.FS

// templates are parsed on first use: every client process starts this binary too.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"css":     asset[template.CSS],
		"js":      asset[template.JS],
		"clean":   clean,
		"instant": instant,
		"figure":  figureValue,
		"count":   count[int64],
		"add":     func(a, b int) int { return a + b },
		"half":    func(n int) int { return n / 2 },
		"cited":   func(w *checker.Witness) []checker.Cited { return w.Events[:min(len(w.Events), maxCited)] },
	}).ParseFS(assets, "assets/*.html", "assets/*.svg"))
})

func asset[T ~string](name string) (T, error) {
	text, err := assets.ReadFile("assets/" + name)
	return T(text), err
}

// page is what the templates show of a run.
type page struct {
	*Run
	Heading          string
	Explanation      string
	Setup            []string
	StandIns         string
	Lines            []line
	TermRows         []termRow
	Tested, Untested []finding
	Figures          []checker.Figure
	Picture          *drawing
	Stepwise         bool // the picture follows the story, and not the clock
	Timeline         *drawing
	Diagram          *diagram
	Witnessed        bool
	Summarised       bool
	Badge, Remedy    string
	Outcome          outcome
	StatusTone       string
	Assumed, LeftOut []caveat
	Curves           *drawing
	HasStock         bool
	PorcupineRows    string
	Porcupine        string // a whole page, shown in a sandbox
}

func (r *Run) writeHTML(w io.Writer) error {
	p := &page{
		Run:         r,
		Heading:     r.heading(),
		Badge:       r.badge(),
		Outcome:     r.outcome(),
		StatusTone:  string(r.statusTone()),
		Remedy:      r.remedy(),
		Assumed:     r.assumed(),
		LeftOut:     r.leftOut(),
		Curves:      r.curves(),
		HasStock:    r.digest.hasStock(),
		Explanation: r.explainStatus(),
		Setup:       r.setup(),
		StandIns:    r.standIns(),
		Lines:       r.story.lines,
		TermRows:    r.termRows(),
		Figures:     r.tellingFigures(),
		Stepwise:    len(r.story.calls) > 0,
		Timeline:    r.timeline(),
		Witnessed:   r.digest.lead != nil,
		Summarised:  !r.digest.short,
	}
	p.Tested, p.Untested = r.findings()
	p.Diagram, _ = r.diagrams()
	if p.Stepwise {
		p.Picture = r.picture()
	} else {
		p.Picture = r.overview()
	}
	var err error
	if p.Porcupine, p.PorcupineRows, err = r.porcupine(); err != nil {
		return err
	}
	return templates().ExecuteTemplate(w, "report.html", p)
}

// porcupine gives Porcupine's own page on the failing window, if there is one.
func (r *Run) porcupine() (html, rows string, err error) {
	w := r.Properties[checker.Linearizable].Witness
	if w == nil || w.Window == nil {
		return "", "", nil
	}
	var clients []string
	for _, op := range w.Window.Ops {
		if name := cmp.Or(op.Client, history.Store); !slices.Contains(clients, name) {
			clients = append(clients, name)
		}
	}
	var page strings.Builder
	err = w.Window.Visualize(&page)
	return page.String(), clean(strings.Join(clients, ", ")), err
}

func (r *Run) heading() string {
	return clean(cmp.Or(r.Title, r.Name, "A history of "+count(r.Events, "event")))
}
