package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/checker"
)

// commands times those whose work does not depend on an input's size.
func (b *bench) commands(ctx context.Context) error {
	table("Commands", "Command", "Time", "Peak memory")
	for _, line := range []string{
		"version", "list", "schema", "doctor", "driver verify --lock redis",
		"run redlock-clock-drift", "run etcd-gc-pause", "run zookeeper-session-expiry", "run sql-delayed-write",
	} {
		c, err := b.median(ctx, b.repeat, passed, strings.Fields(line)...)
		if err != nil {
			return err
		}
		row("`lockpick "+line+"`", seconds(c.wall), mebibytes(c.peak))
	}
	return nil
}

// size is a run of free-running clients on the redis lock.
type size struct {
	clients, keys int
	length        time.Duration
	chaos         bool
}

func (s size) scenario(out io.Writer) error {
	work, steps := "0s", fmt.Sprintf("[{load: {for: %s}}]", s.length)
	if s.chaos {
		work, steps = "10ms", fmt.Sprintf("[load, {chaos: {for: %s}}]", s.length)
	}
	_, err := fmt.Fprintf(out, "lock: redis\nstore: fenced\nparams: {items: %d, work: %s}\nclients: %d\nsteps: %s\n", s.keys, work, s.clients, steps)
	return err
}

func (b *bench) sizes(ctx context.Context) error {
	return b.sizeTable(ctx, "Runs of different sizes",
		size{2, 1, time.Second, false}, size{2, 1000, time.Second, false},
		size{100, 1, time.Second, false}, size{100, 1000, time.Second, false}, size{100, 1000, 10 * time.Second, false})
}

func (b *bench) long(ctx context.Context) error {
	return b.sizeTable(ctx, "A long run under chaos", size{4, 1000, time.Minute, true}, size{4, 1000, 10 * time.Minute, true})
}

// sizeTable times each run, and then the commands that read it back.
func (b *bench) sizeTable(ctx context.Context, title string, sizes ...size) error {
	table(title, "Clients", "Keys", "Load for", "Events", "`data`", "Sections a second", "`run`", "Its peak memory", "`check`", "`report`")
	saved := filepath.Join(b.dir, "saved")
	for _, s := range sizes {
		path, err := b.generate("sized.yaml", s.scenario)
		if err != nil {
			return err
		}
		run, err := measure(ctx, notRefuted, b.lockpick, "run", path, "--json", "--out", saved)
		if err != nil {
			return err
		}
		check, r, checkErr := b.lockpickMedian(ctx, 1, notRefuted, "check", filepath.Join(saved, "history.jsonl"))
		report, reportErr := measure(ctx, notRefuted, b.lockpick, "report", saved)
		if err := errors.Join(checkErr, reportErr, os.RemoveAll(saved)); err != nil {
			return err
		}
		row(fmt.Sprint(s.clients), humanize.Comma(int64(s.keys)), fmt.Sprintf("%.0f s", s.length.Seconds()), humanize.Comma(r.Events), string(r.Properties[checker.Data].Verdict),
			humanize.Comma(int64(r.sectionsPerSecond())), seconds(run.wall), mebibytes(run.peak), seconds(check.wall), seconds(report.wall))
	}
	return nil
}
