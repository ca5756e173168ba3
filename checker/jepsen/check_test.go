package jepsen

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/models"
)

// script writes "0 invoke write 3; 0 ok write 3" as EDN, one event a line.
func script(text string) string {
	var edn strings.Builder
	for event := range strings.SplitSeq(text, "; ") {
		w := append(strings.SplitN(event, " ", 4), "nil")
		fmt.Fprintf(&edn, "{:process %s, :type :%s, :f :%s, :value %s}\n", w[0], w[1], w[2], w[3])
	}
	return edn.String()
}

func judge(t *testing.T, text, model, initial string) (checker.Result, *checker.Report) {
	t.Helper()
	report, err := Check(strings.NewReader(text), model, initial, models.DefaultBudget())
	if err != nil {
		t.Fatalf("%v in:\n%.500s", err, text)
	}
	return report.Properties[checker.Linearizable], report
}

var twoHolders = script("0 invoke acquire; 0 ok acquire; 1 invoke acquire; 1 ok acquire")

func spellings() map[string]string {
	json := strings.NewReplacer(":process", `"process":`, ":type", `"type":`, ":f", `"f":`, ":value", `"value":`,
		":invoke", `"invoke"`, ":ok", `":ok"`, ":acquire", `"acquire"`, "nil", "null").Replace(twoHolders)
	return map[string]string{
		"lines":      twoHolders,
		"vector":     "[" + twoHolders + "]",
		"list":       "; about {this\n(" + twoHolders + ") ; the end",
		"one line":   "[" + strings.ReplaceAll(twoHolders, "\n", "") + "]",
		"records":    strings.ReplaceAll(twoHolders, "{", "#jepsen.history.Op{"),
		"windows":    "\ufeff" + strings.ReplaceAll(twoHolders, "\n", "\r\n"),
		"old mac":    strings.ReplaceAll(twoHolders, "\n", "\r"),
		"capitals":   strings.NewReplacer(":process", ":Process", ":ok", ":OK", ":acquire", ":Acquire").Replace(twoHolders),
		"pretty":     strings.ReplaceAll(twoHolders, ",", " ; why\n"),
		"nested":     strings.ReplaceAll(twoHolders, "}", ` :error {:via [#object[a.B 0x1 "}\"\n"] #{1 \]} ##Inf] #_ :gone :at (1/2)}}`),
		"nemesis":    `{:process :nemesis :type :info :f :start :value {"n1" #{"n2"}}}` + twoHolders,
		"json":       json,
		"json array": "[" + strings.ReplaceAll(strings.TrimSpace(json), "\n", ",\n") + "]",
	}
}

func TestEverySpellingIsRead(t *testing.T) {
	for name, text := range spellings() {
		if got, report := judge(t, text, "mutex", ""); got.Verdict != checker.Refuted || len(got.Witness.Events) != 4 || report.Notes != nil {
			t.Errorf("%s: %+v, notes %v", name, got, report.Notes)
		}
	}
}

func TestACutAnywhereInTheLastEventIsNoted(t *testing.T) {
	for _, name := range []string{"lines", "vector", "records", "nested", "json", "json array"} {
		text := strings.TrimRight(spellings()[name], "]\n")
		for end := strings.LastIndex(text, "\n") + 2; end < len(text); end++ {
			got, report := judge(t, text[:end], "mutex", "")
			if got.Verdict != checker.Upheld || !strings.Contains(fmt.Sprint(report.Notes), "middle of line 4") {
				t.Fatalf("%s: %s, notes %v", text[:end], got.Verdict, report.Notes)
			}
		}
	}
	if _, report := judge(t, "["+twoHolders, "mutex", ""); len(report.Notes) != 1 {
		t.Errorf("an open list has the notes %v", report.Notes)
	}
}

func TestLinesAreCountedAcrossRefills(t *testing.T) {
	const rounds = 15_000
	text := strings.Repeat(script("0 invoke acquire; 0 ok acquire; 0 invoke release; 0 ok release")+"; a comment\n", rounds) + twoHolders
	if got, _ := judge(t, text, "mutex", ""); got.Witness == nil || got.Witness.Events[0].Line != 5*rounds+1 {
		t.Errorf("got %+v", got.Witness)
	}
}

func TestRules(t *testing.T) {
	const mutex, register = "mutex", "cas-register"
	for _, c := range []struct {
		model, initial, events string
		legal                  bool
	}{
		{mutex, "", "0 invoke release; 0 fail release", true},
		{mutex, "", "0 invoke release; 0 ok release", false},
		{mutex, "held", "0 invoke release; 0 ok release", true},
		{mutex, "", "0 invoke acquire; 0 info acquire; 1 invoke release; 1 ok release", true},
		{mutex, "", "0 invoke acquire [:a nil]; 0 ok acquire; 1 invoke acquire [:b nil]; 1 ok acquire", true},
		{register, "0", "0 invoke read; 0 ok read 0; 0 invoke read; 0 ok read nil", true},
		{register, "nil", "0 invoke read; 0 ok read 0", false},
		{register, "", "0 invoke read; 0 ok read 0", false},
		{register, "", "0 invoke cas [0 1]; 0 ok cas [0 1]", false},
		{register, "", "0 invoke cas [nil 1]; 0 ok cas [nil 1]", true},
		{register, "nil", "0 invoke cas [nil 1]; 0 ok cas [nil 1]", true},
		{register, "1e308", "0 invoke read; 0 ok read 10.0E307", true},
		{register, "1e308", "0 invoke read; 0 ok read 1e307", false},
		{register, "word", `0 invoke read; 0 ok read "word"`, true},
		{register, `{"a":1}`, `0 invoke read; 0 ok read {"a" 1N}`, true},
		{register, "", "0 invoke write {:a 1 :b #{1 2}}; 1 invoke read; 1 ok read {:b #{2 1}, :a 1}", true},
		{register, "", `0 invoke write 1; 1 invoke read; 1 ok read "1"`, false},
		{register, "", "0 invoke write 1; 0 fail write 1; 1 invoke read; 1 ok read 1", false},
		{register, "0", "0 invoke write [1 5]; 0 ok write [1 5]; 0 invoke read [2 nil]; 0 ok read [2 0]", true},
		{register, "0", "0 invoke write [1 5]; 0 ok write [1 5]; 0 invoke read [1 nil]; 0 ok read [1 0]", false},
		{register, "0", "0 invoke write [1 5]; 0 ok write [1 5]; 0 invoke cas [2 [0 1]]; 0 ok cas [2 [0 1]]", true},
		{register, "0", "0 invoke write [1 5]; 0 ok write [1 5]; 0 invoke read; 0 ok read [2 0]", false},
	} {
		if got, _ := judge(t, script(c.events), c.model, c.initial); got.Verdict != map[bool]checker.Verdict{true: checker.Upheld, false: checker.Refuted}[c.legal] {
			t.Errorf("%+v: %s", c, got.Verdict)
		}
	}
}

func TestLongValuesAreKeptShortAndApart(t *testing.T) {
	nested := func(gap, last string) string {
		return strings.Repeat("#a ["+gap, 40) + `"` + strings.Repeat("é", 1000) + last + `"` + strings.Repeat("]", 40)
	}
	v := newValues()
	of := func(text string) id { return v.of([]byte(text), ednBytes) }
	if a, same, other := of(nested("", "a")), of(nested(" ", "a")), of(nested("", "b")); a != same || a == other {
		t.Errorf("got the ids %d, %d and %d", a, same, other)
	}
	for _, texts := range []map[string]id{v.byText, v.ednIDs} {
		for text := range texts {
			if len(text) > maxText {
				t.Fatalf("%d bytes were kept", len(text))
			}
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	first := script("0 invoke read")
	for text, want := range map[string]string{
		"":                            "line 1: the history ends without any operation",
		"[]":                          "line 1: the history ends without any operation",
		"\r\n\r; why\r\n\noops\rmore": `line 5: found "oops" where`,
		strings.Repeat(" ", maxEvent) + "\r\noops":        `line 2: found "oops"`,
		first + "{:error [1\r":                            "line 2: malformed event",
		"\xff\xfe{\x00":                                   "line 1: this is not UTF-8",
		first + script("1 invoke write \"\xe9\""):         "line 2: this is not UTF-8",
		first + "oops":                                    `line 2: found "oops"`,
		first + script("0 invoke add 1"):                  `line 2: unknown :f "add"`,
		first + script("1 ok read"):                       "line 2: process 1 completes a :read that it has not invoked",
		first + script("0 ok write 1"):                    "line 2: process 0 completes a :write",
		first + script("0 done read"):                     "line 2: :type is",
		first + script("1 invoke cas 1"):                  "line 2: a :cas needs",
		first + "{:type :ok}":                             "line 2: the event has no :process",
		first + "{:type}":                                 "line 2: found '}'",
		first + "{:error [1\n" + first:                    "line 2: malformed event",
		first + "{:error \"a\n" + first + "{":             "line 2: malformed event",
		first + `{"type": ok}`:                            `line 2: "ok" is not a JSON value`,
		"[" + first + "]" + first:                         "line 2: there is more",
		first + "{:a " + strings.Repeat("[", 200):         "line 2: values nest deeper",
		first + strings.Repeat("#_", 200):                 "line 2: values nest deeper",
		first + `{:a "` + strings.Repeat("x", 2*maxEvent): "line 2: the event is longer",
		script("0 invoke read [1 2]; 0 ok read [1 2]"):    "line 1: the :value may be a pair or",
		script("0 invoke read [1 nil]; 0 ok read [2 2]"):  "line 2: the :value [2 2] is no tuple with the key 1",
		`{"format":"lockpick","version":1}`:               "line 1: this is a Lockpick history",
	} {
		if _, err := Check(strings.NewReader(text), "cas-register", "", models.DefaultBudget()); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.200q: got %v, want %s", text, err, want)
		}
	}
}

func TestWitnessBlamesAFailedRelease(t *testing.T) {
	got, _ := judge(t, script(`0 invoke acquire; 0 ok acquire; 0 invoke release; 0 fail release nil :error "no lease"; `+
		"1 invoke acquire; 1 ok acquire"), "mutex", "")
	if want := `process 0's release failed with "no lease" (line 4)`; !strings.Contains(got.Witness.Summary, want) {
		t.Errorf("got %q, want %q in it", got.Witness.Summary, want)
	}
}

func TestWitnessSuggestsAnInitialValueOnlyWhereOneCouldHelp(t *testing.T) {
	const readsZero = "1 invoke read; 1 ok read 0"
	for events, want := range map[string]bool{readsZero: true, "0 invoke write 1; 0 ok write 1; " + readsZero: false} {
		if got, _ := judge(t, script(events), "cas-register", ""); strings.Contains(got.Witness.Summary, "--initial") != want {
			t.Errorf("%s: %s", events, got.Witness.Summary)
		}
	}
}

// TestPublicHistories reads a folder laid out as Knossos's data is: MODEL/good|bad/*.edn.
func TestPublicHistories(t *testing.T) {
	dir := os.Getenv("LOCKPICK_HISTORIES")
	if dir == "" {
		t.Skip("LOCKPICK_HISTORIES names no folder") // no install provides it, so this is not testenv.Need
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*", "*.edn"))
	if len(paths) == 0 {
		t.Fatalf("no histories in %s: %v", dir, err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		folder := filepath.Dir(path)
		want := map[string]checker.Verdict{"good": checker.Upheld, "bad": checker.Refuted}[filepath.Base(folder)]
		model := filepath.Base(filepath.Dir(folder))
		initial := map[string]string{"cas-register": "0"}[model] // as Knossos's own tests start these files
		if got, _ := judge(t, string(text), model, initial); got.Verdict != want {
			t.Errorf("%s is %s, want %s", path, got.Verdict, want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, text := range spellings() {
		f.Add(text, "")
	}
	f.Add(script(`0 invoke cas [1 [#{1.0} #a {"b" \c}]]; 0 ok cas; 1 invoke read [1 nil]; 1 ok read [1 2]`), "[1 #_2 :a]")
	f.Fuzz(func(t *testing.T, text, initial string) {
		for _, model := range Models() {
			report, err := Check(strings.NewReader(text), model, initial, models.DefaultBudget())
			if err != nil && !strings.HasPrefix(err.Error(), "line ") && !strings.HasPrefix(err.Error(), "the initial value") {
				t.Errorf("%v names no line", err)
			}
			if err == nil && report.Events == 0 {
				t.Error("a verdict on no events")
			}
		}
	})
}
