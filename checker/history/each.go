package history

import (
	"errors"
	"io"
)

// A few batches, each long enough that handing it over costs nothing.
const (
	batches   = 3
	batchSize = 1024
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
			batch := (<-empty)[:0]
			for e := (Event{}); err == nil && len(batch) < batchSize; {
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
