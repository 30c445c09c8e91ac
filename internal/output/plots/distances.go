package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/output/figure"
)

// GetDistanceName returns the display name of the fit's distance metric.
func (c *Cohort) GetDistanceName() string {
	return cmp.Or(
		map[density.Metric]string{density.TotalVariation: "total variation", density.KolmogorovSmirnov: "Kolmogorov–Smirnov",
			density.Wasserstein: "Wasserstein", density.GoodnessOfFit: "goodness-of-fit"}[c.model.Metric],
		"Hellinger",
	) + " distance"
}

// sortByDistance returns the subjects whose distance is not NaN, by increasing distance.
func (c *Cohort) sortByDistance(subjects []int) []int {
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(i int) bool { return math.IsNaN(c.Subjects[i].Distance) })
	slices.SortStableFunc(
		subjects,
		func(i, j int) int { return cmp.Compare(c.Subjects[i].Distance, c.Subjects[j].Distance) },
	)
	return subjects
}

// getSortedDistances returns the subjects' distances in increasing order.
func (c *Cohort) getSortedDistances(subjects []int) (distances []float64) {
	for _, i := range c.sortByDistance(subjects) {
		distances = append(distances, c.Subjects[i].Distance)
	}
	return distances
}

func (c *Cohort) newDistanceAxis(extraValues ...float64) figure.Axis {
	return figure.NewZeroBasedAxis(
		c.GetDistanceName(),
		slices.Max(slices.Concat(c.getSortedDistances(c.Ranked), extraValues, []float64{0})),
	)
}

// newSubjectDot returns the dot of subject i at (x, y).
func (c *Cohort) newSubjectDot(i int, x, y float64) figure.Mark {
	mark := figure.NewDot(x, y, getDotStyle(c.isUnusual(i), len(c.Ranked))).WithTableRow(i, c.Subjects[i].Name)
	if c.isUnusual(i) {
		return mark.WithLegend("unusual")
	}
	return mark
}

// DrawDistanceECDF shows the empirical distribution function of the distances, a line for each group.
func (c *Cohort) DrawDistanceECDF() figure.Figure {
	p := figure.Panel{X: c.newDistanceAxis(), Y: figure.Axis{Label: "share of subjects at most this far", Max: 1.03}}
	groups := c.groups
	if len(groups) > figure.SeriesStyleCount {
		groups = []subjectGroup{{"all subjects", c.Ranked}}
	}
	for k, g := range groups {
		distances := c.getSortedDistances(g.members)
		proportions := make([]float64, len(distances)+1)
		for j := range proportions {
			proportions[j] = float64(j) / float64(len(distances))
		}
		style := figure.GetSeriesStyle(k + 1)
		style.Dash = figure.GetSeriesStyle(k).Dash
		p.AddMarks(
			figure.NewStepLine(slices.Concat([]float64{0}, distances, []float64{p.X.Max}), proportions, style).
				WithLegend(g.name),
		)
	}
	return figure.Figure{Name: "distance-ecdf", Title: "The distribution of the distances", Panels: []figure.Panel{p},
		Caption: "The empirical distribution function of the subjects' posterior mean distances to the common density."}
}

// DrawDistanceBoxPlots shows a box plot of each group's distances.
func (c *Cohort) DrawDistanceBoxPlots() figure.Figure {
	p := figure.Panel{X: c.newDistanceAxis()}
	var names []string
	for row, g := range c.groups {
		names = append(names, g.name)
		addBoxPlot(&p, float64(row), c.getSortedDistances(g.members))
		for k, i := range g.members[:min(len(g.members), 400)] {
			p.AddMarks(c.newSubjectDot(i, c.Subjects[i].Distance, float64(row)+0.22*getJitter(k)))
		}
	}
	p.Y = figure.NewCategoricalAxis(names...)
	caption := boxCaption + " Each dot is a subject."
	if slices.ContainsFunc(c.groups, func(g subjectGroup) bool { return len(g.members) > 400 }) {
		caption = boxCaption + " The dots are each group's 400 most notable subjects."
	}
	return figure.Figure{
		Name:    "distance-boxes",
		Title:   "The distances by group",
		Panels:  []figure.Panel{p},
		Caption: caption,
	}
}

const boxCaption = "A box spans the quartiles, with a line at the median. Its whiskers reach the last subjects within 1.5 times its length."

// addBoxPlot adds Tukey's box and whiskers for sorted values.
func addBoxPlot(p *figure.Panel, y float64, sorted []float64) {
	if len(sorted) == 0 {
		return
	}
	lower := computeQuantile(sorted, 0.25)
	median := computeQuantile(sorted, 0.5)
	upper := computeQuantile(sorted, 0.75)
	inliers := slices.DeleteFunc(
		slices.Clone(sorted),
		func(x float64) bool { return max(lower-x, x-upper) > 1.5*(upper-lower) },
	)
	inliers = append(inliers, lower, upper)
	whisker := figure.Style{Color: figure.Foreground, Width: 1}
	p.AddMarks(
		figure.NewRectangle(lower, y-0.3, upper, y+0.3, figure.Style{Color: figure.SkyBlue, Opacity: 0.35}),
		figure.NewSegment(
			slices.Min(inliers),
			y,
			lower,
			y,
			whisker,
		),
		figure.NewSegment(upper, y, slices.Max(inliers), y, whisker),
		figure.NewSegment(median, y-0.3, median, y+0.3, meanStyle),
	)
}

// DrawSimulatedDistances shows the distances of simulated new subjects, with the real ones marked. It
// has no panel for goodness of fit, whose distribution depends on each subject's number of values.
func (c *Cohort) DrawSimulatedDistances() figure.Figure {
	null := c.model.NullDistances()
	if len(null) == 0 || c.model.Metric == density.GoodnessOfFit {
		return figure.Figure{}
	}
	p := figure.Panel{X: c.newDistanceAxis(computeQuantile(null, 0.995))}
	edges, heights := computeUniformHistogram(p.X, 40, null)
	yMax := slices.Max(heights)
	p.Y = figure.NewZeroBasedAxis("density", yMax)
	p.AddMarks(
		figure.NewBars(edges, heights, figure.Style{Color: figure.SkyBlue, Opacity: 0.45}).
			WithLegend("simulated subjects"),
	)
	labelCount := 0
	previousPosition := math.Inf(1)
	for _, i := range slices.Backward(c.sortByDistance(c.GetPlottedSubjects())) {
		s := &c.Subjects[i]
		style := getOverplotStyle(figure.Foreground, 1.2, len(c.Ranked))
		legend := "real subjects"
		height := 0.08
		if c.isUnusual(i) {
			style = figure.Style{Color: figure.Vermilion, Width: 1.8}
			legend = "unusual"
			height = 0.2
			// Stagger the labels: smaller distances get taller lines. Labels go to the right if they fit.
			position := p.X.NormalizeValue(s.Distance)
			if labelCount < 6 {
				height = 0.3 + 0.11*float64(labelCount)
				labelCount = labelCount + 1
				anchor := figure.AnchorStart
				if position > 0.8 && previousPosition > 1 {
					anchor = figure.AnchorEnd
					height = 0.95
				}
				p.AddMarks(figure.NewText(s.Distance, height*yMax, s.Name, anchor, figure.Vermilion))
				previousPosition = position
			}
		}
		p.AddMarks(
			figure.NewSegment(s.Distance, 0, s.Distance, height*yMax, style).WithTableRow(i, s.Name).WithLegend(legend),
		)
	}
	return figure.Figure{
		Name:   "distance-simulated",
		Title:  "Real subjects among simulated ones",
		Panels: []figure.Panel{p},
		Caption: fmt.Sprintf(
			"The distances to the common density of %d new subjects simulated from the posterior, with a line at each real subject's. "+
				"A verdict weighs more than distance, so an unusual subject need not be far.",
			len(null),
		),
	}
}

// DrawDistancesBetweenFits compares separate fits as Tomlinson and Escobar compare two groups: by the distances
// from subjects simulated from each to the common density of the first. It has no panel unless there
// are 2 to 6 fits of several subjects each, whose ranges overlap the first.
func DrawDistancesBetweenFits(names []string, cohorts []*Cohort) figure.Figure {
	first := cohorts[0]
	isIncomparable := func(c *Cohort) bool {
		return c.IsSingleSubject() || c.xAxis.Min > first.xAxis.Max || c.xAxis.Max < first.xAxis.Min
	}
	if len(cohorts) < 2 || len(cohorts) > 6 || slices.ContainsFunc(cohorts, isIncomparable) {
		return figure.Figure{}
	}
	f := figure.Figure{
		Name:        "distance-between-fits",
		Title:       "Simulated subjects of each fit, against " + names[0],
		ColumnCount: 2,
		Caption: fmt.Sprintf("The distances from 1000 subjects simulated from each fit to the common density of %s. "+
			"This compares fits of one quantity in different groups; it means nothing for different quantities.", names[0]),
	}
	simulated := make([][]float64, len(cohorts))
	for k, c := range cohorts {
		var err error
		simulated[k], err = c.model.DistancesTo(first.model, c.opts.Seed, 1000)
		if err != nil {
			return figure.Figure{}
		}
	}
	x := figure.NewZeroBasedAxis(first.GetDistanceName(), slices.Max(slices.Concat(simulated...)))
	for k := range cohorts {
		edges, heights := computeUniformHistogram(x, 40, simulated[k])
		f.Panels = append(
			f.Panels,
			figure.Panel{
				Title: names[k],
				X:     x,
				Y:     figure.NewZeroBasedAxis("density", slices.Max(heights)),
				Marks: []figure.Mark{
					figure.NewBars(edges, heights, figure.Style{Color: figure.SkyBlue, Opacity: 0.6}),
				},
			},
		)
	}
	shareYAxis(f.Panels)
	return f
}
