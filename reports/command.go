package reports

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellLine spells words so that a shell would read them back unchanged.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

// CommandLine spells a lockpick command for a shell.
func CommandLine(args ...string) string {
	return ShellLine(append([]string{"lockpick"}, args...)...)
}
