// Package engine plays a scenario's steps. It starts no server and no process: it is
// handed clients and a nemesis, which may be real or fake.
package engine

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// Config is what a scenario is played with.
type Config struct {
	Plan     *scenarios.Plan
	Settings *scenarios.Settings // for the real TTL
	Clients  map[string]client.Client
	Caps     []locks.Cap // that the lock declares
	Arena    *workloads.Arena
	Nemesis  *nemesis.Nemesis
	// Newcomer starts one more client, which no fault has touched. It returns nil if that fails.
	Newcomer func(ctx context.Context, name string) (c client.Client, stop func())
	// Spoke returns a channel that is closed at a client's next command. Only an application needs it.
	Spoke func(client string) <-chan struct{}
	// Stalled returns for how long the machine has stood still so far.
	Stalled func() time.Duration
	// Entering is told of each step, from 0, as it begins, and of the number of steps at the end.
	Entering  func(step int)
	KeyPrefix string
	// GiveUp skips the remaining steps once a client has waited out the recovery bound in vain.
	GiveUp bool
	// Terse leaves the steps' text out of a history that nobody will read.
	Terse bool
}

// stage is what every step works with.
type stage struct {
	Config
	activity     sync.WaitGroup // operations and free-running clients
	streams      atomic.Uint64
	keptOutShown atomic.Bool // A rival has waited long enough during a hold to show that it was kept out.
}

// player sends each step to the part that plays it.
type player struct {
	*stage
	scripted *scripted
	load     *loader
	filler   *filler
	apps     *applications

	current   atomic.Int64   // the step under way, from 0
	followUps sync.WaitGroup // faults' then steps
}

// unfired is the error of a step that did not come to pass. The run goes on, but can uphold nothing.
type unfired string

func (u unfired) Error() string { return string(u) }

// Play plays every step, and lets every client finish. After an error it calls
// Arena.Fail, which must end ctx.
func Play(ctx context.Context, cfg Config) error {
	shared := &stage{Config: cfg}
	p := &player{
		stage: shared, scripted: newScripted(shared), load: &loader{stage: shared}, filler: &filler{stage: shared},
		apps: &applications{stage: shared, running: map[string]chan struct{}{}},
	}
	err := p.script(ctx)
	if err == nil {
		err = p.finish(ctx)
	}
	if err != nil {
		p.Arena.Fail(err)
	}
	p.Nemesis.Disarm(nil)
	p.followUps.Wait()
	p.activity.Wait()
	p.Arena.Wait()
	return cmp.Or(context.Cause(ctx), err)
}

func (p *player) script(ctx context.Context) error {
	steps := p.Plan.Steps
	for i, step := range steps {
		p.current.Store(int64(i))
		p.Entering(i)
		outcome, err := p.step(ctx, steps[i:])
		if _, missed := errors.AsType[unfired](err); err != nil && !missed {
			return err
		}
		text := ""
		if !p.Terse {
			text = scenarios.Text(step)
		}
		if outcome != "" {
			text += " (" + outcome + ")"
		}
		p.Arena.Recorder.Note(history.Step, history.Value{Step: i + 1, Text: text}, err)
		if p.GiveUp && p.scripted.boundPassed.Load() {
			break
		}
	}
	p.Entering(len(steps))
	return nil
}

// finish sends every client on to the end of what it has begun.
func (p *player) finish(ctx context.Context) error {
	p.scripted.hurry(nil)
	p.Nemesis.Disarm(nil)
	p.followUps.Wait()
	if err := p.Nemesis.HealAllButServers(ctx); err != nil {
		return err
	}
	p.scripted.finish()
	p.load.beginNothingNew()
	p.filler.vacate()
	return nil
}

// random returns the next of the streams that the seed fixes.
func (s *stage) random() *rand.Rand {
	return rand.New(rand.NewPCG(uint64(s.Plan.Seed), s.streams.Add(1)))
}

// usualWait outlasts the bound, so that a lock that never recovers is refuted.
func (s *stage) usualWait() time.Duration { return s.Settings.Length("1.1*bound+200ms") }

// key returns the name of the ith key.
func (s *stage) key(i int) string {
	name := s.KeyPrefix + cmp.Or(s.Settings.Params["key"], s.Plan.WorkloadKind.Key)
	if s.Settings.Items == 1 {
		return name
	}
	return name + "-" + strconv.Itoa(i%s.Settings.Items+1)
}

func (s *stage) wait(given span.Span) time.Duration {
	if given == "" {
		return s.usualWait()
	}
	return s.Settings.Length(given)
}

func (s *stage) work(rng *rand.Rand) time.Duration {
	return s.Settings.MinWork + time.Duration(rng.Int64N(int64(s.Settings.MaxWork-s.Settings.MinWork)+1))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
