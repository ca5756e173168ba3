package backend

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ErrSetting marks a server that would not start with the user's settings.
var ErrSetting = errors.New("the server rejected its settings")

var (
	settingName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,99}$`)
	wordBreak   = regexp.MustCompile(`([a-z])([A-Z])|[-_.]`)

	// A setting with one of these words anywhere names an address, or code for the server to run or to load.
	anywhere = strings.Fields(`addr address addresses bind listen port ports host hosts ip url urls endpoint endpoints socket unixsocket
		advertise announce join replicaof slaveof conninfo peers datadir basedir tmpdir directory directories dirname
		include command library libraries module loadmodule plugin plugins wsrep daemonize chroot
		telemetry watches checks cloud discovery tracing dsn`)
	// One that ends in these names a file or a user.
	atTheEnd = regexp.MustCompile(`(dir|file|filename|path|location|user|group|logfile)$`)
)

// HelperOf splits the name of a setting that is meant for a helper, such as db.max_connections.
func (s Spec) HelperOf(setting string) (helper, name string) {
	if helper, name, found := strings.Cut(setting, "."); found && slices.Contains(s.Helpers, helper) {
		return helper, name
	}
	return "", setting
}

// CheckSetting refuses a setting that is more than a name and a value, or that would move a server's address, user or files.
func (s Spec) CheckSetting(setting, value string) error {
	_, name := s.HelperOf(setting)
	if !settingName.MatchString(name) {
		return fmt.Errorf("%.60q cannot name a setting: use letters, digits, dots, dashes and underscores, with no dashes in front", setting)
	}
	if len(value) > 1000 || strings.ContainsFunc(value, unicode.IsControl) || strings.HasPrefix(value, "--") || strings.HasSuffix(value, `\`) {
		return fmt.Errorf("the value of the setting %s must be one line of up to 1,000 bytes, and no option", setting)
	}
	words := strings.Fields(strings.ToLower(wordBreak.ReplaceAllString(name, "$1 $2")))
	moves := atTheEnd.MatchString(words[len(words)-1]) || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(anywhere, word) })
	if moves || s.Fixed != nil && s.Fixed(strings.Join(words, "-")) {
		return fmt.Errorf("the setting %s is refused: Lockpick chooses the servers' addresses, users and files, and lets them load and reach nothing else", setting)
	}
	return nil
}
