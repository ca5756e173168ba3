package timeline

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
)

func command(client string, outcome history.Type, node history.Word, seq int64, text string) history.Event {
	return history.Event{Process: client, Type: outcome, F: history.Command, Value: history.Value{Node: node, Name: "GET", Seq: history.Count(seq), Text: text}}
}

func commandsOf(t *testing.T, events ...history.Event) (lines []string) {
	for _, c := range shown[*Command](t, events...) {
		lines = append(lines, fmt.Sprintf("%s %d-%d %s %s%s", c.Text, c.Sent.Time, c.Ended.Time, c.Outcome, c.Reply, c.Error))
	}
	return lines
}

func TestRepliesFindTheirCommandsByNumber(t *testing.T) {
	lost, push := command("a", history.Fail, "n1", 1, ""), command("a", history.Info, "n1", 4, "news")
	lost.Error, push.Value.Push = history.RequestLost, true
	require.Equal(t, []string{"x 1-6 fail " + history.RequestLost, "y 2-5 ok Y", "open 3-0 invoke ", "news 4-4 info "}, commandsOf(t,
		command("a", history.Invoke, "n1", 1, "x"), command("a", history.Invoke, "n1", 2, "y"), command("a", history.Invoke, "n1", 3, "open"),
		push, command("a", history.OK, "n1", 2, "Y"), lost, command("a", history.OK, "n1", 9, "to nothing"),
	))
}

func TestWithNoNumbersEachLinkAnswersInOrder(t *testing.T) {
	require.Equal(t, []string{"w 1-7 ok W", "x 2-8 ok X", "y 3-6 ok Y", "z 4-5 ok Z"}, commandsOf(t,
		command("a", history.Invoke, "n1", 0, "w"), command("a", history.Invoke, "n1", 0, "x"),
		command("a", history.Invoke, "n2", 0, "y"), command("b", history.Invoke, "n1", 0, "z"),
		command("b", history.OK, "n1", 0, "Z"), command("a", history.OK, "n2", 0, "Y"),
		command("a", history.OK, "n1", 0, "W"), command("a", history.OK, "n1", 0, "X"),
	))
}

func TestTheOldestOfTooManyOpenCommandsIsForgotten(t *testing.T) {
	var events []history.Event
	for seq := range int64(maxOpenCommands + 1) {
		events = append(events, command("a", history.Invoke, "n1", seq+1, ""))
	}
	all := shown[*Command](t, slices.Concat(events, []history.Event{command("a", history.OK, "n1", 1, ""), command("a", history.OK, "n1", 2, "")})...)
	require.Equal(t, []history.Type{history.Invoke, history.OK}, []history.Type{all[0].Outcome, all[1].Outcome})
}

func TestAFaultKnowsItsCommand(t *testing.T) {
	f := shown[*Fault](t, fault(history.Invoke, history.Value{Fault: 1, Name: "SET", Seq: 7, Reply: true}))[0]
	require.Equal(t, []any{"SET", int64(7), true}, []any{f.Command, f.Seq, f.AtReply})
}
