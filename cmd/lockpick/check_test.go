package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/expect"
	"github.com/lockpick/lockpick/internal/results"
)

const (
	nativeHeader  = `{"format":"lockpick","version":1}` + "\n"
	nativeEvent   = `{"time":1,"process":"a","type":"invoke","f":"acquire","key":"k"}` + "\n"
	nativeRefusal = `{"time":1,"process":"a","type":"fail","f":"acquire","key":"k"}` + "\n"
	jepsenEvents  = "{:process 0 :type :invoke :f :release}\n{:process 0 :type :ok :f :release}\n"
)

func TestCheckRepeatsARunsVerdictsButNotItsExpectations(t *testing.T) {
	dir := t.TempDir()
	ran := decode[results.Run](command(t, dir, "run", "redis-gc-pause", "--runtime", "embedded", "--out", "ran", "--json").exits(0))
	checked := decode[results.Run](command(t, dir, "check", "ran/history.jsonl", "--out", "again", "--json").exits(1))
	if !reflect.DeepEqual(ran.Report, checked.Report) || !reflect.DeepEqual(ran.Story, checked.Story) || checked.Status != expect.Failed {
		t.Errorf("the run gave %+v, and check %+v", ran, checked)
	}
	if strings.Contains(read(t, dir, "again", "report.html"), "as expected") {
		t.Error("the report calls a refutation expected, beside exit 1")
	}
	command(t, dir, "check", "ran/history.jsonl", "--out", "ran").exits(2).says("already holds a run")
}

func TestCheckRefusesBadInput(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]string{
		"":                                    "h: line 1: the history is empty",
		nativeHeader:                          "h: line 2: the history has a header but no whole event",
		nativeHeader + nativeEvent + "oops\n": "h: line 3: malformed",
		`{"format":"lockpick","version":99}` + "\n": "h: line 1: format version 99 is newer",
		jepsenEvents: "add --model",
	} {
		command(t, dir, "check", write(t, dir, "h", text), "--out", "out").exits(2).says(want)
	}
	write(t, dir, "report.html", nativeHeader+nativeEvent)
	command(t, dir, "check", "report.html", "--model", "mutex").exits(2).says("leave out --model")
	command(t, dir, "check", "report.html", "--out", ".").exits(2).says("would overwrite")
	command(t, dir, "check", "report.html", "--initial", "1").exits(2).says("needs --model")
	command(t, dir, "check", "missing").exits(2).says("missing")

	write(t, dir, "h", nativeHeader+nativeEvent+nativeEvent[:20])
	command(t, dir, "check", "h", "--out", "out").exits(3).says("cut off in the middle of line 3")
}

func TestCheckAndReportRefuseALogThatCannotBeReadWhole(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "history.jsonl", nativeHeader+nativeEvent+nativeRefusal+strings.Replace(nativeEvent, "acquire", "renew", 1))
	for _, args := range [][]string{{"check", "history.jsonl", "--out", "out"}, {"report", "."}} {
		command(t, dir, args...).exits(2).says(`history.jsonl: line 4: unknown "f" "renew"`, `did you mean "extend"?`)
	}
}

func TestAHistoryThatDecidesNothingDoesNotPass(t *testing.T) {
	const (
		runHeader = `{"format":"lockpick","version":1,"started":"2026-03-01T12:00:00Z"}` + "\n"
		start     = `{"time":0,"process":"runner","type":"info","f":"start"}` + "\n"
		end       = `{"time":2,"process":"runner","type":"info","f":"end"}` + "\n"
	)
	dir := t.TempDir()
	for name, text := range map[string]string{"log": nativeHeader + nativeEvent + nativeRefusal, "run": runHeader + start + end} {
		command(t, dir, "check", write(t, dir, name+".jsonl", text), "--out", name).exits(3).says("INCONCLUSIVE", "othing was decided")
		command(t, dir, "report", name).exits(3).says("othing was decided")
	}
	if err := os.Remove(filepath.Join(dir, "log", "result.json")); err != nil {
		t.Fatal(err)
	}
	command(t, dir, "report", "log").exits(3)
}

func TestCheckAgainstAModel(t *testing.T) {
	dir := t.TempDir()
	in := command(t, dir, "check", "-", "--model", "mutex", "--json", "--out", "out")
	in.Stdin = strings.NewReader(jepsenEvents)
	run := in.exits(1).says("free from the start").verdicts(map[checker.Property]checker.Verdict{checker.Linearizable: checker.Refuted})
	if run.Events != 2 || run.Status != expect.Failed {
		t.Errorf("got %d events, and the status %s", run.Events, run.Status)
	}
	if saved := read(t, dir, "out", "result.json"); saved != in.stdout.String() {
		t.Errorf("result.json is not what was printed:\n%s", saved)
	}
	write(t, dir, "h", jepsenEvents)
	command(t, dir, "check", "h", "--model", "mutex").exits(1).says("line 2: process 0's release succeeds")
	command(t, dir, "check", "h", "--model", "mutex", "--initial", "held").exits(0).says("upheld")
	command(t, dir, "check", "h", "--model", "cas-register").exits(2).says(`h: line 1: unknown :f "release"`)

	write(t, dir, "h", "{:process 3 :type :invoke :f :read}\n{:process 3 :type :ok :f :read :value 0}\n")
	command(t, dir, "check", "h", "--model", "cas-register").exits(1).says("starts at nil", "--initial")
	command(t, dir, "check", "h", "--model", "cas-register", "--initial", "0").exits(0)
}

func TestInterruptEndsACheckThatWaitsForInput(t *testing.T) {
	dir := t.TempDir()
	in := command(t, dir, "check", "-", "--out", "out")
	pipe, err := in.StdinPipe()
	if err == nil {
		err = in.Start()
	}
	if err == nil { // more than a pipe and the reader hold, so the copy has begun when this returns
		_, err = pipe.Write([]byte(nativeHeader + strings.Repeat(nativeEvent+nativeRefusal, 25_000)))
	}
	if err == nil {
		err = in.Process.Signal(os.Interrupt)
	}
	if err != nil {
		t.Fatal(err)
	}
	in.exits(3).says("interrupted")
	if left, _ := os.ReadDir(filepath.Join(dir, "out")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestTheManualsConversionOfALog(t *testing.T) {
	example := regexp.MustCompile("(?s)```text\n(.*?)```\n\n```sh\n(.*?)\\| lockpick check -\n```\n\n[^\n]*: `(.*?)`").
		FindStringSubmatch(read(t, "..", "..", "docs", "histories.md"))
	if example == nil {
		t.Fatal("docs/histories.md has no example")
	}
	dir := t.TempDir()
	write(t, dir, "locks.log", example[1])
	convert := exec.CommandContext(t.Context(), "sh", "-c", example[2])
	convert.Dir = dir
	converted, err := convert.Output()
	if err != nil {
		t.Fatal(err)
	}
	in := command(t, dir, "check", "-")
	in.Stdin = strings.NewReader(string(converted))
	in.exits(1).says(example[3])
}
