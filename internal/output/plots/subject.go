package plots

import (
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/polyline"
)

// DrawSubject shows one subject's histogram, density and credible band against the reference.
func (c *Cohort) DrawSubject(i int) figure.Figure {
	s := &c.Subjects[i]
	p, omittedCount := c.drawSubjectPanel(i, true)
	p.AspectRatio = 1.7
	p.Title = ""
	p.LowResolution = c.isOverplotted()
	caption := "The bars are the values. The line is the posterior mean density, in its pointwise 95% credible band." + describeScale(
		c.xAxis.Scale,
	)
	if omittedCount > 0 {
		caption += fmt.Sprintf(
			" Not in the bars: %s of %s values, in a point mass, censored or beyond the axis.",
			display.FormatNumber(math.Round(omittedCount)),
			display.FormatNumber(s.N),
		)
	}
	return figure.Figure{
		Name:    fmt.Sprintf("subject-%0*d", countDigits(len(c.Subjects)), i+1),
		Title:   s.Name,
		Caption: caption,
		Panels:  []figure.Panel{p},
	}
}

// HistogramsPerPage is the maximum number of subjects in one figure of histograms.
const HistogramsPerPage = 18

// CountHistogramPages returns the number of figures of histograms.
func (c *Cohort) CountHistogramPages() int {
	return (len(c.GetPlottedSubjects()) + HistogramsPerPage - 1) / HistogramsPerPage
}

// DrawHistograms returns figure pageIndex of the subjects' histograms and densities, in input order.
func (c *Cohort) DrawHistograms(pageIndex int) figure.Figure {
	subjects := slices.Sorted(slices.Values(c.GetPlottedSubjects()))[pageIndex*HistogramsPerPage:]
	subjects = subjects[:min(len(subjects), HistogramsPerPage)]
	f := figure.Figure{
		Name:        fmt.Sprintf("histograms-%0*d", countDigits(c.CountHistogramPages()), pageIndex+1),
		Title:       "Each subject's values and density",
		ColumnCount: min(len(subjects), 3),
		Caption: "Each subject's histogram, under its posterior mean density and pointwise 95% credible band. " +
			"Values that are in a point mass, censored or beyond an axis are not in the bars." + describeScale(c.xAxis.Scale),
	}
	for k, i := range subjects {
		p, _ := c.drawSubjectPanel(i, false)
		p.Y.Label = ""
		if k < len(subjects)-f.ColumnCount {
			p.X.Label = ""
		}
		f.Panels = append(f.Panels, p)
	}
	return f
}

func countDigits(n int) int { return len(fmt.Sprint(n)) }

// drawSubjectPanel returns the panel of subject i, and the number of values that its histogram omits.
func (c *Cohort) drawSubjectPanel(i int, withBand bool) (p figure.Panel, omittedCount float64) {
	s := &c.Subjects[i]
	p = figure.Panel{Title: s.Name, X: c.getSubjectAxis(i)}
	style := figure.Style{Color: figure.Green, Width: 2}
	legend := "density"
	if c.isUnusual(i) {
		style.Color = figure.Vermilion
		legend = "density (unusual)"
	}
	if c.hasDifferenceRegion(i) {
		p.AddMarks(figure.NewRectangle(s.From, 0, s.To, math.Inf(1), figure.Style{Color: figure.Orange, Opacity: 0.08}))
	}
	reference := min(c.referencePeak, findMaxHeight(p.X, c.rescaleDensity(c.Common)))
	if withBand && isAdjusted(s) {
		reference = c.addAdjustedBand(&p, s)
	} else if withBand {
		c.addReferenceBand(&p)
		reference = c.referencePeak
	}
	edges, heights, omittedCount := c.computeSubjectHistogram(i, p.X)
	mean := c.rescaleDensity(s.Density)
	upper := c.rescaleDensity(s.Upper)
	p.AddMarks(figure.NewBars(edges, heights, histogramStyle).WithLegend("values"),
		figure.NewBand(c.Grid, c.rescaleDensity(s.Lower).Y, upper.Y, figure.Style{Color: style.Color, Opacity: 0.2}))
	if !c.IsSingleSubject() && !isAdjusted(s) {
		p.AddMarks(
			newCurveMark(
				c.rescaleDensity(c.Common),
				figure.Style{Color: figure.Foreground, Width: 1.3, Dash: figure.Dashed},
			).WithLegend("common density"),
		)
	}
	p.AddMarks(newCurveMark(mean, style).WithLegend(legend))
	c.addCensoringLimits(&p)
	p.Y = figure.NewZeroBasedAxis(
		"density",
		max(reference, findMaxHeight(p.X, upper), findMaxHeight(p.X, polyline.Curve{X: edges[1:], Y: heights})),
	)
	if c.hasDifferenceRegion(i) {
		p.AddMarks(
			figure.NewRectangle(s.From, 0.975*p.Y.Max, s.To, p.Y.Max, figure.Style{Color: figure.Orange}).
				WithLegend("differs most"),
		)
	}
	c.addPointMasses(&p, i, style.Color)
	c.addCensoringLabels(&p, i)
	return p, omittedCount
}

// addPointMasses marks each of subject i's point masses with a vertical line, and labels it with its share.
func (c *Cohort) addPointMasses(p *figure.Panel, i int, color figure.Color) {
	for k, mass := range c.Subjects[i].PointMasses {
		x := min(max(mass.Value, p.X.Min), p.X.Max)
		if x == mass.Value {
			p.AddMarks(figure.NewVerticalLine(x, figure.Style{Color: color, Width: 2.5}).WithLegend("point mass"))
		}
		anchor := figure.AnchorStart
		if p.X.NormalizeValue(x) > 0.5 {
			anchor = figure.AnchorEnd
		}
		label := fmt.Sprintf("%s%% at %s",
			display.FormatNumber(display.RoundSignificant(100*mass.Share, 2)), display.FormatNumber(mass.Value))
		p.AddMarks(figure.NewText(x, (0.76-0.12*float64(k%6))*p.Y.Max, label, anchor, figure.Foreground))
	}
}

// addCensoringLabels labels each side of p with the percentage of subject i's values censored on that side.
func (c *Cohort) addCensoringLabels(p *figure.Panel, i int) {
	d := c.data[i]
	below, above := 0.0, 0.0
	for _, interval := range d.Intervals {
		if math.IsInf(interval.Upper, 0) {
			above += interval.Count
		} else if math.IsInf(interval.Lower, 0) && d.IsLeftCensored {
			below += interval.Count
		}
	}
	formatPercent := func(count float64) string {
		return display.FormatNumber(display.RoundSignificant(100*count/d.N, 2)) + "% censored"
	}
	if below > 0 && c.Subjects[i].Censored > 0 {
		p.AddMarks(
			figure.NewText(p.X.Min, 0.88*p.Y.Max, "← "+formatPercent(below), figure.AnchorStart, figure.Foreground),
		)
	}
	if above > 0 && c.Subjects[i].Censored > 0 {
		p.AddMarks(
			figure.NewText(p.X.Max, 0.88*p.Y.Max, formatPercent(above)+" →", figure.AnchorEnd, figure.Foreground),
		)
	}
}

// hasDifferenceRegion reports whether subject i is unusual and has a nonempty region of largest difference.
func (c *Cohort) hasDifferenceRegion(i int) bool {
	s := &c.Subjects[i]
	return s.Facet != "" && c.isUnusual(i) && s.From < s.To
}

// getSubjectAxis returns the cohort's axis, widened to cover the central 92% of subject i and its region
// of largest difference.
func (c *Cohort) getSubjectAxis(i int) figure.Axis {
	d := c.data[i]
	t := c.model.GetPreprocessor().Transform
	rangeValues := []float64{t.ApplyInverse(d.ComputeQuantile(0.04)), t.ApplyInverse(d.ComputeQuantile(0.96))}
	s := &c.Subjects[i]
	if c.hasDifferenceRegion(i) {
		minimum, maximum := d.GetFiniteRange()
		for _, x := range []float64{s.From, s.To} {
			rangeValues = append(rangeValues, max(t.ApplyInverse(minimum), min(x, t.ApplyInverse(maximum))))
		}
	}
	if slices.Min(rangeValues) >= c.xAxis.Min && slices.Max(rangeValues) <= c.xAxis.Max {
		return c.xAxis
	}
	return figure.NewAxis(c.xAxis.Label, c.xAxis.Scale, append(rangeValues, c.xAxis.Min, c.xAxis.Max)...)
}
