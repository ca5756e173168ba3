package reports

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// Printer is anything that can be shown on a terminal.
type Printer interface {
	Print(w io.Writer, color bool)
}

// Printable keeps a text's lines, but nothing else that could steer a terminal.
func Printable(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = clean(line)
	}
	return strings.Join(lines, "\n")
}

// file is one file of a folder, and what writes its text.
type file struct {
	name  string
	write func(io.Writer) error
}

func resultFile(result any) file {
	return file{folder.ResultFile, func(w io.Writer) error { return results.Encode(w, result) }}
}

// save writes files into dir, in order. A file whose text cannot be made is left as it was.
func save(dir string, files ...file) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		var text bytes.Buffer
		if err := f.write(&text); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := os.WriteFile(path, text.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func statusCell(status expect.Status) cell {
	return cell{strings.ToUpper(string(status)) + "  ", bold + ";" + cmp.Or(statusStyles[status], yellow)}
}

// verbatim writes a path or a command, if there is one. It is never wrapped, so that it can be clicked or copied.
func (t *terminal) verbatim(label, text string) {
	if text != "" {
		t.out.WriteString(t.paint(label, faint) + clean(text) + "\n")
	}
}

func (t *terminal) writeTo(w io.Writer) {
	_, _ = io.WriteString(w, t.out.String()) // a closed pipe must not change the outcome
}
