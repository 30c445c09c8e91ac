package plots

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/screen"
)

// maxCoefficientPanels and maxPartialCount bound the size of a term's figure.
const maxCoefficientPanels, maxPartialCount = 12, 300

// DrawTermEffects shows each coefficient of the term at index across the quantiles, with its band and the subjects.
func DrawTermEffects(r *screen.Regression, index int, value string) figure.Figure {
	term := r.Terms[index]
	f := figure.Figure{
		Name:        fmt.Sprintf("term-%0*d", countDigits(len(r.Terms)), index+1),
		Title:       fmt.Sprintf("%s (p = %.2g)", term.Name, term.PValue),
		Caption:     "The coefficient at each quantile, with a 95% band that holds at all of them at once.",
		ColumnCount: min(2, len(term.Coefficients)),
	}
	for _, c := range term.Coefficients[:min(len(term.Coefficients), maxCoefficientPanels)] {
		f.Panels = append(f.Panels, drawCoefficientPanel(r.Levels, c, value))
	}
	if term.Coefficients[0].Partials != nil {
		f.Caption += fmt.Sprintf(" Each gray line is a subject, up to %d: its own within-subject effect, or else "+
			"its difference from the baseline after the other terms are subtracted.", maxPartialCount)
	}
	if len(term.Coefficients) > maxCoefficientPanels {
		f.Caption += fmt.Sprintf(
			" The first %d of %d coefficients are drawn.",
			maxCoefficientPanels,
			len(term.Coefficients),
		)
	}
	return f
}

func drawCoefficientPanel(unsortedLevels []float64, c screen.Coefficient, value string) figure.Panel {
	levels, order := slices.Clone(unsortedLevels), make([]int, len(unsortedLevels))
	floats.Argsort(levels, order)
	p := figure.Panel{Title: c.Name, X: newLevelAxis("quantile", levels)}
	values := []float64{0}
	partials := c.Partials[:min(len(c.Partials), maxPartialCount)]
	for _, partial := range partials {
		curve := make([]float64, len(order))
		for k, j := range order {
			curve[k] = partial[j]
		}
		style := getOverplotStyle(figure.Gray, 1, len(partials))
		p.AddMarks(figure.NewLine(levels, curve, style).WithLegend("subjects"))
		if len(levels) == 1 {
			p.AddMarks(figure.NewDots(levels, curve, getDotStyle(false, len(partials))))
		}
		values = append(values, curve...)
	}
	var estimates, bandLevels, lower, upper []float64
	for _, j := range order {
		q := c.Quantiles[j]
		estimates = append(estimates, q.Estimate)
		style := estimateStyle
		if math.IsInf(q.Upper-q.Lower, 0) {
			style.Dash = figure.Dotted
		} else {
			bandLevels, lower, upper = append(bandLevels, q.Level), append(lower, q.Lower), append(upper, q.Upper)
		}
		p.AddMarks(figure.NewSegment(q.Level, q.Lower, q.Level, q.Upper, style))
	}
	p.AddMarks(
		figure.NewHorizontalLine(0, referenceLineStyle),
		figure.NewBand(bandLevels, lower, upper, bandStyle).WithLegend("95% band"),
		figure.NewLine(levels, estimates, estimateStyle).WithLegend("estimate"),
		figure.NewDots(levels, estimates, figure.Style{Color: figure.Blue, Width: 7}),
	)
	p.Y = figure.NewAxis("change in "+value, figure.Scale{}, slices.Concat(values, estimates, lower, upper)...)
	return p
}

// DrawTermTrend shows the subjects' partial residuals against the column of the term at index, at the level nearest
// the median. The figure is empty if the term has no trend.
func DrawTermTrend(r *screen.Regression, index int, value string) figure.Figure {
	trend := r.Terms[index].Trend
	if trend == nil {
		return figure.Figure{}
	}
	j := floats.NearestIdx(r.Levels, 0.5)
	p := figure.Panel{
		X: figure.NewAxis(trend.Column, figure.Scale{}, trend.Values...),
		Y: figure.NewAxis(
			"change in "+value,
			figure.Scale{},
			slices.Concat(trend.PartialResiduals[j], trend.Effects[j])...),
	}
	p.AddMarks(
		figure.NewDots(trend.Values, trend.PartialResiduals[j], getDotStyle(false, len(trend.Values))).
			WithLegend("subjects"),
		figure.NewLine(trend.Values, trend.Effects[j], estimateStyle).WithLegend("estimate"),
	)
	return figure.Figure{
		Name:    fmt.Sprintf("term-%0*d-subjects", countDigits(len(r.Terms)), index+1),
		Title:   fmt.Sprintf("The %s quantile against %s", display.FormatLevel(r.Levels[j]), trend.Column),
		Caption: "Each dot is a subject's quantile after the other terms are subtracted: its partial residual.",
		Panels:  []figure.Panel{p},
	}
}

// DrawPredictedDensities returns a figure for each column, with the predicted density at each of its values.
func DrawPredictedDensities(r *screen.Regression, value string) (figures []figure.Figure) {
	for rest := r.Predictions; len(rest) > 0; {
		column := rest[0].Column
		var p figure.Panel
		xs, ys := []float64(nil), []float64{0}
		for k := 0; len(rest) > 0 && rest[0].Column == column; k, rest = k+1, rest[1:] {
			prediction := rest[0]
			style := figure.GetSeriesStyle(k + 1) // series 0 has the color of unusual subjects
			p.AddMarks(
				figure.NewLine(prediction.Grid, prediction.Density, style).
					WithLegend(column + " = " + prediction.Value),
			)
			xs, ys = append(xs, prediction.Grid...), append(ys, prediction.Density...)
		}
		if len(xs) == 0 {
			continue
		}
		p.X, p.Y = figure.NewAxis(value, figure.Scale{}, xs...), figure.NewAxis("density", figure.Scale{}, ys...)
		p.Y.Min = 0
		figures = append(figures, figure.Figure{
			Name:  fmt.Sprintf("predicted-densities-%d", len(figures)+1),
			Title: "Predicted density by " + column,
			Caption: "The density of the predicted quantile function, averaged over the subjects' other covariates, " +
				"from its 1% to its 99% point. A numeric column is shown at its 10%, 50% and 90% points.",
			Panels: []figure.Panel{p},
		})
	}
	return figures
}
