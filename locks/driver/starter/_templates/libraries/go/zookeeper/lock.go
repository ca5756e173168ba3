package main

// Your lock goes here, in place of this one on go-zookeeper. Return errors and timeouts as they are.

import (
	"context"
	"net/url"

	"github.com/go-zookeeper/zk"
)

var caps = []string{"renews", "try", "concurrent", "cancel"} // drop what your lock lacks

// connect must go through cfg.Endpoints alone.
func connect(_ context.Context, cfg Config) (Lock, error) {
	return LockFunc(func(ctx context.Context, req Request) (*Grant, error) {
		// Each acquire has a session of its own, so closing that removes whatever it made.
		conn, _, err := zk.Connect(cfg.Endpoints, cfg.TTL)
		if err != nil {
			return nil, err
		}
		path := "/lock-" + url.PathEscape(req.Key)
		ours := func(context.Context) (bool, error) {
			found, node, err := conn.Exists(path)
			if alive, err := Outcome(err, zk.ErrSessionExpired, zk.ErrClosing); !alive {
				return false, err
			}
			return found && node.EphemeralOwner == conn.SessionID(), nil
		}
		grant, err := req.Poll(ctx, func() (*Grant, error) {
			_, err := conn.Create(path, nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
			if taken, err := Outcome(err, zk.ErrNodeExists); !taken {
				return nil, err
			}
			return &Grant{Check: ours, Release: func(context.Context) (bool, error) {
				conn.Close()
				return false, ErrUnconfirmed
			}}, nil
		})
		if grant == nil {
			conn.Close()
		}
		return grant, err
	}), nil
}
