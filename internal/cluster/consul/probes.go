package consul

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/locks/rest"
)

func call(ctx context.Context, n *cluster.Node, method, path string, out any) error {
	client := rest.New([]string{n.Port.Addr()}, 0)
	defer client.Close() //nolint:errcheck // The answer is already in hand.
	return client.Call(ctx, method, path, nil, out)
}

func get(ctx context.Context, n *cluster.Node, path string, out any) error {
	return call(ctx, n, http.MethodGet, path, out)
}

func (*servers) Answers(ctx context.Context, n *cluster.Node) error {
	return get(ctx, n, "/v1/status/leader", nil)
}

// Serving has each node that is up find itself healthy in the catalog, without which it makes no session.
func (s *servers) Serving(ctx context.Context) error {
	up := cluster.Up(s.cluster.Servers)
	// A node with no leader would sit on the question for seconds.
	if _, err := s.Leader(ctx); err != nil {
		return err
	}
	return cluster.Each(up, func(n *cluster.Node) error {
		var checks []struct{ Status string }
		if err := get(ctx, n, "/v1/health/node/"+n.Name+"?consistent", &checks); err != nil {
			return err
		}
		if len(checks) == 0 || checks[0].Status != "passing" {
			return fmt.Errorf("%s is not healthy in the catalog yet", n.Name)
		}
		return nil
	})
}

// Leader is the node that is up, and that every node which is up follows.
func (s *servers) Leader(ctx context.Context) (leader *cluster.Node, _ error) {
	up := cluster.Up(s.cluster.Servers)
	var named string
	for _, n := range up {
		var addr string
		if err := get(ctx, n, "/v1/status/leader", &addr); err != nil {
			return nil, err
		}
		if addr == "" || named != "" && addr != named {
			return nil, fmt.Errorf("%s follows no leader, or another one", n.Name)
		}
		if named = addr; addr == s.ports[n].raft.Addr() {
			leader = n
		}
	}
	if leader == nil {
		return nil, errors.New("no node that is up leads")
	}
	return leader, nil
}

// Entries gives each key the TTL of the session that holds it.
func (s *servers) Entries(ctx context.Context, word string) (found []cluster.Entry, _ error) {
	leader, err := s.cluster.Leader(ctx)
	if err != nil {
		return nil, err
	}
	var keys []struct{ Key, Session string }
	if err := get(ctx, leader, "/v1/kv/?recurse", &keys); err != nil && !errors.Is(err, rest.ErrNotFound) {
		return nil, err
	}
	for _, k := range keys {
		if !strings.Contains(k.Key, word) {
			continue
		}
		var sessions []struct{ TTL string }
		if k.Session != "" {
			if err := get(ctx, leader, "/v1/session/info/"+k.Session, &sessions); err != nil {
				return nil, err
			}
		}
		// Ending the session would start its lock delay.
		entry := cluster.Entry{Expire: func(ctx context.Context) error {
			return call(ctx, leader, http.MethodDelete, "/v1/kv/"+url.PathEscape(k.Key), nil)
		}}
		if len(sessions) > 0 {
			entry.TTL, _ = time.ParseDuration(sessions[0].TTL) // A session need not have one.
		}
		found = append(found, entry)
	}
	return found, nil
}
