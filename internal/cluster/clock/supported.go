package clock

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/lockpick/lockpick/internal/reexec"
)

const probeRole = "clock-probe"

func init() {
	reexec.Play(probeRole, func([]string) int {
		_, _ = io.Copy(io.Discard, os.Stdin) // its end is the cue
		fmt.Println(time.Now().Unix())
		return 0
	})
}

// Supported reports whether Attach works on this machine, by moving the clock
// of a short-lived child.
func Supported() (err error) {
	c, err := New(os.TempDir())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	const jump = 24 * time.Hour
	c.Jump(jump)
	seen, err := c.probe()
	if err == nil && time.Until(seen) < jump/2 {
		return fmt.Errorf("%w: a patched process still read the machine's time", ErrUnsupported)
	}
	return err
}

// probe returns the time as an attached child sees it.
func (c *Clock) probe() (time.Time, error) {
	argv := reexec.Command(probeRole)
	cmd := exec.Command(argv[0], argv[1:]...)
	cue, err := cmd.StdinPipe()
	if err != nil {
		return time.Time{}, err
	}
	answer, err := cmd.StdoutPipe()
	if err != nil {
		return time.Time{}, err
	}
	if err := cmd.Start(); err != nil {
		return time.Time{}, err
	}
	var seconds int64
	if err = errors.Join(c.Attach([]int{cmd.Process.Pid}), cue.Close()); err == nil {
		_, err = fmt.Fscan(answer, &seconds)
	}
	return time.Unix(seconds, 0), errors.Join(err, cmd.Wait())
}
