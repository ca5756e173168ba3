package etcd

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
)

var errDropped = errors.New("the session ended while it waited for the lock")

// Prefix is where the queue of that name lives. Escaping keeps "a/b" out of "a".
func Prefix(name string) string { return "lock/" + url.PathEscape(name) + "/" }

// place is one request's key in a queue. It has its session to itself.
type place struct {
	*session
	prefix, key, value string

	revision int64  // that created the key; zero if there is none
	ahead    string // a key before ours; empty at the front
	seen     int64  // the revision at which that was so
	unsure   bool   // a request to create the key is unanswered, and may arrive at any time
}

func newPlace(s *session, name string) *place {
	return &place{session: s, prefix: Prefix(name), key: fmt.Sprintf("%s%x", Prefix(name), s.id)}
}

// reachFront returns nil once the lock is ours. Past the deadline, it only tries.
func (p *place) reachFront(ctx context.Context, deadline time.Time, queued func()) error {
	if err := p.join(ctx, time.Now().Before(deadline)); err != nil {
		return err
	}
	queued()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	defer context.AfterFunc(p.alive, cancel)()
	for p.ahead != "" {
		switch err := p.advance(ctx); {
		case errors.Is(err, errDropped), p.alive.Err() != nil:
			return errDropped
		case p.ahead != "" && ctx.Err() != nil:
			return locks.ErrBusy
		case err != nil:
			pause(ctx, p.members.patience()) // our place is safe for as long as the session is
		}
	}
	if !p.lease.Valid() {
		return lease.ErrLate
	}
	return nil
}

// join creates our key and looks ahead, in one transaction that is safe to
// repeat. If we will not wait, it creates the key only in an empty queue.
func (p *place) join(ctx context.Context, wait bool) error {
	absent := clientv3.Compare(clientv3.CreateRevision(p.key), "=", 0)
	if !wait {
		absent = clientv3.Compare(clientv3.CreateRevision(p.prefix), "=", 0).WithPrefix()
	}
	resp, once, err := call(ctx, p.members, func(ctx context.Context, c *clientv3.Client) (*clientv3.TxnResponse, error) {
		return c.Txn(ctx).If(absent).
			Then(clientv3.OpGet(p.prefix, clientv3.WithLastCreate()...), clientv3.OpPut(p.key, p.value, clientv3.WithLease(p.id))).
			Else(clientv3.OpGet(p.prefix, clientv3.WithFirstCreate()...), clientv3.OpGet(p.key)).
			Commit()
	})
	if p.unsure = !once || err != nil; err != nil {
		return err
	}
	if resp.Succeeded {
		p.revision = resp.Header.Revision
	} else if own := resp.Responses[1].GetResponseRange().Kvs; len(own) > 0 {
		p.revision = own[0].CreateRevision
	} else {
		return locks.ErrBusy
	}
	p.note(resp)
	return nil
}

// advance waits for the key ahead to go, and looks again. A member that is cut
// off reports nothing, so it also looks when the watch has long been silent.
func (p *place) advance(ctx context.Context) error {
	watching, stop := context.WithTimeout(clientv3.WithRequireLeader(ctx), p.members.timeout/2)
	defer stop()
	// Watching from a past revision would be simpler, but etcd serves such watches only every 100 ms.
	watched := p.ahead
	events := p.members.current().Watch(watching, watched, clientv3.WithFilterPut(), clientv3.WithCreatedNotify())
	created := <-events
	if created.Err() != nil || !created.Created {
		pause(ctx, p.members.patience())
		return p.look(ctx)
	}
	if created.Header.GetRevision() > p.seen {
		if err := p.look(ctx); err != nil || p.ahead != watched {
			return err
		}
	}
	<-events
	return p.look(ctx)
}

// look finds the key just before ours, and makes sure that ours is still there.
func (p *place) look(ctx context.Context) error {
	ours := clientv3.Compare(clientv3.CreateRevision(p.key), "=", p.revision)
	before := clientv3.OpGet(p.prefix, append(clientv3.WithLastCreate(), clientv3.WithMaxCreateRev(p.revision-1))...)
	resp, _, err := call(ctx, p.members, func(ctx context.Context, c *clientv3.Client) (*clientv3.TxnResponse, error) {
		return c.Txn(ctx).If(ours).Then(before).Commit()
	})
	if err != nil {
		return err
	}
	if !resp.Succeeded {
		return errDropped
	}
	p.note(resp)
	return nil
}

// note records the key that a transaction read first.
func (p *place) note(resp *clientv3.TxnResponse) {
	p.ahead, p.seen = "", resp.Header.Revision
	if found := resp.Responses[0].GetResponseRange().Kvs; len(found) > 0 && string(found[0].Key) != p.key {
		p.ahead = string(found[0].Key)
	}
}

// leave removes our key for good, or returns locks.ErrLost if it was gone. The
// session serves again only if none of our writes can still arrive. Otherwise it
// ends, so that even if leave fails, nothing keeps the key alive.
func (p *place) leave(ctx context.Context) error {
	valid := p.lease.Valid()
	if p.unsure {
		// A late request would undo a delete, but it can't use a revoked lease.
		p.lease.End()
		defer p.end()
		found, err := p.revoke(ctx)
		return departure(found || valid, err)
	}
	if p.revision == 0 {
		p.recycle()
		return nil
	}
	resp, once, err := call(ctx, p.members, func(ctx context.Context, c *clientv3.Client) (*clientv3.DeleteResponse, error) {
		return c.Delete(ctx, p.key)
	})
	found := err == nil && resp.Deleted > 0
	if once && found {
		p.recycle()
	} else {
		p.end()
	}
	return departure(found || valid && !once, err) // a repeat finds the key gone by our own hand
}

func departure(ours bool, err error) error {
	if err == nil && !ours {
		return locks.ErrLost
	}
	return err
}
