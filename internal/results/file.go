package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/memory"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/scenarios"
)

// BadInput returns an error that is the user's to mend, and not the harness's.
func BadInput(format string, args ...any) error {
	return &scenarios.InputError{Err: fmt.Errorf(format, args...)}
}

// Encode writes a value as Lockpick writes all of its results. The guard knows a result.json by this layout.
func Encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

const (
	maxResult  = 64 << 20 // bytes in a result.json, where a scenario takes a few thousand
	objectSize = 1 << 10  // bytes of memory that one of its objects may take while their slice grows
)

// Read decodes the result.json in a folder. Its errors name the file and the line.
func Read(dir string, into any) error {
	path := filepath.Join(dir, folder.ResultFile)
	info, err := Stat(path)
	if err != nil {
		return err
	}
	if info.Size() > maxResult {
		return fmt.Errorf("%s is over the limit of %d MiB", path, maxResult>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// A slice grows in steps too large for memory.Watch to stop in time, so the need is estimated first.
	if memory.Room(bytes.Count(text, []byte("{")))*objectSize > memory.Left() {
		return fmt.Errorf("%s: %w", path, memory.Left().Exceeded())
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	err = json.Unmarshal(text, into)
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = wrong.Offset, fmt.Errorf("%s cannot be a JSON %.60s", cmp.Or(wrong.Field, "a result"), wrong.Value)
	}
	switch {
	case err == nil:
		return nil
	case !utf8.Valid(text):
		return fmt.Errorf("%s: %w", path, history.ErrEncoding)
	}
	return fmt.Errorf("%s: line %d: %w", path, 1+bytes.Count(text[:max(offset-1, 0)], []byte("\n")), err)
}

// Stat refuses a pipe or a device, whose reading may never end.
func Stat(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, BadInput("%w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, BadInput("%s is not a regular file", path)
	}
	return info, nil
}
