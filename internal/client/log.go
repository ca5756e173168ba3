package client

import (
	"os"
	"sync"

	"github.com/lockpick/lockpick/internal/cluster"
)

// maxLogSize keeps a chatty driver from filling the disk.
const maxLogSize = 16 << 20

// Log is a client's log. It starts over when full, since the end is what explains a failure.
type Log struct {
	mu   sync.Mutex
	file *os.File
	size int
}

// OpenLog opens the log that all lives of a client write to.
func OpenLog(path string) (*Log, error) {
	file, err := cluster.OpenLog(path)
	return &Log{file: file}, err
}

// moveTo sends all later output to another file.
func (l *Log) moveTo(path string) error {
	file, err := cluster.OpenLog(path)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file, file, l.size = file, l.file, 0
	return file.Close()
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

// Write never fails, so that the driver is not stopped. On a full disk, the history's own write reports it.
func (l *Log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size += len(data); l.size > maxLogSize {
		l.size = len(data)
		_ = l.file.Truncate(0)
		_, _ = l.file.WriteString("(earlier output was dropped)\n")
	}
	_, _ = l.file.Write(data)
	return len(data), nil
}

// tail keeps the end of stderr apart from the log, where a flood on stdout would bury it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data...)
	t.data = t.data[max(0, len(t.data)-cluster.TailSize):]
	return len(data), nil
}

func (t *tail) bytes() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.data
}
