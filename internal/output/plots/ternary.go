package plots

import (
	"math"

	"github.com/dirigo/dirigo/internal/output/figure"
)

// triangleHeight is the height of an equilateral triangle with unit sides.
var triangleHeight = math.Sqrt(3) / 2

// projectTernary converts three frequencies to Cartesian coordinates. The left, right and top vertices
// correspond to p[0], p[1] and p[2] = 1.
func projectTernary(p []float64) (x, y float64) { return p[1] + p[2]/2, p[2] * triangleHeight }

// newTernaryDots returns a dot for each point.
func newTernaryDots(style figure.Style, points ...[]float64) figure.Mark {
	m := figure.Mark{Geometry: figure.Dots, Style: style}
	for _, p := range points {
		x, y := projectTernary(p)
		m.X, m.Y = append(m.X, x), append(m.Y, y)
	}
	return m
}

// newTernaryPanel returns an empty ternary plot with grid lines at multiples of 0.2.
func newTernaryPanel(title string, categories []string) figure.Panel {
	p := figure.Panel{
		Title:    title,
		HideAxes: true,
		X:        figure.Axis{Min: -0.1, Max: 1.1},
		Y:        figure.Axis{Min: -0.14, Max: triangleHeight + 0.09},
	}
	p.AspectRatio = (p.X.Max - p.X.Min) / (p.Y.Max - p.Y.Min)
	for i := range 3 {
		for k, label := range []string{"0.2", "0.4", "0.6", "0.8"} {
			from, to := make([]float64, 3), make([]float64, 3)
			from[i] = 0.2 * float64(k+1)
			to[i] = 0.2 * float64(k+1)
			from[(i+2)%3] = 1 - from[i]
			to[(i+1)%3] = 1 - from[i]
			gridLine := newTernaryDots(figure.Style{Color: figure.Gray, Width: 0.6, Opacity: 0.35}, from, to)
			gridLine.Geometry = figure.Line
			tick := figure.NewText(
				gridLine.X[0],
				gridLine.Y[0],
				label,
				[3]figure.Anchor{figure.AnchorEnd, figure.AnchorMiddle, figure.AnchorStart}[i],
				figure.Gray,
			)
			if i == 1 {
				tick.Y[0] -= 0.04
			}
			p.AddMarks(gridLine, tick)
		}
	}
	p.AddMarks(
		figure.NewLine(
			[]float64{0, 1, 0.5, 0},
			[]float64{0, 0, triangleHeight, 0},
			figure.Style{Color: figure.Gray, Width: 1.2},
		),
		figure.NewText(-0.04, -0.1, categories[0], figure.AnchorStart, figure.Foreground),
		figure.NewText(1.04, -0.1, categories[1], figure.AnchorEnd, figure.Foreground),
		figure.NewText(0.5, triangleHeight+0.05, categories[2], figure.AnchorMiddle, figure.Foreground),
	)
	return p
}

const ternaryCaption = " A category's frequency is 1 at its corner, and is read off the side whose numbers rise towards it."
