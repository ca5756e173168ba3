package reports

import (
	"encoding/xml"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results"
)

func suiteOf(entries []results.Entry) Suite { return Suite{results.NewSuite(entries, 0)} }

func huntOf(s *survey.Survey) *Hunt { return &Hunt{results.Hunt{Survey: s}} }

func savedIndex(t *testing.T, dir string, result interface{ Save(string) error }) (page, summary string) {
	t.Helper()
	require.NoError(t, result.Save(dir))
	markup, err := os.ReadFile(filepath.Join(dir, "report.html"))
	require.NoError(t, err)
	markdown, err := os.ReadFile(filepath.Join(dir, "summary.md"))
	require.NoError(t, err)
	return string(markup), string(markdown)
}

func TestUsersTextStaysTextInAnIndex(t *testing.T) {
	const text = "<script>alert(1)</script> | [a](b)\n# `c`"
	dir := t.TempDir()
	outcome := expect.Outcome{Status: expect.Errored, Reasons: []string{text}}
	servers := []history.Server{{Product: text, StandIn: true}}
	path := filepath.Join(dir, "javascript:a #?", "report.html")
	for _, result := range []interface{ Save(string) error }{
		suiteOf([]results.Entry{{Name: text, Title: text, Backend: text, Conclusion: text, Outcome: outcome, Servers: servers, Path: path}}),
		huntOf(&survey.Survey{
			Lock: text, Command: text, Outcome: outcome, Servers: servers, Notes: []string{text}, Plays: []*survey.Play{{Name: text}},
			Findings: []*survey.Finding{{Summary: text, Cause: text, Steps: []string{"run: a\n<script>"}, Scenario: path}},
		}),
	} {
		page, summary := savedIndex(t, dir, result)
		assert.NotContains(t, page, "<script")
		assert.Contains(t, page, "&lt;script&gt;alert(1)")
		assert.Contains(t, page, `href="./javascript:a%20%23%3F/report.html"`)
		assert.Contains(t, page, "ran on a stand-in")
		assert.Contains(t, summary, "ran on a stand-in")
		assert.Contains(t, summary, "\\<script\\>alert(1)\\</script\\> \\| \\[a\\](b) \\# \\`c\\`")
		assert.NotRegexp(t, `(?m)^(\S.*)?<script>`, summary, "only indented code is unescaped")
	}
}

func TestWhatDidNotRunNeverLooksPassed(t *testing.T) {
	for _, status := range []expect.Status{expect.Skipped, expect.Inconclusive} {
		suite := suiteOf([]results.Entry{
			{Name: "fine", Status: expect.Passed},
			{Name: "open", Status: status, Reasons: []string{"the cause"}},
		})
		page, summary := savedIndex(t, t.TempDir(), suite)
		assert.Contains(t, page, "<h1>Of 2 scenarios, 1 was "+string(status)+" and 1 passed.</h1>")
		assert.Regexp(t, `(?s)Did not pass.*>open<.*the cause.*Passed on.*>fine<`, page)
		assert.Regexp(t, `(?s)\| `+string(status)+` \| open .*the cause.*<details>.*fine`, summary)
	}
}

func TestBareAddressesStayTextInASummary(t *testing.T) {
	_, summary := savedIndex(t, t.TempDir(), suiteOf([]results.Entry{{Name: "https://a.example or WWW.b.example", Status: expect.Passed}}))
	assert.Contains(t, summary, `https\://a.example or WWW\.b.example`)
}

func TestCommandsCanBePasted(t *testing.T) {
	dir, name := t.TempDir(), "it's  "+strings.Repeat("long ", 30)
	quoted := `it'\''s  ` + strings.Repeat("long ", 30) + "'"
	hunt := huntOf(&survey.Survey{Findings: []*survey.Finding{{Scenario: filepath.Join(dir, name)}}})
	page, _ := savedIndex(t, dir, hunt)
	assert.Contains(t, html.UnescapeString(page), "lockpick run '"+quoted)
	var out strings.Builder
	hunt.Print(&out, false)
	assert.Contains(t, out.String(), "lockpick run '"+dir+"/"+quoted+"\n")
}

func TestFindingShowsItsCommandsAsText(t *testing.T) {
	hunt := huntOf(&survey.Survey{Findings: []*survey.Finding{{Commands: []string{"a to n1: DEL k → 1", "b to n1: " + awkward + "\n# x"}}}})
	dir := t.TempDir()
	hunt.Findings[0].Scenario = filepath.Join(dir, "scenario.yaml")
	page, summary := savedIndex(t, dir, hunt)
	var out strings.Builder
	hunt.Print(&out, false)
	for _, text := range []string{page, summary, out.String()} {
		assert.Contains(t, text, "a to n1: DEL k → 1")
		assert.NotRegexp(t, steering, text)
	}
	assert.NotContains(t, page, "<script")
	assert.NotRegexp(t, `(?m)^(\S.*)?<script>|^# x`, summary, "only indented code is unescaped")
}

func TestUsersTextStaysTextInJUnit(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "junit.xml"), "at a's "+awkward+"]]>"
	entry := results.Entry{Name: text, Conclusion: text, Status: expect.Failed, Reasons: []string{text}}
	require.NoError(t, SaveJUnit(results.NewSuite([]results.Entry{entry}, 0), path))
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	var read struct {
		Case junitCase `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal(written, &read))
	for _, got := range []string{read.Case.Name, read.Case.Output, read.Case.Failure.Message} {
		assert.Equal(t, clean(text), got)
	}
}
