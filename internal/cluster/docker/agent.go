package docker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/proc"
)

const agentRole = "container"

func runAgent(args []string) int {
	// The engine's log goes with the container.
	log, err := cluster.OpenLog(filepath.Join(args[0], logFile))
	if err != nil {
		return 1
	}
	if err := serveHarness(filepath.Join(args[0], socketFile), log); err != nil {
		_, _ = fmt.Fprintln(log, err)
		return 1
	}
	return 0
}

// question asks an agent for a lookup or, with Clock set, for an attach.
type question struct {
	Lookup cluster.Lookup
	Name   string

	Clock string
	PIDs  []int
}

type answer struct {
	Paths       []string
	Err         string
	Unsupported bool
}

// serveHarness is a container's first process. Like the harness outside, it is the
// supervisor's parent, and so may patch the servers' clocks with no capability.
func serveHarness(socket string, log *os.File) error {
	addr := &net.UnixAddr{Name: socket}
	questions, err := net.DialUnix("unix", nil, addr)
	if err != nil {
		return err
	}
	go answerAll(questions)
	conn, err := net.DialUnix("unix", nil, addr)
	if err != nil {
		return err
	}
	file, err := conn.File()
	if err != nil {
		return err
	}
	supervisor := proc.Command(file)
	supervisor.Stderr = log
	if err := errors.Join(supervisor.Start(), file.Close(), conn.Close()); err != nil {
		return err
	}
	return supervisor.Wait()
}

func answerAll(conn io.ReadWriter) {
	for in, out := json.NewDecoder(conn), json.NewEncoder(conn); ; {
		var q question
		if in.Decode(&q) != nil {
			return
		}
		paths, err := q.answer()
		a := answer{Paths: paths, Unsupported: errors.Is(err, clock.ErrUnsupported)}
		if err != nil {
			a.Err = err.Error()
		}
		_ = out.Encode(a) // the next Decode notices a harness that has gone
	}
}

func (q question) answer() ([]string, error) {
	if q.Clock == "" {
		return cluster.Site{}.Look(q.Lookup, q.Name)
	}
	file, err := os.Open(q.Clock)
	if err != nil {
		return nil, err
	}
	return nil, errors.Join(clock.AttachFile(file, q.PIDs), file.Close())
}
