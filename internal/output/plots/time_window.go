package plots

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/screen"
)

// maxSeriesPanels is the largest number of series in the figure of time windows.
const maxSeriesPanels = 12

// A timeWindow is a subject with data and a start time.
type timeWindow struct {
	*screen.Subject
	row   int
	start float64
}

// DrawTimeWindows shows the windows' deciles in time order, with a panel for each series. It is empty if the subjects
// are not time windows.
func DrawTimeWindows(result *screen.Result, value string) figure.Figure {
	windowsBySeries, unusualCounts := map[string][]timeWindow{}, map[string]int{}
	for i := range result.Subjects {
		s := &result.Subjects[i]
		start, err := strconv.ParseFloat(s.Attributes[subjects.WindowStartAttribute], 64)
		if err != nil || s.Deciles == nil {
			continue
		}
		series := s.Attributes[subjects.WindowSeriesAttribute]
		windowsBySeries[series] = append(windowsBySeries[series], timeWindow{s, i, start})
		if s.Verdict == screen.Unusual {
			unusualCounts[series]++
		}
	}
	f := figure.Figure{
		Name:    "time-windows",
		Title:   "The windows in time order",
		Caption: "Each window's median, at its start, in bands from 30% to 70% and from 10% to 90% of its distribution.",
	}
	names := slices.SortedFunc(maps.Keys(windowsBySeries), func(a, b string) int {
		return cmp.Or(cmp.Compare(unusualCounts[b], unusualCounts[a]), cmp.Compare(a, b))
	})
	if len(names) > maxSeriesPanels {
		f.Caption += fmt.Sprintf(
			" These are the %d of %d series with the most unusual windows.",
			maxSeriesPanels,
			len(names),
		)
		names = names[:maxSeriesPanels]
	}
	for _, name := range names {
		panel := newWindowPanel(windowsBySeries[name], cmp.Or(value, "value"))
		panel.Title = name
		f.Panels = append(f.Panels, panel)
	}
	f.ColumnCount = min(len(names), 2)
	return f
}

func newWindowPanel(windows []timeWindow, value string) figure.Panel {
	const maxDotCount = 500 // beyond it, only unusual windows get a dot
	slices.SortFunc(windows, func(a, b timeWindow) int { return cmp.Compare(a.start, b.start) })
	var starts []float64
	var deciles [9][]float64
	for _, w := range windows {
		starts = append(starts, w.start)
		for k := range deciles {
			deciles[k] = append(deciles[k], w.Deciles[k])
		}
	}
	p := figure.Panel{
		X: figure.NewAxis("start of the window", figure.Scale{}, starts...),
		Y: figure.NewAxis(value, figure.Scale{}, slices.Concat(deciles[:]...)...),
	}
	for _, index := range slices.Compact([]int{len(windows) / 8, len(windows) / 2, 7 * len(windows) / 8}) {
		label := windows[index].Attributes[subjects.WindowLabelAttribute]
		p.X.Ticks = append(p.X.Ticks, figure.Tick{Position: starts[index], Label: label})
	}
	for _, k := range []int{0, 2} {
		lower, upper := replaceCensored(deciles[k], p.Y.Min), replaceCensored(deciles[8-k], p.Y.Max)
		p.AddMarks(figure.NewBand(starts, lower, upper, bandStyle))
	}
	p.AddMarks(figure.NewLine(starts, deciles[4], estimateStyle).WithLegend("median"))
	for _, w := range windows {
		isUnusual := w.Verdict == screen.Unusual
		dot := figure.NewDot(w.start, w.Deciles[4], getDotStyle(isUnusual, len(windows))).WithTableRow(w.row, w.Name)
		if isUnusual {
			p.AddMarks(dot.WithLegend("unusual"))
		} else if len(windows) <= maxDotCount {
			p.AddMarks(dot)
		}
	}
	return p
}

// replaceCensored returns a copy of quantiles with edge in place of each NaN.
func replaceCensored(quantiles []float64, edge float64) []float64 {
	replaced := slices.Clone(quantiles)
	for i, x := range replaced {
		if math.IsNaN(x) {
			replaced[i] = edge
		}
	}
	return replaced
}
