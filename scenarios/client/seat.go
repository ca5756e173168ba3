package client

import (
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/locks/driver"
)

// Seat is a client's place at a cluster: its links, its log and, while it is up, its process.
type Seat struct {
	Name     string
	Access   cluster.Access
	Log      *Log
	Process  *Process     // nil while down
	Greeting driver.Reply // the process's answer to init

	made time.Time
	runs int
}

// NewSeat connects a client that has no process yet.
func NewSeat(name string, c *cluster.Cluster, logPath string) (*Seat, error) {
	log, err := OpenLog(logPath)
	if err != nil {
		return nil, err
	}
	access, err := c.Connect(name)
	if err != nil {
		_ = log.Close() // it is empty
		return nil, err
	}
	return &Seat{Name: name, Access: access, Log: log, made: time.Now()}, nil
}

// Close ends the process and the links.
func (s *Seat) Close() {
	if s.Process != nil {
		s.Process.End()
	}
	for _, l := range s.Access.Links {
		l.Close()
	}
	_ = s.Log.Close() // a log is no evidence
}
