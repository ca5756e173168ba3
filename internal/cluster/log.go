package cluster

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// OpenLog opens a process's log, which its restarts add to.
func OpenLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}

// TailSize is how much of a log's end is worth showing.
const TailSize = 4096

// LogTail returns LastLines of a log, or nothing if it cannot be read.
func LogTail(path string) string {
	log, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer log.Close() //nolint:errcheck // It is only read.
	size, _ := log.Seek(0, io.SeekEnd)
	data, _ := io.ReadAll(io.NewSectionReader(log, max(0, size-TailSize), TailSize))
	return LastLines(path, data)
}

// LastLines lays out the end of some output to follow an error message.
func LastLines(what string, output []byte) string {
	const maxLines = 20
	text := strings.TrimSpace(strings.ToValidUTF8(string(output), "?"))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return "\nthe end of " + what + ":\n  " + strings.Join(lines[max(0, len(lines)-maxLines):], "\n  ")
}

// complaint returns the first line of a server's log that names a setting. Pages of usage may follow it.
func (c *Cluster) complaint() string {
	for _, n := range c.Servers {
		log, _ := os.ReadFile(n.Log()) // With no log there is no complaint.
		for line := range strings.Lines(string(log)) {
			for name := range c.Settings {
				if strings.Contains(line, name) {
					return fmt.Sprintf("%.300s\n", strings.TrimSpace(line))
				}
			}
		}
	}
	return ""
}
