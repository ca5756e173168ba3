// Package judge turns a history into a result, and saves that with its reports.
package judge

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/survey"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/reports"
)

// terms are what a history is judged by. The zero value is for a run that has just ended.
type terms struct {
	noExpectations bool // The expectations in its header do not count.
	mustDecide     bool // With no expectations, it does not pass unless it decides something.
}

// Run judges the history in a run's folder, and saves the result beside it.
func Run(dir string) (*reports.Run, error) { return terms{}.judge(dir) }

// Again judges the history in dir on the terms of the result saved in from, which may be the same folder.
// So what `lockpick check` judged stays without expectations, and what decided nothing cannot pass now.
func Again(from, dir string) (*reports.Run, error) {
	var was results.Entry
	known := results.Read(from, &was) == nil && was.Status != ""
	run, err := terms{noExpectations: known && was.Expect == nil, mustDecide: was.Status == expect.Inconclusive}.judge(dir)
	return run, blame(filepath.Join(from, folder.HistoryFile), err)
}

// Hunt judges the run of each finding, and saves the hunt's result in dir.
func Hunt(found *survey.Survey, dir string) (*reports.Hunt, error) {
	for _, f := range found.All() {
		run, err := Run(filepath.Dir(f.Scenario))
		if err != nil {
			return nil, err
		}
		f.Report, f.Commands = run.Path, run.Commands()
		if w := run.Properties[f.Property].Witness; w != nil {
			f.Commands = w.Commands
		}
	}
	hunt := &reports.Hunt{Survey: found}
	return hunt, hunt.Save(dir)
}

func (t terms) judge(dir string) (*reports.Run, error) {
	verdicts, err := folder.Check(dir)
	if err != nil {
		return nil, err
	}
	return folder.ReadHistory(dir, func(reader *history.Reader) (*reports.Run, error) {
		want := reader.Header().Scenario.Expect
		if t.noExpectations {
			want = nil
		}
		outcome := expect.Judge(verdicts, want)
		// A pass that decides nothing would look like a lock that was found sound. Only a real run may have one.
		mustDecide := want == nil && (t.mustDecide || verdicts.Application || reader.Header().Started.IsZero())
		if mustDecide && outcome.Status == expect.Passed && !decides(verdicts) {
			headline := checker.Headline(verdicts.Properties)
			outcome = expect.Outcome{Status: expect.Inconclusive, Reasons: []string{fmt.Sprintf(
				"nothing was decided, not even %s: %s", headline, verdicts.Properties[headline].Reason)}}
		}
		run, err := reports.NewRun(reader, verdicts, outcome)
		if err != nil {
			return nil, err
		}
		run.Expect = want
		return run, run.Save(dir)
	})
}

func decides(verdicts *checker.Report) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(verdicts.Properties)), func(r checker.Result) bool {
		return r.Verdict == checker.Upheld || r.Verdict == checker.Refuted
	})
}

// blame makes an error the fault of the history with this name, unless the disk caused it.
func blame(name string, err error) error {
	if _, disk := errors.AsType[*fs.PathError](err); err != nil && !disk {
		return results.BadInput("%s: %w", name, err)
	}
	return err
}
