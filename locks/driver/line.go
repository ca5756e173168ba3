package driver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// results lists what each op may be answered with, besides Unknown and Unsupported.
var results = map[Op][]Result{
	Init:    {OK},
	Acquire: {OK, Busy},
	Check:   {Held, Lost},
	Do:      {OK, Rejected},
	Extend:  {OK, Lost},
	Release: {OK, Lost},
	Cancel:  {OK},
	Time:    {OK},
}

var allResults = []Result{OK, Busy, Held, Lost, Rejected, Unknown, Unsupported}

func newScanner(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	return lines
}

func trim(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
}

// parseReply reports whether a line may be a reply or a notice. Drivers also
// log in JSON, so a line is an error only if it was clearly meant as a reply.
func parseReply(line []byte) (Reply, bool, error) {
	if !bytes.HasPrefix(line, []byte("{")) {
		return Reply{}, false, nil
	}
	var parsed struct {
		Reply
		Op any `json:"op"`
	}
	err := json.Unmarshal(line, &parsed)
	reply := parsed.Reply
	known := slices.Contains(allResults, reply.Result)
	switch {
	case parsed.Op != nil && reply.Result == "": // the request, printed while debugging
		return reply, false, nil
	case err != nil && (known || reply.ID != 0 && reply.Result == "" && mistyped(err) == "result"):
		return reply, false, malformed(err)
	case err != nil:
		return reply, false, nil
	case known && reply.ID == 0:
		return reply, false, errors.New(`the driver sent a reply without an id: repeat the request's "id"`)
	}
	return reply, reply.ID != 0 || reply.Queued != 0 && reply.Result == "", nil
}

// mistyped names the field of a Reply whose value had the wrong JSON type.
func mistyped(err error) string {
	typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return ""
	}
	return strings.TrimPrefix(typeErr.Field, "Reply.")
}

func malformed(err error) error {
	typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return fmt.Errorf("the driver sent a malformed reply: %w", err)
	}
	want := map[reflect.Kind]string{
		reflect.String: "a string", reflect.Int64: "a whole number", reflect.Bool: "true or false",
		reflect.Slice: "an array", reflect.Struct: "an object",
	}[typeErr.Type.Kind()]
	return fmt.Errorf("the driver sent %q as a JSON %s: send %s", mistyped(err), typeErr.Value, want)
}

// validate checks the answer to op, from a driver that may have promised tokens.
func validate(op Op, reply Reply, tokens bool) error {
	allowed, known := results[op]
	if !known {
		allowed = allResults // whoever sent that op judges the answer
	}
	switch {
	case reply.Result == "":
		return fmt.Errorf(`the driver answered %s without a "result": send one of %q, or %q after an error`, op, allowed, Unknown)
	case reply.Result != Unknown && reply.Result != Unsupported && !slices.Contains(allowed, reply.Result):
		return fmt.Errorf("the driver answered %s with %.40q: send one of %q, or %q after an error", op, reply.Result, allowed, Unknown)
	case op == Init && reply.TTLMillis < 0:
		return errors.New(`the driver answered init with a negative "ttl_ms": send the real TTL, or leave it out`)
	case op != Acquire || reply.Result != OK:
		return nil
	case reply.Token == "" && tokens:
		return errors.New(`the driver granted a lock without a "token": send one, or drop "token" from its caps`)
	case reply.Token == "":
		return nil
	}
	if _, err := strconv.ParseUint(reply.Token, 10, 64); err != nil {
		return fmt.Errorf(`the driver sent the token %.40q: send an unsigned 64-bit decimal in a string, such as "33"`, reply.Token)
	}
	return nil
}

func neverSent(id int64) error {
	return fmt.Errorf(`the driver answered request %d, which was never sent: repeat the request's "id"`, id)
}

func excerpt(line []byte) string {
	const most = 120
	if len(line) > most {
		return fmt.Sprintf("%#q...", line[:most])
	}
	return fmt.Sprintf("%#q", line)
}
