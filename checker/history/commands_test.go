package history

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// longRun records a run that keeps only its first commands.
type longRun struct {
	*Recorder
	history, spool bytes.Buffer
	seq            int64
}

func newLongRun(kept int64) *longRun {
	r := &longRun{}
	r.Recorder = NewRecorder(&r.history, Header{})
	r.SetAside(kept, &r.spool)
	r.Record(begin)
	return r
}

func (r *longRun) half(client string, t Type, seq int64) {
	r.Record(Event{Process: client, Type: t, F: Command, Value: Value{Name: "SET", Seq: Count(seq)}})
}

func (r *longRun) commands(client string, n int) {
	for range n {
		r.seq++
		r.half(client, Invoke, r.seq)
		r.half(client, OK, r.seq)
	}
}

// anchor records an event that is no command.
func (r *longRun) anchor(clients ...string) Anchor {
	r.Note(Step, Value{}, nil)
	return Anchor{Line: r.next - 1 + firstEvent, Clients: clients}
}

// restored returns the numbers of the commands in the finished history, with a 0 for each other event.
func (r *longRun) restored(t *testing.T, anchors ...Anchor) (order []int64) {
	require.NoError(t, r.Flush())
	var out bytes.Buffer
	require.NoError(t, Restore(&out, bytes.NewReader(r.history.Bytes()), bytes.NewReader(r.spool.Bytes()), anchors))
	_, events, err := readAll(out.String())
	require.NoError(t, err)
	open := map[int64]bool{}
	for i, e := range events {
		require.EqualValues(t, i, e.Index)
		require.GreaterOrEqual(t, e.Time, events[max(0, i-1)].Time)
		if e.Type == OK {
			require.True(t, open[int64(e.Value.Seq)], "a reply without its request")
			delete(open, int64(e.Value.Seq))
			continue
		}
		if order = append(order, int64(e.Value.Seq)); e.F == Command {
			open[int64(e.Value.Seq)] = true
		}
	}
	require.Empty(t, open, "requests without their replies")
	return order
}

func numbers(first, last int64) (all []int64) {
	for n := first; n <= last; n++ {
		all = append(all, n)
	}
	return all
}

var other = []int64{0}

func TestWithNoAnchorOnlyTheFirstCommandsAreKept(t *testing.T) {
	r := newLongRun(2)
	r.commands("a", 1)
	r.half("a", Invoke, 2)
	r.seq++
	r.commands("b", 50)
	r.half("a", OK, 2)
	r.anchor()
	require.Equal(t, []int64{0, 1, 2, 0}, r.restored(t))
	require.Equal(t, 100, bytes.Count(r.spool.Bytes(), []byte("\n")))
}

func TestCommandsNearAnAnchorAreRestored(t *testing.T) {
	r := newLongRun(1)
	r.commands("a", 50)
	r.commands("b", 50)
	anchor := r.anchor("a")
	r.commands("b", 50)
	r.anchor()
	r.commands("a", 50)
	require.Equal(t, slices.Concat(other, numbers(1, 1), numbers(39, 50), numbers(89, 100), other, numbers(101, 112), other, numbers(151, 162)),
		r.restored(t, anchor), "twelve of its client's and twelve of anyone's, on each side")
}

func TestAnchorsBeforeAndAfterTheSpool(t *testing.T) {
	r := newLongRun(1)
	before := r.anchor("a")
	r.commands("a", 100)
	after := r.anchor("a", "silent")
	require.Equal(t, slices.Concat(other, other, numbers(1, 13), numbers(89, 100), other), r.restored(t, before, after, after))
}

func TestACommandIsRestoredWholeIfEitherHalfIsNear(t *testing.T) {
	r := newLongRun(0)
	r.seq++
	r.half("b", Invoke, 1)
	r.commands("a", 50)
	anchor := r.anchor()
	r.half("b", OK, 1)
	require.Equal(t, slices.Concat(other, numbers(1, 1), numbers(40, 51), other), r.restored(t, anchor))
}

func TestASpoolThatCannotBeWrittenFailsTheFlush(t *testing.T) {
	r := newLongRun(0)
	r.SetAside(0, writerFunc(func([]byte) (int, error) { return 0, bytes.ErrTooLarge }))
	r.commands("a", 1)
	require.ErrorIs(t, r.Flush(), bytes.ErrTooLarge)
}

func TestAConvertedLogMayHaveCommands(t *testing.T) {
	_, events, err := readAll(header + `{"time":1,"process":"a","type":"invoke","f":"command","value":{"node":1,"name":"SET","text":"SET k"}}
{"time":2,"process":"a","type":"invoke","f":"command","value":{"node":1,"name":"GET"}}
{"time":3,"process":"a","type":"fail","f":"command","value":{"node":1,"name":"SET"},"error":"connection timed out"}
{"time":4,"process":"b","type":"ok","f":"command"}
{"time":5,"process":"a","type":"info","f":"init","value":{"name":{"first":"A"}}}
`)
	require.NoError(t, err)
	require.Len(t, events, 5)
	require.Equal(t, Value{Node: "1", Name: "SET", Text: "SET k"}, events[0].Value)
}

func TestALogsOwnFieldsMayHaveTheNamesOfACommands(t *testing.T) {
	r, err := NewReader(strings.NewReader(`{"format":"` + Format + `","version":1}
{"time":1,"process":"a","type":"invoke","f":"acquire","key":"k","value":{"reply":"OK","seq":"x-1","push":1,"routine":{},"node":7,"name":[1]}}
`))
	require.NoError(t, err)
	require.NoError(t, r.Next(new(Event)))
}
