package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/panel"
	"github.com/dirigo/dirigo/screen"
)

// RankPanelSubjects returns the indices of the subjects: the unusual ones first, and then by q-value and p-value.
// Subjects without a p-value are last.
func RankPanelSubjects(result *panel.Result) []int {
	indices, keys := make([]int, len(result.Subjects)), make([]float64, len(result.Subjects))
	for i := range result.Subjects {
		s := &result.Subjects[i]
		indices[i], keys[i] = i, s.QValue
		switch {
		case s.Events.GetCount() == 0:
			keys[i] = 4
		case math.IsNaN(s.QValue):
			keys[i] = 3
		case s.Verdict != screen.Unusual:
			keys[i]++
		}
	}
	slices.SortStableFunc(indices, func(a, b int) int {
		return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(result.Subjects[a].PValue, result.Subjects[b].PValue))
	})
	return indices
}

// FormatPopulationLabel prefixes the name of the population at index by its number, which identifies it where the
// name is truncated.
func FormatPopulationLabel(index int, name string) string {
	return fmt.Sprintf("%d. %s", index+1, name)
}

// newShareAxis returns an axis of percentages that is logarithmic above 0.2%.
func newShareAxis() figure.Axis {
	axis := figure.NewAxis("% of events", figure.Scale{Kind: density.Asinh, Cofactor: 0.2}, 0, 100)
	for _, percent := range []float64{0, 0.3, 1, 3, 10, 30, 100} {
		axis.Ticks = append(axis.Ticks, figure.Tick{Position: percent, Label: display.FormatNumber(percent)})
	}
	return axis
}

// DrawPanelSubject shows the subject at index as a dot plot, unless projection is nil, and its shares.
func DrawPanelSubject(result *panel.Result, index int, projection *panel.Projection) figure.Figure {
	s := &result.Subjects[index]
	f := figure.Figure{Name: fmt.Sprintf("subject-%d", index+1), Title: s.Name}
	if projection != nil {
		f.Panels = append(f.Panels, drawProjection(projection))
		var shares []string
		for _, contour := range slices.Backward(projection.Contours) {
			shares = append(shares, display.FormatLevel(contour.Share))
		}
		f.Caption = fmt.Sprintf(
			"The dots are %d of its %d events. These are the two channels in which it differs most from the references. "+
				"The contours enclose %s of the references' events. ",
			len(projection.Dots),
			s.Events.GetCount(),
			display.JoinTruncated(shares),
		)
	}
	f.Panels = append(f.Panels, drawShares(result.Populations, index))
	f.Caption += fmt.Sprintf(
		"Each share has its 95%% interval. %.1f%% of its events belong to no population.",
		100*s.Unassigned.Estimate,
	)
	return f
}

func newProjectionAxis(source panel.Axis) figure.Axis {
	axis := figure.Axis{Label: source.Channel, Max: 1}
	for _, tick := range source.Ticks {
		axis.Ticks = append(axis.Ticks, figure.Tick{Position: tick.Position, Label: display.FormatNumber(tick.Value)})
	}
	return axis
}

func drawProjection(projection *panel.Projection) figure.Panel {
	p := figure.Panel{
		X: newProjectionAxis(projection.X), Y: newProjectionAxis(projection.Y), AspectRatio: 1.5, LowResolution: true,
	}
	ordinary := figure.NewDots(nil, nil, figure.Style{Color: figure.Blue, Width: 3, Opacity: 0.6}).WithLegend("events")
	unusual := figure.NewDots(nil, nil, figure.Style{Color: figure.Vermilion, Width: 4.2, Opacity: 0.8}).
		WithLegend("unusual events")
	for _, dot := range projection.Dots {
		mark := &ordinary
		if dot.Unusual {
			mark = &unusual
		}
		mark.X, mark.Y = append(mark.X, dot.X), append(mark.Y, dot.Y)
	}
	p.AddMarks(ordinary)
	if unusual.X != nil {
		p.AddMarks(unusual)
	}
	for _, contour := range projection.Contours {
		style := figure.Style{Color: figure.Foreground, Width: 1, Opacity: 0.6}
		p.AddMarks(figure.NewContour(projection.Density, contour.Level, style).WithLegend("references"))
	}
	return p
}

// appendPath appends a polyline or polygon to a mark, after a separator.
func appendPath(mark *figure.Mark, path figure.Mark) {
	mark.X, mark.Y = append(append(mark.X, path.X...), math.NaN()), append(append(mark.Y, path.Y...), math.NaN())
}

// drawReferenceRanges returns a panel with a row for each population, and its reference range.
func drawReferenceRanges(populations []panel.Population) figure.Panel {
	ranges := figure.Mark{Geometry: figure.Area, Style: histogramStyle, Legend: "reference range"}
	var labels []string
	for k, population := range populations {
		labels = append(labels, FormatPopulationLabel(k, population.Name))
		y, limits := float64(k), population.Reference
		appendPath(&ranges, figure.NewRectangle(100*limits.Lower, y-0.35, 100*limits.Upper, y+0.35, ranges.Style))
	}
	return figure.Panel{X: newShareAxis(), Y: figure.NewCategoricalAxis(labels...), Marks: []figure.Mark{ranges}}
}

func drawShares(populations []panel.Population, index int) figure.Panel {
	p := drawReferenceRanges(populations)
	for _, isOutside := range []bool{false, true} {
		dots := figure.NewDots(nil, nil, figure.Style{Color: figure.Foreground, Width: 6})
		if isOutside {
			dots.Style, dots.Legend = figure.Style{Color: figure.Purple, Width: 9}, "share outside the range"
		}
		intervals := figure.NewLine(nil, nil, figure.Style{Color: dots.Style.Color, Width: 1.5})
		for k, population := range populations {
			share, y := population.Shares[index], float64(k)
			if (GradeShare(share, population.Reference) != 0) == isOutside {
				appendPath(&intervals, figure.NewSegment(100*share.Lower, y, 100*share.Upper, y, intervals.Style))
				dots.X, dots.Y = append(dots.X, 100*share.Estimate), append(dots.Y, y)
			}
		}
		if dots.X != nil {
			p.AddMarks(intervals, dots)
		}
	}
	return p
}

// DrawPopulationShares shows the shares of the subjects at indices against the reference ranges.
func DrawPopulationShares(result *panel.Result, indices []int) figure.Figure {
	p := drawReferenceRanges(result.Populations)
	for _, isUnusual := range []bool{false, true} {
		dots := figure.NewDots(nil, nil, figure.Style{Color: figure.Blue, Width: 3, Opacity: 0.45}).
			WithLegend("subject")
		if isUnusual {
			dots.Style, dots.Legend = figure.Style{Color: figure.Vermilion, Width: 4.5, Opacity: 0.8}, "unusual subject"
		}
		for rank, i := range indices {
			for k := 0; (result.Subjects[i].Verdict == screen.Unusual) == isUnusual && k < len(result.Populations); k++ {
				dots.X = append(dots.X, 100*result.Populations[k].Shares[i].Estimate)
				dots.Y = append(dots.Y, float64(k)+0.28*getJitter(rank))
			}
		}
		if dots.X != nil {
			p.AddMarks(dots)
		}
	}
	return figure.Figure{
		Name: "population-shares", Title: "The subjects' shares of each population", Panels: []figure.Panel{p},
		Caption: fmt.Sprintf("Each row has a dot for each of %s.", display.FormatCount(len(indices), "subject")),
	}
}
