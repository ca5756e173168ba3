package reports

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/testenv"
)

// tab is a saved report in headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context

	mu       sync.Mutex
	troubles []string
	frames   []runtime.ExecutionContextID
}

// browse opens a run's report. The test fails if the page logs, throws or asks for anything.
func browse(t *testing.T, run *Run) *tab {
	// Ubuntu's Chromium is a snap, which can't read our temporary folders.
	chromium, err := exec.LookPath("google-chrome")
	if err != nil {
		chromium, err = exec.LookPath("chromium")
	}
	testenv.Need(t, "chromium", err == nil)
	saved(t, run)
	b, url := &tab{T: t}, "file://"+run.Path
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	ctx, closeTab := chromedp.NewContext(ctx,
		// In one process, the sandboxed frame reports to the same listener.
		chromedp.WithAllocatorOptions(chromedp.ExecPath(chromium), chromedp.NoSandbox,
			chromedp.Flag("disable-features", "site-per-process,IsolateSandboxedIframes")),
		chromedp.WithListener(func(event any) { b.hear(event, url) }))
	b.ctx = ctx
	t.Cleanup(func() {
		closeTab()
		stop()
		b.mu.Lock()
		defer b.mu.Unlock()
		assert.Empty(t, b.troubles)
	})
	b.do(chromedp.EmulateViewport(1200, 2400, chromedp.EmulateTouch), chromedp.Navigate(url))
	return b
}

func (b *tab) hear(event any, url string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExecutionContextCreated:
		b.frames = append(b.frames, e.Context.ID)
	case *runtime.EventExceptionThrown:
		b.troubles = append(b.troubles, fmt.Sprint("threw ", e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		b.troubles = append(b.troubles, fmt.Sprint("console.", e.Type))
	case *log.EventEntryAdded:
		b.troubles = append(b.troubles, e.Entry.Text)
	case *network.EventRequestWillBeSent:
		if e.Request.URL != url {
			b.troubles = append(b.troubles, "requested "+e.Request.URL)
		}
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *tab, script string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	require.NoError(b, err, script)
	return value
}

// await waits for a condition: the browser hands input to the page in its own time.
func (b *tab) await(format string, args ...any) {
	b.Helper()
	condition := fmt.Sprintf(format, args...)
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool](condition))
	require.NoError(b, err, condition)
}

type box struct{ X, Y, Width, Height float64 }

func boxOf(selector string) string {
	return fmt.Sprintf("document.querySelector(%q).getBoundingClientRect()", selector)
}

func (b *tab) middleOf(selector string) (x, y float64) {
	r := evaluate[box](b, boxOf(selector)+".toJSON()")
	return r.X + r.Width/2, r.Y + r.Height/2
}

func (b *tab) touch(phase input.DispatchTouchEventType, y float64, xs ...float64) {
	points := []*input.TouchPoint{}
	for i, x := range xs {
		points = append(points, &input.TouchPoint{X: x, Y: y, ID: new(float64(i))})
	}
	_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: phase, TouchPoints: points})
	require.NoError(b, err)
}

func TestTimelineZoomsAndMoves(t *testing.T) {
	b := browse(t, reportOn(t, drift(driftHeader())))
	ticks := `[...document.querySelectorAll("#timeline .label.tick:not([display]) text")].map(t => t.dataset.text + t.parentNode.getAttribute("x")).join()`
	opened, length := evaluate[string](b, ticks), evaluate[float64](b, "view[1] - view[0]")
	x, y := b.middleOf("#timeline")
	zoomsIn := func(gesture func()) {
		b.do(chromedp.Click(chromedp.CSS("#opening")))
		b.await("%s === %q", ticks, opened)
		gesture()
		b.await("view[1] - view[0] < %f && %s !== %q", 0.9*length, ticks, opened)
	}
	zoomsIn(func() { b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2))) })
	zoomsIn(func() {
		b.touch(input.DispatchTouchEventTypeTouchStart, y, x-40, x+40)
		b.touch(input.DispatchTouchEventTypeTouchMove, y, x-160, x+160)
		b.touch(input.DispatchTouchEventTypeTouchEnd, y)
	})
	zoomsIn(func() { b.do(chromedp.Click(chromedp.CSS("#zoom-in"))) })

	from := evaluate[float64](b, "view[0]")
	b.do(chromedp.MouseEvent(chromedp.MousePressed, x, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseMoved, x-100, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseReleased, x-100, y, chromedp.ButtonLeft))
	b.await("view[0] > %f", from+1)
}

func TestUsersTextStaysTextInABrowser(t *testing.T) {
	b := browse(t, awkwardRun(t))
	const markup = "<script>alert(1)"
	assert.Contains(t, evaluate[string](b, "document.title"), markup)
	assert.Contains(t, evaluate[string](b, `document.querySelector("header").innerText`), markup)
	assert.Equal(t, 1, evaluate[int](b, "document.scripts.length"))

	b.do(chromedp.Click(chromedp.CSS("#everything")))
	for selector, want := range map[string]string{
		"#timeline .bar.hold rect":      "key </title></svg></script><script>",
		"#timeline .cross.refused path": "(</title></svg></script>" + markup,
	} {
		x, y := b.middleOf(selector)
		b.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
		b.await("!tip.hidden && tip.innerText.includes(%q)", want)
	}
}

func TestPorcupineIsOneClickAway(t *testing.T) {
	b := browse(t, awkwardRun(t))
	b.do(chromedp.Click(chromedp.CSS("#porcupine summary")))
	drawn := func() bool {
		b.mu.Lock()
		frame := b.frames[len(b.frames)-1]
		b.mu.Unlock()
		seen, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](
			`document.scripts.length + " " + document.querySelector("#canvas svg").textContent`,
			func(p *runtime.EvaluateParams) { p.ContextID = frame }))
		return err == nil && strings.HasPrefix(seen, "1 ") && strings.Contains(seen, "sold one")
	}
	require.Eventually(t, drawn, time.Minute, 20*time.Millisecond)
}

func TestNothingSpillsOffAPhone(t *testing.T) {
	b := browse(t, reportOn(t, busyRun(2000, true)))
	b.do(chromedp.EmulateViewport(360, 800))
	b.await("innerWidth === 360 && document.documentElement.scrollWidth <= 360")
}

func TestDiagramOpensAtTheWitness(t *testing.T) {
	b := browse(t, reportOn(t, crowd(1000)))
	inSight := fmt.Sprintf("%[1]s.top > %[2]s.top && %[1]s.bottom < %[2]s.bottom", boxOf("#witness"), boxOf("#messages"))
	b.await("messages.scrollTop > 0 && %s", inSight)
	b.do(chromedp.Click(chromedp.CSS("#to-start")))
	b.await("!(%s)", inSight)
	b.do(chromedp.Click(chromedp.CSS("#to-witness")))
	b.await("%s", inSight)
	b.do(chromedp.EmulateViewport(360, 800))
	b.await("innerWidth === 360 && document.documentElement.scrollWidth <= 360")
}

func TestWholeCommandIsOneClickAway(t *testing.T) {
	b := browse(t, awkwardCommands(t))
	b.do(chromedp.Click(chromedp.CSS("#to-start")), chromedp.Click(chromedp.CSS("#messages .request")))
	b.await(`document.querySelector("#whole").innerText.startsWith(%q)`, "</title></svg></script><script>alert(1)")
	assert.Equal(t, 1, evaluate[int](b, "document.scripts.length"))
}
