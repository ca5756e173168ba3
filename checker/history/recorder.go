package history

import (
	"bytes"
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

	mu    sync.Mutex
	w     io.Writer
	lines bytes.Buffer
	enc   *json.Encoder
	event Event // encoded in place, so that Record's argument stays off the heap
	next  int64
	err   error
}

// NewRecorder starts the run's clock and writes the header line to w. A failure
// to write is reported by Flush.
func NewRecorder(w io.Writer, h Header) *Recorder {
	r := &Recorder{began: time.Now(), w: w}
	r.enc = json.NewEncoder(&r.lines)
	r.enc.SetEscapeHTML(false)
	h.Format, h.Version = Format, Version
	r.err = r.enc.Encode(h)
	r.flush()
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
	r.next++
	if r.err == nil {
		r.err = r.enc.Encode(&r.event)
	}
	if r.lines.Len() >= flushAt {
		r.flush()
	}
	return r.event.Time
}

// Flush writes the lines gathered so far. After an error nothing more is
// written, since a history with a hole in it would be judged wrongly, and every
// later Flush returns that error.
func (r *Recorder) Flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flush()
	if r.err != nil {
		return fmt.Errorf("write the history: %w", r.err)
	}
	return nil
}

func (r *Recorder) flush() {
	if r.err == nil {
		_, r.err = r.lines.WriteTo(r.w)
	}
	r.lines.Reset()
}

// Note records an event of the runner's own, with the error that goes with it, if any.
func (r *Recorder) Note(f Func, value Value, err error) {
	e := Event{Process: Runner, Type: Info, F: f, Value: value}
	if err != nil {
		e.Error = err.Error()
	}
	r.Record(e)
}
