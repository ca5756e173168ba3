package runner

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/scenarios"
)

// A history has every command up to these counts, and later ones only near its faults and witnesses.
const commandsUnderLoad, commandsInAStory = 300, 10_000

// commandLog records the commands on a run's links.
type commandLog struct {
	recorder *history.Recorder
	tap      func(time.Duration, traffic.Message) // may be nil
	kept     int64
	spool    spool

	mu     sync.Mutex
	seq    int64
	noted  bool // that a connection could not be read
	closed bool // A link may outlive its run.
}

func newCommandLog(recorder *history.Recorder, p *scenarios.Plan, dir string) *commandLog {
	l := &commandLog{recorder: recorder, kept: commandsInAStory, spool: spool{dir: dir}}
	if len(scenarios.OfType[scenarios.Load](p.Steps)) > 0 {
		l.kept = commandsUnderLoad
	}
	recorder.SetAside(l.kept, &l.spool)
	return l
}

// Began implements traffic.Observer.
func (l *commandLog) Began(m traffic.Message) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seq++
	if m.Seq = l.seq; m.Command != nil {
		l.record(m, history.Invoke, history.Value{Text: m.Command.Text, Routine: history.Flag(m.Command.Routine)}, "")
	}
	return m.Seq
}

// Ended implements traffic.Observer.
func (l *commandLog) Ended(m traffic.Message, fate traffic.Fate) {
	l.mu.Lock()
	defer l.mu.Unlock()
	reply, outcome := cmp.Or(m.Reply, &traffic.Answer{}), history.OK
	switch {
	case fate == traffic.ReplyLost, fate == traffic.Unknown, m.Command == nil:
		outcome = history.Info
	case fate == traffic.RequestLost, reply.Failed:
		outcome = history.Fail
	}
	m.Dir = traffic.Reply
	l.record(m, outcome, history.Value{Text: reply.Text, Push: m.Command == nil, Routine: history.Flag(reply.Routine)}, fates[fate])
}

var fates = [...]string{
	traffic.Refused: history.Injected, traffic.RequestLost: history.RequestLost, traffic.ReplyLost: history.ReplyLost, traffic.Unknown: history.NoReply,
}

func (l *commandLog) record(m traffic.Message, t history.Type, value history.Value, grief string) {
	if l.closed {
		return
	}
	value.Node, value.Name, value.Seq = history.Word(m.To), history.Word(m.Name()), history.Count(m.Seq)
	at := l.recorder.Record(history.Event{Process: m.From, Type: t, F: history.Command, Value: value, Error: grief})
	if l.tap != nil && (m.Dir == traffic.Request || m.Reply != nil) {
		l.tap(at, m)
	}
}

// Unread implements traffic.Observer.
func (l *commandLog) Unread(m traffic.Message, why error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed && !l.noted {
		l.noted = true
		l.recorder.Record(history.Event{Process: m.From, Type: history.Info, F: history.Unread, Value: history.Value{Node: history.Word(m.To)}, Error: why.Error()})
	}
	if !l.closed && l.tap != nil {
		l.tap(l.recorder.Now(), m)
	}
}

func (l *commandLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
}

// restore puts the commands that were set aside near faults and witnesses into the finished history.
func (l *commandLog) restore() (err error) {
	if l.spool.file == nil {
		return nil
	}
	anchors, err := anchorsOf(l.spool.dir)
	if err != nil || len(anchors) == 0 {
		return err
	}
	path := filepath.Join(l.spool.dir, folder.HistoryFile)
	without, err := os.Open(path)
	if err != nil {
		return err
	}
	defer without.Close() //nolint:errcheck // It is only read.
	with, err := os.CreateTemp(l.spool.dir, ".history-")
	if err != nil {
		return err
	}
	defer os.Remove(with.Name()) //nolint:errcheck // It is gone once it has been renamed.
	if err := errors.Join(history.Restore(with, without, l.spool.file, anchors), with.Chmod(0o644), with.Close()); err != nil {
		return err
	}
	return os.Rename(with.Name(), path)
}

// maxCitedAnchors bounds those of one witness.
const maxCitedAnchors = 20

func anchorsOf(dir string) ([]history.Anchor, error) {
	report, err := folder.Check(dir)
	if err != nil {
		return nil, err
	}
	anchors := report.Faults
	for _, result := range report.Properties {
		if w := result.Witness; w != nil {
			for _, e := range w.Events[:min(len(w.Events), maxCitedAnchors)] {
				anchors = append(anchors, history.Anchor{Line: e.Line, Clients: w.Clients[:min(len(w.Clients), maxCitedAnchors)]})
			}
		}
	}
	slices.SortFunc(anchors, func(a, b history.Anchor) int { return cmp.Compare(a.Line, b.Line) })
	return anchors, nil
}

// spool is a file with no name, so that nothing is left of it however the run ends. Most runs never make it.
type spool struct {
	dir  string
	file *os.File
}

func (s *spool) Write(data []byte) (_ int, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, ".commands-"); err == nil {
			err = os.Remove(s.file.Name())
		}
		if err != nil {
			return 0, err
		}
	}
	return s.file.Write(data)
}

func (s *spool) close() { _ = s.file.Close() } // A nil file only says so.
