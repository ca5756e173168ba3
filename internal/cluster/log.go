package cluster

import (
	"io"
	"os"
	"strings"
)

// OpenLog opens a process's log, which its restarts add to.
func OpenLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}

// LogTail returns a log's last lines, laid out to follow an error message, or
// nothing if there are none to read.
func LogTail(path string) string {
	const maxBytes, maxLines = 4096, 12
	log, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer log.Close() //nolint:errcheck // It is only read.
	size, _ := log.Seek(0, io.SeekEnd)
	data, _ := io.ReadAll(io.NewSectionReader(log, max(0, size-maxBytes), maxBytes))
	text := strings.TrimSpace(strings.ToValidUTF8(string(data), "?"))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return "\nthe end of " + path + ":\n  " + strings.Join(lines[max(0, len(lines)-maxLines):], "\n  ")
}
