package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/polyline"
	"github.com/dirigo/dirigo/screen"
)

// newLevelAxis returns an axis of quantile levels. A label that would overlap the previous one is omitted.
func newLevelAxis(label string, sortedLevels []float64) figure.Axis {
	first, last := sortedLevels[0], sortedLevels[len(sortedLevels)-1]
	margin := max(0.075*(last-first), 0.001)
	a := figure.Axis{Label: label, Min: first - margin, Max: last + margin}
	lastLabeled := math.Inf(-1)
	for _, level := range sortedLevels {
		tick := figure.Tick{Position: level}
		if level-lastLabeled >= margin/2 {
			tick.Label = display.FormatLevel(level)
			lastLabeled = level
		}
		a.Ticks = append(a.Ticks, tick)
	}
	return a
}

// sortQuantiles returns a comparison's quantiles by increasing level, and the axis of their levels.
func sortQuantiles(c *screen.Comparison) ([]screen.QuantileDifference, figure.Axis) {
	sorted := slices.SortedFunc(slices.Values(c.Quantiles), func(a, b screen.QuantileDifference) int {
		return cmp.Compare(a.Level, b.Level)
	})
	levels := make([]float64, len(sorted))
	for i, q := range sorted {
		levels[i] = q.Level
	}
	return sorted, newLevelAxis(display.GetLevelNoun(c), levels)
}

// getGroupStyle returns the style of group g (0 or 1). It avoids vermilion, which marks unusual subjects.
func getGroupStyle(g int) figure.Style {
	return [2]figure.Style{{Color: figure.Blue, Width: 2.5}, {Color: figure.Orange, Width: 2.5, Dash: figure.Dashed}}[g]
}

// DrawQuantileDifferences shows the difference between two groups at each level, with its interval.
func DrawQuantileDifferences(c *screen.Comparison, value string) figure.Figure {
	quantiles, axis := sortQuantiles(c)
	noun := axis.Label
	p := figure.Panel{X: axis}
	values := []float64{0}
	note := ""
	p.AddMarks(figure.NewHorizontalLine(0, referenceLineStyle))
	path := figure.Mark{Style: figure.Style{Color: figure.Blue, Width: 1, Opacity: 0.5}}
	for _, q := range quantiles {
		style := estimateStyle
		if math.IsNaN(q.Difference) {
			style.Dash = figure.Dotted
			note = " A dotted interval is open: some subjects' " + noun + "s lie beyond a censoring limit."
		}
		p.AddMarks(figure.NewSegment(q.Level, q.Lower, q.Level, q.Upper, style))
		path.X, path.Y = append(path.X, q.Level), append(path.Y, q.Difference)
		values = append(values, q.Lower, q.Upper, q.Difference)
	}
	p.AddMarks(path, figure.NewDots(path.X, path.Y, figure.Style{Color: figure.Blue, Width: 8}))
	p.Y = figure.NewAxis("difference in "+value, figure.Scale{}, values...)
	coverage := "Each 95% interval is for its " + noun + " alone."
	if c.IsRegression {
		coverage = "The 95% intervals hold for all the " + noun + "s together."
	}
	return figure.Figure{
		Name:   "decile-differences",
		Title:  fmt.Sprintf("%s less %s", c.Groups[1], c.Groups[0]),
		Panels: []figure.Panel{p},
		Caption: "The difference between the groups' " + describeQuantiles(c, noun) + ". " +
			coverage + note,
	}
}

// DrawGroupQuantiles shows each group's mean of its subjects' deciles.
func DrawGroupQuantiles(c *screen.Comparison, value string) figure.Figure {
	quantiles, axis := sortQuantiles(c)
	p := figure.Panel{X: axis}
	var values []float64
	for g, name := range c.Groups {
		path := figure.Mark{Style: getGroupStyle(g), Legend: name}
		for _, q := range quantiles {
			path.X, path.Y = append(path.X, q.Level), append(path.Y, q.Means[g])
		}
		p.AddMarks(path, figure.NewDots(path.X, path.Y, figure.Style{Color: path.Style.Color, Width: 7}))
		values = append(values, path.Y...)
	}
	p.Y = figure.NewAxis(value, figure.Scale{}, values...)
	return figure.Figure{Name: "deciles", Title: "The groups' " + axis.Label + "s", Panels: []figure.Panel{p},
		Caption: "The groups' " + describeQuantiles(c, axis.Label) + "."}
}

func describeQuantiles(c *screen.Comparison, noun string) string {
	if c.Samples != nil {
		return "sample " + noun + "s"
	}
	return "means of their subjects' own " + noun + "s"
}

// DrawGroupDensities shows the densities of two groups that were fitted separately.
// The table rows of the second group follow those of the first.
func DrawGroupDensities(names [2]string, cohorts [2]*Cohort) figure.Figure {
	a, b := cohorts[0].xAxis, cohorts[1].xAxis
	if a.Scale.Kind == density.Log { // a log axis cannot show the other group's nonpositive values
		a, b = b, a
	}
	p := figure.Panel{X: a, AspectRatio: 1.7}
	p.X.Min, p.X.Max = min(a.Min, b.Min), max(a.Max, b.Max)
	var subjectCurves, means []polyline.Curve
	for g, c := range cohorts {
		for _, i := range c.GetPlottedSubjects() {
			subjectCurves = append(subjectCurves, convertToAxisScale(a.Scale, c.Grid, c.Subjects[i].Density))
			p.AddMarks(
				newCurveMark(
					subjectCurves[len(subjectCurves)-1],
					getOverplotStyle(getGroupStyle(g).Color, 1, 3*len(c.Ranked)),
				).WithTableRow(g*len(cohorts[0].Subjects)+i, c.Subjects[i].Name),
			)
		}
		means = append(means, convertToAxisScale(a.Scale, c.Grid, c.Common))
	}
	for g, mean := range means {
		p.AddMarks(newCurveMark(mean, getGroupStyle(g)).WithLegend(names[g]))
	}
	caption := "Thin lines are the subjects' posterior mean densities, and thick ones their group's mean." + describeScale(
		a.Scale,
	)
	yMax := findMaxHeight(p.X, subjectCurves...)
	limit := 3 * findMaxHeight(p.X, means...)
	if yMax > limit {
		yMax = limit
		caption = caption + " The tallest peaks are cut off."
	}
	p.Y = figure.NewZeroBasedAxis("density", yMax)
	return figure.Figure{
		Name:    "densities",
		Title:   "The subjects of both groups",
		Panels:  []figure.Panel{p},
		Caption: caption,
	}
}

// DrawCrossDistances shows, for each group's common density, the distances to it of subjects simulated
// from that group and from the other.
func DrawCrossDistances(names [2]string, cohorts [2]*Cohort) (figure.Figure, error) {
	const simulationCount = 2000
	f := figure.Figure{
		Name:        "distance-simulated",
		Title:       "Subjects simulated from each group",
		ColumnCount: 2,
		Caption: fmt.Sprintf(
			"The distances of %d subjects simulated from each group's fit. They show how far apart the groups are, beside the variation within one; they are not a test.",
			simulationCount,
		),
	}
	for targetIndex, target := range cohorts {
		var distances [2][]float64
		for g, c := range cohorts {
			var err error
			distances[g], err = c.model.DistancesTo(target.model, c.opts.Seed, simulationCount)
			if err != nil {
				return f, err
			}
			slices.Sort(distances[g])
		}
		p := figure.Panel{
			Title: "to the common density of " + names[targetIndex],
			X: figure.NewZeroBasedAxis(
				target.GetDistanceName(),
				max(computeQuantile(distances[0], 0.995), computeQuantile(distances[1], 0.995)),
			),
		}
		yMax := 0.0
		for g := range cohorts {
			edges, heights := computeUniformHistogram(p.X, 40, distances[g])
			style := getGroupStyle(g)
			style.Width = 1.5
			yMax = max(yMax, slices.Max(heights))
			p.AddMarks(
				figure.NewBars(edges, heights, figure.Style{Color: style.Color, Opacity: 0.18}),
				figure.NewStepLine(edges, heights, style).WithLegend(names[g]),
			)
		}
		p.Y = figure.NewZeroBasedAxis("density", yMax)
		f.Panels = append(f.Panels, p)
	}
	return f, nil
}
