package reports

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// visit uses the page as a reader would, and leaves what it saw in the document.
const visit = `<script>
const hold = document.querySelector("#timeline .bar.hold");
const width = () => hold.getAttribute("width");
const opened = width();
document.querySelector("#zoom-out").click();
const zoomedOut = width();
document.querySelector("#opening").click();
hold.firstElementChild.dispatchEvent(new PointerEvent("pointermove", {bubbles: true}));
document.body.textContent = [
  "zooms " + (parseFloat(zoomedOut) < parseFloat(opened)),
  "returns " + (width() === opened),
  "requests " + performance.getEntriesByType("resource").length,
  "scripts " + document.scripts.length,
  "tip " + (tip.hidden ? "" : tip.textContent),
].join("; ");
</script>`

func TestPageInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	dir := t.TempDir()
	page := filepath.Join(dir, "visited.html")
	html := strings.Replace(saved(t, awkwardRun(t))["report.html"], "</body>", visit+"</body>", 1)
	require.NoError(t, os.WriteFile(page, []byte(html), 0o644))

	var console strings.Builder
	cmd := exec.CommandContext(t.Context(), chromium, "--headless", "--no-sandbox", "--disable-background-networking",
		"--enable-logging=stderr", "--dump-dom", "file://"+page)
	cmd.Stderr = &console
	dom, err := cmd.Output()
	require.NoError(t, err, console.String())

	seen := regexp.MustCompile(`(?s)<body>.*`).FindString(string(dom))
	assert.Contains(t, seen, "zooms true; returns true; requests 0; scripts 2; tip a claimed the lock")
	assert.Contains(t, seen, "key &lt;/title&gt;")
	assert.NotContains(t, console.String(), ":CONSOLE")
}
