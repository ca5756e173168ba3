//go:build !(linux && amd64)

package clock

import (
	"fmt"
	"os"
	"runtime"
)

func attach(int, *os.File) error {
	return fmt.Errorf("%w: it needs linux/amd64, and this is %s/%s", ErrUnsupported, runtime.GOOS, runtime.GOARCH)
}
