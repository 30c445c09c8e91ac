package grid

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/preprocess"
)

// CutPoints are points Z at which a subject's empirical distribution function is known exactly.
type CutPoints struct {
	Z, Cumulative []float64
}

// NewCutPoints returns cut points near 63 evenly spaced levels of a quantile function. A point inside an
// interval of d moves to that interval's nearer bound, and is dropped if it then lies inside another.
func NewCutPoints(d *preprocess.Data, quantile func(p float64) float64) CutPoints {
	const partCount = 64
	// below[j] is the count before interval j, from[j] the minimum lower bound from j on, and to[j] the
	// maximum upper bound before j. A cut point can precede interval j if to[j] ≤ from[j].
	n := len(d.Intervals)
	below := make([]float64, n+1)
	from := make([]float64, n+1)
	to := make([]float64, n+1)
	from[n] = math.Inf(1)
	to[0] = math.Inf(-1)
	for j, interval := range d.Intervals {
		below[j+1] = below[j] + interval.Count
		to[j+1] = max(to[j], interval.Upper)
		from[n-1-j] = min(from[n-j], d.Intervals[n-1-j].Lower)
	}
	var cuts CutPoints
	for k := 1.0; k < partCount; k++ {
		z := quantile(k / partCount)
		j, _ := slices.BinarySearch(from, z)
		if j > 0 && to[j] > z && z-from[j-1] < to[j]-z {
			j--
		}
		z = min(max(z, to[j]), from[j])
		if to[j] <= from[j]+1e-9 && !math.IsInf(z, 0) && (len(cuts.Z) == 0 || z > cuts.Z[len(cuts.Z)-1]) {
			cuts.Z = append(cuts.Z, z)
			cuts.Cumulative = append(cuts.Cumulative, below[j]/d.N)
		}
	}
	return cuts
}

// ComputeKSDistance returns the Kolmogorov–Smirnov distance, at the cut points, between the values and a
// curve.
func (c CutPoints) ComputeKSDistance(curve CDF) (distance float64) {
	for j, z := range c.Z {
		distance = max(distance, math.Abs(c.Cumulative[j]-curve.GetProbability(z)))
	}
	return distance
}

// ComputeDispersion returns Pearson's statistic per degree of freedom for n values, over the cells between the cut
// points in which a curve expects 5 or more. It is about 1 or less if the curve fits, and 0 if there is no such cell.
func (c CutPoints) ComputeDispersion(curve CDF, n float64) float64 {
	var sum, cellCount, observedBelow, expectedBelow float64
	for j, z := range c.Z {
		observed, expected := n*c.Cumulative[j]-observedBelow, n*curve.GetProbability(z)-expectedBelow
		if expected >= 5 {
			sum += (observed - expected) * (observed - expected) / expected
			cellCount++
			observedBelow += observed
			expectedBelow += expected
		}
	}
	return sum / max(cellCount, 1)
}
