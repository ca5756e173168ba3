package zookeeper

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/cluster/relay"
)

// addresses are the ports by which one member knows another, or itself.
type addresses struct{ quorum, election int }

// linkPeers returns each member's view of the ensemble: its own real ports, and for
// every other member two links. A link ends at a relay in front of the real port.
func linkPeers(c *cluster.Cluster) ([][]addresses, error) {
	views := make([][]addresses, c.Nodes)
	if c.Nodes == 1 {
		return views, nil
	}
	for i := range views {
		views[i] = make([]addresses, c.Nodes)
	}
	for to, n := range c.Servers {
		own := views[to]
		quorum, err := openEntrance(c, dialLeader)
		if err != nil {
			return nil, err
		}
		election, err := openEntrance(c, func(ctx context.Context, peer net.Conn, addr string) (net.Conn, error) {
			return dialVoter(ctx, peer, addr, own)
		})
		if err != nil {
			return nil, err
		}
		own[to] = addresses{quorum.member.Number, election.member.Number}
		for from, peer := range c.Servers {
			if from == to {
				continue
			}
			q, err := c.Peer(peer, n, quorum.addr)
			if err != nil {
				return nil, err
			}
			e, err := c.Peer(peer, n, election.addr)
			if err != nil {
				return nil, err
			}
			views[from][to] = addresses{q.Port(), e.Port()}
		}
	}
	return views, nil
}

// dialLeader waits for a new leader to listen. Refused, a follower would try five
// times by itself; but a proxy accepts and then closes, which sends the follower
// back to the election and leaves the leader waiting out initLimit.
func dialLeader(ctx context.Context, _ net.Conn, addr string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*tick)
	defer cancel()
	for {
		conn, err := relay.Dial(ctx, addr)
		if err == nil || ctx.Err() != nil {
			return conn, err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// dialVoter rewrites the first message of an election connection. It names the
// sender's real address, which the receiver would dial back past the links.
func dialVoter(ctx context.Context, peer net.Conn, addr string, view []addresses) (net.Conn, error) {
	var hello struct {
		Protocol, Sender int64
		Length           int32 // of the address that follows
	}
	if err := binary.Read(peer, binary.BigEndian, &hello); err != nil {
		return nil, err
	}
	if hello.Sender < 1 || hello.Sender > int64(len(view)) {
		return nil, fmt.Errorf("there is no member %d", hello.Sender)
	}
	if _, err := io.CopyN(io.Discard, peer, int64(hello.Length)); err != nil {
		return nil, err
	}
	back := net.JoinHostPort(port.Host, strconv.Itoa(view[hello.Sender-1].election))
	hello.Length = int32(len(back))
	message, err := binary.Append(nil, binary.BigEndian, hello)
	if err != nil {
		return nil, err
	}
	conn, err := relay.Dial(ctx, addr)
	if err == nil {
		_, _ = conn.Write(append(message, back...)) // a broken connection ends the copying
	}
	return conn, err
}

// entrance is a relay in front of one port of a member.
type entrance struct {
	addr   string
	member *port.Port
}

// connector opens the member's side of a peer's connection.
type connector func(ctx context.Context, peer net.Conn, addr string) (net.Conn, error)

func openEntrance(c *cluster.Cluster, connect connector) (*entrance, error) {
	member, err := c.Port()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(port.Host, "0"))
	if err != nil {
		return nil, err
	}
	c.OnClose(relay.Serve(listener, func(ctx context.Context, peer net.Conn) (net.Conn, error) {
		return connect(ctx, peer, member.Addr())
	}))
	return &entrance{addr: listener.Addr().String(), member: member}, nil
}
