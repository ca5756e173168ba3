// Command lockpick-kubernetes serves Leases, and nothing else, with Kubernetes's own apiserver
// library: its handlers, its optimistic concurrency and its etcd storage. It asks for no credentials.
package main

import (
	"flag"
	"log"
	"net/http"
	"runtime/debug"
	"time"

	coordination "k8s.io/api/coordination/v1"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/util/compatibility"
	client "k8s.io/client-go/rest"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

func main() {
	log.SetFlags(0)
	config := server.NewConfig(codecs)
	listen, etcd := flag.String("listen", "127.0.0.1:8080", "the address to serve plain HTTP on"), flag.String("etcd", "127.0.0.1:2379", "etcd's address")
	flag.DurationVar(&config.RequestTimeout, "request-timeout", config.RequestTimeout, "as in kube-apiserver")
	flag.IntVar(&config.MinRequestTimeout, "min-request-timeout", config.MinRequestTimeout, "as in kube-apiserver")
	flag.IntVar(&config.MaxRequestsInFlight, "max-requests-inflight", config.MaxRequestsInFlight, "as in kube-apiserver")
	flag.IntVar(&config.MaxMutatingRequestsInFlight, "max-mutating-requests-inflight", config.MaxMutatingRequestsInFlight, "as in kube-apiserver")
	flag.Parse()
	handler, err := newHandler(config, *listen, *etcd)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal((&http.Server{Addr: *listen, Handler: handler, ReadHeaderTimeout: time.Minute}).ListenAndServe())
}

func newHandler(config *server.Config, listen, etcd string) (http.Handler, error) {
	config.ExternalAddress, config.LoopbackClientConfig = listen, &client.Config{}
	config.Authorization.Authorizer = authorizerfactory.NewAlwaysAllowAuthorizer()
	config.EffectiveVersion = compatibility.DefaultBuildEffectiveVersion()
	// Server-side apply needs a schema, and one that allows any field will do.
	config.OpenAPIV3Config = server.DefaultOpenAPIV3Config(func(common.ReferenceCallback) map[string]common.OpenAPIDefinition {
		open := spec.Schema{Type: []string{"object"}, Extensions: spec.Extensions{"x-kubernetes-preserve-unknown-fields": true}}
		return map[string]common.OpenAPIDefinition{coordination.Lease{}.OpenAPIModelName(): {Schema: open}}
	}, openapi.NewDefinitionNamer(scheme))
	config.SkipOpenAPIInstallation, config.EnableProfiling = true, false
	s, err := config.Complete(nil).New("lockpick-kubernetes", server.NewEmptyDelegate())
	if err != nil {
		return nil, err
	}
	leases, err := newStore(etcd)
	if err != nil {
		return nil, err
	}
	group := server.NewDefaultAPIGroupInfo(coordination.GroupName, scheme, parameters, codecs)
	group.VersionedResourcesStorageMap["v1"] = map[string]rest.Storage{"leases": leases}
	s.Handler.NonGoRestfulMux.HandleFunc("/lockpick/version", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`"` + libraryVersion() + `"`)) // The caller asks again if it has gone.
	})
	return s.Handler, s.InstallAPIGroup(&group)
}

func libraryVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == "k8s.io/apiserver" {
				return dep.Version[1:]
			}
		}
	}
	return "unknown"
}
