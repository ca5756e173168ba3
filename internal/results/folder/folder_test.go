package folder

import "testing"

func TestSlug(t *testing.T) {
	for name, want := range map[string]string{
		"../a b": "a-b", "..": "scenario", "v1.2": "v1.2", "other.json": "other.json",
		"result.json": "result-json", "Report.HTML": "Report-HTML", "/summary.md.": "summary-md", "history.jsonl": "history-jsonl",
	} {
		if got := Slug(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}
