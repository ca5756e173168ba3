package scenarios

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads"
)

func (p *Plan) checkSteps() (err error) {
	if len(p.Steps) == 0 {
		return &InputError{p.source, max(1, p.lines["steps"]), errors.New("a scenario needs steps")}
	}
	p.Steps, err = (&stepChecker{Plan: p, left: p.stepLines}).steps(p.Steps, 1, false)
	return err
}

// stepChecker goes through the steps in the order in which they were read.
type stepChecker struct {
	*Plan
	left []int // the lines of the steps to come; none if they came from no file
}

// steps returns a copy of the steps, with every name in its known spelling.
// times is how often the repeats around them run them.
func (c *stepChecker) steps(steps Steps, times int64, afterFault bool) (checked Steps, err error) {
	for _, step := range steps {
		line := 0
		if len(c.left) > 0 {
			line, c.left = c.left[0], c.left[1:]
		}
		if step, err = c.step(step); err == nil && afterFault && step.form().scriptOnly {
			err = fmt.Errorf("%s cannot be among a fault's then steps", Text(step))
		}
		if repeat, ok := step.(Repeat); ok && err == nil && times*int64(repeat.Times) > maxCount {
			err = fmt.Errorf("with those around it, the repeat is over the limit of %d times", maxCount)
		}
		if err != nil {
			return nil, &InputError{c.source, line, err}
		}
		switch nesting := step.(type) {
		case Repeat:
			nesting.Steps, err = c.steps(nesting.Steps, times*int64(nesting.Times), false)
			step = nesting
		case Inject:
			nesting.Then, err = c.steps(nesting.Then, times, true)
			step = nesting
		}
		if checked = append(checked, step); err != nil {
			return nil, err
		}
	}
	return checked, nil
}

func (p *Plan) step(step Step) (Step, error) {
	if err := checkAppStep(step); err != nil && p.App != nil {
		return nil, err
	}
	form := step.form()
	args, edited := edit(step)
	for _, a := range args {
		if a.required && !a.given() {
			return nil, fmt.Errorf("%s needs %s", form.verb, a.name)
		}
	}
	if form.needsOne != nil && !slices.ContainsFunc(form.needsOne, func(name string) bool { return args[named(args, name)].given() }) {
		return nil, fmt.Errorf("%s needs one of %v", form.verb, form.needsOne)
	}
	for _, a := range args {
		if err := p.checkArgument(a); err != nil {
			return nil, err
		}
	}
	inject, _ := edited().(Inject)
	if fault, ok := inject.Fault.(nemesis.Error); ok {
		return p.checkError(inject, fault)
	}
	switch partition, _ := inject.Fault.(nemesis.Partition); {
	case partition.Close && (inject.At == nil || inject.At.Reply == 0):
		return nil, errors.New("close lets a reply through first, so it needs an at with a reply")
	case inject.Until == "":
	case inject.For == "":
		return nil, errors.New("until: answered needs for as its limit, since a client may never give up")
	case !slices.Contains(p.ClientNames, inject.Client()):
		return nil, errors.New("until: answered needs one client to wait for: make it the only target, or name it in at")
	}
	return edited(), nil
}

// checkError finds the error among those of the server that is to give it.
func (p *Plan) checkError(step Inject, fault nemesis.Error) (_ Step, err error) {
	known := p.BackendSpec.Codec.Errors
	if step.At.Node == nemesis.Store {
		known = p.storageSpec.Codec.Errors
	}
	for _, s := range p.AppServers {
		if server, _, _ := strings.Cut(step.At.Node, "."); server == s.Name || len(p.AppServers) == 1 {
			known = s.Backend.Codec.Errors
		}
	}
	if p.App != nil && known == nil {
		return nil, errors.New("each server has its own errors, so name one as the node in at")
	}
	if step.At.Reply > 0 {
		return nil, errors.New("error answers a request in the server's stead, so its at needs request, and not reply")
	}
	if fault.With == "" && len(known) > 0 {
		fault.With = known[0]
	}
	fault.With, err = suggest.Word("error", fault.With, known)
	step.Fault = fault
	return step, err
}

func (p *Plan) checkArgument(a argument) error {
	switch value := a.value.Interface().(type) {
	case span.Signed:
		_, err := p.Settings.span(span.Span(value))
		return err
	case span.Span:
		d, err := p.Settings.span(value)
		if d < 0 {
			return fmt.Errorf("%q is negative", value)
		}
		return err
	case int:
		if value < 0 || value > maxCount {
			return fmt.Errorf("a count must be from 1 to %d, not %d", maxCount, value)
		}
	case float64:
		if value < 0 || value > 1e12 || math.IsNaN(value) {
			return errors.New("a rate must be above 0 and at most 1e12")
		}
	case Key:
		return checkKey(string(value))
	case *nemesis.Message:
		if value != nil {
			at := new(*value)
			a.value.Set(reflect.ValueOf(at))
			return p.checkMessage(at)
		}
	}
	return p.respell(a)
}

func (p *Plan) checkMessage(at *nemesis.Message) (err error) {
	if at.Client == "" {
		return errors.New("at needs client, to say whose message it is")
	}
	if at.Client, err = suggest.Word("client", at.Client, p.ClientNames); err != nil {
		return err
	}
	if at.Node != "" {
		if at.Node, err = suggest.Word("node", at.Node, p.farEnds()); err != nil {
			return err
		}
	}
	if at.Command = strings.TrimSpace(at.Command); len(at.Command) > traffic.MaxName || strings.ContainsFunc(at.Command, unicode.IsSpace) {
		return fmt.Errorf("command is one word, such as SET or SELECT, as a report names it; not %.60q", at.Command)
	}
	if min(at.Request, at.Reply) != 0 || max(at.Request, at.Reply) < 1 {
		return errors.New("at needs either a request or a reply, counted from 1")
	}
	return nil
}

// farEnds returns the names for the other end of a client's link.
func (p *Plan) farEnds() []string {
	if p.App != nil {
		ends := []string{nemesis.Nodes}
		for _, s := range p.AppServers {
			ends = append(ends, namesOf(s.Backend.ServerNames(s.Backend.MinNodes), s.NodeName)...)
		}
		return ends
	}
	ends := append(p.BackendSpec.ServerNames(p.Nodes), nemesis.Leader, nemesis.Follower)
	if p.Storage != InMemory {
		ends = append(ends, nemesis.Store)
	}
	return append(ends, nemesis.Nodes)
}

// respell gives each name or word of an argument its known spelling.
func (p *Plan) respell(a argument) error {
	known := a.fixedWords(p.WorkloadKind)
	if p.anyWorkload {
		known = a.fixedWords(p.WorkloadKind, workloads.Pool)
	}
	switch a.of {
	case "":
		return nil
	case "client":
		known = p.ClientNames
	case "client or node":
		known = slices.Concat(p.ClientNames, p.farEnds(), []string{nemesis.Clients})
	}
	if a.value.Kind() == reflect.Slice { // The scenario's own list must stay as it was.
		a.value.Set(reflect.AppendSlice(reflect.Zero(a.value.Type()), a.value))
	}
	for _, value := range a.each() {
		word, err := suggest.Word(a.of, value.String(), known)
		if err != nil {
			return err
		}
		value.SetString(word)
	}
	return nil
}

// fixedWords returns what an argument may be with these workloads, unless it names clients or nodes.
func (a argument) fixedWords(with ...*workloads.Workload) []string {
	switch {
	case len(a.words) > 0:
		return a.words
	case a.of == "fault class":
		return texts(nemesis.Classes)
	case a.of == "point":
		points := []workloads.Point{workloads.Queued, workloads.Granted}
		for _, w := range with {
			points = append(points, slices.DeleteFunc(slices.Clone(w.Points), func(p workloads.Point) bool { return slices.Contains(points, p) })...)
		}
		return texts(append(points, workloads.Released, workloads.Done))
	}
	return nil
}

func texts[S ~string](all []S) []string { return namesOf(all, func(s S) string { return string(s) }) }
