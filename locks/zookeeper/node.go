package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockpick/lockpick/locks"
)

const anyVersion = -1

// readers is in the name of a reader's node.
const readers = "-read-"

var (
	everyone = zk.WorldACL(zk.PermAll)
	errGone  = errors.New("our node has gone from the queue")
)

// node is one request's place in a queue.
type node struct {
	sessions *sessions
	dir      string
	prefix   string // unique, so that we can find a node whose name we never heard
	data     []byte
	permits  int // how many nodes at the front hold the lock

	session *session // that sent the create; nil while there is surely no node
	name    string   // empty until the create is answered
	czxid   uint64
}

// win returns once the node is first, or with ErrBusy once waiting has ended.
func (n *node) win(ctx, waiting context.Context, queued func()) error {
	return n.persist(ctx, func(s *session) error {
		first := false
		if n.session != s || n.name == "" {
			over := waiting.Err() != nil
			var err error
			if first, err = n.join(s); err != nil {
				return err
			}
			queued()
			if over && !first && !reads(n.prefix) {
				return busy(ctx)
			}
		}
		if !first {
			if err := n.advance(ctx, waiting); err != nil {
				return err
			}
		}
		// What we read may be old, but the node lives as long as its session.
		return s.await(ctx, state.alive)
	})
}

// busy is the answer once the wait is over, which a cancellation also brings about.
func busy(ctx context.Context) error { return cmp.Or(ctx.Err(), locks.ErrBusy) }

// join makes the node, and reports whether the queue is so short that it holds the lock. Touching the parent in the
// same transaction tells us that, and the czxid, in a single round trip.
func (n *node) join(s *session) (holds bool, err error) {
	if err := n.sweep(s); err != nil {
		return false, err
	}
	for {
		n.session = s
		made, err := s.conn.Multi(
			&zk.CreateRequest{Path: n.dir + "/" + n.prefix, Data: n.data, Acl: everyone, Flags: zk.FlagEphemeralSequential},
			&zk.SetDataRequest{Path: n.dir, Version: anyVersion},
		)
		if err == nil {
			n.name, n.czxid = path.Base(made[0].String), uint64(made[1].Stat.Mzxid)
			return int(made[1].Stat.NumChildren) <= n.permits, nil
		}
		if !errors.Is(err, zk.ErrNoNode) {
			return false, err
		}
		n.session = nil
		if err := makeParent(s.conn, n.dir); err != nil {
			return false, err
		}
	}
}

// makeParent makes a container, which the servers remove when it falls out of use.
func makeParent(conn *zk.Conn, dir string) error {
	_, err := conn.CreateContainer(dir, nil, zk.FlagContainer, everyone)
	if errors.Is(err, zk.ErrNoNode) {
		_, err = conn.Create(root, nil, zk.FlagPersistent, everyone)
	}
	if errors.Is(err, zk.ErrNodeExists) {
		return nil
	}
	return err
}

// advance watches one predecessor after another until there is none.
func (n *node) advance(ctx, waiting context.Context) error {
	for ctx.Err() == nil {
		over := waiting.Err() != nil
		ahead, err := n.predecessor()
		if err != nil || ahead == "" {
			return err
		}
		if over {
			return busy(ctx)
		}
		changed, err := n.watch(ahead)
		if errors.Is(err, zk.ErrNoNode) {
			continue
		} else if err != nil {
			return err
		}
		select {
		case <-changed:
		case <-waiting.Done():
		case <-n.session.life.Done():
		}
	}
	return ctx.Err()
}

// watch returns a channel that fires once the node ahead may be out of our way, or ErrNoNode if it may be already.
func (n *node) watch(ahead string) (<-chan zk.Event, error) {
	if n.permits == 1 {
		_, _, changed, err := n.session.conn.GetW(n.dir + "/" + ahead)
		return changed, err
	}
	// Any holder of a permit may be the next to leave.
	queue, _, changed, err := n.session.conn.ChildrenW(n.dir)
	if err != nil {
		return nil, err
	}
	if ahead, _ = n.ahead(queue); ahead == "" {
		return nil, zk.ErrNoNode
	}
	return changed, nil
}

// predecessor returns the nearest node that keeps ours from holding the lock. It also checks
// that our own node is still there: with it gone, "nobody is before us" would let two clients in.
func (n *node) predecessor() (string, error) {
	queue, err := n.queue(n.session)
	if err != nil {
		return "", err
	}
	ahead, present := n.ahead(queue)
	if !present {
		n.name = ""
		return "", errGone
	}
	return ahead, nil
}

func (n *node) ahead(queue []string) (nearest string, present bool) {
	slices.SortFunc(queue, func(a, b string) int { return strings.Compare(sequence(a), sequence(b)) })
	place := slices.Index(queue, n.name)
	before := slices.DeleteFunc(queue[:max(place, 0)], func(other string) bool { return reads(other) && reads(n.name) })
	if len(before) < n.permits {
		return "", place >= 0
	}
	return before[len(before)-1], true
}

func reads(name string) bool { return strings.Contains(name, readers) }

// sequence is the ten digits that the server appends to a name.
func sequence(name string) string { return name[max(0, len(name)-10):] }

func (n *node) queue(s *session) ([]string, error) {
	names, _, err := s.conn.Children(n.dir)
	if errors.Is(err, zk.ErrNoNode) {
		return nil, nil
	}
	return names, err
}

// leave returns nil once the node is gone, or ErrLost if it was not we who removed it.
func (n *node) leave() error {
	if n.session == nil {
		return nil
	}
	if n.name == "" {
		return n.persist(context.Background(), n.sweep)
	}
	resent := false
	return n.persist(context.Background(), func(s *session) error {
		err := s.conn.Delete(n.dir+"/"+n.name, anyVersion)
		if !errors.Is(err, zk.ErrNoNode) {
			resent = true
			return err
		}
		if resent && s == n.session {
			return nil // the session lives, so it was our unanswered delete
		}
		return locks.ErrLost
	})
}

// sweep removes whatever an unanswered create or an earlier session has left.
func (n *node) sweep(s *session) error {
	if n.session == nil {
		return nil
	}
	n.name = ""
	// After this write our server has applied the create, or it never will: a
	// request from a session's earlier connection is refused.
	if err := s.roundTrip(); err != nil {
		return err
	}
	queue, err := n.queue(s)
	if err != nil {
		return err
	}
	for _, name := range queue {
		if !strings.HasPrefix(name, n.prefix) {
			continue
		}
		if err := s.conn.Delete(n.dir+"/"+name, anyVersion); err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
	n.session = nil
	return nil
}

// final lists the outcomes that another attempt would not change.
var final = []error{nil, locks.ErrBusy, locks.ErrLost, zk.ErrNoAuth, zk.ErrInvalidACL, zk.ErrBadArguments}

// persist repeats an attempt through lost connections and sessions.
func (n *node) persist(ctx context.Context, attempt func(*session) error) error {
	for {
		s, err := n.sessions.connected(ctx)
		if err != nil {
			return err
		}
		err = attempt(s)
		if slices.ContainsFunc(final, func(outcome error) bool { return errors.Is(err, outcome) }) {
			return err
		}
		time.Sleep(retryPause)
	}
}
