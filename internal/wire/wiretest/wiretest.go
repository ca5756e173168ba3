// Package wiretest puts a link with a codec between a real client and a real server, for tests.
package wiretest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
)

// Link is a link that keeps what it has read.
type Link struct {
	*wire.Link
	t *testing.T

	mu     sync.Mutex
	lines  []string
	frames []*strings.Builder // for each connection
}

// Open starts a link for the length of a test.
func Open(t *testing.T, upstream string, codec traffic.Codec) *Link {
	t.Helper()
	l, open := &Link{t: t}, codec.Open
	codec.Open = func(own traffic.Addresses) traffic.Decoder {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.frames = append(l.frames, new(strings.Builder))
		return recording{open(own), l, l.frames[len(l.frames)-1]}
	}
	var err error
	l.Link, err = wire.Open("a", "n1", upstream, codec)
	require.NoError(t, err)
	t.Cleanup(l.Close)
	l.Observe(l)
	return l
}

// Lines returns a line for each command that has ended, such as "SET: SET k v → OK". An error has
// "⇒" for "→", a push is "push NAME: text", and a message that could not be read is "unread: why".
func (l *Link) Lines() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines)
}

// Refuse has the next request of that name answered with an error.
func (l *Link) Refuse(command, with string) {
	trap, done := wire.NewTrap(traffic.Match{Dir: traffic.Request, Nth: 1, Command: command}, l.Link), make(chan struct{})
	go func() {
		defer close(done)
		defer trap.Release()
		select {
		case <-l.t.Context().Done():
			l.t.Errorf("no %s came", command)
		case <-trap.Sprung():
			if !trap.Refuse(with) {
				l.t.Errorf("%s could not be answered with %s", command, with)
			}
		}
	}()
	l.t.Cleanup(func() { <-done })
}

// Save writes the traffic so far to testdata/<name>.wire, if LOCKPICK_RECORD is set. The tests of
// package wire replay those files: a quoted frame on each line, and an empty line after each connection.
func (l *Link) Save(name string) {
	if os.Getenv("LOCKPICK_RECORD") == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var text []byte
	for _, frames := range l.frames {
		text = fmt.Appendln(text, frames)
	}
	require.NoError(l.t, os.MkdirAll("testdata", 0o755))
	require.NoError(l.t, os.WriteFile(filepath.Join("testdata", name+".wire"), text, 0o644))
}

// Began implements traffic.Observer.
func (*Link) Began(traffic.Message) int64 { return 0 }

// Ended implements traffic.Observer.
func (l *Link) Ended(m traffic.Message, _ traffic.Fate) {
	switch {
	case m.Command == nil:
		l.add("push %s: %s", m.Name(), m.Reply.Text)
	case m.Reply == nil:
		l.add("%s: %s", m.Name(), m.Command.Text)
	case m.Reply.Failed:
		l.add("%s: %s ⇒ %s", m.Name(), m.Command.Text, m.Reply.Text)
	default:
		l.add("%s: %s → %s", m.Name(), m.Command.Text, m.Reply.Text)
	}
}

// Unread implements traffic.Observer.
func (l *Link) Unread(_ traffic.Message, why error) { l.add("unread: %v", why) }

func (l *Link) add(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

type recording struct {
	traffic.Decoder
	link   *Link
	frames *strings.Builder
}

func (r recording) Decode(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	frame, err := r.Decoder.Decode(dir, data)
	if frame.Size > 0 {
		r.link.mu.Lock()
		defer r.link.mu.Unlock()
		fmt.Fprintf(r.frames, "%c %q\n", "><"[dir], data[:min(frame.Size, len(data))])
	}
	return frame, err
}
