package scenarios

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/locks/builtin"
)

func plan(text string) (*Plan, error) {
	s, err := Parse("s.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return (Planner{Locks: builtin.All(), Backends: backends.Specs()}).Plan(s)
}

func spelled(t *testing.T, text string) string {
	t.Helper()
	p, err := plan(text)
	if err != nil {
		t.Fatal(err)
	}
	out, err := p.YAML()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

const clean = `lock: redis
params: {ttl: 2s}
steps:
  - run: {client: a, until: read}
  - partition: {target: a, from: n1, one-way: in}
  - heal
expect: {data: upheld}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := spelled(t, clean)
	for name, text := range map[string]string{
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":         "\ufeff" + clean,
		"blank lines": "\n---\n" + strings.ReplaceAll(clean, "\n", "\n\n") + "---\n",
		"upper case":  strings.ReplaceAll(strings.ToUpper(clean), "2S", "2s"),
		"saved by us": want,
		"block name":  "name: |\n  s\n" + clean,
	} {
		if got := spelled(t, text); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want)
		}
	}
}

func TestMistakesNameLineAndCause(t *testing.T) {
	const head = "lock: redis\nsteps:\n"
	bomb := head + "- &s0 {sleep: 1s}\n"
	for i := '1'; i <= '9'; i++ {
		bomb += "- &s" + string(i) + " {repeat: {times: 1, steps: [" + strings.Repeat("*s"+string(i-1)+",", 9) + "]}}\n"
	}
	for text, want := range map[string]string{
		"":                                    "s.yaml:1: the file is empty",
		"---\n# nothing\n":                    "s.yaml:1: the file is empty",
		head + "- heal\n---\n---\nlock: none": "s.yaml:5: a second document",
		head + "  - heal\n  - heal\n - heal\n  - heal\n": "s.yaml:5: bad YAML",
		head + "  - heal\r\n  - heal\r  run: a\n":        "s.yaml:5: bad YAML",
		head + "- heal\n- run: {client: a\n- heal\n":     "s.yaml:4: bad YAML",
		head + "- heal\n- run: *x\n- heal\n":             "s.yaml:4: bad YAML: unknown anchor",
		head + "- heal\n# caf\xe9\n- heal\n":             "s.yaml:4: this is not UTF-8",
		head + "\t- heal":                                "not tabs",
		"title: &x stoer\n*x : plain":                    `s.yaml:2: unknown field "stoer"`,
		"title: &x " + strings.Repeat("x", 11_000) + "\ntags: [" + strings.Repeat("*x,", 100) + "]": "over the limit of 1 MiB",
		"lock: redis\nparams:\n  work:":        "s.yaml:3: parameter work",
		head + "- await: {grants: 1000000001}": "s.yaml:3: a count must be from 1 to 1000000000",
		head + "- repeat: {times: 100000, steps: [\n  repeat: {times: 100000, steps: [heal]}]}": "s.yaml:4: with those around it",
		head + "- sleep: a+a+a+a+a+a\nparams: {a: 1s+1s+1s+1s+1s}":                              "over the limit of 32 terms",
		head + "- sleep: " + strings.Repeat("1s", 101):                                          "over the limit of 200 bytes",
		"- a":                                        "s.yaml:1: a scenario must be a mapping",
		"lock: redis\n\tsteps: []":                   "s.yaml:2: bad YAML",
		"lock: redis\nstoer: plain":                  `s.yaml:2: unknown field "stoer"`,
		"lock: redis\nLock: none":                    `s.yaml:2: "lock" is given twice`,
		"lock: redis\nnodes: 2.5":                    "s.yaml:2: nodes must be a whole number",
		"lock: redis\nclients: 9999999999":           "s.yaml:2: a run has 1 to 500 clients",
		"lock: redis\nclients: [a, n1]":              `s.yaml:2: the name "n1" is taken`,
		"lock: redis\nclients: [../x]":               "s.yaml:2: client name",
		"lock: redis\nparams:\n  ttl: 5":             "s.yaml:3: parameter ttl",
		"lock: redis\nparams: {ttl: 2*ttl}":          "s.yaml:2: parameter ttl",
		"lock: redis":                                "needs steps",
		head + "- pase: a":                           `s.yaml:3: unknown step "pase"`,
		head + "- pause: {target: a, by: 1s}":        `s.yaml:3: unknown pause field "by"`,
		head + "- latency: a":                        "s.yaml:3: latency needs delay",
		head + "- run: {client: a, until: dawn}":     `s.yaml:3: unknown point "dawn"`,
		head + "- sleep: -ttl":                       "s.yaml:3: \"-ttl\" is negative",
		head + "- pause: a\n  run: b":                "s.yaml:3: a step is one verb",
		head + "- drop: {at: {client: a, node: n9}}": "s.yaml:3: unknown node",
		head + "- heal\nexpect:\n  data: safe":       `s.yaml:5: unknown verdict "safe"`,
		head + "- heal\nexpect: {dta: upheld}":       `s.yaml:4: unknown property "dta"`,
		head + "- heal\n---\nlock: none":             "s.yaml:4: a second document",
		bomb:                                         "over the limit",
		"# " + strings.Repeat("x", maxFileSize):      "over the limit of 1 MiB",
		head + "- &x {repeat: {steps: [*x]}}":        "s.yaml:3:",
		"lock: redis\nbackend: nonesuch\nsteps: ":    "s.yaml:2: unknown backend",
	} {
		if _, err := plan(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gave %v, want %q", text, err, want)
		}
	}
}

func TestSpans(t *testing.T) {
	s, failed := settle(Params{"ttl": "2s", "nap": "ttl/4"}, 0)
	if failed != nil {
		t.Fatal(failed)
	}
	for length, want := range map[span.Span]time.Duration{
		"1m30s": 90 * time.Second, "1.5*ttl": 3 * time.Second, "ttl - 2 * nap": time.Second, "-1h": -time.Hour, "bound": 6 * time.Second,
	} {
		if got, err := s.span(length); got != want || err != nil {
			t.Errorf("%s is %v, %v; want %v", length, got, err, want)
		}
	}
	for _, length := range []span.Span{"5", "ttl/0", "ttl*", "1..2*ttl", "99999999*1h", "stock", "key", "ttl/2 ttl"} {
		if got, err := s.span(length); err == nil {
			t.Errorf("%s is %v, want an error", length, got)
		}
	}
}

func TestShardsOutOfRange(t *testing.T) {
	for _, text := range []string{"0/2", "3/2", "1", "1/2/3", "1/10001", "1/99999999999999999999"} {
		if new(Shard).Set(text) == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestCatalogueSurvivesBeingSaved(t *testing.T) {
	all, err := Catalogue()
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range all {
		text, err := s.YAML()
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse("s.yaml", text)
		if err != nil {
			t.Fatalf("%s: %v", s.Name, err)
		}
		if !reflect.DeepEqual(unplaced(again), unplaced(s)) {
			t.Errorf("%s changed:\n%s", s.Name, text)
		}
	}
}

// unplaced forgets where in its file each part was.
func unplaced(s *Scenario) *Scenario {
	s.source, s.lines, s.stepLines = "", nil, nil
	return s
}

func FuzzPlan(f *testing.F) {
	f.Add(clean)
	f.Add("lock: redlock\nclients: 3\nshare: [[c1, c2]]\nsteps:\n- repeat: {times: 2, steps: [{hold: {at: {client: c1, node: n2, reply: 1}, for: ttl/2}}]}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := plan(text); err == nil {
			spelled(t, spelled(t, text)) // what we accept, we can save and read again
		}
	})
}

func FuzzSpan(f *testing.F) {
	f.Add("2*ttl + nap/3 - 1m30s", "1.5*bound")
	f.Add("nap", "nap+.5µs")
	f.Fuzz(func(t *testing.T, text, nap string) {
		s, _ := settle(Params{"nap": nap}, 0)
		d, err := s.span(span.Span(text))
		if err != nil {
			return
		}
		// A float64 is exact to 64 ns at ten years.
		if again, err := s.span(span.Span(d.String())); d.Abs() > 10*365*24*time.Hour || err != nil || (again-d).Abs() > 64 {
			t.Errorf("%q is %v, which reads back as %v, %v", text, d, again, err)
		}
	})
}
