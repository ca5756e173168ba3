package redis

import (
	"context"
	"sync"

	goredis "github.com/redis/go-redis/v9"
)

var freeAndPublishScript = goredis.NewScript(`
	if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
	redis.call('PUBLISH', KEYS[1], '')
	return redis.call('DEL', KEYS[1])`)

// publishing announces each release, on a channel that has the key's name.
type publishing struct{ Scripts }

func (p publishing) Free(ctx context.Context, key, value string) error {
	return owned(freeAndPublishScript.Run(ctx, p.Client, []string{key}, value))
}

// waiters wakes those who wait for a key when its release is announced. All of
// its I/O is in the background, so a slow subscription delays no acquire.
type waiters struct {
	changed chan struct{}

	mu    sync.Mutex
	byKey map[string]map[chan<- struct{}]bool
}

// newWaiters listens until ctx ends.
func newWaiters(ctx context.Context, client *goredis.Client) *waiters {
	w := &waiters{changed: make(chan struct{}, 1), byKey: map[string]map[chan<- struct{}]bool{}}
	go w.listen(ctx, client.Subscribe(ctx))
	return w
}

func (w *waiters) join(key string, wake chan<- struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byKey[key] == nil {
		w.byKey[key] = map[chan<- struct{}]bool{}
		signal(w.changed)
	}
	w.byKey[key][wake] = true
}

func (w *waiters) leave(key string, wake chan<- struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.byKey[key], wake)
	if rest, joined := w.byKey[key]; joined && len(rest) == 0 {
		delete(w.byKey, key)
		signal(w.changed)
	}
}

func (w *waiters) wake(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for wake := range w.byKey[key] {
		signal(wake)
	}
}

func (w *waiters) listen(ctx context.Context, pubsub *goredis.PubSub) {
	defer func() { _ = pubsub.Close() }()
	var (
		events     <-chan any // no connection is made until somebody waits
		subscribed map[string]bool
	)
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.changed:
			subscribed = w.resubscribe(ctx, pubsub, subscribed)
			events = pubsub.ChannelWithSubscriptions()
		case event, open := <-events:
			switch event := event.(type) {
			case *goredis.Message:
				w.wake(event.Channel)
			case *goredis.Subscription: // the release may have come just before it
				w.wake(event.Channel)
			}
			if !open {
				return
			}
		}
	}
}

// resubscribe moves from the old set of keys to those now waited for. After an
// error go-redis reconnects and subscribes again by itself.
func (w *waiters) resubscribe(ctx context.Context, pubsub *goredis.PubSub, old map[string]bool) map[string]bool {
	wanted := map[string]bool{}
	w.mu.Lock()
	for key := range w.byKey {
		wanted[key] = true
	}
	w.mu.Unlock()
	for key := range wanted {
		if !old[key] {
			_ = pubsub.Subscribe(ctx, key)
		}
	}
	for key := range old {
		if !wanted[key] {
			_ = pubsub.Unsubscribe(ctx, key)
		}
	}
	return wanted
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
