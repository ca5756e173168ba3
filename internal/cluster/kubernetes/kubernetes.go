// Package kubernetes runs a server of Leases, made of Kubernetes's own apiserver library, over one etcd. It is no whole cluster.
package kubernetes

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/etcd"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/internal/wire/http1"
	"github.com/lockpick/lockpick/locks/rest"
)

// Backend is the node n1, which clients talk to, and the helper etcd, which has the data.
var Backend = cluster.Backend{
	Name: "kubernetes", Topology: backend.Independent, Nodes: 1, MinNodes: 1, MaxNodes: 1, Helpers: []string{"etcd"}, ShortTTL: time.Second,
	Durability: etcd.Backend.Durability, URL: "http://${address}", Codec: http1.Kubernetes, Kubeconfig: true,
	Fixed: func(name string) bool { return name == "etcd" || etcd.Backend.Fixed(name) },
	// A client that finds these takes itself to be in a pod, and calls that cluster.
	Hides:  []string{"KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_MASTER"},
	Source: cluster.Source{Name: "kubernetes"}, Find: locate,
}

const product = "kubernetes apiserver library (Leases only)"

func locate(site cluster.Site) (cluster.Service, error) {
	if site.Runtime == cluster.Embedded {
		return nil, fmt.Errorf("%w: the Lease server is not built in; use --runtime local", backend.ErrUnsupported)
	}
	program, err := site.FindBuilt("lockpick-kubernetes")
	return &server{site: site, program: program}, err
}

type server struct {
	site       cluster.Site
	program    string
	api, store *cluster.Node
	configs    string // a folder
}

func (s *server) Product() cluster.Product { return s.site.Installed(product) }

// RealTTL rounds up, since a Lease has whole seconds.
func (*server) RealTTL(asked time.Duration) time.Duration {
	return (asked + time.Second - 1).Truncate(time.Second)
}

func (s *server) Boot(ctx context.Context, c *cluster.Cluster) error {
	if err := c.AddServers(); err != nil {
		return err
	}
	s.api, s.store = c.Servers[0], c.Servers[1]
	s.configs = filepath.Dir(s.api.Dir)
	if err := etcd.Lone(c, s.store); err != nil {
		return err
	}
	link, err := c.Peer(s.api, s.store, s.store.Port.Addr())
	if err != nil {
		return err
	}
	s.api.Argv = slices.Concat([]string{s.program, "--listen=" + s.api.Port.Addr(), "--etcd=" + link.Addr()}, c.Flags(s.api))
	for _, n := range []*cluster.Node{s.store, s.api} {
		if err := n.Start(ctx); err != nil {
			return err
		}
	}
	return call(ctx, s.api, http.MethodGet, "/lockpick/version", &s.api.Version)
}

func call(ctx context.Context, n *cluster.Node, method, path string, out any) error {
	client := rest.New([]string{n.Port.Addr()}, 0)
	defer client.Close() //nolint:errcheck // The answer is already in hand.
	return client.Call(ctx, method, path, nil, out)
}

func (s *server) Answers(ctx context.Context, n *cluster.Node) error {
	if n == s.store {
		return call(ctx, n, http.MethodGet, "/health", nil)
	}
	return call(ctx, n, http.MethodGet, "/lockpick/version", nil)
}

const group = "/apis/coordination.k8s.io/v1/"

func (s *server) Serving(ctx context.Context) error {
	return call(ctx, s.api, http.MethodGet, group+"namespaces/lockpick-probe/leases", nil)
}

// Entries takes a Lease at its word, though only its rivals count it down.
func (s *server) Entries(ctx context.Context, word string) (found []cluster.Entry, _ error) {
	var list struct {
		Items []struct {
			Metadata struct{ Name, Namespace string }
			Spec     struct{ LeaseDurationSeconds int64 }
		}
	}
	err := call(ctx, s.api, http.MethodGet, group+"leases", &list)
	for _, l := range list.Items {
		if strings.Contains(l.Metadata.Name, word) {
			found = append(found, cluster.Entry{TTL: time.Duration(l.Spec.LeaseDurationSeconds) * time.Second, Expire: func(ctx context.Context) error {
				return call(ctx, s.api, http.MethodDelete, group+"namespaces/"+l.Metadata.Namespace+"/leases/"+l.Metadata.Name, nil)
			}})
		}
	}
	return found, err
}

const kubeconfig = `apiVersion: v1
kind: Config
current-context: lockpick
contexts: [{name: lockpick, context: {cluster: lockpick, user: lockpick, namespace: default}}]
clusters: [{name: lockpick, cluster: {server: "http://%s"}}]
users: [{name: lockpick, user: {}}]
`

// Introduce gives a client the API server alone, and a kubeconfig that leads there through its own link.
func (s *server) Introduce(links []*wire.Link) (endpoints []string, params map[string]string, _ error) {
	addr, path := links[0].Addr(), filepath.Join(s.configs, fmt.Sprint("kubeconfig-", links[0].Port()))
	return []string{addr}, map[string]string{"kubeconfig": path}, os.WriteFile(path, fmt.Appendf(nil, kubeconfig, addr), 0o644)
}
