package resp

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"regexp"
	"sync"

	"github.com/lockpick/lockpick/internal/traffic"
)

// script is what is remembered of a Lua script.
type script struct {
	sha      string
	text     string
	errors   errorSet // those that its first write could meet
	writesAt int      // the line of that write
}

// scripts serves the whole process, since one client may run what another has loaded.
var scripts scriptTable

// generation is how many scripts a scriptTable is sure to remember.
const generation = 2048

// scriptTable finds scripts by their SHA-1. It forgets those that go unused for a whole generation.
type scriptTable struct {
	mu          sync.Mutex
	recent, old map[string]*script
}

// find returns the script, or one that has only its SHA-1 for a text.
func (t *scriptTable) find(sha []byte) *script {
	sha = bytes.ToLower(sha[:min(len(sha), 2*sha1.Size)])
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.lookUp(sha); s != nil {
		return s
	}
	name := traffic.Clip(string(sha), 2*sha1.Size)
	return &script{sha: name, text: name}
}

func (t *scriptTable) learn(source []byte) *script {
	sum := sha1.Sum(source)
	sha := hex.AppendEncode(nil, sum[:])
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.lookUp(sha)
	if s == nil {
		s = &script{sha: string(sha), text: traffic.Clip(string(source), traffic.MaxText)}
		s.errors, s.writesAt = firstWrite(source)
		t.keep(s)
	}
	return s
}

func (t *scriptTable) lookUp(sha []byte) *script {
	s := t.recent[string(sha)]
	if s == nil {
		if s = t.old[string(sha)]; s != nil {
			t.keep(s)
		}
	}
	return s
}

func (t *scriptTable) keep(s *script) {
	if t.recent == nil || len(t.recent) == generation {
		t.old, t.recent = t.recent, map[string]*script{}
	}
	t.recent[s.sha] = s
}

var redisCall = regexp.MustCompile(`redis\.(p?)call\s*\(\s*["'](\w+)["']`)

// firstWrite finds the first command in a script's text that writes. It gives no errors
// if that is a pcall, since the script then catches them and may answer anything.
func firstWrite(source []byte) (errors errorSet, line int) {
	for _, at := range redisCall.FindAllSubmatchIndex(source, maxItems) {
		errors = commands[string(bytes.ToUpper(source[at[4]:at[5]]))].errors & stopsWrites
		switch caught := at[3] > at[2]; {
		case errors != 0 && caught:
			return 0, 0
		case errors != 0:
			return errors, 1 + bytes.Count(source[:at[0]], []byte("\n"))
		}
	}
	return 0, 0
}
