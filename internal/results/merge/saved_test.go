package merge

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDamagedResultsAreRefused(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]string{
		"":                                      "result.json: line 1: unexpected end",
		"\ufeff{\r\n\"counts\": {\r\n":          "result.json: line 2: unexpected end",
		"{\"counts\": {},\n\"seconds\": \"1\"}": "result.json: line 2: seconds cannot be a JSON string",
		"\xff\xfe{\x00":                         "not UTF-8",
		`{"counts": null}`:                      "does not match its counts",
		`{"counts": {"failed": 1}, "scenarios": []}`:                     "does not match its counts",
		`{"counts": {"passed": 1}, "scenarios": [{"status": "passed"}]}`: "but no report",
		`{"plays": []}`:                         `"" is no status`,
		`{"plays": [null], "status": "passed"}`: "is null",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "result.json"), []byte(text), 0o644))
		_, err := findSaved([]string{dir}, t.Logf)
		assert.ErrorContains(t, err, want, text)
	}
}
