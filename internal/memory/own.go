package memory

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
)

var anonymous = regexp.MustCompile(`(?m)^RssAnon:\s*(\d+) kB`)

// Own returns the resident memory of some processes, less the files that they share with others.
// It is zero where the system does not say.
func Own(root fs.FS, pids []int) (own Room) {
	for _, pid := range pids {
		status, _ := fs.ReadFile(root, fmt.Sprintf("proc/%d/status", pid)) // It may have exited.
		if found := anonymous.FindSubmatch(status); found != nil {
			kibibytes, _ := strconv.ParseUint(string(found[1]), 10, 64)
			own += Room(kibibytes << 10)
		}
	}
	return own
}
