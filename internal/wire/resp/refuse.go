package resp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// errorSet has a bit for each of errorLines, in order.
type errorSet uint8

const (
	readOnly errorSet = 1 << iota
	outOfMemory
	noScript
	loading
	busy
	misconfigured
	noReplicas
	masterDown

	anyError = ^errorSet(0)
	// stopsWrites are the errors that a script meets only at its first write.
	stopsWrites = readOnly | outOfMemory | misconfigured | noReplicas
	ofWrite     = readOnly | loading | busy | misconfigured | noReplicas
)

// errorLines are the words of Redis 7. Each starts with the error's name.
var errorLines = [...]string{
	"READONLY You can't write against a read only replica.",
	"OOM command not allowed when used memory > 'maxmemory'.",
	"NOSCRIPT No matching script. Please use EVAL.",
	"LOADING Redis is loading the dataset in memory",
	"BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.",
	"MISCONF Errors writing to the AOF file: No space left on device",
	"NOREPLICAS Not enough good replicas to write.",
	"MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.",
}

// clusterErrors are those that only a node of a cluster gives. It does so before it runs any script.
var clusterErrors, clusterLines = []string{"CLUSTERDOWN", "TRYAGAIN"}, []string{
	"CLUSTERDOWN The cluster is down", "TRYAGAIN Multiple keys request during rehashing of slot",
}

// errorNames has the names in each set, so that commands can share them.
var errorNames = func() (names [1 << len(errorLines)][]string) {
	for set := range names {
		for i, line := range errorLines {
			if name, _, _ := strings.Cut(line, " "); set&(1<<i) != 0 {
				names[set] = append(names[set], name)
			}
		}
	}
	return names
}()

const (
	// rejected lacks its key. Like any refusal, that dooms an open transaction.
	// An unknown command would do so on Redis, but not on miniredis.
	rejected = "*1\r\n$3\r\nGET\r\n"
	// discard does what a refused EXEC does: it ends the transaction, and forgets the watched keys.
	discard = "*1\r\n$7\r\nDISCARD\r\n"
)

func (d *decoder) Refuse(request *traffic.Command, _ []byte, with string) (substitute []byte, ok bool) {
	lines := append(errorLines[:], clusterLines...)
	which := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, strings.ToUpper(with)+" ") })
	if which < 0 || len(d.pending) == 0 {
		return nil, false
	}
	c, line, instead := d.pending[len(d.pending)-1], lines[which], rejected
	switch {
	case &c.Command != request:
		return nil, false
	case c.Name == "MULTI", c.Name == "DISCARD", c.Name == "RESET", c.Shape == clientReply:
		// The client may have sent more commands already, which count on these.
		return nil, false
	case c.Name == "EXEC":
		line, instead = "EXECABORT Transaction discarded because of: "+line, discard
	case c.script != nil && c.script.errors&(1<<which) != 0:
		line += fmt.Sprintf(" script: %s, on @user_script:%d.", c.script.sha, c.script.writesAt)
	}
	c.refusal = []byte("-" + line + "\r\n")
	return []byte(instead), true
}
