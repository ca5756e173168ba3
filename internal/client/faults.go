package client

import (
	"context"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/nemesis"
)

// Pause implements nemesis.Process.
func (d *Driver) Pause() error {
	process, _ := d.current()
	if process == nil {
		return backend.ErrDown
	}
	return process.Tree.Pause()
}

// Resume implements nemesis.Process.
func (d *Driver) Resume() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.host.Process == nil {
		return nil
	}
	return d.host.Process.Tree.Resume()
}

// Kill implements nemesis.Process.
func (d *Driver) Kill() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.host.Process == nil {
		return backend.ErrDown
	}
	d.conn.Killed()
	d.host.Process.End()
	d.host.Process, d.conn = nil, nil
	d.record(history.Exit, history.Value{})
	return nil
}

// Clock implements nemesis.Process.
func (d *Driver) Clock() (_ nemesis.Clock, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.host.Process == nil {
		return nil, backend.ErrDown
	}
	if d.clock == nil {
		if d.clockDir, err = d.run.Cluster.Supervisor.TempDir(); err != nil {
			return nil, err
		}
		if d.clock, err = clock.New(d.clockDir); err != nil {
			return nil, err
		}
	}
	return d.clock, cluster.Attach(d.clock, d.host.Process.Tree)
}

// Time implements nemesis.Process.
func (d *Driver) Time(ctx context.Context) (time.Time, error) {
	_, conn := d.current()
	if conn == nil {
		return time.Time{}, backend.ErrDown
	}
	return conn.Time(ctx)
}
