package nemesis

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/traffic"
)

var set = &traffic.Command{Name: "SET"}

// strikeAt injects a fault at a message, and has that message come.
func strikeAt(t *testing.T, spec Spec, caught traffic.Message) *fake {
	f := newFake(t, backend.Independent)
	f.caught = caught
	close(f.sprung)
	struck := make(chan struct{})
	require.NoError(t, f.Inject(t.Context(), spec, Hooks{Then: func() { close(struck) }}))
	<-struck
	return f
}

func TestAnErrorAnswersTheCaughtRequest(t *testing.T) {
	f := strikeAt(t, Spec{Fault: Error{With: "OOM"}, At: &Message{Client: "a", Command: "set", Request: 2}}, traffic.Message{To: "n2", Command: set})
	assert.Empty(t, f.AwaitBite(t.Context(), time.Minute))
	assert.Equal(t, []string{"invoke fault network a's SET to n2 was answered with the error OOM", "ok fault the server never got the request"}, f.events()[:2])
	assert.Equal(t, []string{"trap request 2 on 3", "refuse with OOM", "release"}, f.done)
	assert.False(t, f.Active())
}

func TestAnErrorThatCannotBeGivenLetsTheRequestGoAndDoesNotBite(t *testing.T) {
	f := strikeAt(t, Spec{Fault: Error{With: "OOM"}, At: &Message{Client: "a", Node: "n1", Request: 1}}, traffic.Message{To: "n1"})
	assert.Contains(t, f.events(), "fail fault it was not seen to bite")
	assert.Equal(t, []string{"trap request 1 on 1", "refuse with OOM", "release"}, f.done)
}

func TestAFaultIsToldByTheCommandThatItCaught(t *testing.T) {
	for _, test := range []struct {
		caught traffic.Message
		want   history.Value
	}{
		{traffic.Message{Command: set}, history.Value{Text: "a's SET to n2", Name: "SET", Seq: 7}},
		{traffic.Message{Dir: traffic.Reply, Command: set}, history.Value{Text: "n2's reply to a's SET", Name: "SET", Seq: 7, Reply: true}},
		{traffic.Message{Dir: traffic.Reply, Reply: &traffic.Answer{Name: "Watch"}}, history.Value{Text: "n2's Watch to a", Name: "Watch", Seq: 7, Reply: true}},
		{traffic.Message{Dir: traffic.Reply}, history.Value{Text: "reply 1 from the servers to a"}},
	} {
		test.caught.To, test.caught.Seq = "n2", 7
		f := strikeAt(t, Spec{Fault: Pause{}, Target: []string{"a"}, At: &Message{Client: "a", Reply: 1}}, test.caught)
		f.Finish()
		var e history.Event
		require.NoError(t, json.Unmarshal([]byte(strings.Split(f.history.String(), "\n")[1]), &e))
		_, at, _ := strings.Cut(e.Value.Text, " at ")
		assert.Equal(t, test.want, history.Value{Text: at, Name: e.Value.Name, Seq: e.Value.Seq, Reply: e.Value.Reply})
	}
}

func TestAMessageThatNeverCameIsToldAsItWasAskedFor(t *testing.T) {
	f := newFake(t, backend.Independent)
	f.inject(Spec{Fault: Hold{}, At: &Message{Client: "a", Node: "n1", Command: "SET", Request: 3}})
	assert.Equal(t, []string{"invoke fault network SET request 3 from a to n1 was held", "fail fault " + history.NeverTriggered}, f.events())
}
