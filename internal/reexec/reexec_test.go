package reexec_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/lockpick/lockpick/internal/reexec"
)

func init() {
	reexec.Play("echo", func(args []string) int {
		fmt.Printf("%s %q", os.Args[1], args)
		return 7
	})
}

func TestRoleRunsFromAnyFolderWithNoPath(t *testing.T) {
	argv := reexec.Command("echo", "a b", "-c")
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH="}
	out, err := cmd.Output()
	if want := `__echo ["a b" "-c"]`; string(out) != want || cmd.ProcessState.ExitCode() != 7 {
		t.Fatalf("got %q, %v; want %q, exit status 7", out, err, want)
	}
}
