package http1

import (
	"fmt"
	"net/http"
	"regexp"

	"github.com/lockpick/lockpick/internal/traffic"
)

// api is what one service adds to HTTP.
type api struct {
	names     *regexp.Regexp // a name in a path, after the first group
	secrets   *regexp.Regexp // the paths whose bodies are not shown
	fields    *regexp.Regexp // those of a JSON body that are worth showing
	refusals  []refusal
	errorBody func(*refusal) (contentType, text string)
}

// refusal is an error that the real server gives, without having done the request.
type refusal struct {
	name       string
	code       int
	message    string
	retryAfter string
	method     string // the only one that can meet it, if any
}

func (r *refusal) text() string { return status(r.code) + " " + r.message }

// Consul reads the HTTP API of a Consul agent.
var Consul = codec(&api{
	names:   regexp.MustCompile(`^(/v1/(?:kv|session/\w+|catalog/\w+|health/\w+)/).+`),
	secrets: regexp.MustCompile(`^/v1/(acl|connect|agent/token|operator/keyring)`),
	fields:  jsonFields("ID|Verb|Key|Session|TTL|LockDelay|LockIndex|ModifyIndex|What|Limit"),
	refusals: []refusal{
		{name: "NoLeader", code: http.StatusInternalServerError, message: "No cluster leader"},
		{name: "RPCFailed", code: http.StatusInternalServerError, message: "rpc error getting client: failed to get conn: rpc error: lead thread didn't get connection"},
		{name: "RateLimited", code: http.StatusTooManyRequests, message: "RPC rate limit exceeded"},
	},
	errorBody: func(r *refusal) (string, string) { return "text/plain; charset=utf-8", r.message },
})

// Kubernetes reads the Kubernetes API, in JSON or protobuf.
var Kubernetes = codec(&api{
	names:   regexp.MustCompile(`(/namespaces/|/leases/)[^/]+`),
	secrets: regexp.MustCompile(`secrets|token`),
	fields:  jsonFields("type|reason|holderIdentity|leaseDurationSeconds|leaseTransitions|resourceVersion"),
	refusals: []refusal{
		{name: "InternalError", code: http.StatusInternalServerError, message: "Internal error occurred: etcdserver: leader changed"},
		{name: "TooManyRequests", code: http.StatusTooManyRequests, message: "Too many requests, please try again later.", retryAfter: "1"},
		{name: "Timeout", code: http.StatusGatewayTimeout, message: "request did not complete within requested timeout - context deadline exceeded"},
		{
			name: "Conflict", code: http.StatusConflict, method: http.MethodPut,
			message: "Operation cannot be fulfilled: the object has been modified; please apply your changes to the latest version and try again",
		},
	},
	errorBody: func(r *refusal) (string, string) {
		return "application/json", fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","message":%q,"reason":%q,"code":%d}`, r.message, r.name, r.code)
	},
})

func codec(a *api) traffic.Codec {
	return traffic.Codec{
		Protocol: "HTTP", Errors: a.errorsOf(&http.Request{Method: http.MethodPut}),
		Open: func(traffic.Addresses) traffic.Decoder { return &decoder{api: a} },
	}
}

func (a *api) errorsOf(request *http.Request) (names []string) {
	for _, r := range a.refusals {
		if r.method == "" || r.method == request.Method {
			names = append(names, r.name)
		}
	}
	return names
}
