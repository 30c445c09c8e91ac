package plots

import (
	"fmt"

	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/panel"
)

func newPopulationAxis(c *panel.Comparison) figure.Axis {
	labels := make([]string, len(c.Populations))
	for k, population := range c.Populations {
		labels[k] = FormatPopulationLabel(k, population.Name)
	}
	return figure.NewCategoricalAxis(labels...)
}

// DrawShareDifferences shows the difference between two groups' mean shares of each population, with its interval.
// It marks the populations whose q-value is at most level.
func DrawShareDifferences(c *panel.Comparison, level float64) figure.Figure {
	p := figure.Panel{Y: newPopulationAxis(c), Marks: []figure.Mark{figure.NewVerticalLine(0, referenceLineStyle)}}
	values := []float64{0}
	for k, population := range c.Populations {
		style, legend := getDotStyle(false, 1), "no clear difference"
		if population.QValue <= level {
			style, legend = getDotStyle(true, 1), fmt.Sprintf("q ≤ %g", level)
		}
		y, lower, upper := float64(k), 100*population.Lower, 100*population.Upper
		p.AddMarks(
			figure.NewSegment(lower, y, upper, y, figure.Style{Color: style.Color, Width: 2}),
			figure.NewDot(100*population.Difference, y, style).WithLegend(legend),
		)
		values = append(values, lower, upper)
	}
	p.X = figure.NewAxis("difference in % of events", figure.Scale{}, values...)
	return figure.Figure{
		Name: "share-differences", Title: c.Groups[1] + " less " + c.Groups[0], Panels: []figure.Panel{p},
		Caption: "The difference between the groups' mean shares. Each 95% interval is for its population alone.",
	}
}

// DrawGroupShares shows each group's mean share of each population.
func DrawGroupShares(c *panel.Comparison) figure.Figure {
	p := figure.Panel{X: newShareAxis(), Y: newPopulationAxis(c)}
	for g, name := range c.Groups {
		dots := figure.NewDots(nil, nil, figure.Style{Color: getGroupStyle(g).Color, Width: 10 - 4*float64(g)})
		for k, population := range c.Populations {
			dots.X, dots.Y = append(dots.X, 100*population.Shares[g]), append(dots.Y, float64(k))
		}
		p.AddMarks(dots.WithLegend(name))
	}
	return figure.Figure{
		Name: "group-shares", Title: "The groups' mean shares", Panels: []figure.Panel{p},
		Caption: "Each subject has equal weight in its group's mean.",
	}
}
