package backend

import (
	"os"
	"regexp"
	"strings"
)

// usersOwn matches the variables by which PostgreSQL's and MySQL's programs find, or configure, the user's own server.
var usersOwn = regexp.MustCompile(`^(PG(HOST|PORT|DATA|DATE|USER|PASS|SERVICE|SYSCONF|OPTIONS|APPNAME|SSL|REQUIRE|KRB|GSS|` +
	`CHANNEL|CONNECT|CLIENT|TARGET|LOAD|TZ|GEQO|MIN|MAX)|MYSQL_(HOST|TCP_PORT|UNIX_PORT|PWD|HOME|GROUP_SUFFIX)$|MARIADB_(HOST|HOME)$)`)

// ForgetUsersServers removes those from this process, and so from every client and server that it starts.
func ForgetUsersServers() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); usersOwn.MatchString(name) {
			_ = os.Unsetenv(name) // It cannot fail on Unix.
		}
	}
}
