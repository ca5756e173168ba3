package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
)

// Application is what the clients of one run share, when they are the user's own program.
type Application struct {
	Plan  *scenarios.Plan
	Arena *workloads.Arena
	// Struck reports whether any fault has been applied so far.
	Struck func() bool
	// Spoke is closed once some operation has sent a command to one of the run's servers.
	Spoke <-chan struct{}

	first    sync.Once // The first operation runs alone, until it is seen to use the run's servers.
	cleared  chan struct{}
	mu       sync.Mutex
	begun    int
	outcomes map[history.Type]int
}

// Counts returns how many operations have ended in each way.
func (a *Application) Counts() scenarios.Variables {
	a.mu.Lock()
	defer a.mu.Unlock()
	return scenarios.QueryVariables(a.outcomes[history.OK], a.outcomes[history.Fail], a.outcomes[history.Info])
}

// Client puts an instance to work in the run.
func (a *Application) Client(in *Instance) Client {
	c := &appClient{Application: a, in: in, answered: make(chan struct{})}
	in.killed = func() { c.record(history.Info, history.Exit, history.Value{}) }
	c.greet()
	return c
}

type appClient struct {
	*Application
	in       *Instance
	answered chan struct{} // Application.mu guards it.
}

func (c *appClient) record(t history.Type, f history.Func, value history.Value) {
	c.Arena.Recorder.Record(history.Event{Process: c.in.Name, Type: t, F: f, Value: value})
}

func (c *appClient) greet() {
	c.record(history.Info, history.Init, history.Value{Caps: []string{history.Application}, TTL: c.Plan.Settings.TTL, Host: c.in.Name})
}

func (c *appClient) NextAnswer() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answered
}

func (c *appClient) Start(ctx context.Context) error {
	if err := c.mourn(); err != nil {
		return err
	}
	started, err := c.in.Up(ctx)
	if started {
		c.greet()
	}
	return err
}

// mourn deals with a service that has exited by itself. After a fault that is a crash like any other.
func (c *appClient) mourn() error {
	service, _, _ := c.in.current()
	if service == nil || !service.exited() || !c.in.Stop() {
		return nil
	}
	if !c.Struck() {
		return c.in.blame(service, c.Plan.App.Start, fmt.Errorf("died (%s), with no fault", service.status()))
	}
	c.record(history.Info, history.Exit, history.Value{Text: service.status()})
	return nil
}

// errNotOK is what a caller of Run is told of an operation that was refused, or whose outcome is unknown.
var errNotOK = fmt.Errorf("%w: the operation was not ok", workloads.ErrNotGranted)

func (c *appClient) Run(ctx context.Context, _ workloads.Operation) error {
	isFirst := false
	c.first.Do(func() { isFirst, c.cleared = true, make(chan struct{}) })
	if isFirst {
		defer close(c.cleared)
	} else {
		select {
		case <-c.Spoke:
		case <-c.cleared:
		}
	}
	err := cmp.Or(context.Cause(ctx), c.Start(ctx))
	if err != nil && (ctx.Err() != nil || !c.Struck()) {
		c.Arena.Fail(err)
	}
	if err != nil { // A fault may keep a service from starting again.
		return errNotOK
	}
	outcome, answer, ran := c.operate(ctx)
	if outcome == history.Info && c.Plan.App.Start != "" {
		time.Sleep(dying)
		err = c.mourn()
	}
	if err == nil && isFirst {
		err = c.checkUse(answer, ran)
	}
	if err != nil {
		c.Arena.Fail(err)
	}
	if outcome != history.OK {
		c.Arena.Refused.Add(1)
		return errNotOK
	}
	c.Arena.Granted.Add(1)
	return nil
}

// dying is how long after its last answer a service's exit may be reported.
const dying = 10 * time.Millisecond

// ErrOwnServers ends a run whose application used none of the run's servers.
var ErrOwnServers = errors.New("sent no command to the servers that Lockpick started, so nothing was tested; it may be talking to your real ones")

func (c *appClient) checkUse(answer string, ran *program) error {
	select {
	case <-c.Spoke:
		return nil
	case <-time.After(500 * time.Millisecond): // It may do its work after it has answered.
	}
	if c.Struck() || ran == nil {
		return nil
	}
	return c.in.blame(ran, cmp.Or(c.Plan.App.Operation.Run, c.Plan.App.Start), fmt.Errorf(
		"%w. Its first operation ended in: %s. Give it ${%s.url} and the like in env", ErrOwnServers, answer, c.Plan.AppServers[0].Name))
}

// operate performs and records one operation. It also returns the program that served it.
func (c *appClient) operate(ctx context.Context) (outcome history.Type, answer string, ran *program) {
	c.mu.Lock()
	c.begun++
	number := c.begun
	c.mu.Unlock()
	ran, _, v := c.in.current()
	op, v := c.Plan.App.Operation, v.With(scenarios.OperationVariables(number))
	ctx, cancel := context.WithTimeout(ctx, c.Plan.Settings.Length(cmp.Or(op.Timeout, usualTimeouts[op.Run != ""])))
	defer cancel()
	line, _ := v.Fill(op.HTTP) // The plan has checked it.
	c.record(history.Invoke, history.Operation, history.Value{Text: traffic.Clip(cmp.Or(line, op.Run), traffic.MaxText)})
	if op.Run != "" {
		outcome, answer, ran = c.runJob(ctx, v)
	} else {
		outcome, answer = request(ctx, op, v)
	}
	answer = traffic.Clip(answer, maxAnswer)
	c.record(outcome, history.Operation, history.Value{Text: answer})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outcomes == nil {
		c.outcomes = map[history.Type]int{}
	}
	c.outcomes[outcome]++
	close(c.answered)
	c.answered = make(chan struct{})
	return outcome, answer, ran
}

const maxAnswer = 120

// usualTimeouts says by when an operation's outcome is taken to be unknown: a request's, and a job's.
var usualTimeouts = map[bool]span.Span{false: "10s+4*ttl", true: "60s+4*ttl"}

func (c *appClient) runJob(ctx context.Context, v scenarios.Variables) (history.Type, string, *program) {
	job, err := c.in.launch(c.Plan.App.Operation.Run, v)
	if err != nil {
		c.Arena.Fail(err)
		return history.Info, err.Error(), nil
	}
	c.in.setJob(job)
	select {
	case <-job.Done():
	case <-ctx.Done():
	}
	killed, late := job.ending.Load(), !job.exited()
	c.in.setJob(nil)
	job.end()
	switch {
	case killed:
		return history.Info, "it was killed", job
	case late:
		return history.Info, "it had not ended by its timeout", job
	case job.Err() != nil:
		return history.Info, job.status() + " " + job.lastLine(), job
	}
	return history.OK, job.status() + " " + job.lastLine(), job
}

func (in *Instance) setJob(job *program) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.job = job
}

// once sends each request on a connection of its own, so that nothing sends it again, and to no proxy and no other place.
var once = &http.Transport{DisableKeepAlives: true}

func request(ctx context.Context, op scenarios.Operation, v scenarios.Variables) (history.Type, string) {
	fill := func(text string) string {
		filled, _ := v.Fill(text) // The plan has checked it.
		return filled
	}
	line := strings.Fields(op.HTTP)
	req, err := http.NewRequestWithContext(ctx, strings.ToUpper(line[0]), "http://"+port.Host+":"+v["port"]+fill(line[1]), strings.NewReader(fill(op.Body)))
	if err != nil {
		return history.Info, err.Error()
	}
	if json.Valid([]byte(fill(op.Body))) {
		req.Header.Set("Content-Type", "application/json")
	} else if op.Body != "" {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for name, value := range op.Headers {
		req.Header.Set(name, fill(value))
	}
	req.Host = req.Header.Get("Host")
	res, err := once.RoundTrip(req)
	if err != nil {
		return history.Info, "no answer: " + err.Error()
	}
	defer res.Body.Close() //nolint:errcheck // It is only read.
	body, _ := io.ReadAll(io.LimitReader(res.Body, 2*maxAnswer))
	_, _ = io.Copy(io.Discard, res.Body) // The status is the outcome, whatever becomes of the rest.
	return cmp.Or(map[int]history.Type{2: history.OK, 4: history.Fail}[res.StatusCode/100], history.Info), res.Status + " " + string(body)
}
