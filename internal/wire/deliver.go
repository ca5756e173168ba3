package wire

import (
	"slices"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"

	"github.com/lockpick/lockpick/internal/traffic"
)

// abandoned is how long a write may block. Toxiproxy stops reading from a toxic
// once the receiver is gone, without telling it.
const abandoned = 2 * time.Minute

// maxChunk is the size of Toxiproxy's buffer. It loses the end of a longer chunk if another is waiting.
const maxChunk = 32 << 10

// send takes the bytes that are ready through the impairments, and delivers them.
func (f *flow) send() bool {
	if len(f.ready) == 0 {
		return true
	}
	chunk := &stream.StreamChunk{Data: f.ready, Timestamp: f.arrived}
	if !f.impaired(chunk) {
		return false
	}
	select {
	case <-f.cut: // a reset wins over a heal that followed it
		return false
	default:
	}
	// A reply is recorded before its client can act on it.
	f.conn.delivering(f.dir, f.carried)
	f.ready, f.carried = nil, f.carried[:0]
	for data := range slices.Chunk(chunk.Data, maxChunk) {
		if !f.write(&stream.StreamChunk{Data: data, Timestamp: chunk.Timestamp}) {
			return false
		}
	}
	return true
}

func (f *flow) impaired(chunk *stream.StreamChunk) bool {
	met, _ := f.way.current()
	if len(met) == 0 {
		return true
	}
	due := chunk.Timestamp
	for _, imp := range met {
		if imp.Touched != nil {
			imp.Touched(chunk.Data)
		}
		if imp.Delay == nil {
			continue
		}
		if now := time.Now(); imp.Serial && due.Before(now) {
			due = now
		}
		due = due.Add(imp.Delay(len(chunk.Data)))
	}
	return f.until(due) && f.whileHeld(chunk.Data, met)
}

// until waits out a delay, or only until no delay is left in force: once healed,
// a link must be as good as the history says.
func (f *flow) until(due time.Time) bool {
	for {
		now, changed := f.way.current()
		wait := time.Until(due)
		if wait <= 0 || !slices.ContainsFunc(now, func(imp *traffic.Impairment) bool { return imp.Delay != nil }) {
			return true
		}
		select {
		case <-f.cut:
			return false
		case <-changed:
		case <-time.After(wait):
		}
	}
}

// whileHeld waits out every hold, and shows the data to those that have not met it.
func (f *flow) whileHeld(data []byte, met []*traffic.Impairment) bool {
	for {
		now, changed := f.way.current()
		held := false
		for _, imp := range now {
			held = held || imp.Hold
			if imp.Hold && imp.Touched != nil && data != nil && !slices.Contains(met, imp) {
				imp.Touched(data)
			}
		}
		if !held {
			return true
		}
		met = now
		select {
		case <-f.cut:
			return false
		case <-changed:
		}
	}
}

func (f *flow) write(chunk *stream.StreamChunk) bool {
	select {
	case f.stub.Output <- chunk:
		return true
	default:
	}
	select {
	case f.stub.Output <- chunk:
		return true
	case <-f.cut:
	case <-time.After(abandoned):
	}
	return false
}
