package http1

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lockpick/lockpick/internal/traffic"
)

var (
	secretParameter = regexp.MustCompile(`(?i)((?:^|&)[^&=]*(?:token|secret|password)[^&=]*=)[^&]*`)
	uuid            = regexp.MustCompile(`\b([0-9a-f]{4})[0-9a-f]{4}(?:-[0-9a-f]{4}){3}-[0-9a-f]{8}([0-9a-f]{4})\b`)
)

func abridge(text string) string { return traffic.Abridge(uuid.ReplaceAllString(text, "$1…$2")) }

// target words what a request asks for. No header is ever shown, since that is where credentials go.
func (a *api) target(r *http.Request) string {
	text := strings.TrimPrefix(r.URL.Path, "/apis/coordination.k8s.io/v1")
	if secret := a.secrets.FindStringIndex(text); secret != nil {
		return text[:secret[1]] + " " + traffic.Hidden
	}
	if r.URL.RawQuery != "" {
		text += "?" + secretParameter.ReplaceAllString(r.URL.RawQuery, "${1}"+traffic.Hidden)
	}
	return abridge(text)
}

func jsonFields(names string) *regexp.Regexp {
	return regexp.MustCompile(`"(` + names + `)": ?("[^"]*"|\d+)`)
}

// gist words the start of a body: the fields that a lock is made of, or else a short plain text.
func (a *api) gist(request *http.Request, header http.Header, start []byte) string {
	if header.Get("Content-Encoding") == "gzip" {
		if unzipped, err := gzip.NewReader(bytes.NewReader(start)); err == nil {
			start, _ = io.ReadAll(io.LimitReader(unzipped, maxStart)) // What is cut short is still a start.
		}
	}
	start = bytes.TrimSpace(start)
	if len(start) == 0 || a.secrets.MatchString(request.URL.Path) {
		return ""
	}
	if object, found := bytes.CutPrefix(start, []byte("k8s\x00")); found {
		return protobufGist(object)
	}
	var fields []string
	for _, found := range a.fields.FindAllSubmatch(start, 8) {
		fields = append(fields, string(found[1])+"="+strings.Trim(string(found[2]), `"`))
	}
	switch {
	case len(fields) > 0:
		return abridge(strings.Join(fields, " "))
	case len(start) <= traffic.MaxReply && utf8.Valid(start):
		return abridge(string(start))
	}
	return "(a body)"
}

// protobufGist words a Lease or a Status, by the numbers that Kubernetes gives their fields.
func protobufGist(envelope []byte) string {
	kind, object := string(field(field(envelope, 1), 2)), field(envelope, 2)
	if kind == "Status" {
		return "reason=" + string(field(object, 4))
	}
	if kind != "Lease" {
		return kind
	}
	spec := field(object, 2)
	transitions, _ := protowire.ConsumeVarint(field(spec, 5))
	return abridge(fmt.Sprintf("resourceVersion=%s holderIdentity=%s leaseTransitions=%d", field(field(object, 1), 6), field(spec, 1), transitions))
}

// field returns the content of a message's field, or nothing.
func field(message []byte, wanted protowire.Number) []byte {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == wanted {
			_, _, tag := protowire.ConsumeTag(message)
			value := message[tag:size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			return value
		}
		message = message[size:]
	}
}
