package history

import (
	"errors"
	"io"
)

// A few batches, each long enough that handing it over costs nothing.
// Long lines end a batch early, or a thousand of them would fill the memory.
const (
	batches    = 3
	batchSize  = 1024
	batchBytes = MaxLine
)

// Each shows visit every remaining event, which is valid only during the call.
// Decoding is much of the work of a check, so it runs ahead on another core.
func (r *Reader) Each(visit func(*Event)) error {
	empty, full := make(chan []Event, batches), make(chan []Event, batches)
	for range batches {
		empty <- nil
	}
	var err error
	go func() {
		defer close(full)
		for err == nil {
			batch, end := (<-empty)[:0], r.offset+batchBytes
			clear(batch[:cap(batch)]) // a short batch must not keep a longer one's text alive
			for e := (Event{}); err == nil && len(batch) < batchSize && r.offset < end; {
				if err = r.Next(&e); err == nil {
					batch = append(batch, e)
				}
			}
			full <- batch
		}
	}()
	for batch := range full {
		for i := range batch {
			visit(&batch[i])
		}
		empty <- batch
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
