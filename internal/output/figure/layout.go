package figure

import (
	"cmp"
	"math"
	"slices"
)

// Point is a position in the unit square, with y increasing upward.
type Point [2]float64

// Layout is a panel laid out in the unit square.
type Layout struct {
	XTicks, YTicks []Tick // Position is from 0 to 1
	AspectRatio    float64
	CategoryCount  int // the number of categories on the vertical axis; 0 if it is numeric
	Shapes         []Shape
}

// Shape is the visible part of a mark: its polylines, its polygons, or a list of its dots.
type Shape struct {
	*Mark
	Paths [][]Point
}

// ComputeLayout lays out the panel for a figure with columnCount panels per row.
func (p *Panel) ComputeLayout(columnCount int) Layout {
	s := Layout{AspectRatio: cmp.Or(p.AspectRatio, 1.8)}
	if p.Y.isCategorical {
		s.CategoryCount = len(p.Y.Ticks)
	}
	if !p.HideAxes {
		xTickCount := max(4, 8-2*max(columnCount, 1)+1)
		s.XTicks = p.X.layOutTicks(xTickCount)
		s.YTicks = p.Y.layOutTicks(min(4, xTickCount-1))
	}
	tolerance := 0.0005 // a third of a pixel on a large panel
	if p.LowResolution {
		tolerance *= 3
	}
	xTickCount := p.X.newNormalizer()
	normalizeY := p.Y.newNormalizer()
	for i := range p.Marks {
		m := &p.Marks[i]
		shape := Shape{Mark: m}
		points := make([]Point, 0, len(m.X))
		for j := range len(m.X) + 1 {
			if j < len(m.X) {
				q := Point{xTickCount(m.X[j]), normalizeY(m.Y[j])}
				if !math.IsNaN(q[0] + q[1]) {
					points = append(points, q)
					continue
				}
			}
			shape.Paths = append(shape.Paths, clipAndSimplify(m.Geometry, points, tolerance)...)
			points = points[len(points):]
		}
		if len(shape.Paths) > 0 {
			s.Shapes = append(s.Shapes, shape)
		}
	}
	return s
}

// layOutTicks returns about n ticks, with Position in normalized coordinates.
func (a Axis) layOutTicks(n int) []Tick {
	ticks := slices.Clone(a.Ticks)
	if ticks == nil {
		ticks = a.computeRoundTicks(n)
		if slices.ContainsFunc(ticks, func(t Tick) bool { return len(t.Label) > 6 }) {
			ticks = a.computeRoundTicks(max(3, n*2/3))
		}
	}
	for i := range ticks {
		ticks[i].Position = a.NormalizeValue(ticks[i].Position)
	}
	return slices.DeleteFunc(ticks, func(t Tick) bool { return !isInUnitSquare(Point{t.Position}) })
}
