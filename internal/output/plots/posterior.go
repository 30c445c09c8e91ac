package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/polyline"
	"github.com/dirigo/dirigo/simplex"
)

// maxAxisCategories is the maximum number of categories on a vertical axis.
const maxAxisCategories = 40

// ternaryDrawCount is the number of draws that represent a distribution in a ternary plot.
const ternaryDrawCount = 1200

var (
	priorStyle   = figure.Style{Color: figure.Gray, Width: 1.6, Dash: figure.Dashed}
	scatterStyle = figure.Style{Color: figure.SkyBlue, Width: 3.5, Opacity: 0.6}
)

// MakeCoordinateNames returns the names p1, p2, ….
func MakeCoordinateNames(m int) []string {
	names := make([]string, m)
	for i := range names {
		names[i] = fmt.Sprint("p", i+1)
	}
	return names
}

func sampleFrequencies(d *simplex.Dist, seed uint64) [][]float64 {
	sampler := d.Sampler(random.NewStream(seed, "figures: frequencies"))
	draws := make([][]float64, ternaryDrawCount)
	for k := range draws {
		draws[k] = sampler.Draw(nil)
	}
	return draws
}

// newFrequencyAxis returns an axis that covers values, clamped to [0, 1].
func newFrequencyAxis(label string, values ...float64) figure.Axis {
	a := figure.NewAxis(label, figure.Scale{}, values...)
	a.Min, a.Max = max(a.Min, 0), min(a.Max, 1)
	if a.Min < 0.2*(a.Max-a.Min) {
		a.Min = 0
	}
	return a
}

// evaluateMarginalDensity returns the density of one category of a two-category d along axis x, and its maximum
// over the central 98% of the axis; at the endpoints it may be unbounded.
func evaluateMarginalDensity(d *simplex.Dist, category int, x figure.Axis) (f polyline.Curve, yMax float64) {
	const pointCount = 600
	for k := range pointCount {
		position := (1 - math.Cos(math.Pi*(float64(k)+0.5)/pointCount)) / 2
		p := []float64{1 - x.DenormalizePosition(position), 1 - x.DenormalizePosition(position)}
		p[category] = x.DenormalizePosition(position)
		height := math.Exp(d.LogDensity(p))
		f.X, f.Y = append(f.X, p[category]), append(f.Y, height)
		if position > 0.01 && position < 0.99 && !math.IsInf(height, 0) && height > yMax {
			yMax = height
		}
	}
	return f, yMax
}

// DrawPriorAndPosterior plots density curves for two categories, and ternary plots for three. With more
// categories, or any alpha of 0, the figure has no panels. lower and upper are the posterior's
// interval bounds.
func DrawPriorAndPosterior(prior, posterior *simplex.Dist, lower, upper []float64, seed uint64) figure.Figure {
	alpha := prior.Alpha()
	f := figure.Figure{Name: "prior-posterior", Title: "Prior and posterior"}
	switch {
	case slices.Contains(alpha, 0):
	case len(alpha) == 2:
		p := figure.Panel{X: figure.Axis{Label: "p1", Max: 1}}
		f.Caption = "The densities of the first frequency, before and after the counts."
		if upper[0]-lower[0] < 0.05 && upper[0]-lower[0] > 1e-12 {
			p.X = newFrequencyAxis("p1", 2*lower[0]-upper[0], 2*upper[0]-lower[0])
			f.Caption += " The axis covers only the posterior."
		}
		priorCurve, priorMax := evaluateMarginalDensity(prior, 0, p.X)
		posteriorCurve, yMax := evaluateMarginalDensity(posterior, 0, p.X)
		p.Y = figure.NewZeroBasedAxis("density", max(yMax, min(priorMax, 1.5*yMax)))
		intervalGrid := slices.DeleteFunc(
			slices.Clone(posteriorCurve.X),
			func(x float64) bool { return x < lower[0] || x > upper[0] },
		)
		heights := make([]float64, len(intervalGrid))
		for k, x := range intervalGrid {
			heights[k] = posteriorCurve.InterpolateAt(x)
		}
		p.AddMarks(
			newCurveMark(priorCurve, priorStyle).WithLegend("prior"),
			newCurveMark(posteriorCurve, estimateStyle).WithLegend("posterior"),
			figure.NewBand(intervalGrid, make([]float64, len(intervalGrid)), heights, figure.Style{Color: figure.Blue, Opacity: 0.15}).
				WithLegend("95% interval"),
		)
		f.Panels = []figure.Panel{p}
	case len(alpha) == 3:
		f.ColumnCount = 2
		f.Caption = fmt.Sprintf("%d draws from each.%s", ternaryDrawCount, ternaryCaption)
		for k, d := range []*simplex.Dist{prior, posterior} {
			p := newTernaryPanel([]string{"prior", "posterior"}[k], MakeCoordinateNames(3))
			p.AddMarks(
				newTernaryDots(scatterStyle, sampleFrequencies(d, seed)...).WithLegend("draws"),
				newTernaryDots(figure.Style{Color: figure.Foreground, Width: 7}, d.Mean()).WithLegend("mean"),
			)
			f.Panels = append(f.Panels, p)
		}
	}
	return f
}

// findMostFrequent returns the indexes of the n largest frequencies, in index order.
func findMostFrequent(frequencies []float64, n int) []int {
	order := make([]int, len(frequencies))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(frequencies[j], frequencies[i]) })
	return slices.Sorted(slices.Values(order[:min(len(order), n)]))
}

func selectNames(names []string, indexes []int) (selected []string) {
	for _, i := range indexes {
		selected = append(selected, names[i])
	}
	return selected
}

func describeCategorySubset(shownCount, totalCount int) string {
	if shownCount == totalCount {
		return ""
	}
	return fmt.Sprintf(" The %d commonest of %d categories are shown.", shownCount, totalCount)
}

// DrawIntervals plots each category's median and 95% interval. posteriorQuantiles and the optional
// priorQuantiles hold the 2.5%, 50% and 97.5% quantiles, indexed by level and then category.
func DrawIntervals(name string, posteriorQuantiles, priorQuantiles [][]float64) figure.Figure {
	shown := findMostFrequent(posteriorQuantiles[1], maxAxisCategories)
	p := figure.Panel{
		Y: figure.NewCategoricalAxis(selectNames(MakeCoordinateNames(len(posteriorQuantiles[1])), shown)...),
	}
	rangeValues := []float64{0}
	addInterval := func(q [][]float64, i int, y float64, color figure.Color, legend string) {
		p.AddMarks(
			figure.NewSegment(q[0][i], y, q[2][i], y, figure.Style{Color: color, Width: map[bool]float64{true: 1.2, false: 2.5}[color == figure.Gray]}).
				WithLegend(legend),
			figure.NewDot(q[1][i], y, figure.Style{Color: color, Width: 7}),
		)
		rangeValues = append(rangeValues, q[2][i])
	}
	for row, i := range shown {
		y := float64(row)
		if priorQuantiles != nil {
			addInterval(priorQuantiles, i, y-0.18, figure.Gray, "prior")
			y += 0.18
		}
		addInterval(posteriorQuantiles, i, y, figure.Blue, name)
	}
	p.X = newFrequencyAxis("frequency", rangeValues...)
	return figure.Figure{
		Name:   "intervals",
		Title:  "The frequencies",
		Panels: []figure.Panel{p},
		Caption: "Each category's median and central 95% interval." + describeCategorySubset(
			len(shown),
			len(posteriorQuantiles[1]),
		),
	}
}

// ComputeCoordinateQuantiles returns the 2.5%, 50% and 97.5% quantiles of draws, indexed by level and then
// coordinate.
func ComputeCoordinateQuantiles(draws [][]float64) [][]float64 {
	quantiles := make([][]float64, 3)
	for i := range draws[0] {
		sorted := slices.Sorted(slices.Values(extractColumn(draws, i)))
		for k, level := range []float64{0.025, 0.5, 0.975} {
			quantiles[k] = append(quantiles[k], computeQuantile(sorted, level))
		}
	}
	return quantiles
}

func extractColumn(rows [][]float64, i int) []float64 {
	column := make([]float64, len(rows))
	for k, row := range rows {
		column[k] = row[i]
	}
	return column
}

// DrawSampledFrequencies plots draws as a histogram (two categories) or a ternary plot (three). Otherwise the figure
// has no panels.
func DrawSampledFrequencies(draws [][]float64) figure.Figure {
	f := figure.Figure{Name: "draws", Title: "The draws", Caption: fmt.Sprintf("The first %d draws.", len(draws))}
	switch len(draws[0]) {
	case 2:
		first := extractColumn(draws, 0)
		p := figure.Panel{X: newFrequencyAxis("p1", first...)}
		edges, heights := computeUniformHistogram(p.X, 40, first)
		p.Y = figure.NewZeroBasedAxis("density", slices.Max(heights))
		p.AddMarks(figure.NewBars(edges, heights, figure.Style{Color: figure.SkyBlue, Opacity: 0.6}))
		f.Panels = []figure.Panel{p}
	case 3:
		p := newTernaryPanel("", MakeCoordinateNames(3))
		p.AddMarks(newTernaryDots(getOverplotStyle(figure.Blue, 3.5, len(draws)/20), draws...))
		f.Panels = []figure.Panel{p}
		f.Caption = f.Caption + ternaryCaption
	}
	return f
}
