package figure

import (
	"math"
	"slices"
)

// NewLine returns the line through the points.
func NewLine(x, y []float64, style Style) Mark { return Mark{Geometry: Line, X: x, Y: y, Style: style} }

// NewDots returns a dot at each point.
func NewDots(x, y []float64, style Style) Mark { return Mark{Geometry: Dots, X: x, Y: y, Style: style} }

// NewDot returns one dot.
func NewDot(x, y float64, style Style) Mark { return NewDots([]float64{x}, []float64{y}, style) }

// NewText returns a text at a point.
func NewText(x, y float64, text string, anchor Anchor, color Color) Mark {
	return Mark{
		Geometry: Text,
		X:        []float64{x},
		Y:        []float64{y},
		Text:     text,
		Anchor:   anchor,
		Style:    Style{Color: color},
	}
}

// NewSegment returns a line segment. An infinite coordinate extends to the panel's edge.
func NewSegment(x0, y0, x1, y1 float64, style Style) Mark {
	return NewLine([]float64{x0, x1}, []float64{y0, y1}, style)
}

// NewVerticalLine returns a line at x that spans the panel's height.
func NewVerticalLine(x float64, style Style) Mark {
	return NewSegment(x, math.Inf(-1), x, math.Inf(1), style)
}

// NewHorizontalLine returns a line at y that spans the panel's width.
func NewHorizontalLine(y float64, style Style) Mark {
	return NewSegment(math.Inf(-1), y, math.Inf(1), y, style)
}

// NewRectangle returns a filled rectangle.
func NewRectangle(x0, y0, x1, y1 float64, style Style) Mark {
	return Mark{Geometry: Area, X: []float64{x0, x1, x1, x0}, Y: []float64{y0, y0, y1, y1}, Style: style}
}

// NewBand returns the area between two curves.
func NewBand(x, lower, upper []float64, style Style) Mark {
	m := Mark{Geometry: Area, X: slices.Concat(x, x), Y: slices.Concat(upper, lower), Style: style}
	slices.Reverse(m.X[len(x):])
	slices.Reverse(m.Y[len(x):])
	return m
}

// NewStepLine returns the step function with value heights[i] from edges[i] to edges[i+1].
func NewStepLine(edges, heights []float64, style Style) Mark {
	m := Mark{Geometry: Line, Style: style}
	for i, h := range heights {
		m.X, m.Y = append(m.X, edges[i], edges[i+1]), append(m.Y, h, h)
	}
	return m
}

// NewBars returns filled histogram bars of heights[i] from edges[i] to edges[i+1].
func NewBars(edges, heights []float64, style Style) Mark {
	m := NewStepLine(edges, heights, style)
	m.Geometry = Area
	if len(heights) > 0 {
		m.X, m.Y = append(m.X, edges[len(heights)], edges[0]), append(m.Y, 0, 0)
	}
	return m
}
