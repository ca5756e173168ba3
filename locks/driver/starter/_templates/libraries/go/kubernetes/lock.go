package main

// client-go's leaderelection, unmodified: to lead is to hold the lock.

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

var caps = []string{"token", "renews"}

// shortestWait stands in for a try, which an elector does not have.
const shortestWait = 100 * time.Millisecond

type lock struct {
	leases coordination.LeasesGetter
	ttl    time.Duration
	// releases is ReleaseOnCancel. Without it, every change of leader takes a whole lease.
	releases bool
	refused  sync.Map // of candidates, by key
}

func connect(_ context.Context, cfg Config) (Lock, error) {
	releases, err := strconv.ParseBool(cmp.Or(cfg.Params["release-on-cancel"], "true"))
	if err != nil {
		return nil, fmt.Errorf("release-on-cancel: %w", err)
	}
	config, err := clientcmd.BuildConfigFromFlags("", cfg.Params["kubeconfig"])
	if err != nil {
		return nil, err
	}
	// The rate limit is for a default lease of 15 s. The timeout is the one that resourcelock.NewFromKubeconfig sets.
	config.QPS, config.Timeout = -1, max(renewDeadline(cfg.TTL)/2, time.Second)
	leases, err := coordination.NewForConfig(config)
	return &lock{leases: leases, ttl: cfg.TTL, releases: releases}, err
}

// The three lengths keep the ratio of their defaults, which are 15 s, 10 s and 2 s.
func renewDeadline(ttl time.Duration) time.Duration { return ttl * 10 / 15 }
func retryPeriod(ttl time.Duration) time.Duration   { return ttl * 2 / 15 }

// counted notes the count of transitions that it writes, which serves as a token.
type counted struct {
	resourcelock.Interface
	transitions atomic.Int64
}

func (c *counted) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	c.transitions.Store(int64(record.LeaderTransitions))
	return c.Interface.Update(ctx, record)
}

var plainName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,60}[a-z0-9])?$`)

func leaseName(key string) string {
	if plainName.MatchString(key) {
		return key
	}
	return fmt.Sprintf("key.%x", sha256.Sum256([]byte(key)))
}

type candidate struct {
	*leaderelection.LeaderElector
	lease   *counted
	elected chan context.Context
}

// candidate returns the one that was last refused, since a new one waits a whole lease before it takes over.
func (l *lock) candidate(req Request) (*candidate, error) {
	if refused, ok := l.refused.LoadAndDelete(req.Key); ok {
		return refused.(*candidate), nil
	}
	c := &candidate{elected: make(chan context.Context, 1), lease: &counted{Interface: &resourcelock.LeaseLock{
		LeaseMeta: meta.ObjectMeta{Namespace: "default", Name: leaseName(req.Key)}, Client: l.leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: req.Owner + "_" + rand.Text()},
	}}}
	var err error
	c.LeaderElector, err = leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: c.lease, LeaseDuration: l.ttl, RenewDeadline: renewDeadline(l.ttl), RetryPeriod: retryPeriod(l.ttl), ReleaseOnCancel: l.releases,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { c.elected <- leading },
			OnStoppedLeading: func() {},
		},
	})
	return c, err
}

func (l *lock) Acquire(_ context.Context, req Request) (*Grant, error) {
	elector, err := l.candidate(req)
	if err != nil {
		return nil, err
	}
	running, cancel := context.WithCancel(context.Background())
	var run sync.WaitGroup
	run.Go(func() { elector.Run(running) })
	// resign reports whether the lease is surely not ours. The library only logs a release that fails.
	resign := func() bool {
		cancel()
		run.Wait()
		return !elector.IsLeader()
	}
	select {
	case leading := <-elector.elected:
		return &Grant{
			Check: func(context.Context) (bool, error) { return leading.Err() == nil, nil },
			Release: func(context.Context) (bool, error) {
				led := leading.Err() == nil
				if !resign() && led {
					return false, errors.New("the elector has stopped, but did not give the lease up")
				}
				return led, nil
			},
			Token: uint64(elector.lease.transitions.Load()) + 1,
		}, nil
	case <-time.After(max(req.Wait, shortestWait)):
		if resign() && elector.GetLeader() != "" {
			if len(elector.elected) == 0 {
				l.refused.Store(req.Key, elector)
			}
			return nil, nil
		}
		return nil, errors.New("the wait ended with no other leader in sight")
	}
}
