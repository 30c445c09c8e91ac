package cli

import (
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/dirigo/dirigo/internal/output/display"
)

// progressDelay is how long a computation must run before its progress bar appears.
const progressDelay = 300 * time.Millisecond

// startProgress returns a callback that updates a progress bar on standard error, and a function that removes
// the bar. update is nil if standard error is not a terminal.
func (a *app) startProgress(label string) (update func(done, expected int), finish func()) {
	if file, ok := a.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return nil, func() {}
	}
	var (
		mutex     sync.Mutex
		container *mpb.Progress
		bar       *mpb.Bar
		start     = time.Now()
	)
	update = func(done, expected int) {
		mutex.Lock()
		defer mutex.Unlock()
		if time.Since(start) < progressDelay {
			return
		}
		if bar == nil {
			container = mpb.New(mpb.WithOutput(a.stderr), mpb.WithWidth(40))
			bar = container.AddBar(0, mpb.PrependDecorators(decor.Name(label+" ")),
				mpb.AppendDecorators(decor.Percentage(), decor.Name("  "), decor.Elapsed(decor.ET_STYLE_GO)))
		}
		bar.SetTotal(int64(max(expected, done+1)), false)
		bar.SetCurrent(int64(done))
	}
	finish = func() {
		mutex.Lock()
		defer mutex.Unlock()
		if bar != nil {
			bar.Abort(true)
			container.Wait()
			bar = nil
		}
	}
	return update, finish
}

// startStageProgress returns a callback that shows a progress bar for each stage, and a function that removes the bar.
// update is nil if standard error is not a terminal.
func (a *app) startStageProgress() (update func(stage string, done, expected int), finish func()) {
	currentStage := ""
	updateBar, removeBar := a.startProgress("")
	if updateBar == nil {
		return nil, removeBar
	}
	return func(stage string, done, expected int) {
		if stage != currentStage {
			removeBar()
			currentStage = stage
			updateBar, removeBar = a.startProgress(display.EscapeControls(stage))
		}
		updateBar(done, expected)
	}, func() { removeBar() }
}
