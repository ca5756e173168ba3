package scenarios

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads"
)

func (p *Plan) checkSteps() (err error) {
	if len(p.Steps) == 0 {
		return &InputError{p.source, max(1, p.lines["steps"]), errors.New("a scenario needs steps")}
	}
	p.Steps, err = p.checked(p.Steps, 1)
	return err
}

// checked returns a copy of the steps, with every name in its known spelling.
// times is how often the repeats around them run them.
func (p *Plan) checked(steps []Step, times int64) ([]Step, error) {
	steps = slices.Clone(steps)
	for i := range steps {
		step := &steps[i]
		for _, check := range []func(*Step) error{checkNeeds, p.checkNames, p.checkWords, p.checkUntil, p.checkAmounts} {
			if err := check(step); err != nil {
				return nil, &InputError{p.source, step.line, err}
			}
		}
		within := times * int64(max(step.Times, 1))
		if within > maxCount {
			return nil, &InputError{p.source, step.line, fmt.Errorf("with those around it, the repeat is over the limit of %d times", maxCount)}
		}
		var err error
		if step.Steps, err = p.checked(step.Steps, within); err != nil {
			return nil, err
		}
		if step.Then, err = p.checked(step.Then, within); err != nil {
			return nil, err
		}
		for _, inner := range step.Then {
			if v, _ := findVerb(inner.Verb); v.scriptOnly || inner.Event == calmEvent {
				return nil, &InputError{p.source, inner.line, fmt.Errorf("%s cannot be among a fault's then steps", inner)}
			}
		}
	}
	return steps, nil
}

func checkNeeds(step *Step) error {
	v, err := findVerb(step.Verb)
	if err != nil {
		return err
	}
	given := func(name string) bool {
		value := field(reflect.ValueOf(step.Args), name)
		return !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0)
	}
	for _, name := range v.needs {
		if !given(name) {
			return fmt.Errorf("%s needs %s", v.name, name)
		}
	}
	if len(v.needsOne) > 0 && !slices.ContainsFunc(v.needsOne, given) {
		return fmt.Errorf("%s needs one of %v", v.name, v.needsOne)
	}
	return nil
}

func (p *Plan) checkNames(step *Step) (err error) {
	if step.Client != "" {
		if step.Client, err = suggest.Word("client", step.Client, p.clients); err != nil {
			return err
		}
	}
	if step.Clients, err = words("client", step.Clients, p.clients); err != nil {
		return err
	}
	ends := append(p.servers(), nemesis.Leader, nemesis.Follower)
	if p.Storage != inMemory {
		ends = append(ends, nemesis.Store)
	}
	if step.At != nil {
		at := *step.At
		if at.Client, err = suggest.Word("client", at.Client, p.clients); err != nil {
			return err
		}
		if at.Node, err = suggest.Word("node", at.Node, append(ends, nemesis.Nodes)); err != nil {
			return err
		}
		step.At = &at
	}
	anything := slices.Concat(p.clients, ends, []string{nemesis.Nodes, nemesis.Clients})
	if step.Target, err = words("client or node", step.Target, anything); err != nil {
		return err
	}
	step.From, err = words("client or node", step.From, anything)
	return err
}

func (p *Plan) checkWords(step *Step) (err error) {
	points := slices.Concat([]workloads.Point{workloads.Queued, workloads.Granted}, p.workload.Points, []workloads.Point{workloads.Released, workloads.Done})
	v, err := findVerb(step.Verb)
	if err != nil {
		return err
	}
	for _, word := range []struct {
		what  string
		value *string
		known []string
	}{
		{"point", &step.Until, v.untils(points)},
		{"direction", &step.OneWay, []string{nemesis.Out, nemesis.In}},
		{"event", &step.Event, []string{faultEvent, calmEvent}},
	} {
		if *word.value != "" {
			if *word.value, err = suggest.Word(word.what, *word.value, word.known); err != nil {
				return err
			}
		}
	}
	step.Classes, err = words("fault class", step.Classes, texts(nemesis.Classes))
	return err
}

func texts[S ~string](all []S) []string {
	plain := make([]string, len(all))
	for i, s := range all {
		plain[i] = string(s)
	}
	return plain
}

func (p *Plan) checkAmounts(step *Step) error {
	if _, err := p.settings.span(step.By); err != nil {
		return err
	}
	for _, span := range []Span{step.Wait, step.Delay, step.Jitter, step.For} {
		if d, err := p.settings.span(span); err != nil {
			return err
		} else if d < 0 {
			return fmt.Errorf("%q is negative", span)
		}
	}
	for _, count := range []int{step.Operations, step.Grants, step.Refusals, step.Faults, step.Times} {
		if count < 0 || count > maxCount {
			return fmt.Errorf("a count must be from 1 to %d, not %d", maxCount, count)
		}
	}
	if step.Rate < 0 || step.Rate > 1e12 || math.IsNaN(step.Rate) {
		return errors.New("a rate must be above 0 and at most 1e12")
	}
	if at := step.At; at != nil && (min(at.Request, at.Reply) != 0 || max(at.Request, at.Reply) < 1) {
		return errors.New("at needs either a request or a reply, counted from 1")
	}
	return checkKey(step.Key)
}
