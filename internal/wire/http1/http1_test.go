package http1

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lockpick/lockpick/internal/traffic"
)

type turn struct {
	dir  traffic.Direction
	data string
}

// read feeds a conversation to a decoder in pieces of a size, and returns its messages in words.
func read(t *testing.T, codec traffic.Codec, piece int, turns ...turn) (words []string) {
	t.Helper()
	d := codec.Open(nil)
	for _, turn := range turns {
		var unread []byte
		for part := range slices.Chunk([]byte(turn.data), piece) {
			for unread = append(unread, part...); len(unread) > 0; {
				frame, err := d.Decode(turn.dir, unread)
				if err != nil {
					return append(words, "error: "+err.Error())
				}
				if frame.Size == 0 {
					break
				}
				if unread = unread[frame.Size:]; frame.Request != nil {
					words = append(words, frame.Request.Text+" | "+frame.Request.Shape)
				} else if frame.Reply != nil {
					words = append(words, frame.Reply.Name+"> "+frame.Reply.Text)
				}
			}
		}
	}
	return words
}

func ask(data string) turn    { return turn{traffic.Request, strings.ReplaceAll(data, "\n", "\r\n")} }
func answer(data string) turn { return turn{traffic.Reply, strings.ReplaceAll(data, "\n", "\r\n")} }

func TestMessagesAreReadHoweverTheyAreSplit(t *testing.T) {
	const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases"
	for name, c := range map[string]struct {
		codec traffic.Codec
		turns []turn
		want  []string
	}{
		"a blocking query, with its token": {Consul, []turn{
			ask("GET /v1/kv/lock/a?index=7&token=s3cret HTTP/1.1\nHost: h\nX-Consul-Token: s3cret\n\n"),
			answer("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\nc\n[{\"LockIndex\n5\n\":3}]\n0\nTrailer: x\n\n"),
		}, []string{"GET /v1/kv/lock/a?index=7&token=(hidden) | GET /v1/kv/*?index&token", "> 200 OK LockIndex=3"}},
		"pipelined requests, one with a body that waits for a 100": {Consul, []turn{
			ask("HEAD /v1/kv/a HTTP/1.1\nHost: h\n\nPUT /v1/kv/a HTTP/1.1\nHost: h\nExpect: 100-continue\nContent-Length: 2\n\n"),
			answer("HTTP/1.1 200 OK\nContent-Length: 9\n\nHTTP/1.1 100 Continue\n\n"), ask("me"), answer("HTTP/1.1 200 OK\nContent-Length: 4\n\ntrue"),
		}, []string{"HEAD /v1/kv/a | HEAD /v1/kv/*", "> 200 OK", "PUT /v1/kv/a me | PUT /v1/kv/*", "> 200 OK true"}},
		"a token that is made": {Consul, []turn{
			ask("PUT /v1/acl/token/s3cret HTTP/1.1\nHost: h\n\n"), answer("HTTP/1.1 200 OK\nContent-Length: 15\n\n{\"ID\":\"s3cret\"}"),
		}, []string{"PUT /v1/acl (hidden) | PUT /v1/acl", "> 200 OK"}},
		"a watch": {Kubernetes, []turn{
			ask("GET " + leases + "?watch=true HTTP/1.1\nHost: h\n\n"),
			answer("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n10\n{\"type\":\"ADDED\"}\n12\n{\"type\":\"DELETED\"}\n0\n\n"),
			ask("DELETE " + leases + "/a HTTP/1.1\nHost: h\n\n"), answer("HTTP/1.1 204 No Content\n\n"),
		}, []string{
			"GET /namespaces/default/leases?watch=true | GET /apis/coordination.k8s.io/v1/namespaces/*/leases?watch", "> 200 OK", "WATCH> type=ADDED", "WATCH> type=DELETED",
			"DELETE /namespaces/default/leases/a | DELETE /apis/coordination.k8s.io/v1/namespaces/*/leases/*", "> 204 No Content",
		}},
		"TLS":    {Kubernetes, []turn{ask("\x16\x03\x01")}, []string{"error: it uses TLS"}},
		"HTTP/2": {Kubernetes, []turn{ask("PRI * HTTP/2.0\n\nSM\n\n")}, []string{"error: it is not HTTP/1.1"}},
	} {
		for _, piece := range []int{1, 2, 7, 1 << 20} {
			if got := read(t, c.codec, piece, c.turns...); !slices.Equal(got, c.want) {
				t.Errorf("%s, in pieces of %d:\n got %q\nwant %q", name, piece, got, c.want)
			}
		}
	}
}

func TestARefusalTakesThePlaceOfTheReply(t *testing.T) {
	for _, codec := range []traffic.Codec{Consul, Kubernetes} {
		for _, with := range codec.Errors {
			d, request := codec.Open(nil), []byte(ask("PUT /a HTTP/1.1\nHost: h\n\n").data)
			frame, _ := d.Decode(traffic.Request, request)
			if substitute, ok := d.Refuse(frame.Request, request, strings.ToLower(with)); !ok || bytes.HasPrefix(substitute, []byte("PUT")) {
				t.Fatalf("%s: the server would be sent %q", with, substitute)
			}
			frame, _ = d.Decode(traffic.Reply, []byte(answer("HTTP/1.1 200 OK\nContent-Length: 0\n\n").data))
			reply, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(frame.Replace)), nil)
			if err != nil {
				t.Fatal(with, err)
			}
			if text, _ := io.ReadAll(reply.Body); reply.StatusCode < 400 || len(text) == 0 || !frame.Reply.Failed {
				t.Errorf("%s: the client gets %q", with, frame.Replace)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("GET /a?watch=1 HTTP/1.1\r\n\r\n"), []byte("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n6\r\nk8s\x00\x12\x00\r\n0\r\n\r\n"))
	f.Fuzz(func(t *testing.T, request, reply []byte) {
		turns := []turn{{traffic.Request, string(request)}, {traffic.Reply, string(reply)}}
		if whole, split := read(t, Kubernetes, 1<<20, turns...), read(t, Kubernetes, 1, turns...); !slices.Equal(whole, split) {
			t.Errorf("whole: %q, split: %q", whole, split)
		}
	})
}
