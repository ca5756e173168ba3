package history

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
)

// Relabel rewrites the header of a small history file, and leaves its events as they are.
func Relabel(path string, edit func(*Header)) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	line, events, _ := bytes.Cut(data, []byte("\n"))
	var header Header
	if err := json.Unmarshal(line, &header); err != nil {
		return err
	}
	edit(&header)
	if line, err = json.Marshal(header); err != nil {
		return err
	}
	return os.WriteFile(path, slices.Concat(line, []byte("\n"), events), 0o644)
}
