package grid

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/density"
)

// A DistanceCalculator computes the Hellinger, total variation, Kolmogorov–Smirnov or Wasserstein distance
// between two curves. Beyond a censoring limit only the total mass is identified, so only that is compared.
type DistanceCalculator struct {
	grid        *Grid
	metric      density.Metric
	first, last int // the nodes into which the lower and upper tails are collapsed
}

// NewDistanceCalculator returns a calculator for data that are uncensored between lower and upper.
func (g *Grid) NewDistanceCalculator(metric density.Metric, lower, upper float64) DistanceCalculator {
	first, _ := slices.BinarySearch(g.GetNodes(), float32(lower))
	last, _ := slices.BinarySearch(g.GetNodes(), float32(upper))
	first, last = min(max(first-1, 0), len(g.X)-2), min(last, len(g.X)-1)
	return DistanceCalculator{grid: g, metric: metric, first: first, last: max(last, first+1)}
}

// ComputeDistance returns the distance between p and q. scratch must have twice their length.
func (c DistanceCalculator) ComputeDistance(p, q, scratch []float32) float64 {
	qScratch := scratch[len(p):]
	p = c.collapseTails(scratch, p)
	q = c.collapseTails(qScratch, q)
	if c.metric == density.Hellinger {
		f32.Sqrt(p, p)
		f32.Sqrt(q, q)
		return min(1, float64(f32.EuclideanDistance(p, q))/math.Sqrt2)
	}
	f32.Sub(p, p, q)
	if c.metric == density.TotalVariation {
		f32.Abs(p, p)
		return min(1, float64(f32.Sum(p))/2)
	}
	var cdfDifference, maxDifference, area float64
	for j, x := range p[:len(p)-1] {
		cdfDifference += float64(x)
		// Differences within rounding error are ignored, since a far tail would multiply them by a large
		// width.
		maxDifference = max(maxDifference, math.Abs(cdfDifference))
		if math.Abs(cdfDifference) > 1e-6 {
			area += math.Abs(cdfDifference) * (c.grid.X[c.first+j+1] - c.grid.X[c.first+j])
		}
	}
	if c.metric == density.Wasserstein {
		return area
	}
	return min(1, maxDifference)
}

func (c DistanceCalculator) collapseTails(dst, masses []float32) []float32 {
	dst = dst[:copy(dst, masses[c.first:c.last+1])]
	if c.first > 0 {
		dst[0] += f32.Sum(masses[:c.first])
	}
	if c.last+1 < len(c.grid.X) {
		dst[len(dst)-1] += f32.Sum(masses[c.last+1:])
	}
	return dst
}
