package nemesis

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// Message names the nth request or reply from now between a client and a server, or with no
// Node, any server. With Command, only those count. The message is kept back while the fault is applied.
type Message struct {
	Client  string `yaml:"client" of:"client"`
	Node    string `yaml:"node,omitempty" of:"node"`
	Command string `yaml:"command,omitempty"`
	// Like has only those commands count whose shape, the text without its values, contains it.
	Like    string `yaml:"like,omitempty"`
	Request int    `yaml:"request,omitempty"`
	Reply   int    `yaml:"reply,omitempty"`
	// Optional lets the run be conclusive if the message never comes, as once a bug is mended.
	Optional bool `yaml:"optional,omitempty"`
}

func (m *Message) node() string { return cmp.Or(m.Node, Nodes) }

func (m *Message) match() traffic.Match {
	if m.Reply > 0 {
		return traffic.Match{Dir: traffic.Reply, Nth: m.Reply, Command: m.Command, Like: m.Like}
	}
	return traffic.Match{Dir: traffic.Request, Nth: m.Request, Command: m.Command, Like: m.Like}
}

func (m *Message) String() string {
	node := m.node()
	if node == Nodes {
		node = "the servers"
	}
	if m.Reply == 0 {
		return strings.TrimSpace(fmt.Sprintf("%s request %d from %s to %s", m.Command, m.Request, m.Client, node))
	}
	return strings.TrimSpace(fmt.Sprintf("%s reply %d from %s to %s", m.Command, m.Reply, node, m.Client))
}

// message names the message at which a fault strikes: by its command, if it has come and could be read.
func (s *strike) message() string {
	switch m := s.caught; {
	case m.Name() == "":
		return s.At.String()
	case m.Command == nil:
		return fmt.Sprintf("%s's %s to %s", m.To, m.Name(), s.At.Client)
	case m.Dir == traffic.Reply:
		return fmt.Sprintf("%s's reply to %s's %s", m.To, s.At.Client, m.Name())
	default:
		return fmt.Sprintf("%s's %s to %s", s.At.Client, m.Name(), m.To)
	}
}
