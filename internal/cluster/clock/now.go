package clock

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

const envVar = "LOCKPICK_CLOCK"

// inherited is the clock that the parent named, or nil.
var inherited = sync.OnceValue(func() *page {
	path := os.Getenv(envVar)
	if path == "" {
		return nil
	}
	p, err := openPage(path)
	if err != nil {
		// Carrying on with the machine's time would be a fault that never bites.
		panic(fmt.Sprintf("open the clock named by %s: %v", envVar, err))
	}
	return p
})

func openPage(path string) (*page, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	p, _, err := mapPage(file)
	return p, errors.Join(err, file.Close())
}

// Now is the time on the Clock whose Env this process was given, or else the
// wall time. It is right whether or not the process is also attached. It has
// no monotonic reading, so differences between results show every jump.
func Now() time.Time {
	p := inherited()
	if p == nil {
		return time.Now().Round(0)
	}
	p.reads.Add(1)
	_, shifted := p.read()
	return time.Unix(0, max(shifted, 0))
}
