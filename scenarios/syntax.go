package scenarios

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/lockpick/lockpick/checker/history"
)

// documents returns the first two YAML documents that are not empty.
func documents(data []byte) (found []*yaml.Node, err error) {
	for parser := yaml.NewDecoder(bytes.NewReader(data)); len(found) < 2; {
		document := new(yaml.Node)
		if err := parser.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if document.Content[0].Tag != "!!null" {
			found = append(found, document)
		}
	}
	return found, nil
}

var (
	lineEnd     = regexp.MustCompile(`\r\n?|\n`)
	errorPrefix = regexp.MustCompile(`^(yaml: )?(line \d+: )?`)
)

// syntaxError finds the line of the library's error. The library's own is that of
// the enclosing block, or the one before it, or none.
func syntaxError(data []byte, err error) (line int, cause error) {
	if !utf8.Valid(data) {
		return firstLine(data, func(start []byte) bool { return !utf8.Valid(start) }), history.ErrEncoding
	}
	line = firstLine(data, func(start []byte) bool {
		_, again := documents(start)
		return again != nil && again.Error() == err.Error()
	})
	text := "bad YAML: " + errorPrefix.ReplaceAllString(err.Error(), "")
	if bytes.Contains(data, []byte("\n\t")) {
		text += " (indent with spaces, not tabs)"
	}
	return line, errors.New(text)
}

// firstLine returns how many lines it takes for the start of a text to be bad.
func firstLine(data []byte, bad func(start []byte) bool) int {
	ends := lineEnd.FindAllIndex(data, -1)
	return 1 + sort.Search(len(ends), func(i int) bool { return bad(data[:ends[i][1]]) })
}
