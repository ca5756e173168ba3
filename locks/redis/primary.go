package redis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// Primary follows the server that the sentinels name, and believes whichever of
// them has the newest configuration.
type Primary struct {
	Name    string        // of the master, as the sentinels know it
	Timeout time.Duration // of each step

	stop     context.CancelFunc
	watchers sync.WaitGroup

	mu     sync.Mutex
	epoch  uint64
	client *goredis.Client
}

// Follow returns once one sentinel has answered. After it, call Close in any case.
func (p *Primary) Follow(sentinels []string) (err error) {
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	first := make(chan error, len(sentinels))
	for _, addr := range sentinels {
		p.watchers.Go(func() { p.watch(ctx, NewClient(addr, p.Timeout), first) })
	}
	for range sentinels {
		failed := <-first
		if failed == nil {
			return nil
		}
		err = errors.Join(err, failed)
	}
	return err
}

// watch asks again on each announcement, and every second in case it missed one.
func (p *Primary) watch(ctx context.Context, sentinel *goredis.Client, first chan<- error) {
	context.AfterFunc(ctx, func() { _ = sentinel.Close() }) // which ends a read
	first <- p.ask(ctx, sentinel)
	news := sentinel.Subscribe(ctx, "+promoted-slave", "+switch-master")
	defer news.Close() //nolint:errcheck // It is only read.
	for ctx.Err() == nil {
		if _, err := news.ReceiveTimeout(ctx, time.Second); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			select {
			case <-ctx.Done():
			case <-time.After(100 * time.Millisecond):
			}
		}
		_ = p.ask(ctx, sentinel) // the other sentinels stand in for one that is down
	}
}

// ask reads the epoch first, so that the address is at least as new. The address
// in SENTINEL MASTER won't do: it stays the old one until the failover has ended.
func (p *Primary) ask(ctx context.Context, sentinel *goredis.Client) error {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	pipe := sentinel.Pipeline()
	state := goredis.NewMapStringStringCmd(ctx, "SENTINEL", "MASTER", p.Name)
	_ = pipe.Process(ctx, state) // only queues it
	named := pipe.Do(ctx, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", p.Name)
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("asking the sentinel at %s for the master %q: %w", sentinel.Options().Addr, p.Name, err)
	}
	epoch, err := strconv.ParseUint(state.Val()["config-epoch"], 10, 64)
	addr, _ := named.StringSlice()
	if err != nil || len(addr) != 2 {
		return fmt.Errorf("the sentinel at %s gave no epoch and address for the master %q", sentinel.Options().Addr, p.Name)
	}
	p.adopt(epoch, net.JoinHostPort(addr[0], addr[1]))
	return nil
}

func (p *Primary) adopt(epoch uint64, addr string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.client != nil && epoch <= p.epoch {
		return
	}
	p.epoch = epoch
	if p.client != nil {
		if p.client.Options().Addr == addr {
			return
		}
		_ = p.client.Close() // fails the requests that still wait for the old primary
	}
	p.client = NewClient(addr, p.Timeout)
}

// Client is connected to the primary as it is now known.
func (p *Primary) Client() *goredis.Client {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.client
}

// Close stops following.
func (p *Primary) Close() error {
	p.stop()
	p.watchers.Wait()
	if p.client == nil {
		return nil
	}
	return p.client.Close()
}
