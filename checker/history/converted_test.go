package history

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// logOf writes events such as `a invoke acquire k "grant":"g1"`, split by semicolons,
// a millisecond apart. A type such as +ok stands for an invoke and that answer, and the key - for none.
func logOf(events string) string {
	var text strings.Builder
	ms := 0
	for event := range strings.SplitSeq(events, "; ") {
		words := strings.SplitN(event, " ", 5)
		types := []string{words[1]}
		if answer, both := strings.CutPrefix(words[1], "+"); both {
			types = []string{"invoke", answer}
		}
		for _, kind := range types {
			ms++
			fmt.Fprintf(&text, `{"time":%d000000,"process":%q,"type":%q,"f":%q`, ms, words[0], kind, words[2])
			if words[3] != "-" {
				fmt.Fprintf(&text, `,"key":%q`, words[3])
			}
			if len(words) > 4 {
				text.WriteString("," + words[4])
			}
			text.WriteString("}\n")
		}
	}
	return text.String()
}

const (
	g1 = ` "grant":"g1"`
	g2 = ` "grant":"g2"`
)

var slips = []struct {
	events string
	line   int
	says   string
}{
	{"a +ok lock k", 2, `did you mean "acquire"?`},
	{"a +ok tryLock k", 2, `did you mean "acquire"?`},
	{"a +ok acqire k", 2, `did you mean "acquire"?`},
	{"a +ok acquire k; a +ok renew k", 4, `did you mean "extend"?`},
	{"a +ok acquire k; a +ok keep_alive k", 4, `did you mean "extend"?`},
	{"a +ok acquire k; a +ok unlock k", 4, `did you mean "release"?`},
	{"a +ok acquire k; a +ok release_lock k", 4, `did you mean "release"?`},
	{"a +ok ship k", 2, "or leave the event out"},
	{"a +ok acquire k; a info start -", 4, `write "init"`},
	{"a fail exit -", 2, "cannot fail"},
	{"a info queued k", 2, "has invoked none"},
	{"a +ok write k", 3, `no "value.version"`},

	{"a +ok acquire -", 2, `no "key"`},
	{"a +ok acquire k" + g1 + "; a +ok release -" + g1, 4, `no "key"`},
	{`a +ok acquire - "lock":"k"`, 2, `has "lock" but no "key"`},
	{`a +ok acquire - "value":{"key":"k"}`, 2, `write it as "key", at the top level`},
	{`a +ok acquire k "grant_id":1`, 2, `has "grant_id" but no "grant"`},
	{`a +ok acquire k "grnat":1`, 2, `has "grnat" but no "grant"`},
	{`a +ok acquire k "fencingToken":1`, 3, `but no "token"`},
	{`a +ok acquire k "Value":{"token":1}`, 3, `has "value.token" but no "token"`},
	{`a +ok acquire k "wait":5000000`, 2, `"value":{"wait":…}`},
	{`a +ok acquire k "value":{"wait_ms":5}`, 2, "in nanoseconds"},
	{`a +ok acquire k "value":{"wait":-1}`, 2, "0 for a try"},
	{`a invoke acquire k "token":4; a ok acquire k`, 3, "put it on the acquire's ok"},
	{`a info init - "ttl":5000000`, 2, `"value":{"ttl":…}`},
	{`a info init - "value.ttl":5000000`, 2, `"value":{"ttl":…}`},
	{`a info init - "vaule":{"ttl":5000000}`, 2, `but no "value"`},
	{`a info init - "value":{"ttl":30000}`, 2, "is 30µs: write nanoseconds"},
	{`a info init - "value":{"caps":["renew"]}`, 2, `did you mean "renews"?`},

	{"a ok acquire k", 2, "has no invoke"},
	{"a info acquire k", 2, "has no invoke"},
	{"a +ok acquire k; a ok acquire k", 4, "has no invoke"},
	{"a invoke acquire k; b ok acquire k", 3, `the same "process"`},
	{"a invoke acquire k; a ok acquire K", 3, `line 2, give both the same "key"`},
	{"a invoke acquire k; a ok check k", 3, `line 2, give both the same "f"`},
	{"a invoke acquire k" + g1 + "; a ok acquire l" + g1, 3, `the same "key"`},
	{"a invoke acquire k; a invoke acquire k", 3, "line 2 is unanswered"},
	{"a invoke acquire k" + g1 + "; a invoke acquire l" + g1, 3, "line 2 is unanswered"},

	{"a invoke acquire k; a ok acquire k" + g1, 3, `the same "grant" (see line 2)`},
	{"a invoke acquire k" + g1 + "; a ok acquire k", 3, `the same "grant" (see line 2)`},
	{"a +ok acquire k" + g1 + "; a +fail release k", 4, `no "grant", but the acquire on line 3 has one`},
	{"a +ok acquire k; a +ok check k" + g1, 4, `names the grant "g1"`},
	{"a +ok acquire k" + g1 + "; a +ok extend k" + g2, 4, `names the grant "g2"`},
	{"a +ok acquire k" + g1 + "; b +ok release k" + g1, 4, `by "b"`},
	{"a +ok acquire k" + g1 + "; a +ok acquire l" + g1, 4, `is of the key "k"`},
	{"a +ok acquire k; b +ok release k", 5, `"b" has not asked for "k"`},
	{"a +ok acquire k; a +ok check K", 5, `"a" has not asked for "K"`},
	{"a +fail acquire k; a +ok check k", 5, "was not answered ok"},
	{"a invoke acquire k" + g1 + "; a +ok extend k" + g1, 4, "was not answered ok"},
	{"a +ok acquire k; a +ok acquire k; a +ok release k; a +ok release k", 8, "twice over"},

	{`a +fail acquire k "error":"dial tcp: Connection refused"`, 3, `found the lock busy, but its "error"`},
	{`a +fail acquire k "error":"context deadline exceeded"`, 3, `write the "type" info`},
	{`a +fail acquire k "error":"i/o timeout","value":{"wait":5}`, 3, `write the "type" info`},
	{`a +ok acquire k; a +fail extend k "error":"timed out"`, 5, "found the lock lost"},
	{`a +ok acquire k "error":"timeout","value":{"wait":5}`, 3, "succeeded"},
}

func TestAConvertedLogIsRefusedWithTheLineAndTheMend(t *testing.T) {
	for _, slip := range slips {
		_, _, err := readAll(header + logOf(slip.events))
		if err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("line %d: ", slip.line)) || !strings.Contains(err.Error(), slip.says) {
			t.Errorf("%s\ngot %v\nwant line %d and %s", slip.events, err, slip.line, slip.says)
		}
	}
}

func TestARunIsReadWhateverANewerVersionPutInIt(t *testing.T) {
	for _, slip := range slips {
		text := logOf(slip.events)
		if r, events, err := readAll(header + start + text); err != nil || len(events) != 1+strings.Count(text, "\n") || len(r.Notes()) > 0 {
			t.Errorf("%s: %d events, %v", slip.events, len(events), err)
		}
	}
}

func TestMisnamedRequiredFieldsAndTypesAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{`"time"`, `"timestamp"`, `has "timestamp" but no "time"`},
		{`"process"`, `"client_id"`, `has "client_id" but no "process"`},
		{`"process":"a"`, `"process":null`, `no "process": name the client`},
		{`"f"`, `"op"`, `has "op" but no "f"`},
		{`"type"`, `"tpye"`, `has "tpye" but no "type"`},
		{`"invoke"`, `"begin"`, `did you mean "invoke"?`},
		{`"invoke"`, `"busy"`, `did you mean "fail"?`},
		{`"invoke"`, `"Timeout"`, `did you mean "info"?`},
	} {
		_, _, err := readAll(header + strings.Replace(logOf("a invoke acquire k"), c[0], c[1], 1))
		if err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestSoundLogsAreReadWithANoteOnWhatDoesNotCount(t *testing.T) {
	const reentrant = `a info init - "value":{"caps":["Reentrant","shiny"]}; `
	for _, c := range [][2]string{
		{"a +ok acquire k; b +fail acquire k; a +ok check k; a +ok extend k; a +ok release k; b invoke acquire k"},
		{"a invoke acquire k; a invoke acquire l; a ok acquire l; a ok acquire k"},
		{"a invoke acquire k" + g1 + "; a invoke acquire k" + g2 + "; a info queued k" + g2 + "; a ok acquire k" + g1},
		{"a +fail acquire k; a +ok acquire k" + g1 + "; a +ok release k" + g1 + "; b +ok acquire k; b +ok release k"},
		{"a +ok acquire k" + g1 + "; b +ok acquire l" + g1 + "; a +ok release k" + g1 + "; a +ok acquire l" + g1},
		{"a +ok acquire k" + g1 + "; a +ok release k" + g1 + "; a +fail release k" + g1 + "; a +ok extend k" + g1},
		{"a +info acquire k; a +ok release k; b +fail acquire k; b +fail release k"},
		{"a +ok acquire k; b +fail release k"},
		{"a invoke acquire k; a info exit -; a +ok acquire k"},
		{"a +ok acquire k; a +fail check k; a +ok acquire k; a +ok release k; a +fail release k"},
		{reentrant + "a +ok acquire k; a +ok acquire k; a +ok release k; a +ok check k; a +ok release k"},
		{`a +fail acquire k "error":"held by b"; a +info acquire k "error":"timeout"; a +fail acquire network "error":"network is taken"`},
		{`a +fail acquire k "error":"Lock wait timeout exceeded","value":{"wait":9223372036854775807}`},
		{`a +ok acquire k; a +ok read k; a +ok write k "value":{"n":1,"version":1}`},

		{"b +fail acquire k; a +ok check k; a +ok release k; b +ok acquire k", "the check on line 4 is about a hold from before the log begins"},
		{"a +ok acquire k; a +ok acquire k", `on line 5, "a" is granted "k" again`},
		{`a info init - "value":{"ttl":1000000000}; a +ok acquire k; b +fail acquire k`, `"b" has no TTL`},
		{`a +ok acquire k "host":"h","lock":"{\"grnat\":","trace":{"grnat":[{"a":1}]},"value":{"why":{"wiat":1}}`, `ignored fields: "host", "lock", "trace", "value.why"`},
		{`a +ok acquire k "value":{"ttl":1000000000}`, `ignored fields: "value.ttl"; a TTL counts only`},
		{`a +ok acquire k "a":1,"b":1,"c":1,"d":1,"e":1,"g":1,"h":1,"i":1,"j":1`, `ignored fields: "a", "b", "c", "d", "e", "g", "h", "i", and more`},
	} {
		r, _, err := readAll(header + logOf(c[0]))
		if notes := strings.Join(r.Notes(), "\n"); err != nil || !strings.HasPrefix(notes, c[1]) || c[1] == "" && notes != "" {
			t.Errorf("%s\ngot %v and the notes %q, want %q", c[0], err, notes, c[1])
		}
	}
}

func TestALogIsTheSameHoweverItWasSaved(t *testing.T) {
	clean := header + logOf(`a info init - "value":{"ttl":1000000000}; a +ok acquire k`+g1+"; a +ok release k"+g1)
	capitals := strings.NewReplacer(`"key"`, `"Key"`, `"grant"`, `"GRANT"`, `"value"`, `"Value"`, `"ttl"`, `"TTL"`, "acquire", "Acquire", `"ok"`, `"OK"`)
	_, want, _ := readAll(clean)
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), capitals.Replace(clean), strings.ReplaceAll(clean, `":`, `" : `), clean + "\n \n",
	} {
		if r, got, err := readAll(text); err != nil || len(got) != 5 || !reflect.DeepEqual(got, want) || len(r.Notes()) > 0 {
			t.Errorf("%s\ngot %+v, %v", text, got, err)
		}
	}
}

func BenchmarkNextOfAConvertedLog(b *testing.B) {
	const events = "a +ok acquire k" + g1 + "; a +ok check k" + g1 + "; a +ok release k" + g1
	var text strings.Builder
	round := strings.NewReplacer(`:1000000`, ":0", `:2000000`, ":0", `:3000000`, ":0", `:4000000`, ":0", `:5000000`, ":0", `:6000000`, ":0").Replace(logOf(events))
	for i := 0; i < b.N; i += 6 {
		text.WriteString(strings.ReplaceAll(round, "g1", fmt.Sprint("g", i)))
	}
	r, err := NewReader(strings.NewReader(header + text.String()))
	b.ResetTimer()
	for e, n := new(Event), 0; n < b.N && err == nil; n++ {
		err = r.Next(e)
	}
	if err != nil {
		b.Fatal(err)
	}
}
