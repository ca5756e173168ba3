package scenarios

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/locks/driver"
)

// life is one driver process and its pipes.
type life struct {
	process  *proc.Process
	conn     *driver.Conn
	pipes    []*os.File    // our ends
	drained  chan struct{} // closed once all of stderr is in the log
	ending   atomic.Bool
	watchers sync.WaitGroup
}

func beginLife(supervisor *proc.Supervisor, argv []string, dir string, log io.Writer) (*life, error) {
	var reads, writes [3]*os.File
	var err error
	for i := 0; i < 3 && err == nil; i++ {
		reads[i], writes[i], err = os.Pipe()
	}
	l := &life{pipes: []*os.File{writes[0], reads[1], reads[2]}, drained: make(chan struct{})}
	defer closeAll(reads[0], writes[1], writes[2])
	if err == nil && dir == "" {
		dir, err = os.Getwd()
	}
	if err == nil {
		l.process, err = supervisor.Start(proc.Spec{Argv: argv, Dir: dir, Stdin: reads[0], Stdout: writes[1], Stderr: writes[2]})
	}
	if err != nil {
		closeAll(l.pipes...)
		return nil, err
	}
	l.conn = driver.NewConn(writes[0], reads[1], log)
	l.watchers.Go(func() {
		_, _ = io.Copy(log, reads[2]) // a log that cannot be written must not stop the driver
		close(l.drained)
	})
	return l, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // a pipe has nothing to lose, and a nil file only says so
	}
}

// end kills the process before closing its pipes, so that it gets no chance to tidy up.
func (l *life) end() {
	l.ending.Store(true)
	_ = l.process.Kill() // it fails only with the supervisor gone, which takes its children along
	l.settle(100 * time.Millisecond)
	l.conn.Close()
	closeAll(l.pipes...)
	l.watchers.Wait()
}

// settle gives stderr a moment to reach the log.
func (l *life) settle(limit time.Duration) {
	select {
	case <-l.drained:
	case <-time.After(limit):
	}
}

// lastWords explains why the driver's output ended.
func (l *life) lastWords() error {
	l.settle(time.Second)
	select {
	case <-l.process.Done():
		if err := l.process.Err(); err != nil {
			return fmt.Errorf("it exited in mid-run (%w)", err)
		}
		return errors.New("it exited in mid-run (exit status 0); keep reading until the end of input")
	case <-time.After(time.Second):
		return errors.New("it closed its stdout")
	}
}

// maxLogSize keeps a chatty driver from filling the disk.
const maxLogSize = 16 << 20

// clientLog starts over when it is full, since the end is what explains a failure.
type clientLog struct {
	mu   sync.Mutex
	file *os.File
	size int
}

func openClientLog(path string) (*clientLog, error) {
	file, err := cluster.OpenLog(path)
	return &clientLog{file: file}, err
}

func (c *clientLog) Name() string { return c.file.Name() }
func (c *clientLog) Close() error { return c.file.Close() }

func (c *clientLog) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += len(data); c.size > maxLogSize {
		c.size = len(data)
		_ = c.file.Truncate(0)
		_, _ = c.file.WriteString("(earlier output was dropped)\n")
	}
	_, _ = c.file.Write(data) // on a full disk, the history's own write reports it
	return len(data), nil
}
