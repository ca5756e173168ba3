package scenarios

import (
	"context"
	"slices"
	"sync"

	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/nemesis"
)

// verb is one kind of step.
type verb struct {
	name         string
	short        string // the field that `verb: value` sets
	needs, takes []string
	needsOne     []string // at least one of these
	fault        bool
	scriptOnly   bool // not among a fault's then steps
	// do performs the step, and may say how it came out.
	do func(s *session, ctx context.Context, args Args) (outcome string, err error)
}

// unfired is the error of a step that did not come to pass. The run goes on,
// but can uphold nothing.
type unfired string

func (u unfired) Error() string { return string(u) }

const (
	acquireVerb = "acquire"
	keepVerb    = "keep"
	healVerb    = "heal"
	calmEvent   = "calm"
	faultEvent  = "fault"
)

var (
	verbTable []verb
	verbsOnce sync.Once
)

// verbs is filled in on first use, because repeat refers back to the table.
func verbs() []verb {
	verbsOnce.Do(func() {
		client, stale := []string{"client"}, []string{"stale"}
		counts, lengths := []string{"grants", "refusals", "event"}, []string{"faults", "for"}
		verbTable = []verb{
			{name: "run", short: "client", needs: client, takes: []string{"until", "key", "wait"}, do: (*session).runStep},
			{name: acquireVerb, short: "client", needs: client, takes: []string{"until", "key", "wait"}, do: (*session).acquireStep},
			{name: "release", short: "client", needs: client, takes: stale, do: (*session).releaseStep},
			{name: "extend", short: "client", needs: client, takes: stale, do: (*session).extendStep},
			{name: "check", short: "client", needs: client, takes: stale, do: (*session).checkStep},
			{name: "cancel", short: "client", needs: client, do: (*session).cancelStep},
			{name: keepVerb, needs: []string{"client", "for"}, takes: []string{"until"}, do: (*session).keepStep},
			{name: "load", scriptOnly: true, short: "clients", takes: []string{"clients", "operations", "for", "wait"}, do: (*session).loadStep},
			{name: "stop", scriptOnly: true, do: (*session).stopStep},
			{name: "await", short: "event", takes: counts, needsOne: counts, do: (*session).awaitStep},
			{name: "sleep", short: "for", needs: []string{"for"}, do: (*session).sleepStep},
			{name: "repeat", scriptOnly: true, needs: []string{"times", "steps"}, do: (*session).repeatStep},
			{name: healVerb, short: "target", takes: []string{"target"}, fault: true, do: (*session).healStep},
			{name: "chaos", scriptOnly: true, takes: []string{"classes", "faults", "for"}, needsOne: lengths, fault: true, do: (*session).chaosStep},
		}
		for _, kind := range nemesis.Kinds {
			verbTable = append(verbTable, faultVerb(kind))
		}
	})
	return verbTable
}

func faultVerb(kind *nemesis.Kind) verb {
	v := verb{name: kind.Name, needs: kind.Needs, takes: append(slices.Clip(kind.Takes), "then"), fault: true}
	if slices.Contains(kind.Takes, "for") {
		v.takes = append(v.takes, "until")
	}
	if !slices.Contains(kind.Needs, "at") {
		v.short, v.takes = "target", append(v.takes, "at")
	}
	v.do = func(s *session, ctx context.Context, args Args) (string, error) { return "", s.inject(ctx, kind, args) }
	return v
}

func findVerb(name string) (verb, error) {
	return suggest.Find("step", name, verbs(), func(v verb) string { return v.name })
}

// step performs the first of the steps that are left.
func (s *session) step(ctx context.Context, left []Step) (string, error) {
	v, err := findVerb(left[0].Verb)
	if err != nil {
		return "", err
	}
	if v.fault { // it may take a while, in which nobody may linger unless the fault is meant for them
		s.hurryAll(func(client string, _ *errand) bool { return !aimsAt(left, client) })
	}
	outcome, err := v.do(s, ctx, left[0].Args)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case outcome == nothingToDo && !s.blocked.Load() && aimsAt(left[1:], left[0].Client):
		return "", unfired("the client found nothing to do, so the fault that follows misses its moment")
	}
	return outcome, err
}

// aimsAt reports whether the faults that the steps begin with name a client.
func aimsAt(steps []Step, client string) bool {
	for _, step := range steps {
		if !step.IsFault() || step.Event == calmEvent {
			break
		}
		names := slices.Concat(step.Target, step.From)
		if step.Verb != healVerb && (slices.Contains(names, client) || slices.Contains(names, nemesis.Clients) ||
			slices.Contains(step.Target, nemesis.Store) || step.At != nil && step.At.Client == client) {
			return true
		}
	}
	return false
}

func (s *session) repeatStep(ctx context.Context, args Args) (string, error) {
	for range args.Times {
		if err := s.steps(ctx, args.Steps); err != nil {
			return "", err
		}
	}
	return "", nil
}

// steps performs nested steps, up to the first that does not fire.
func (s *session) steps(ctx context.Context, steps []Step) error {
	for i := range steps {
		if _, err := s.step(ctx, steps[i:]); err != nil {
			return err
		}
	}
	return nil
}
