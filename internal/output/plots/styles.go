package plots

import (
	"math"

	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/polyline"
)

// Styles with the same meaning in every figure.
var (
	meanStyle          = figure.Style{Color: figure.Foreground, Width: 2}
	referenceLineStyle = figure.Style{Color: figure.Foreground, Width: 1, Dash: figure.Dashed, Opacity: 0.7}
	bandStyle          = figure.Style{Color: figure.SkyBlue, Opacity: 0.24}
	histogramStyle     = figure.Style{Color: figure.Gray, Opacity: 0.3}
	estimateStyle      = figure.Style{Color: figure.Blue, Width: 2}
)

// getOverplotStyle returns the style of one of n overplotted lines or dots. Opacity decreases with n.
func getOverplotStyle(color figure.Color, width float64, n int) figure.Style {
	return figure.Style{
		Color:   color,
		Width:   width,
		Opacity: max(0.03, min(0.7, 2.6/math.Sqrt(float64(n)), 60/float64(n))),
	}
}

// getDotStyle returns the style of one of n dots. A highlighted dot differs in size as well as color.
func getDotStyle(isHighlighted bool, n int) figure.Style {
	size := 7.0
	if n > 150 {
		size = 4.5
	}
	if isHighlighted {
		return figure.Style{Color: figure.Vermilion, Width: size + 2.5}
	}
	return figure.Style{Color: figure.Gray, Width: size, Opacity: max(0.35, min(0.75, 10/math.Sqrt(float64(n))))}
}

func newCurveMark(c polyline.Curve, style figure.Style) figure.Mark {
	return figure.NewLine(c.X, c.Y, style)
}

// getJitter returns the k-th element of the golden-ratio low-discrepancy sequence on [−1, 1].
func getJitter(k int) float64 {
	_, fraction := math.Modf(0.5 + float64(k)*math.Phi)
	return 2*fraction - 1
}

// shareYAxis sets Y.Max of every panel to the maximum over panels.
func shareYAxis(panels []figure.Panel) {
	yMax := 0.0
	for _, p := range panels {
		yMax = max(yMax, p.Y.Max)
	}
	for i := range panels {
		panels[i].Y.Max = yMax
	}
}
