//go:build !(linux && amd64)

package clock

import (
	"fmt"
	"os"
	"runtime"
)

// Attaches says that this platform can move the clock of any program.
const Attaches = false

func attach(int, *os.File) error {
	return fmt.Errorf("%w: it needs linux/amd64, and this is %s/%s", ErrUnsupported, runtime.GOOS, runtime.GOARCH)
}
