package client

import (
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/locks/driver"
)

// Host is where one or more clients run: their links to a cluster, their log and, while it is up, their process.
type Host struct {
	Name     string
	Access   cluster.Access
	Log      *Log
	Process  *Process     // nil while down
	Greeting driver.Reply // the process's answer to init

	made time.Time
	runs int // that it has served
}

// NewHost connects a client that has no process yet.
func NewHost(name string, c *cluster.Cluster, logPath string) (*Host, error) {
	log, err := OpenLog(logPath)
	if err != nil {
		return nil, err
	}
	access, err := c.Connect(name)
	if err != nil {
		_ = log.Close() // it is empty
		return nil, err
	}
	return &Host{Name: name, Access: access, Log: log, made: time.Now()}, nil
}

// Close ends the process and the links.
func (s *Host) Close() {
	if s.Process != nil {
		s.Process.End()
	}
	for _, l := range s.Access.Links {
		l.Close()
	}
	_ = s.Log.Close() // a log is no evidence
}
