package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/jepsen"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/models"
	"github.com/lockpick/lockpick/reports"
)

func (a *app) checkCommand() *cobra.Command {
	var model, initial string
	cmd := &cobra.Command{
		Use:   "check FILE|-",
		Short: "Check a saved history, or one of Jepsen's",
		Long: "Check a saved history, or with --model one of Jepsen's. Any refutation is exit 1, whatever its run expected.\n" +
			"A log that cannot be read whole is exit 2, and a history that decides nothing is exit 3.",
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&model, "model", "", "read a Jepsen history, as a "+strings.Join(jepsen.Models(), " or a "))
	cmd.Flags().StringVar(&initial, "initial", "", "what the model starts as (default: a register nil, a mutex free)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if model == "" && initial != "" {
			return usage("--initial needs --model")
		}
		in, err := unlessInterrupted(cmd.Context(), func() (source, error) { return openSource(args[0]) })
		if err != nil {
			return err
		}
		defer in.Close() //nolint:errcheck // It is only read.
		if err := in.apartFrom(a.out); err != nil {
			return err
		}
		if model != "" {
			return a.checkModel(cmd.Context(), in, model, initial)
		}
		return a.checkNative(cmd.Context(), in)
	}
	return cmd
}

// unlessInterrupted abandons work that cannot be cancelled, such as a read of a
// terminal, on a signal or when memory runs short. The process is about to exit
// then, which ends it.
func unlessInterrupted[T any](ctx context.Context, work func() (T, error)) (T, error) {
	fits, stop := ownRoom().watch(context.WithoutCancel(ctx))
	defer stop()
	var result, nothing T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-fits.Done():
		return nothing, context.Cause(fits)
	case <-ctx.Done():
		return nothing, errors.New("interrupted")
	}
}

// source is the history that the user named.
type source struct {
	*os.File
	name string
	info fs.FileInfo
}

func openSource(path string) (in source, err error) {
	in = source{File: os.Stdin, name: "standard input"}
	if path != "-" {
		in.name = path
		if in.File, err = os.Open(path); err != nil {
			return in, usage("%w", err)
		}
	}
	if in.info, err = in.Stat(); err == nil && in.info.IsDir() {
		err = usage("%s is a folder: name the history in it, such as %s", path, filepath.Join(path, folder.HistoryFile))
	}
	return in, err
}

// apartFrom refuses a folder in which the report would replace the history.
func (in source) apartFrom(out string) error {
	for _, name := range []string{"report.html", "timeline.svg"} {
		if info, err := os.Stat(filepath.Join(out, name)); out != "" && err == nil && os.SameFile(info, in.info) {
			return usage("the report would overwrite %s; choose another --out", in.name)
		}
	}
	return nil
}

func (in source) bad(err error) error { return usage("%s: %w", in.name, err) }

// begin refuses a file with no native header or no event, and returns all of its text.
func (in source) begin() (io.Reader, error) {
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

// checkNative makes a folder like a run's. The history is copied there, because
// a report reads it twice and standard input can be read only once.
func (a *app) checkNative(ctx context.Context, in source) error {
	text, err := unlessInterrupted(ctx, in.begin)
	if err != nil {
		return err
	}
	dir, err := folder.Choose(a.out, "check")
	if err != nil {
		return err
	}
	saved, err := os.OpenFile(filepath.Join(dir, folder.HistoryFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	run, err := unlessInterrupted(ctx, func() (*reports.Run, error) {
		_, err := io.Copy(saved, text)
		if err := errors.Join(err, saved.Close()); err != nil {
			return nil, err
		}
		run, err := reportAgainst(dir, func(history.Header) (map[string]string, judge) { return nil, judgeCheck })
		if _, disk := errors.AsType[*fs.PathError](err); err != nil && !disk {
			err = in.bad(err)
		}
		return run, err
	})
	if err != nil {
		return errors.Join(err, os.Remove(saved.Name())) // or the folder would count as holding a run
	}
	a.status = run.Status
	return a.show(run)
}

// judgeCheck does not pass a history that decides nothing, which would look like a lock that was found sound.
func judgeCheck(verdicts *checker.Report, want map[string]string) expect.Outcome {
	outcome := expect.Judge(verdicts, want)
	for _, result := range verdicts.Properties {
		if result.Verdict == checker.Upheld || result.Verdict == checker.Refuted {
			return outcome
		}
	}
	if outcome.Status == expect.Passed {
		outcome = expect.Outcome{Status: expect.Inconclusive, Reasons: []string{fmt.Sprintf(
			"nothing was decided, not even %s: %s", checker.Exclusion, verdicts.Properties[checker.Exclusion].Reason)}}
	}
	return outcome
}

// stateSize is generous for one state of a search, so that the search ends as inconclusive before the room is full.
const stateSize = 400

func (a *app) checkModel(ctx context.Context, in source, model, initial string) error {
	model, err := suggest.Word("model", model, jepsen.Models())
	if err != nil {
		return usage("%w", err)
	}
	budget := models.DefaultBudget()
	budget.Ops = int(min(room(budget.Ops), ownRoom()/stateSize))
	verdicts, err := unlessInterrupted(ctx, func() (*checker.Report, error) { return jepsen.Check(in, model, initial, budget) })
	switch {
	case ctx.Err() != nil && err != nil:
		return err
	case errors.Is(err, jepsen.ErrNative):
		return in.bad(fmt.Errorf("%w: leave out --model", err))
	case err != nil:
		return in.bad(err)
	}
	result := modelResult{model, verdicts, expect.Judge(verdicts, nil)}
	dir, err := folder.Choose(a.out, "check")
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, folder.ResultFile), append(text, '\n'), 0o644); err != nil {
		return err
	}
	a.status = result.Status
	return a.show(result)
}

// modelResult is the verdict on a Jepsen history.
type modelResult struct {
	Model string `json:"model"`
	*checker.Report
	expect.Outcome
}

func (r modelResult) Print(w io.Writer, _ bool) {
	result := r.Properties[checker.Linearizable]
	text := fmt.Sprintf("%s  %s as a %s\n\n", checker.Linearizable, result.Verdict, r.Model)
	if result.Witness == nil {
		text += result.Coverage + result.Reason + "\n"
	} else {
		text += result.Witness.Summary + "\n\n"
		for _, e := range result.Witness.Events {
			text += fmt.Sprintf("  line %d: %s\n", e.Line, e.Text)
		}
	}
	for _, note := range r.Notes {
		text += "\nNote: " + note + "\n"
	}
	_, _ = io.WriteString(w, reports.Printable(text)) // a closed pipe must not change the outcome
}
