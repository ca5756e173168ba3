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

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

// SaveJUnit writes the suite as JUnit XML. Whatever leaves it undecided is an error, never a
// pass: an inconclusive scenario, one that an interruption cut off, or a missing shard.
func (s *Suite) SaveJUnit(path string) error {
	suite := junitSuite{Name: "lockpick", Time: fmt.Sprintf("%.3f", s.Seconds)}
	for _, e := range s.Scenarios {
		suite.add(e.junit())
	}
	if len(s.Warnings) > 0 {
		suite.add(junitCase{Name: "the suite is whole", Class: "lockpick", Time: "0.000", Error: &junitProblem{strings.Join(s.Warnings, " ")}})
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
	if e.Command != "" {
		c.Output = strings.TrimSpace(c.Output + "\n" + e.Command)
	}
	problem := &junitProblem{strings.Join(e.Reasons, "; ")}
	switch {
	case e.Status == expect.Passed:
	case e.Status == expect.Failed:
		c.Failure = problem
	case e.Status == expect.Skipped && !e.NotRun:
		c.Skipped = problem
	default:
		c.Error = problem
	}
	return c
}
