package wire

import (
	"bytes"
	"fmt"
	"sync/atomic"
	"syscall"

	"github.com/rs/zerolog"
)

var exhausted atomic.Bool

// Exhausted returns an error once any link has failed for want of a file
// descriptor. Such a link refuses or ignores connections with no fault in the
// history, and the lock must not be blamed for that.
func Exhausted() error {
	if exhausted.Load() {
		return fmt.Errorf("a link failed: %w; raise the limit with `ulimit -n`", syscall.EMFILE)
	}
	return nil
}

// logger reads Toxiproxy's warnings, the only place where it mentions such a failure.
var logger = zerolog.New(warnings{}).Level(zerolog.WarnLevel)

type warnings struct{}

func (warnings) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(syscall.EMFILE.Error())) {
		exhausted.Store(true)
	}
	return len(line), nil
}
