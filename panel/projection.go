package panel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/joint"
	"github.com/dirigo/dirigo/screen"
)

// A Projection is a dot plot of one subject over the references' density, in two channels. Positions run from 0 to
// 1 along each axis, and are linear in the channel's working scale.
type Projection struct {
	X, Y Axis
	Dots []Dot // a uniform sample of the subject's events, in pseudorandom order
	// Density[row][column] is the references' density at the row-th of Y.Values and the column-th of X.Values,
	// as a fraction of its maximum.
	Density  [][]float64
	Contours []Contour // outermost first
}

// An Axis is one channel of a projection.
type Axis struct {
	Channel string
	Scale   density.Scale
	Values  []float64 // in the data's units, at evenly spaced positions from 0 to 1
	Ticks   []Tick
}

// A Tick is a round value in the data's units, and its position.
type Tick struct{ Value, Position float64 }

// A Dot is the position of one event. Events beyond an axis are moved to its end.
type Dot struct {
	X, Y float64
	// Unusual marks the events of an unusual subject that lie in the region of its greatest excess, or where the
	// references' density in all channels is below its 0.2% point.
	Unusual bool
}

// A Contour is the level of Projection.Density above which the references have the given share of their events.
type Contour struct{ Share, Level float64 }

const projectionGridSize = 64

// Project returns the subject at index in its most telling pair of channels, with at most maxDotCount of its events.
// That is the pair in which its events are furthest from the references', by the Hellinger distance.
func (r *Result) Project(index, maxDotCount int) (*Projection, error) {
	switch {
	case !r.isComplete():
		return nil, errNotFitted
	case index < 0 || index >= len(r.Subjects) || maxDotCount < 0:
		return nil, fmt.Errorf(
			"index %d is not that of one of %d subjects, or maxDotCount %d is negative",
			index,
			len(r.Subjects),
			maxDotCount,
		)
	case len(r.Model.channels) < 2:
		return nil, errors.New("a projection needs 2 channels")
	case r.Subjects[index].Events.GetCount() == 0:
		return nil, fmt.Errorf("subject %q has no events", r.Subjects[index].Name)
	}
	m, s := r.Model, &r.Subjects[index]
	points := m.transformSample(s.Events)
	x, y := m.selectPair(points)
	xRange, yRange := m.findAxisRange(points, x), m.findAxisRange(points, y)
	p := &Projection{X: m.channels[x].newAxis(xRange), Y: m.channels[y].newAxis(yRange)}
	points = points.GetPrefix(maxDotCount)
	for i := range points.Count {
		p.Dots = append(
			p.Dots,
			Dot{X: xRange.getPosition(points.GetValue(i, x)), Y: yRange.getPosition(points.GetValue(i, y))},
		)
	}
	if s.Verdict == screen.Unusual && m.measurer != nil {
		isInRegion := m.measurer.MarkRegion(points, s.region.Cells)
		for i, isSparse := range m.measurer.MarkSparse(points) {
			p.Dots[i].Unusual = isSparse || isInRegion[i]
		}
	}
	masses := m.computeMasses(x, y, xRange, yRange, projectionGridSize)
	sorted := slices.Sorted(slices.Values(masses))
	peak, cumulative := sorted[len(sorted)-1], floats.CumSum(make([]float64, len(sorted)), sorted)
	for _, share := range []float64{0.99, 0.95, 0.8, 0.5, 0.2} {
		rank, _ := slices.BinarySearch(cumulative, 1-share)
		p.Contours = append(p.Contours, Contour{share, sorted[rank] / peak})
	}
	floats.Scale(1/peak, masses)
	p.Density = slices.Collect(slices.Chunk(masses, projectionGridSize))
	return p, nil
}

// An axisRange is an interval of the working scale.
type axisRange struct{ lower, upper float64 }

func (a axisRange) getPosition(z float64) float64 {
	return min(max((z-a.lower)/(a.upper-a.lower), 0), 1)
}

func (a axisRange) getValue(position float64) float64 { return a.lower + position*(a.upper-a.lower) }

// findAxisRange returns a range that holds nearly all of the references' events and of points.
func (m *Model) findAxisRange(points *joint.Points, index int) axisRange {
	own, pooled := channel{}, m.channels[index]
	own.setQuantiles(points.SortChannel(index))
	lower, upper := min(own.Low, pooled.Low), max(own.High, pooled.High)
	margin := 0.08 * max(upper-lower, 1)
	return axisRange{lower - margin, upper + margin}
}

// newAxis places each tick at the value with the fewest significant digits in one sixth of the range.
func (c *channel) newAxis(limits axisRange) Axis {
	const tickCount, margin = 6, 0.2
	axis := Axis{Channel: c.Name, Scale: c.Transform.Scale}
	getValue := func(position float64) float64 { return c.Transform.ApplyInverse(limits.getValue(position)) }
	for i := range projectionGridSize {
		axis.Values = append(axis.Values, getValue(float64(i)/(projectionGridSize-1)))
	}
	for i := range tickCount {
		value := findRoundValue(getValue((float64(i)+margin)/tickCount), getValue((float64(i)+1-margin)/tickCount))
		axis.Ticks = append(axis.Ticks, Tick{value, limits.getPosition(c.Transform.ApplyForward(value))})
	}
	return axis
}

// findRoundValue returns a multiple of the largest power of ten that has one between lower and upper.
func findRoundValue(lower, upper float64) float64 {
	if lower <= 0 && upper >= 0 {
		return 0
	}
	top := int(math.Ceil(math.Log10(max(-lower, upper))))
	for exponent := top; exponent > top-16; exponent-- {
		multiple := math.Round((lower + upper) / 2 / math.Pow10(exponent))
		value := multiple * math.Pow10(max(exponent, 0)) / math.Pow10(max(-exponent, 0))
		if value >= lower && value <= upper {
			return value
		}
	}
	return lower
}

// computeMasses returns the template's mass at each node of a square grid, row by row. Each component is widened by
// the variance of a grid cell, so that none falls between the nodes.
func (m *Model) computeMasses(x, y int, xRange, yRange axisRange, size int) []float64 {
	components, ridge := joint.Marginalize(m.template.Components, m.template.Ridge, []int{x, y})
	step := 1 / float64(size-1)
	xStep, yStep := step*(xRange.upper-xRange.lower), step*(yRange.upper-yRange.lower)
	for _, component := range components {
		component.Covariance[0] += xStep * xStep / 12
		component.Covariance[3] += yStep * yStep / 12
	}
	nodes := joint.NewPoints(2, size*size)
	for node := range size * size {
		nodes.Append([]float64{xRange.getValue(float64(node%size) * step), yRange.getValue(float64(node/size) * step)})
	}
	masses := make([]float64, size*size)
	clear(ridge)
	for node, logDensity := range joint.NewEvaluator(components, ridge).ComputeLogDensities(nodes, nil) {
		masses[node] = math.Exp(float64(logDensity))
	}
	floats.Scale(1/floats.Sum(masses), masses)
	return masses
}

// The coarse histograms that select a pair of channels have pairBinCount bins in each, of pairNodeCount nodes in all.
const pairBinCount, pairNodeCount = 8, 32

// A pairHistogram holds the template's masses in two channels, over the ranges of getPooledRange.
type pairHistogram struct {
	x, y   int
	masses [pairBinCount * pairBinCount]float64
}

// getPooledRange returns a range whose outer bins hold almost none of the references' events.
func (c *channel) getPooledRange() axisRange {
	margin := max(c.High-c.Low, 1) / (pairBinCount - 2)
	return axisRange{c.Low - margin, c.High + margin}
}

func (m *Model) computePairHistograms() {
	const nodesPerBin = pairNodeCount / pairBinCount
	for y := range m.channels {
		for x := range y {
			h := pairHistogram{x: x, y: y}
			xRange, yRange := m.channels[x].getPooledRange(), m.channels[y].getPooledRange()
			for node, mass := range m.computeMasses(x, y, xRange, yRange, pairNodeCount) {
				h.masses[node/pairNodeCount/nodesPerBin*pairBinCount+node%pairNodeCount/nodesPerBin] += mass
			}
			m.pairHistograms = append(m.pairHistograms, h)
		}
	}
}

// selectPair returns the two channels in which a coarse histogram of points has the least affinity with the template.
func (m *Model) selectPair(points *joint.Points) (bestX, bestY int) {
	const maxEventCount, nodesPerBin = 4096, pairNodeCount / pairBinCount
	m.pairHistogramsOnce.Do(m.computePairHistograms)
	points = points.GetPrefix(maxEventCount)
	bins := make([][]uint8, points.Dimension)
	for c := range bins {
		limits := m.channels[c].getPooledRange()
		bins[c] = make([]uint8, points.Count)
		for i := range bins[c] {
			bins[c][i] = uint8(limits.getPosition(points.GetValue(i, c))*(pairNodeCount-1)+0.5) / nodesPerBin
		}
	}
	minAffinity := math.Inf(1)
	for _, h := range m.pairHistograms {
		var counts [pairBinCount * pairBinCount]int
		for i, bin := range bins[h.y] {
			counts[bin*pairBinCount+bins[h.x][i]]++
		}
		affinity := 0.0
		for bin, mass := range h.masses {
			affinity += math.Sqrt(mass * float64(counts[bin]))
		}
		if affinity < minAffinity {
			minAffinity, bestX, bestY = affinity, h.x, h.y
		}
	}
	return bestX, bestY
}
