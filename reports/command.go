package reports

import (
	"fmt"
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellLine spells words so that a shell would read them back unchanged.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func quote(word string) string {
	switch {
	case plainWord.MatchString(word):
		return word
	case clean(word) != word:
		// A report shows no line break or tab, so printf has to put them back.
		return `"$(printf %b ` + quote(escaped(word)) + `)"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// escaped spells a word in printable ASCII, for printf's %b.
func escaped(word string) string {
	var text strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\\' {
			fmt.Fprintf(&text, `\0%03o`, b)
		} else {
			text.WriteByte(b)
		}
	}
	return text.String()
}

// CommandLine spells a lockpick command for a shell.
func CommandLine(args ...string) string { return ShellLine(append([]string{"lockpick"}, args...)...) }

// RunCommand spells the command that runs a scenario.
func RunCommand(scenario string, flags ...string) string {
	if strings.HasPrefix(scenario, "-") {
		scenario = "./" + scenario // Otherwise it would be read as a flag.
	}
	return CommandLine(append([]string{"run", scenario}, flags...)...)
}

// serverFlags looks only at the end of a rerun command, since a driver may have flags of the same names.
var serverFlags = regexp.MustCompile(`((?: --runtime \w+| --image [\w@=:./-]+)*)(?: --seed=\S+)?$`)

// TwinCommand runs the twin scenario on the kind of servers that this run had.
func (r *Run) TwinCommand() string {
	return RunCommand(r.Twin) + serverFlags.FindStringSubmatch(r.Command)[1]
}
