package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockpick/lockpick/checker/expect"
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

// SaveJUnit writes the suite as JUnit XML. An inconclusive scenario is an error, never a pass.
func (s *Suite) SaveJUnit(path string) error {
	suite := junitSuite{
		Name: "lockpick", Tests: len(s.Scenarios), Time: fmt.Sprintf("%.3f", s.Seconds),
		Failures: s.Counts[expect.Failed], Skipped: s.Counts[expect.Skipped],
		Errors: s.Counts[expect.Errored] + s.Counts[expect.Inconclusive],
	}
	for _, e := range s.Scenarios {
		suite.Cases = append(suite.Cases, e.junit())
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return save(path, func(w io.Writer) error {
		document := struct {
			XMLName xml.Name   `xml:"testsuites"`
			Suite   junitSuite `xml:"testsuite"`
		}{Suite: suite}
		text, err := xml.MarshalIndent(document, "", "  ")
		if err == nil {
			_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
		}
		return err
	})
}

func (e Entry) junit() junitCase {
	c := junitCase{Name: e.Name, Class: "lockpick." + e.Backend, Time: fmt.Sprintf("%.3f", e.Seconds)}
	if c.Output = strings.TrimSpace(e.Conclusion + "\n" + e.Path); e.standIn() {
		c.Output += "\nThis ran on a stand-in, not on the real server."
	}
	problem := &junitProblem{strings.Join(e.Reasons, "; ")}
	switch e.Status {
	case expect.Passed:
	case expect.Failed:
		c.Failure = problem
	case expect.Skipped:
		c.Skipped = problem
	case expect.Inconclusive, expect.Errored:
		c.Error = problem
	}
	return c
}
