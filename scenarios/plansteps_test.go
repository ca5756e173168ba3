package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/nemesis"
)

func TestAnErrorTakesItsServersSpellingOrDefault(t *testing.T) {
	for text, want := range map[string]string{
		"lock: redis\nsteps: [error: {at: {client: a, request: 1}, with: oom}]":                                     "OOM",
		"lock: redis\nsteps: [error: {at: {client: a, request: 1}}]":                                                "READONLY",
		"lock: etcd\nsteps: [error: {at: {client: a, request: 1}}]":                                                 "no-leader",
		"lock: etcd\nstorage: postgres\nsteps: [error: {at: {client: a, node: n1, request: 1}}]":                    "no-leader",
		"lock: etcd\nstorage: postgres\nsteps: [error: {at: {client: a, node: Store, request: 1}, with: Deadlock}]": "deadlock",
	} {
		p, err := plan(text)
		require.NoError(t, err, text)
		assert.Equal(t, nemesis.Error{With: want}, p.Steps[0].(Inject).Fault, text)
	}
}

func TestAMessageMayNameItsCommandAndNoNode(t *testing.T) {
	p, err := plan("lock: redis\nsteps: [drop: {at: {client: A, command: ' set ', reply: 2}}]")
	require.NoError(t, err)
	assert.Equal(t, &nemesis.Message{Client: "a", Command: "set", Reply: 2}, p.Steps[0].(Inject).At)
}

func TestMistakesInAMessageOrAnError(t *testing.T) {
	for step, want := range map[string]string{
		"error":                              "error needs at",
		"error: {with: OOM}":                 "error needs at",
		"error: {at: null}":                  "at",
		"error: {at: {client: a, reply: 1}}": "its at needs request, and not reply",
		"error: {at: {client: a, request: 1}, with: READONYL}":  `did you mean "READONLY"?`,
		"error: {at: {client: a, request: 1}, with: no-leader}": `unknown error "no-leader" (known: READONLY, `,
		"error: {at: {client: a, request: 1}, for: 1s}":         `unknown error field "for"`,
		"error: {at: {client: a, node: store, request: 1}}":     `unknown node "store"`,
		"drop: {at: {client: a, command: SET}}":                 "either a request or a reply",
		"drop: {at: {client: a, request: 1, reply: 1}}":         "either a request or a reply",
		"drop: {at: {client: a, request: -1}}":                  "counted from 1",
		"drop: {at: {client: a, command: SET NX, request: 1}}":  `command is one word, such as SET or SELECT, as a report names it; not "SET NX"`,
		"drop: {at: {client: a, command: [SET], request: 1}}":   "command must be",
		"drop: {at: {command: SET, request: 1}}":                "at needs client",
	} {
		_, err := plan("lock: redis\nsteps:\n- " + step)
		if assert.ErrorContains(t, err, want, step) {
			assert.ErrorContains(t, err, "s.yaml:3: ", step)
		}
	}
}
