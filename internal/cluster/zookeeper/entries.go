package zookeeper

import (
	"context"
	"io"
	"log"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockpick/lockpick/internal/cluster"
)

// Entries gives each ephemeral znode the timeout of its session, which only the
// member that has the session's connection can tell.
func (e *ensemble) Entries(ctx context.Context, word string) (found []cluster.Entry, err error) {
	timeouts, err := e.sessionTimeouts(ctx)
	if err != nil {
		return nil, err
	}
	err = e.inSession(ctx, func(conn *zk.Conn) error {
		return walk(conn, "/", func(znode string, stat *zk.Stat) {
			timeout, connected := timeouts[stat.EphemeralOwner]
			if !strings.Contains(znode, word) || stat.NumChildren > 0 || stat.EphemeralOwner != 0 && !connected {
				return
			}
			found = append(found, cluster.Entry{TTL: timeout, Expire: func(ctx context.Context) error {
				return e.inSession(ctx, func(conn *zk.Conn) error { return conn.Delete(znode, -1) })
			}})
		})
	})
	return found, err
}

var connectionPattern = regexp.MustCompile(`sid=0x(\w+),.*?,to=(\d+)`)

func (e *ensemble) sessionTimeouts(ctx context.Context) (map[int64]time.Duration, error) {
	timeouts := map[int64]time.Duration{}
	for _, n := range e.cluster.Servers {
		reply, err := ask(ctx, n, "cons")
		if err != nil {
			return nil, err
		}
		for _, match := range connectionPattern.FindAllStringSubmatch(reply, -1) {
			session, err := strconv.ParseUint(match[1], 16, 64)
			if err != nil {
				return nil, err
			}
			if timeouts[int64(session)], err = time.ParseDuration(match[2] + "ms"); err != nil {
				return nil, err
			}
		}
	}
	return timeouts, nil
}

// inSession calls f in a session of its own, on a member that has caught up with the leader.
func (e *ensemble) inSession(ctx context.Context, f func(*zk.Conn) error) error {
	conn, _, err := zk.Connect([]string{e.cluster.Servers[0].Port.Addr()}, 5*minSession, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)() // the client's calls take no context
	if _, err := conn.Sync("/"); err != nil {
		return err
	}
	return f(conn)
}

func walk(conn *zk.Conn, znode string, visit func(string, *zk.Stat)) error {
	children, stat, err := conn.Children(znode)
	if err != nil {
		return err
	}
	visit(znode, stat)
	for _, child := range children {
		if err := walk(conn, path.Join(znode, child), visit); err != nil {
			return err
		}
	}
	return nil
}
