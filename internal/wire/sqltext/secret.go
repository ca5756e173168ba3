package sqltext

import (
	"slices"
	"strings"
)

var passwordWords = []string{"passw", "pwd", "identified", "secret", "authentication", "encrypt", "decrypt", "crypt("}

// MentionsPassword reports whether any text or bytes have a word that goes with passwords,
// or a URL with credentials. It errs towards yes.
func MentionsPassword(text string) bool {
	lower := strings.ToLower(text)
	if _, rest, ok := strings.Cut(lower, "://"); ok && strings.Contains(rest, "@") {
		return true
	}
	return slices.ContainsFunc(passwordWords, func(w string) bool { return strings.Contains(lower, w) })
}

// holdsPassword tells a connection string, a statement or a document that mentions
// a password from a mere key that does, such as 'reset-password:7'.
func holdsPassword(value string) bool {
	return strings.ContainsAny(strings.Trim(value, `'"`), " \t\n=@'\"") && MentionsPassword(value)
}

// namesAccount reports whether two words begin a statement in which any string may be a password.
func namesAccount(previous, word string) bool {
	switch word {
	case "USER", "ROLE", "GROUP", "SERVER", "SUBSCRIPTION":
		return previous == "CREATE" || previous == "ALTER" || previous == "REPLACE"
	}
	return false
}

// setsPasswords reports whether statements with this first word can set up accounts or replication.
func setsPasswords(first string) bool {
	switch first {
	case "CREATE", "ALTER", "SET", "GRANT", "CHANGE", "START", "CLONE":
		return true
	}
	return false
}
