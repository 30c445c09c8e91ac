package htmlout

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/output/render"
	"github.com/dirigo/dirigo/panel"
	"github.com/dirigo/dirigo/screen"
)

var panelChannels = []string{"noise", "CD3", markupName}

// drawPanelSubject draws 400 events. The first highCount are high in the last two channels, the next extraCount in
// the last channel only, and the others in neither.
func drawPanelSubject(t *testing.T, name string, highCount, extraCount int) panel.Subject {
	t.Helper()
	rng := random.NewStream(1, name)
	rows := make([][]float64, 400)
	for i := range rows {
		rows[i] = []float64{50 + rng.NormFloat64(), 50 + rng.NormFloat64(), 50 + rng.NormFloat64()}
		if i < highCount {
			rows[i][1] += 8
		}
		if i < highCount+extraCount {
			rows[i][2] += 8
		}
	}
	events, err := panel.NewEvents(panelChannels, rows)
	if err != nil {
		t.Fatal(err)
	}
	return panel.Subject{Name: name, Events: events}
}

func drawPanelGroup(t *testing.T, name string, subjectCount, highCount int) panel.Group {
	t.Helper()
	group := panel.Group{Name: name}
	for i := range subjectCount {
		group.Subjects = append(group.Subjects, drawPanelSubject(t, fmt.Sprint(name, i), highCount+i, 0))
	}
	return group
}

// newTestPanelDocument fits 20 references, a subject in which 30% of the events are extra, and one without events.
func newTestPanelDocument(t *testing.T, channels []string, settings screen.VerdictOptions) *Document {
	t.Helper()
	subjects := append(drawPanelGroup(t, "ref", 20, 110).Subjects,
		panel.Subject{Name: "empty"}, drawPanelSubject(t, markupName, 120, 120))
	opts := panel.Options{VerdictOptions: settings}
	opts.NoDensities, opts.MaxIterations = !settings.NoVerdicts, 40
	opts.Reference = func(s density.Subject) bool { return strings.HasPrefix(s.Name, "ref") }
	result, err := panel.Fit(t.Context(), channels, subjects, opts)
	if err != nil {
		t.Fatal(err)
	}
	d, err := NewPanelDocument(t.Context(), RunInfo{}, result)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// writeFigures writes the page and each figure, and returns the figures' names.
func writeFigures(t *testing.T, d *Document) (names []string) {
	t.Helper()
	if err := d.WriteHTML(t.Context(), io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, newFigure := range d.ListFigures() {
		f := newFigure()
		if _, err := render.WriteFigure(io.Discard, &f, "svg"); err != nil {
			t.Fatal(err)
		}
		names = append(names, f.Name)
	}
	return names
}

func TestPanelPageInBrowser(t *testing.T) {
	b := openDocument(t, newTestPanelDocument(t, panelChannels, screen.VerdictOptions{}))
	b.checkExpression(
		`all("h1")[0].textContent`,
		"1 of 2 scored subjects is unusual; there is too little data for a verdict on 1. None of 20 references is unusual.",
	)
	b.checkExpression(`all("img, b, script:not([type])").length`, "1")
	b.checkExpression(firstNameExpression+` + all(".shaded tbody tr").at(-1).cells[0].textContent`, markupName+"empty")
	b.checkExpression(`all(".shaded th")[5].title`, markupName)
	b.checkExpression(`all(".shaded tbody tr")[0].querySelector(".s3.channel").cellIndex`, "5")
	b.checkExpression(`all(".shaded tbody tr")[0].querySelector(".below").textContent`, "▼")

	// The extra events are marked, in the upper left of the two channels that define them.
	b.checkExpression(detailNameExpression, markupName)
	b.checkExpression(`all(".detail .xlabel")[0].textContent + all(".detail .ylabel")[0].textContent`, "CD3"+markupName)
	b.checkExpression(`all(".detail .plot path.c2")[0].getAttribute("d").match(/\d+ \d+/g).
		filter(point => point.split(" ").every(coordinate => coordinate < 1500)).length >= 110`, "true")
	b.checkExpression(`all(".detail .plot")[0].querySelectorAll("path.c0").length`, "5")

	b.runActions(chromedp.Click(chromedp.CSS(`.shaded tr[data-row="3"] td.s0`)))
	b.checkExpression(detailNameExpression+` + " " + all(".detail .plot path.c2").length`, "ref2 0")
	b.runActions(chromedp.KeyEvent(kb.End))
	b.checkExpression(`all(".detail")[0].textContent`, "empty has no figure of its own.")
	b.runActions(chromedp.KeyEvent(kb.Home))
	b.checkExpression(detailNameExpression, markupName)

	// A population's column sorts by share.
	b.runActions(chromedp.Click(chromedp.CSS(".shaded th:nth-child(8) button")))
	b.checkExpression(`all(".shaded td:nth-child(8)").slice(0, -1).map(cell => parseFloat(cell.title)).
		every((share, i, shares) => i == 0 || share >= shares[i - 1])`, "true")

	b.checkExpression(`all(".detail")[0].offsetTop == all(".shaded")[0].offsetTop`, "true")
	b.runActions(chromedp.EmulateViewport(360, 700))
	b.checkExpression(`document.documentElement.scrollWidth <= innerWidth`, "true")
}

func TestPanelDocumentFollowsSettings(t *testing.T) {
	for _, c := range []struct {
		channels                 []string
		settings                 screen.VerdictOptions
		figures, present, absent string
	}{
		{panelChannels, screen.VerdictOptions{Level: 0.01}, "population-shares grid subject-22", "rate of 1%", "Markov"},
		{panelChannels, screen.VerdictOptions{NoVerdicts: true}, "population-shares grid", "Markov", "p-value"},
		{
			panelChannels[2:], screen.VerdictOptions{Direction: screen.Higher},
			"population-shares grid subject-22", "tests for higher values", "statistics of its joint",
		},
	} {
		d := newTestPanelDocument(t, c.channels, c.settings)
		figures := strings.Join(writeFigures(t, d), " ")
		if figures != c.figures {
			t.Errorf("%+v: the figures are %q, expected %q", c.settings, figures, c.figures)
		}
		if !strings.Contains(d.Methods, c.present) || strings.Contains(d.Methods, c.absent) {
			t.Errorf("%+v: the methods are %q, expected %q and not %q", c.settings, d.Methods, c.present, c.absent)
		}
	}
}

func TestPanelComparisonDocument(t *testing.T) {
	first := drawPanelGroup(t, "before", 8, 100)
	for highCount, expected := range map[int]string{100: "No clear difference between", 160: "before and after differ"} {
		c, err := panel.Compare(t.Context(), panelChannels, first, drawPanelGroup(t, "after", 8, highCount),
			panel.CompareOptions{NoDistances: true})
		if err != nil {
			t.Fatal(err)
		}
		d, err := NewPanelComparisonDocument(t.Context(), RunInfo{}, c)
		if err != nil {
			t.Fatal(err)
		}
		part := d.Parts[0]
		if !strings.HasPrefix(part.Headline, expected) || (part.Findings != nil) != (highCount == 160) {
			t.Errorf("highCount %d: got %q and %q, expected %q", highCount, part.Headline, part.Findings, expected)
		}
		names := writeFigures(t, d)
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) != 2+len(panelChannels) {
			t.Errorf("the figures are %q, expected 2 and one for each channel, with distinct names", names)
		}
	}
}
