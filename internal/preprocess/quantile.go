package preprocess

import (
	"math"
	"slices"
	"sort"

	"github.com/dirigo/dirigo/density"
)

// A Quantile is a sample quantile. A censored one is known only to lie beyond Value.
type Quantile struct {
	Value        float64 `json:"value"`
	CensoredSide int     `json:"censored_side,omitzero"` // −1 below Value, 1 above it, and 0 if it is not censored
}

// ComputeSampleQuantiles returns quantiles by the default rule of R and NumPy, which puts the i-th of
// N values at level (i − 1)/(N − 1). The data must not be empty.
func (d *Data) ComputeSampleQuantiles(levels []float64) []Quantile {
	hazenLevels := make([]float64, len(levels))
	for i, level := range levels {
		hazenLevels[i] = level
		if d.N > 1 {
			hazenLevels[i] = (level*(d.N-1) + 0.5) / d.N
		}
	}
	return ComputeQuantiles(d.Intervals, hazenLevels)
}

// ComputeQuantiles returns Hazen's quantiles of sorted intervals: the i-th of N values is at level
// (i − ½)/N, and an interval's values are spread evenly over it.
func ComputeQuantiles(intervals []density.Interval, levels []float64) []Quantile {
	type knot struct {
		position float64
		Quantile
	}
	knots := make([]knot, 0, 2*len(intervals))
	sum := 0.0
	weights := computeKaplanMeierWeights(intervals)
	for j, interval := range intervals {
		bounds := [2]Quantile{{Value: interval.Lower}, {Value: interval.Upper}}
		inset := min(
			0.5,
			interval.Count/2,
		) / interval.Count // the fraction of the width between a bound and the nearest value
		switch {
		case math.IsInf(interval.Upper, 0):
			bounds[0].CensoredSide = 1
			bounds[1] = bounds[0]
			inset = 0
		case math.IsInf(interval.Lower, 0):
			bounds[1].CensoredSide = -1
			bounds[0] = bounds[1]
			inset = 0
		}
		weight := weights[j]
		width := bounds[1].Value - bounds[0].Value
		if weight > 0 {
			bounds[0].Value += inset * width
			bounds[1].Value -= inset * width
			knots = append(knots, knot{sum + inset*weight, bounds[0]}, knot{sum + (1-inset)*weight, bounds[1]})
			sum += weight
		}
	}
	quantiles := make([]Quantile, len(levels))
	for j, level := range levels {
		next := sort.Search(len(knots), func(k int) bool { return knots[k].position >= level*sum*(1+1e-12) })
		before := knots[max(next-1, 0)]
		after := knots[min(next, len(knots)-1)]
		q := before.Quantile
		if after.CensoredSide != before.CensoredSide { // within half a rank of a limit, on its uncensored side
			q.CensoredSide = 0
		}
		if after.position > before.position {
			q.Value += (after.Value - before.Value) * max(
				level*sum-before.position,
				0,
			) / (after.position - before.position)
		}
		quantiles[j] = q
	}
	return quantiles
}

// computeKaplanMeierWeights returns the counts of sorted intervals, with each censored count redistributed
// over the intervals beyond its limit, if there are any (Efron 1967).
func computeKaplanMeierWeights(intervals []density.Interval) []float64 {
	weights := make([]float64, len(intervals))
	for j, interval := range intervals {
		weights[j] = interval.Count
	}
	for _, side := range []int{1, -1} {
		order := slices.All(intervals)
		remaining := 0.0
		if side < 0 {
			order = slices.Backward(intervals)
		}
		for _, w := range weights {
			remaining += w
		}
		total := remaining
		inflation := 1.0
		for j, interval := range order {
			remaining -= weights[j]
			ownValue := weights[j]
			weights[j] *= inflation
			if (math.IsInf(interval.Upper, side) || math.IsInf(interval.Lower, side)) && remaining > 1e-12*total {
				weights[j] = 0
				inflation = inflation * (1 + ownValue/remaining)
			}
		}
	}
	return weights
}

// ComputeLowerMedian sorts x and returns its lower median, or ifEmpty if x is empty.
func ComputeLowerMedian(x []float64, ifEmpty float64) float64 {
	if len(x) == 0 {
		return ifEmpty
	}
	slices.Sort(x)
	return x[(len(x)-1)/2]
}

// ComputeUpperMedian sorts x, which must not be empty, and returns its upper median.
func ComputeUpperMedian(x []float64) float64 {
	slices.Sort(x)
	return x[len(x)/2]
}
