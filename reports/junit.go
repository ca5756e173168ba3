package reports

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/results"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
}

func (s *junitSuite) add(e results.Entry) {
	c := junitCase{Name: clean(e.Name), Class: "lockpick." + clean(e.Backend), Time: fmt.Sprintf("%.3f", e.Seconds)}
	if c.Output = strings.TrimSpace(clean(e.Conclusion) + "\n" + clean(e.Path)); len(standInsOf(e)) > 0 {
		c.Output += "\nThis ran on a stand-in, not on the real server."
	}
	if e.Command != "" {
		c.Output = strings.TrimSpace(c.Output + "\n" + clean(e.Command))
	}
	problem := &junitProblem{clean(strings.Join(e.Reasons, "; "))}
	switch {
	case e.Status == expect.Passed:
	case e.Status == expect.Failed:
		c.Failure, s.Failures = problem, s.Failures+1
	case e.Status == expect.Skipped && !e.NotRun:
		c.Skipped, s.Skipped = problem, s.Skipped+1
	default:
		c.Error, s.Errors = problem, s.Errors+1
	}
	s.Cases = append(s.Cases, c)
}

// SaveJUnit writes a suite as JUnit XML. Whatever leaves it undecided is an error, never a
// pass: an inconclusive scenario, one that an interruption cut off, or a missing shard.
func SaveJUnit(s *results.Suite, path string) error {
	all := junitSuite{Name: "lockpick", Time: fmt.Sprintf("%.3f", s.Seconds)}
	for _, e := range s.Scenarios {
		all.add(e)
	}
	if len(s.Warnings) > 0 {
		all.Cases = append(all.Cases, junitCase{Name: "the suite is whole", Class: "lockpick", Time: "0.000", Error: &junitProblem{strings.Join(s.Warnings, " ")}})
		all.Errors++
	}
	all.Tests = len(all.Cases)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: all}, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, text), 0o644)
}
