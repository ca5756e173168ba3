package resp

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/lockpick/lockpick/internal/traffic"
)

// secrecy says how much of a command's reply must be hidden.
type secrecy int

const (
	noSecrets    secrecy = iota
	namedSecrets         // the values of settings such as requirepass, and whatever an error quotes
	allSecret            // every string
)

// secretSetting matches requirepass, masterauth, auth-pass, sentinel-pass, tls-key-file-pass and their kin.
var secretSetting = regexp.MustCompile(`(?i)^[\w.-]{0,40}(pass|password|auth|secret)$`)

// hideSecrets returns a command's arguments without its passwords.
func hideSecrets(name string, args [][]byte) [][]byte {
	hidden := []byte(traffic.Hidden)
	upTo := func(n int) [][]byte {
		if n >= len(args) {
			return args
		}
		return append(args[:n:n], hidden)
	}
	switch name {
	case "AUTH":
		return upTo(1)
	case "ACL":
		return upTo(3) // The subcommand and the user's name come first.
	case "HELLO", "MIGRATE":
		for i, arg := range args {
			if word := upper(arg); word == "AUTH" || word == "AUTH2" {
				return upTo(i + 1)
			}
		}
		return args
	}
	shown := slices.Clone(args)
	for i := 2; i < len(args); i++ {
		if secretSetting.Match(args[i-1]) {
			shown[i] = hidden
		}
	}
	return shown
}

// openingQuote does not match the apostrophe of a word such as "can't".
var openingQuote = regexp.MustCompile("\\B['`\"]")

// withoutEcho cuts an error short where it starts to repeat a command that may have a password.
func withoutEcho(text []byte, s secrecy) []byte {
	text, _, _ = bytes.Cut(text, []byte(", with args beginning with"))
	if s != noSecrets {
		if at := openingQuote.FindIndex(text); at != nil {
			return append(text[:at[0]:at[0]], traffic.Hidden...)
		}
	}
	return text
}
