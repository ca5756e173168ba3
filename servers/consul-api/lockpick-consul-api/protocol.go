// This program is a Lockpick driver. This file speaks version 1 of the protocol,
// and has nothing to edit.
//
// Requests are served one at a time. An error is answered "unknown": nobody can
// tell what the call did.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"time"
)

// Config is what connect is given.
type Config struct {
	Backend   string
	Endpoints []string // host:port; faults reach only the traffic that goes here
	TTL       time.Duration
	Params    map[string]string // with the "counting" cap, Params["permits"] says how many may hold a key
}

// Request asks for one key.
type Request struct {
	Key    string
	Owner  string        // a reentrant lock lets the same owner in again
	Wait   time.Duration // zero tries once
	Shared bool          // a reader asks; only with the "shared" cap
	Queued func()        // a fair lock calls it once the request has its place
}

// Lock is one process's connection to the lock service.
type Lock interface {
	// Acquire returns nil, nil if the lock is still taken when the wait is over.
	Acquire(ctx context.Context, req Request) (*Grant, error)
}

// Grant is one acquisition. Each call returns false if the lock is no longer ours.
type Grant struct {
	Check, Release func(context.Context) (bool, error)
	Extend         func(context.Context) (bool, error) // with the "extend" cap
	Token          uint64                              // with the "token" cap
}

const (
	keptGrants  = 4096 // how many released or lost grants stay addressable
	callTimeout = 5 * time.Second
)

type message struct {
	ID, Version                    int64
	Mode                           string
	Op, Backend, Grant, Owner, Key string
	Endpoints                      []string
	Params                         map[string]string
	TTLMillis                      int64 `json:"ttl_ms"`
	WaitMillis                     int64 `json:"wait_ms"`
}

type reply map[string]any

type session struct {
	lock        Lock
	live, ended map[string]*Grant
	endedOrder  []string
}

func main() {
	s := &session{live: map[string]*Grant{}, ended: map[string]*Grant{}}
	for in := json.NewDecoder(os.Stdin); ; {
		var m message
		if err := in.Decode(&m); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal("reading a request: ", err)
		}
		r, err := s.answer(m)
		if err != nil {
			r = reply{"result": "unknown", "error": err.Error()}
		}
		r["id"] = m.ID
		send(r)
	}
}

func send(r reply) {
	if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
		log.Fatal("writing a reply: ", err)
	}
}

func (s *session) answer(m message) (reply, error) {
	wait := time.Duration(m.WaitMillis) * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), wait+callTimeout)
	defer cancel()
	switch m.Op {
	case "init":
		if m.Version != 1 {
			break
		}
		lock, err := connect(ctx, Config{m.Backend, m.Endpoints, time.Duration(m.TTLMillis) * time.Millisecond, m.Params})
		if err != nil {
			return nil, err
		}
		s.lock = lock
		return reply{"result": "ok", "caps": caps}, nil
	case "acquire":
		return s.acquire(ctx, m.Grant, Request{m.Key, m.Owner, wait, m.Mode == "shared", func() { send(reply{"queued": m.ID}) }})
	case "check", "extend", "release":
		return s.onGrant(ctx, m.Op, m.Grant)
	case "do": // answering shows that this process is awake
		return reply{"result": "ok"}, nil
	case "time":
		return reply{"result": "ok", "unix_ms": time.Now().UnixMilli()}, nil
	}
	return reply{"result": "unsupported", "error": fmt.Sprint("version 1 of this driver can't serve this ", m.Op)}, nil
}

func (s *session) acquire(ctx context.Context, name string, req Request) (reply, error) {
	if s.lock == nil {
		return nil, errors.New("send init first")
	}
	grant, err := s.lock.Acquire(ctx, req)
	if err != nil {
		return nil, err
	}
	if grant == nil {
		return reply{"result": "busy"}, nil
	}
	s.live[name] = grant
	for _, c := range caps {
		if c == "token" {
			return reply{"result": "ok", "token": strconv.FormatUint(grant.Token, 10)}, nil
		}
	}
	return reply{"result": "ok"}, nil
}

func (s *session) onGrant(ctx context.Context, op, name string) (reply, error) {
	grant := s.live[name]
	if grant == nil {
		grant = s.ended[name]
	}
	if grant == nil {
		return reply{"result": "lost"}, nil
	}
	call, yes := grant.Check, "held"
	switch op {
	case "extend":
		call, yes = grant.Extend, "ok"
	case "release":
		call, yes = grant.Release, "ok"
		s.retire(name)
	}
	if call == nil {
		return reply{"result": "unsupported", "error": "this grant has no " + op}, nil
	}
	ours, err := call(ctx)
	if err != nil {
		return nil, err
	}
	if !ours {
		s.retire(name)
		return reply{"result": "lost"}, nil
	}
	return reply{"result": yes}, nil
}

func (s *session) retire(name string) {
	if s.live[name] == nil {
		return
	}
	s.ended[name] = s.live[name]
	delete(s.live, name)
	if s.endedOrder = append(s.endedOrder, name); len(s.endedOrder) > keptGrants {
		delete(s.ended, s.endedOrder[0])
		s.endedOrder = s.endedOrder[1:]
	}
}
