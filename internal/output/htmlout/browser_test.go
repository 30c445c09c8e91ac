package htmlout

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
	"github.com/dirigo/dirigo/screen"
)

// A browserTab is a page open in Chromium. Any console message or network request fails the test.
type browserTab struct {
	*testing.T
	ctx  context.Context
	size int64 // of the page, in bytes
}

func openReport(t *testing.T, result *screen.Result) browserTab {
	t.Helper()
	d, err := NewDensityDocument(
		t.Context(),
		RunInfo{Command: "dirigo </code>"},
		analysis.DensityResult{Value: "<b>ms", Fits: []analysis.DensityFit{{Result: result}}},
		"",
	)
	if err != nil {
		t.Fatal(err)
	}
	return openDocument(t, d)
}

func openDocument(t *testing.T, d *Document) browserTab {
	t.Helper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on the PATH, so the page is not tested in a browser")
	}
	var text strings.Builder
	err = d.WriteHTML(t.Context(), &text)
	path := filepath.Join(t.TempDir(), "report.html")
	if err == nil {
		err = os.WriteFile(path, []byte(text.String()), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	options := append(
		chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(browser),
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 1000),
		chromedp.Flag(
			"disable-quic",
			true,
		),
		chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(2*time.Minute),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancelTimeout := context.WithTimeout(context.Background(), 4*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var mutex sync.Mutex
	var browserErrors []string
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		cancelTimeout()
		mutex.Lock()
		defer mutex.Unlock()
		if browserErrors != nil {
			t.Errorf("the browser reports %q", browserErrors)
		}
	})
	err = chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e := event.(type) {
		case *runtime.EventConsoleAPICalled:
			browserErrors = append(browserErrors, "a console message")
		case *runtime.EventExceptionThrown:
			browserErrors = append(browserErrors, e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			browserErrors = append(browserErrors, e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if !strings.HasSuffix(e.Request.URL, "report.html") && !strings.HasPrefix(e.Request.URL, "data:") {
				browserErrors = append(browserErrors, "a request for "+e.Request.URL)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	b := browserTab{t, ctx, int64(text.Len())}
	b.runActions(chromedp.Navigate("file://" + filepath.ToSlash(path)))
	return b
}

func (b browserTab) runActions(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// evaluateExpression returns an expression's value as text. In it, all(selector) lists elements.
func (b browserTab) evaluateExpression(expression string) string {
	b.Helper()
	got, err := chromedp.Run(
		b.ctx,
		chromedp.Evaluate[string](`{const all = s => [...document.querySelectorAll(s)]; String(`+expression+`)}`),
	)
	if err != nil {
		b.Fatal(expression, err)
	}
	return got
}

func (b browserTab) checkExpression(expression, expected string) {
	b.Helper()
	got := b.evaluateExpression(expression)
	if got != expected {
		b.Errorf("%s is %q, expected %q", expression, got, expected)
	}
}

const (
	detailNameExpression = `all(".detail h3")[0].textContent`
	firstNameExpression  = `all("tbody td")[0].textContent`
	markupName           = `</script><!--<script><img src=x onerror=alert(1)>"'&amp;`
)

func TestPageInteractionInBrowser(t *testing.T) {
	rng := random.NewStream(1, "page")
	var subjects []density.Subject
	for i := range 16 {
		subjects = append(
			subjects,
			cohorts.NewNormal(rng, 100+rng.NormFloat64(), 10).DrawSubject(fmt.Sprint("s", i+1), 40+i),
		)
	}
	subjects = append(
		subjects,
		cohorts.NewNormal(rng, 160, 10).DrawSubject(markupName, 60),
		cohorts.NewNormal(rng, 100, 10).DrawSubject("Zoë 東京 محمد", 100),
		density.Subject{Name: "empty"},
	)
	result, err := screen.Fit(t.Context(), subjects, screen.Options{
		Reference: func(s density.Subject) bool { return s.Name[0] == 's' }, KeepDraws: true})
	if err != nil {
		t.Fatal(err)
	}
	b := openReport(t, result)

	b.checkExpression(
		`all("figure").map(f => f.dataset.figure)`,
		"densities,subject-17,ranks,misfit,worst-fits,distance-simulated,farthest,distance-ecdf,distance-boxes,densities-by-group,subject-map,alpha0,stick-breaking",
	)
	b.checkExpression(
		`all(".plot").every(p => p.offsetWidth > 150 && p.offsetHeight > 40 && [...p.querySelectorAll("path:not(.grid)")].some(m => m.getTotalLength() > 0))`,
		"true",
	)
	b.checkExpression(`all("img, b, script:not([type])").length`, "1")
	b.checkExpression(detailNameExpression, markupName)
	b.checkExpression(firstNameExpression, markupName)

	// Sorting is by number, in both directions, with undefined values last.
	sortBy := func(name string) { b.runActions(chromedp.Click(`//th/button[.="` + name + `"]`)) }
	sortBy("n")
	b.checkExpression(firstNameExpression, "empty")
	sortBy("n")
	b.checkExpression(firstNameExpression, "Zoë 東京 محمد")
	sortBy("median")
	sortBy("median")
	b.checkExpression(firstNameExpression+` + all("tbody tr").at(-1).cells[0].textContent`, markupName+"empty")

	// A search ignores accents; a click or an arrow key selects a row.
	b.runActions(chromedp.SendKeys(chromedp.CSS("input"), "zoe"), chromedp.Click(chromedp.CSS("tbody td")))
	b.checkExpression(`all("tbody tr").length + `+detailNameExpression, "1Zoë 東京 محمد")
	b.checkExpression(`all(".overview .highlight-layer path").length`, "2")
	b.runActions(chromedp.SendKeys(chromedp.CSS("input"), strings.Repeat(kb.Backspace, 3)))
	sortBy("n")
	b.runActions(
		chromedp.Click(chromedp.CSS("tbody td")),
		chromedp.KeyEvent(kb.ArrowDown),
		chromedp.KeyEvent(kb.ArrowDown),
	)
	b.checkExpression(detailNameExpression+` + document.activeElement.cells[0].textContent`, "s2s2")

	// A click near a curve selects its row.
	var x, y float64
	index := b.evaluateExpression(
		`all('.overview path[data-row="17"]').map(p => { const q = p.getPointAtLength(0.85 * p.getTotalLength()).matrixTransform(p.getScreenCTM()); return q.x + " " + (q.y - 2) })`,
	)
	if _, err := fmt.Sscan(index, &x, &y); err != nil {
		t.Fatal(index, err)
	}
	b.runActions(chromedp.MouseClickXY(x, y))
	b.checkExpression(detailNameExpression+` + all("tr[aria-current]").map(r => r.dataset.row)`, markupName+"17")

	b.runActions(chromedp.EmulateViewport(360, 700))
	b.checkExpression(`document.documentElement.scrollWidth <= innerWidth`, "true")
	for scheme, background := range map[string]string{"dark": "rgb(21, 24, 28)", "light": "rgb(255, 255, 255)"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		if _, err := chromedp.Call(
			b.ctx,
			emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Features: features},
		); err != nil {
			t.Fatal(err)
		}
		b.checkExpression(`getComputedStyle(document.body).backgroundColor`, background)
	}
}

func TestPageWithTwoThousandSubjects(t *testing.T) {
	// The page's size and behaviour do not depend on convergence, so the chains are short.
	subjects := cohorts.WhiteCells.DrawCohort(random.NewStream(1, "many"), cohorts.Typical, 2000, 200)
	for i := range subjects {
		subjects[i].Name = fmt.Sprintf("tube %04d", i)
	}
	result, err := screen.Fit(t.Context(), subjects, screen.Options{NoVerdicts: true,
		Reference: func(s density.Subject) bool { return s.Name < "tube 0020" }, MaxIterations: 40})
	if err != nil {
		t.Fatal(err)
	}
	b := openReport(t, result)
	t.Logf("%d bytes", b.size)
	if b.size > 10e6 {
		t.Errorf("the page has %d bytes", b.size)
	}
	b.checkExpression(`all(".overview path[data-row]").length + " " + all("tbody tr").length`, "2000 100")
	b.runActions(chromedp.SendKeys(chromedp.CSS("input"), "1999"), chromedp.Click(chromedp.CSS("tbody td")))
	b.checkExpression(detailNameExpression, "tube 1999")
	b.runActions(
		chromedp.SendKeys(chromedp.CSS("input"), strings.Repeat(kb.Backspace, 4)),
		chromedp.Click(chromedp.CSS("button.show-all")),
	)
	b.checkExpression(`all("tbody tr").length`, "2000")
}
