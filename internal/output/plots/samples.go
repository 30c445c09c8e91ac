package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/simplex"
)

// Samples builds the figures of many samples' frequencies. Its slices are indexed by sample, then
// category.
type Samples struct {
	Names, Categories []string
	Observed          [][]float64          // NaN for an empty sample
	Means             [][]float64          // posterior means; nil when frequencies were observed
	Intervals         [][]simplex.Interval // nil if not computed
	Prior             *simplex.Dist        // the fitted distribution; nil when there is none
	Misfit            []bool
	// Shown indexes the samples to plot, in rank order.
	Shown []int
	Seed  uint64

	meanFrequencies []float64
}

// ComputeMeanFrequencies computes the mean observed frequencies. It must be called before any figure is built.
func (s *Samples) ComputeMeanFrequencies() {
	s.meanFrequencies = make([]float64, len(s.Categories))
	nonemptyRows := slices.DeleteFunc(slices.Clone(s.Observed), func(row []float64) bool { return math.IsNaN(row[0]) })
	for _, row := range nonemptyRows {
		for i, p := range row {
			s.meanFrequencies[i] += p / float64(len(nonemptyRows))
		}
	}
}

func (s *Samples) styleSampleDot(k int, m figure.Mark) figure.Mark {
	m.Style = getDotStyle(s.Misfit[k], len(s.Shown))
	m.Legend = "samples"
	if s.Misfit[k] {
		m.Legend = "fits the common prior badly"
	} else {
		m.Style.Color = figure.Foreground
	}
	return m.WithTableRow(k, s.Names[k])
}

// DrawOverview plots the samples against the fitted distribution, as a histogram (two categories) or a
// ternary plot (three). Otherwise the figure has no panels.
func (s *Samples) DrawOverview() figure.Figure {
	f := figure.Figure{Name: "samples", Title: "The samples", Caption: "Each sample's observed frequencies."}
	if s.Prior != nil {
		f.Title += " and the fitted distribution"
	}
	if s.Means != nil {
		f.Caption += " Small samples scatter more widely than their populations."
	}
	f.Caption += s.describeSampleSubset(len(s.Shown))
	switch len(s.Categories) {
	case 2:
		f.Panels = []figure.Panel{s.drawHistogramPanel()}
	case 3:
		p := newTernaryPanel("", s.Categories)
		if s.Prior != nil {
			p.AddMarks(
				newTernaryDots(scatterStyle, sampleFrequencies(s.Prior, s.Seed)...).WithLegend("draws from the fit"),
			)
		}
		for _, k := range slices.Backward(s.Shown) {
			p.AddMarks(s.styleSampleDot(k, newTernaryDots(figure.Style{}, s.Observed[k])))
		}
		f.Panels = []figure.Panel{p}
		f.Caption = f.Caption + ternaryCaption
	}
	return f
}

// DrawStripPlot returns a strip plot of the samples' frequencies in the 12 most frequent categories.
func (s *Samples) DrawStripPlot() figure.Figure {
	categories := findMostFrequent(s.meanFrequencies, 12)
	p := figure.Panel{Y: figure.NewCategoricalAxis(selectNames(s.Categories, categories)...)}
	shown := s.Shown[:min(len(s.Shown), 300)]
	for row, i := range categories {
		y := float64(row)
		for _, k := range slices.Backward(shown) {
			dot := s.styleSampleDot(k, figure.NewDot(s.Observed[k][i], y+0.28*getJitter(k), figure.Style{}))
			dot.Style.Width *= 0.75
			p.AddMarks(dot)
		}
		p.AddMarks(
			figure.NewSegment(s.meanFrequencies[i], y-0.4, s.meanFrequencies[i], y+0.4, figure.Style{Color: figure.Blue, Width: 2.5}).
				WithLegend("mean of the samples"),
		)
	}
	fitXAxisToMarks(&p, "frequency")
	return figure.Figure{
		Name:   "samples",
		Title:  "The samples",
		Panels: []figure.Panel{p},
		Caption: "Each sample's observed frequencies." + describeCategorySubset(
			len(categories),
			len(s.Categories),
		) + s.describeSampleSubset(
			len(shown),
		),
	}
}

func (s *Samples) describeSampleSubset(shownCount int) string {
	if shownCount == len(s.Names) {
		return ""
	}
	return fmt.Sprintf(" The %d most notable of %d samples are drawn.", shownCount, len(s.Names))
}

// drawHistogramPanel returns the histogram panel of the less frequent of two categories.
func (s *Samples) drawHistogramPanel() figure.Panel {
	minorCategory := slices.Index(s.meanFrequencies, slices.Min(s.meanFrequencies))
	values := slices.DeleteFunc(extractColumn(s.Observed, minorCategory), math.IsNaN)
	rangeValues := slices.Clone(values)
	if s.Prior != nil {
		mean, sd := s.Prior.Mean()[minorCategory], math.Sqrt(s.Prior.Covariance()[minorCategory][minorCategory])
		rangeValues = append(rangeValues, mean-3*sd, mean+3*sd)
	}
	p := figure.Panel{
		X:           newFrequencyAxis("frequency of "+s.Categories[minorCategory], rangeValues...),
		AspectRatio: 1.7,
	}
	edges, heights := computeUniformHistogram(p.X, min(max(len(values)/4, 12), 40), values)
	yMax := slices.Max(heights)
	p.AddMarks(figure.NewBars(edges, heights, histogramStyle))
	if s.Prior != nil && !slices.Contains(s.Prior.Alpha(), 0) {
		fitted, peak := evaluateMarginalDensity(s.Prior, minorCategory, p.X)
		yMax = max(yMax, min(peak, 2*yMax))
		p.AddMarks(newCurveMark(fitted, estimateStyle).WithLegend("fitted density"))
	}
	p.Y = figure.NewZeroBasedAxis("density", yMax)
	for _, k := range slices.Backward(s.Shown) {
		p.AddMarks(
			s.styleSampleDot(
				k,
				figure.NewDot(s.Observed[k][minorCategory], p.Y.Max*(0.05+0.03*getJitter(k)), figure.Style{}),
			),
		)
	}
	return p
}

// GetEstimate returns the posterior mean frequency of category i in sample k, or the observed one if
// Means is nil.
func (s *Samples) GetEstimate(k, i int) float64 {
	if s.Means != nil {
		return s.Means[k][i]
	}
	return s.Observed[k][i]
}

// newEstimateMarks returns the marks for the frequency of category i in sample k, at height y.
func (s *Samples) newEstimateMarks(k, i int, y float64, isOverplotted bool) (marks []figure.Mark) {
	style := figure.Style{Color: figure.Blue, Width: 2}
	legend := "posterior mean"
	size := 7.0
	if isOverplotted {
		style.Width = 1
		style.Opacity = 0.45
		size = 3
	}
	if s.Means == nil {
		legend = "observed"
	}
	if s.Misfit[k] {
		style.Color = figure.Vermilion
		style.Opacity = 1
		legend = "fits the common prior badly"
		size = size + 2
	}
	if s.Intervals != nil {
		marks = append(marks, figure.NewSegment(s.Intervals[k][i].Lower, y, s.Intervals[k][i].Upper, y, style))
	}
	if s.Means != nil && !isOverplotted {
		marks = append(
			marks,
			figure.NewDot(s.Observed[k][i], y-0.25, figure.Style{Color: figure.Foreground, Width: 3.5}).
				WithLegend("observed"),
		)
	}
	return append(
		marks,
		figure.NewDot(s.GetEstimate(k, i), y, figure.Style{Color: style.Color, Width: size}).WithLegend(legend),
	)
}

func (s *Samples) describeEstimates() string {
	switch {
	case s.Means == nil:
		return "The observed frequencies."
	case s.Intervals == nil || !slices.ContainsFunc(s.Intervals, func(row []simplex.Interval) bool { return row[0].Lower >= 0 }):
		return "Posterior mean frequencies."
	}
	return "Posterior mean frequencies, with 95% intervals."
}

// fitXAxisToMarks sets the x axis of p to cover its marks.
func fitXAxisToMarks(p *figure.Panel, label string) {
	var values []float64
	for _, m := range p.Marks {
		values = append(values, m.X...)
	}
	p.X = newFrequencyAxis(label, values...)
}

// DrawByCategory shows the samples' frequencies with their intervals, a panel for each common category.
func (s *Samples) DrawByCategory() figure.Figure {
	categories := findMostFrequent(s.meanFrequencies, 6)
	isOverplotted := len(s.Shown) > maxAxisCategories
	f := figure.Figure{
		Name:        "intervals",
		Title:       "The frequencies by category and sample",
		ColumnCount: min(len(categories), 3),
		Caption: s.describeEstimates() + describeCategorySubset(
			len(categories),
			len(s.Categories),
		) + s.describeSampleSubset(
			len(s.Shown),
		),
	}
	if len(categories) == 4 {
		f.ColumnCount = 2
	}
	if isOverplotted {
		f.Caption += " Each panel has the samples in order of frequency."
	}
	for _, i := range categories {
		p := figure.Panel{Title: s.Categories[i], AspectRatio: 0.6 + 2.4/float64(max(f.ColumnCount, 2))}
		order := slices.Sorted(slices.Values(s.Shown))
		p.Y = figure.NewCategoricalAxis(selectNames(s.Names, order)...)
		if isOverplotted {
			slices.SortStableFunc(
				order,
				func(j, k int) int { return cmp.Compare(s.GetEstimate(j, i), s.GetEstimate(k, i)) },
			)
			p.Y = figure.Axis{
				Label: "samples, in order",
				Min:   -0.02 * float64(len(order)),
				Max:   1.02 * float64(len(order)),
			}
		}
		p.AddMarks(figure.NewVerticalLine(s.meanFrequencies[i], referenceLineStyle).WithLegend("mean of the samples"))
		for row, k := range order {
			marks := s.newEstimateMarks(k, i, float64(row), isOverplotted)
			marks[len(marks)-1] = marks[len(marks)-1].WithTableRow(k, s.Names[k])
			p.AddMarks(marks...)
		}
		fitXAxisToMarks(&p, "frequency")
		f.Panels = append(f.Panels, p)
	}
	return f
}

// DrawSample shows one sample's frequencies against the mean of all.
func (s *Samples) DrawSample(k int) figure.Figure {
	weights := make([]float64, len(s.Categories))
	for i := range weights {
		weights[i] = s.meanFrequencies[i]
		if s.GetEstimate(k, i) > weights[i] {
			weights[i] = s.GetEstimate(k, i)
		}
	}
	categories := findMostFrequent(weights, 15)
	p := figure.Panel{Y: figure.NewCategoricalAxis(selectNames(s.Categories, categories)...)}
	for row, i := range categories {
		y := float64(row)
		p.AddMarks(
			figure.NewSegment(s.meanFrequencies[i], y-0.35, s.meanFrequencies[i], y+0.35, figure.Style{Color: figure.Gray, Width: 1.5}).
				WithLegend("mean of the samples"),
		)
		p.AddMarks(s.newEstimateMarks(k, i, y, false)...)
	}
	fitXAxisToMarks(&p, "frequency")
	return figure.Figure{
		Name:    "sample",
		Title:   s.Names[k],
		Panels:  []figure.Panel{p},
		Caption: s.describeEstimates() + describeCategorySubset(len(categories), len(s.Categories)),
	}
}
