package main

// Your lock goes here, in place of this one on etcd's client. Return errors and timeouts as they are.

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"
)

var caps = []string{"token", "extend", "try", "concurrent", "cancel"} // drop what your lock lacks

// connect must go through cfg.Endpoints alone.
func connect(_ context.Context, cfg Config) (Lock, error) {
	client, err := clientv3.New(clientv3.Config{Endpoints: cfg.Endpoints})
	seconds := int64(cfg.Seconds())
	return LockFunc(func(ctx context.Context, req Request) (*Grant, error) {
		key := "lock/" + req.Key
		// ifCreated runs ops if the key was made at that revision, which is 0 if there is no key.
		ifCreated := func(ctx context.Context, revision int64, ops ...clientv3.Op) (*clientv3.TxnResponse, error) {
			return client.Txn(ctx).If(clientv3.Compare(clientv3.CreateRevision(key), "=", revision)).Then(ops...).Commit()
		}
		// lease gives the key a new lease, on the same condition.
		lease := func(ctx context.Context, revision int64) (*clientv3.TxnResponse, error) {
			granted, err := client.Grant(ctx, seconds)
			if err != nil {
				return nil, err
			}
			return ifCreated(ctx, revision, clientv3.OpPut(key, req.Owner, clientv3.WithLease(granted.ID)))
		}
		return req.Poll(ctx, func() (*Grant, error) {
			taken, err := lease(ctx, 0)
			if err != nil || !taken.Succeeded {
				return nil, err
			}
			// A transaction with nothing to do is answered by any member, however far behind. So the check reads the key.
			ours := taken.Header.Revision
			return &Grant{ // each call returns false once the lock is lost
				Check:  func(ctx context.Context) (bool, error) { return succeeded(ifCreated(ctx, ours, clientv3.OpGet(key))) },
				Extend: func(ctx context.Context) (bool, error) { return succeeded(lease(ctx, ours)) },
				Release: func(ctx context.Context) (bool, error) {
					return succeeded(ifCreated(ctx, ours, clientv3.OpDelete(key)))
				},
				Token: uint64(ours),
			}, nil
		})
	}), err
}

func succeeded(r *clientv3.TxnResponse, err error) (bool, error) {
	return err == nil && r.Succeeded, err
}
