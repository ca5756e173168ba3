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
			batch, n := <-empty, 0
			for end := r.offset + batchBytes; n < batchSize && r.offset < end; n++ {
				if n == len(batch) {
					batch = append(batch, Event{})
				}
				if err = r.Next(&batch[n]); err != nil {
					break
				}
			}
			clear(batch[n:]) // A short batch must not keep a longer one's text alive.
			full <- batch[:n]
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
