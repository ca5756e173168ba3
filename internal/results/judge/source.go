package judge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/jepsen"
	"github.com/lockpick/lockpick/internal/memory"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/models"
	"github.com/lockpick/lockpick/reports"
)

// Source is a history that the user named, and the folder that its result goes into.
type Source struct {
	*os.File
	name, out string
}

// Open opens a history, or for "-" standard input. It refuses an out in which the report would replace the history.
func Open(ctx context.Context, path, out string) (*Source, error) {
	in := &Source{os.Stdin, "standard input", out}
	return memory.Watch(ctx, func() (_ *Source, err error) { // Opening a pipe may never end.
		if path != "-" {
			in.name = path
			if in.File, err = os.Open(path); err != nil {
				return nil, results.BadInput("%w", err)
			}
		}
		info, err := in.Stat()
		if err == nil && info.IsDir() {
			return nil, results.BadInput("%s is a folder: name the history in it, such as %s", path, filepath.Join(path, folder.HistoryFile))
		}
		for _, name := range []string{folder.PageFile, folder.TimelineFile} {
			if report, err := os.Stat(filepath.Join(out, name)); out != "" && err == nil && os.SameFile(report, info) {
				return nil, results.BadInput("the report would overwrite %s; choose another --out", in.name)
			}
		}
		return in, err
	})
}

func (in *Source) bad(err error) error { return results.BadInput("%s: %w", in.name, err) }

// begin refuses a file with no native header or no event, and returns all of its text.
func (in *Source) begin() (io.Reader, error) {
	var seen bytes.Buffer
	whole := io.MultiReader(&seen, in)
	reader, err := history.NewReader(io.TeeReader(in, &seen))
	if err != nil && jepsen.Recognize(whole) {
		err = fmt.Errorf("%w; for a Jepsen history, as this seems to be, add --model %s", err, strings.Join(jepsen.Models(), " or --model "))
	} else if err == nil {
		if err = reader.Next(new(history.Event)); errors.Is(err, io.EOF) {
			err = fmt.Errorf("line %d: the history has a header but no whole event", max(2, reader.Cut()))
		}
	}
	if err != nil {
		return nil, in.bad(err)
	}
	return whole, nil
}

// Native judges a history of Lockpick's in a folder like a run's. The history is copied
// there, because a report reads it twice and standard input can be read only once.
func (in *Source) Native(ctx context.Context) (*reports.Run, error) {
	text, err := memory.Watch(ctx, in.begin)
	if err != nil {
		return nil, err
	}
	dir, err := folder.Choose(in.out, "check")
	if err != nil {
		return nil, err
	}
	saved, err := folder.Create(dir, folder.HistoryFile)
	if err != nil {
		return nil, err
	}
	run, err := memory.Watch(ctx, func() (*reports.Run, error) {
		_, err := io.Copy(saved, text)
		if err := errors.Join(err, saved.Close()); err != nil {
			return nil, err
		}
		run, err := terms{noExpectations: true, mustDecide: true}.judge(dir)
		return run, blame(in.name, err)
	})
	if err != nil {
		return nil, errors.Join(err, os.Remove(saved.Name())) // Otherwise the folder would count as holding a run.
	}
	return run, nil
}

// stateSize is generous for one state of a search, so that the search ends as inconclusive before memory runs out.
const stateSize = 400

// Model judges a history of Jepsen's against a model.
func (in *Source) Model(ctx context.Context, model, initial string) (*reports.ModelCheck, error) {
	model, err := suggest.Word("model", model, jepsen.Models())
	if err != nil {
		return nil, results.BadInput("%w", err)
	}
	budget := models.DefaultBudget()
	budget.Ops = int(min(memory.Room(budget.Ops), memory.Left()/stateSize))
	verdicts, err := memory.Watch(ctx, func() (*checker.Report, error) { return jepsen.Check(in, model, initial, budget) })
	switch {
	case ctx.Err() != nil && err != nil:
		return nil, err
	case errors.Is(err, jepsen.ErrNative):
		return nil, in.bad(fmt.Errorf("%w: leave out --model", err))
	case err != nil:
		return nil, in.bad(err)
	}
	dir, err := folder.Choose(in.out, "check")
	if err != nil {
		return nil, err
	}
	check := &reports.ModelCheck{Model: model, Report: verdicts, Outcome: expect.Judge(verdicts, nil)}
	return check, check.Save(dir)
}
