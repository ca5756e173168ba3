package lockpicktest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// result is what a test needs of the JSON that a run or a hunt prints.
type result struct {
	Backend, Status, Conclusion, Report string
	Reasons, Story                      []string
	Findings, Weaknesses                []finding
}

type finding struct {
	Property, Title, Summary, Cause, Remedy, Scenario, Report string
	Steps                                                     []string
}

func (r *result) told() string {
	lines := append(slices.Clone(r.Story), r.Conclusion)
	if r.Report != "" {
		lines = append(lines, "Report: "+r.Report)
	}
	return strings.Join(lines, "\n")
}

// settle never lets a run that decided nothing pass.
func (r *result) settle(t *testing.T) {
	t.Helper()
	t.Log(r.told())
	switch why := r.Status + ": " + strings.Join(r.Reasons, "; "); r.Status {
	case "passed":
	case "skipped":
		t.Skip(why)
	default:
		t.Error(why)
	}
}

func (f finding) told(t *testing.T) string {
	t.Helper()
	var run result
	text, err := os.ReadFile(filepath.Join(filepath.Dir(f.Scenario), "result.json"))
	if err == nil {
		err = json.Unmarshal(text, &run)
	}
	if err != nil {
		t.Error(err)
	}
	return fmt.Sprintf("%s: %s, %s.\n\n%s\n\nMend: %s\nReport: %s", f.Title, f.Summary, f.Cause, strings.Join(run.Story, "\n"), f.Remedy, f.Report)
}
