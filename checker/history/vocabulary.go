package history

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// vocabulary lists words of the format, each with what other logs call it.
// It only words errors: a guess never decides how an event is read.
type vocabulary []struct{ word, synonyms string }

var funcWords = vocabulary{
	{string(Acquire), "lock trylock tryacquire obtain take get grant claim enter request set setnx acquired locked"},
	{string(Check), "held isheld holds islocked valid isvalid validate verify guard owned"},
	{string(Extend), "renew renewal renewed refresh keepalive heartbeat prolong touch reacquire extended"},
	{string(Release), "unlock free drop leave delete del revoke unlocked released"},
	{string(Init), "boot startup connect config"},
	{string(Exit), "crash crashed kill killed die died shutdown"},
}

var typeWords = vocabulary{
	{string(Invoke), "call start begin request send sent attempt"},
	{string(OK), "okay success succeeded done granted acquired held released true"},
	{string(Fail), "failed failure busy denied refused rejected lost false"},
	{string(Info), "error err timeout unknown exception"},
}

var fieldWords = vocabulary{
	{"time", "t ts timestamp at date datetime when"},
	{"process", "client proc pid owner worker thread node host instance"},
	{"type", "status result outcome phase"},
	{"f", "op operation action call verb func function method event"},
	{"key", "lock name resource path mutex"},
	{"grant", ""},
	{"token", "fence fencing fencingtoken"},
	{"value", ""},
	{"value.wait", "maxwait waittime"},
	{"value.ttl", "lease leasetime expiry"},
	{"value.bound", ""},
	{"value.caps", "capabilities"},
	{"value.n", ""},
	{"value.permits", ""},
	{"value.mode", ""},
}

// capWords are the caps that bear on a verdict.
var capWords = vocabulary{
	{"token", "fencing"}, {"renews", "renewing renewal autorenew watchdog"}, {"reentrant", "recursive"},
	{"fair", "fifo"}, {"try", "trylock"}, {"lockless", ""}, {"connection", ""},
	{"counting", "semaphore"}, {"shared", "readwrite rw"},
}

// maxWord is longer than anything that could be a slip for one of the words.
const maxWord = 40

// meant returns the word that text most likely stands for, or "".
func (v vocabulary) meant(text string) string {
	if len(text) > maxWord {
		return ""
	}
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
	for _, suffix := range []string{"", "id", "name", "lock", "ns", "ms", "s", "millis", "seconds"} {
		stem := strings.TrimSuffix(letters, suffix)
		for _, entry := range v {
			if misspells(stem, strings.TrimPrefix(entry.word, inValue)) || slices.Contains(strings.Fields(entry.synonyms), stem) {
				return entry.word
			}
		}
	}
	return ""
}

// misspells reports whether text is word, but for one wrong letter or two swapped.
// A short word has too many neighbours for that.
func misspells(text, word string) bool {
	if len(word) < 4 || len(text) < 3 {
		return text == word
	}
	distance := levenshtein.ComputeDistance(text, word)
	return distance <= 1 || distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(text))), slices.Sorted(slices.Values([]byte(word))))
}

// hint suggests a word for text, to end an error with.
func (v vocabulary) hint(text string) string {
	if word := v.meant(text); word != "" {
		return fmt.Sprintf("; did you mean %q?", word)
	}
	return ""
}
