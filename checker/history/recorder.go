package history

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"sync"
	"time"

	json "github.com/goccy/go-json"
)

// flushAt is how many bytes a Recorder gathers before it writes them unasked.
const flushAt = 256 << 10

// Recorder writes a history as the run goes. It is safe for concurrent use.
type Recorder struct {
	began time.Time

	mu           sync.Mutex
	lines        *lineWriter
	spool        *lineWriter // for the commands after the first commandsKept; nil keeps all
	commandsKept int64
	event        Event // encoded in place, so that Record's argument stays off the heap
	next         int64
}

// lineWriter gathers lines of JSON. After an error it writes nothing more.
type lineWriter struct {
	w     io.Writer
	lines bytes.Buffer
	enc   *json.Encoder
	err   error
}

func newLineWriter(w io.Writer) *lineWriter {
	l := &lineWriter{w: w}
	l.enc = json.NewEncoder(&l.lines)
	l.enc.SetEscapeHTML(false)
	return l
}

func (l *lineWriter) write(line any) {
	if l.err == nil {
		l.err = l.enc.Encode(line)
	}
	if l.lines.Len() >= flushAt {
		l.flush()
	}
}

func (l *lineWriter) flush() {
	if l.err == nil {
		_, l.err = l.lines.WriteTo(l.w)
	}
	l.lines.Reset()
}

// NewRecorder starts the run's clock and writes the header line to w. A failure
// to write is reported by Flush.
func NewRecorder(w io.Writer, h Header) *Recorder {
	r := &Recorder{began: time.Now(), lines: newLineWriter(w)}
	h.Format, h.Version = Format, Version
	r.lines.write(h)
	r.lines.flush()
	return r
}

// Now is the time on the clock that stamps the events.
func (r *Recorder) Now() time.Duration { return time.Since(r.began) }

// Record gives e its index and time, and returns that time. Both are taken
// under one lock, so the order of the lines is the order of their times.
func (r *Recorder) Record(e Event) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.event = e
	r.event.Index, r.event.Time = r.next, r.Now()
	if e.F == Command && r.spool != nil && int64(e.Value.Seq) > r.commandsKept {
		r.spool.write(&r.event)
	} else {
		r.next++
		r.lines.write(&r.event)
	}
	return r.event.Time
}

// Flush writes the lines gathered so far. After an error nothing more is
// written, since a history with a hole in it would be judged wrongly, and every
// later Flush returns that error.
func (r *Recorder) Flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines.flush()
	err := r.lines.err
	if r.spool != nil {
		r.spool.flush()
		err = cmp.Or(err, r.spool.err)
	}
	if err != nil {
		return fmt.Errorf("write the history: %w", err)
	}
	return nil
}

// Note records an event of the runner's own, with the error that goes with it, if any.
func (r *Recorder) Note(f Func, value Value, err error) {
	e := Event{Process: Runner, Type: Info, F: f, Value: value}
	if err != nil {
		e.Error = err.Error()
	}
	r.Record(e)
}
