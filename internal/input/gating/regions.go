package gating

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// A region is a gate without its parent.
type region interface {
	// containsEvent tests the filter's current event.
	containsEvent(f *Filter) bool
}

// An axis is a compiled dimension: one source or the ratio of two, followed by a scale transform.
type axis struct {
	sourceIndexes [2]int
	ratio         *transform // nil for one source
	scale         *transform
}

// computeInput returns the argument of the scale transform.
func (a *axis) computeInput(f *Filter) float64 {
	x := f.computeSource(a.sourceIndexes[0])
	if a.ratio == nil {
		return x
	}
	return a.ratio.clampValue(a.ratio.ratio(x, f.computeSource(a.sourceIndexes[1])))
}

// boolean is the intersection or union of its operands. A negation is one complemented operand.
type boolean struct {
	isUnion  bool
	operands []operand
}

type operand struct {
	nodeIndex    int
	isComplement bool
}

func (b *boolean) containsEvent(f *Filter) bool {
	for _, o := range b.operands {
		isInside := f.evaluateNode(o.nodeIndex) != o.isComplement
		if isInside == b.isUnion {
			return isInside
		}
	}
	return !b.isUnion
}

// rectangle holds inverse-transformed bounds, so it transforms no event.
type rectangle struct {
	axes   []axis
	bounds []interval
}

func newRectangle(element *gateElement, axes []axis) (region, error) {
	var parser numberParser
	r := &rectangle{axes: axes}
	for i, dimension := range element.Dimensions {
		if dimension.Min == "" && dimension.Max == "" {
			return nil, fmt.Errorf("dimension %d has neither min nor max", i+1)
		}
		lower := parser.parseBound("min", dimension.Min, math.Inf(-1))
		upper := parser.parseBound("max", dimension.Max, math.Inf(1))
		r.bounds = append(r.bounds, axes[i].scale.invertInterval(lower, upper))
	}
	return r, parser.err
}

func (r *rectangle) containsEvent(f *Filter) bool {
	for i := range r.axes {
		if !r.bounds[i].containsValue(r.axes[i].computeInput(f)) {
			return false
		}
	}
	return true
}

// polygon includes its boundary, and uses the even-odd rule. Its edges are straight in transformed coordinates.
type polygon struct {
	axes      [2]axis
	bounds    [2]interval // the inverse-transformed bounding box
	edges     []edge
	tolerance float64 // of approximated coordinates
}

// An edge starts at its lower end: y0 <= y1.
type edge struct{ x0, y0, x1, y1 float64 }

func newPolygon(element *gateElement, axes []axis) (region, error) {
	if len(axes) != 2 || len(element.Vertices) < 3 {
		return nil, fmt.Errorf("%d dimensions and %d vertices; a polygon needs 2 dimensions and at least 3 vertices",
			len(axes), len(element.Vertices))
	}
	var parser numberParser
	vertices := make([][]float64, len(element.Vertices))
	for i, vertex := range element.Vertices {
		vertices[i] = parser.parseVector("vertex", vertex.Coordinates, 2)
	}
	if parser.err != nil {
		return nil, parser.err
	}
	p := &polygon{axes: [2]axis(axes)}
	for i, start := range vertices {
		end := vertices[(i+1)%len(vertices)]
		if start[1] > end[1] {
			start, end = end, start
		}
		p.edges = append(p.edges, edge{start[0], start[1], end[0], end[1]})
	}
	for i, a := range axes {
		lower, upper := math.Inf(1), math.Inf(-1)
		for _, vertex := range vertices {
			lower, upper = min(lower, vertex[i]), max(upper, vertex[i])
		}
		p.bounds[i] = a.scale.invertInterval(lower, math.Nextafter(upper, math.Inf(1)))
		p.tolerance = max(p.tolerance, a.scale.prepareApproximation())
	}
	return p, nil
}

func (p *polygon) containsEvent(f *Filter) bool {
	x := p.axes[0].computeInput(f)
	if !p.bounds[0].containsValue(x) {
		return false
	}
	y := p.axes[1].computeInput(f)
	if !p.bounds[1].containsValue(y) {
		return false
	}
	xScale, yScale := p.axes[0].scale, p.axes[1].scale
	isInside, isNearEdge := p.locatePoint(xScale.approximateValue(x), yScale.approximateValue(y), p.tolerance)
	if isNearEdge {
		isInside, isNearEdge = p.locatePoint(xScale.transformValue(x), yScale.transformValue(y), 0)
	}
	return isInside || isNearEdge
}

// locatePoint counts the edges to the right of (x, y), unless one is within tolerance in the maximum norm.
func (p *polygon) locatePoint(x, y, tolerance float64) (isInside, isNearEdge bool) {
	for i := range p.edges {
		e := &p.edges[i]
		if y < e.y0-tolerance || y > e.y1+tolerance {
			continue
		}
		dx, dy := e.x1-e.x0, e.y1-e.y0
		// The conversions prevent fused multiply-add, under which the products at a vertex would not cancel.
		cross := float64(dx*(y-e.y0)) - float64(dy*(x-e.x0))
		if math.Abs(cross) <= tolerance*(math.Abs(dx)+dy) &&
			x >= min(e.x0, e.x1)-tolerance && x <= max(e.x0, e.x1)+tolerance {
			return false, true
		}
		if cross > 0 && y >= e.y0 && y < e.y1 {
			isInside = !isInside
		}
	}
	return isInside, false
}

// ellipsoid is the set (y − mean)ᵀ·precision·(y − mean) <= distanceSquare.
type ellipsoid struct {
	axes           []axis
	mean           []float64
	precision      []float64 // row-major
	precisionSum   float64   // of absolute values
	distanceSquare float64
	tolerance      float64 // of approximated coordinates
}

func newEllipsoid(element *gateElement, axes []axis) (region, error) {
	if element.Mean == nil || element.DistanceSquare == nil {
		return nil, errors.New("an ellipsoid needs mean, covarianceMatrix and distanceSquare")
	}
	if len(axes) > maxMatrixSize {
		return nil, fmt.Errorf("%d dimensions exceed the limit of %d", len(axes), maxMatrixSize)
	}
	var parser numberParser
	e := &ellipsoid{
		axes:           axes,
		mean:           parser.parseVector("mean", element.Mean.Coordinates, len(axes)),
		distanceSquare: parser.parseFinite("distanceSquare", element.DistanceSquare.Value),
	}
	if parser.err != nil {
		return nil, parser.err
	}
	if e.distanceSquare < 0 {
		return nil, fmt.Errorf("distanceSquare is %g; expected a nonnegative number", e.distanceSquare)
	}
	covariance, err := parseMatrix("row", element.Covariance, len(axes), len(axes))
	if err != nil {
		return nil, fmt.Errorf("covarianceMatrix: %w", err)
	}
	// Axes may differ in units by many orders of magnitude, so the limit of computePseudoinverse does not apply.
	var precision mat.Dense
	if precision.Inverse(covariance) != nil {
		return nil, errors.New("covarianceMatrix is singular")
	}
	e.precision = precision.RawMatrix().Data
	for _, value := range e.precision {
		e.precisionSum += math.Abs(value)
	}
	for _, a := range axes {
		e.tolerance = max(e.tolerance, a.scale.prepareApproximation())
	}
	return e, nil
}

func (e *ellipsoid) containsEvent(f *Filter) bool {
	offsets := f.offsets[:len(e.axes)]
	offsetSum := 0.0
	for i := range e.axes {
		offsets[i] = e.axes[i].scale.approximateValue(e.axes[i].computeInput(f)) - e.mean[i]
		offsetSum += math.Abs(offsets[i])
	}
	distanceSquare := e.computeQuadraticForm(offsets)
	errorBound := e.precisionSum * e.tolerance * (2*offsetSum + e.tolerance)
	if math.Abs(distanceSquare-e.distanceSquare) < errorBound {
		for i := range e.axes {
			offsets[i] = e.axes[i].scale.transformValue(e.axes[i].computeInput(f)) - e.mean[i]
		}
		distanceSquare = e.computeQuadraticForm(offsets)
	}
	return distanceSquare <= e.distanceSquare
}

func (e *ellipsoid) computeQuadraticForm(offsets []float64) float64 {
	sum := 0.0
	for i, x := range offsets {
		product := 0.0
		for j, weight := range e.precision[i*len(offsets):][:len(offsets)] {
			product += weight * offsets[j]
		}
		sum += x * product
	}
	return sum
}
