package plots

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/output/figure"
)

// computeSubjectHistogram bins subject i's values along axis x at the Freedman-Diaconis width. Each interval's count
// is split in proportion among the bins it overlaps, which prevents aliasing of rounded values. Input
// with wider bins keeps its own edges.
func (c *Cohort) computeSubjectHistogram(i int, x figure.Axis) (edges, heights []float64, omittedCount float64) {
	d := c.data[i]
	t := c.model.GetPreprocessor().Transform
	getPosition := func(z float64) float64 { return x.NormalizeValue(t.ApplyInverse(z)) }
	var closed []density.Interval // as positions on the axis
	for _, interval := range d.Intervals {
		upper := getPosition(interval.Upper)
		for _, mass := range c.Subjects[i].PointMasses {
			z := t.ApplyForward(mass.Value)
			if interval.Lower <= z && z <= interval.Upper && interval.Count > 0.99*mass.Share*d.N {
				interval.Count = max(interval.Count-mass.Share*d.N, 0)
			}
		}
		switch {
		case math.IsInf(interval.Upper, 0):
		case !math.IsInf(interval.Lower, 0):
			closed = append(
				closed,
				density.Interval{Lower: getPosition(interval.Lower), Upper: upper, Count: interval.Count},
			)
		case !d.IsLeftCensored && upper > 0.05: // a bin from 0 on the log scale starts where the axis does
			closed = append(closed, density.Interval{Upper: upper, Count: interval.Count})
		}
	}
	width := 2 * (getPosition(d.ComputeQuantile(0.75)) - getPosition(d.ComputeQuantile(0.25))) / math.Cbrt(d.N)
	edges = chooseBinEdges(closed, math.Ceil(1/max(1.0/80, min(width, 1.0/24))))
	heights = make([]float64, len(edges)-1)
	omittedCount = d.N
	length := x.Scale.TransformValue(x.Max) - x.Scale.TransformValue(x.Min)
	for _, interval := range closed {
		first, _ := slices.BinarySearch(edges, math.Nextafter(interval.Lower, math.Inf(1)))
		for j := max(first-1, 0); j < len(heights) && edges[j] <= interval.Upper && interval.Lower < edges[j+1]; j++ {
			count := interval.Count
			if interval.Upper > interval.Lower {
				count *= (min(interval.Upper, edges[j+1]) - max(interval.Lower, edges[j])) / (interval.Upper - interval.Lower)
			}
			heights[j] += count / (d.N * length * (edges[j+1] - edges[j]))
			omittedCount -= count
		}
	}
	for j := range edges {
		edges[j] = x.DenormalizePosition(edges[j])
	}
	if omittedCount < 0.5 {
		omittedCount = 0
	}
	return edges, heights, omittedCount
}

// chooseBinEdges returns the edges of binCount equal-width bins on [0, 1], or the intervals' endpoints if
// most values lie in intervals wider than 0.7 bins.
func chooseBinEdges(intervals []density.Interval, binCount float64) []float64 {
	edges := []float64{0, 1}
	wideCount := 0.0
	totalCount := 0.0
	for _, interval := range intervals {
		totalCount += interval.Count
		if interval.Upper-interval.Lower > 0.7/binCount {
			wideCount += interval.Count
		}
	}
	if wideCount > totalCount/2 {
		for _, interval := range intervals {
			edges = append(edges, max(0, min(interval.Lower, 1)), max(0, min(interval.Upper, 1)))
		}
		slices.Sort(edges)
		kept := edges[:1]
		for _, edge := range edges[1:] {
			if edge-kept[len(kept)-1] > 0.5/binCount {
				kept = append(kept, edge)
			}
		}
		kept[len(kept)-1] = 1
		return kept
	}
	edges = edges[:0]
	for j := 0.0; j <= binCount; j++ {
		edges = append(edges, j/binCount)
	}
	return edges
}

// computeUniformHistogram returns the density histogram of values in binCount equal-width bins along the linear
// axis x.
func computeUniformHistogram(x figure.Axis, binCount int, values []float64) (edges, heights []float64) {
	heights = make([]float64, binCount)
	for _, value := range values {
		position := x.NormalizeValue(value)
		if position >= 0 && position <= 1 {
			heights[min(int(position*float64(binCount)), binCount-1)] += float64(
				binCount,
			) / (x.Max - x.Min) / float64(
				len(values),
			)
		}
	}
	for j := range binCount + 1 {
		edges = append(edges, x.DenormalizePosition(float64(j)/float64(binCount)))
	}
	return edges, heights
}
