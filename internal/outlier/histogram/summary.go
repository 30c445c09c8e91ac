package histogram

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// The ratios that make robust spreads estimate a normal's standard deviation.
const (
	interdecileRangePerSD = 2.563
	sdPerMAD              = 1.4826
)

// Quantiles holds a subject's quantiles at Levels, on the working scale.
type Quantiles [9]float64

// Indices into Quantiles.
const (
	LowerDecile = iota + 2
	LowerQuartile
	Median
	UpperQuartile
	UpperDecile
)

// Levels returns the probability of each element of Quantiles.
func Levels() [9]float64 { return constants.GetQuantileLevels() }

// GetSpread returns a robust standard deviation, from the interdecile range.
func (q *Quantiles) GetSpread() float64 {
	return (q[UpperDecile] - q[LowerDecile]) / interdecileRangePerSD
}

func computeQuantiles(data *preprocess.Data) (q Quantiles) {
	// Just under half a value to each side, so that the median of an even n is the conventional one.
	margin := 0.49 / data.N
	for i, level := range Levels() {
		q[i] = (data.ComputeQuantile(max(level-margin, 0)) + data.ComputeQuantile(level+margin)) / 2
	}
	slices.Sort(q[:]) // overlapping intervals can put them out of order
	return q
}

// A Range holds the limits beyond which values are censored. A limit is ±Unbounded when none are.
type Range [2]float64

// GetSide returns 0 or 1 for a quantile z known only to lie beyond that limit, and otherwise −1.
func (r Range) GetSide(z float64) int {
	return slices.IndexFunc(r[:], func(limit float64) bool { return math.Abs(z-limit) < Epsilon })
}

// A Summary describes a set of subjects in robust statistics, on the working scale.
type Summary struct {
	Quantiles   Quantiles  `json:"quantiles"`  // the median, over subjects, of each quantile
	Deviations  Quantiles  `json:"deviations"` // and its scaled MAD
	MedianRange [2]float64 `json:"medians"`    // the central 95% of the subjects' medians
	Known       Range      `json:"known"`      // the intersection of the subjects' ranges
}

// Summarize summarizes one subject or more.
func Summarize(histograms []*Histogram) Summary { return SummarizeWeighted(histograms, nil) }

// SummarizeWeighted is Summarize with a weight in (0, 1] per subject; nil means all 1. Known is not weighted.
func SummarizeWeighted(histograms []*Histogram, weights []float64) Summary {
	s := Summary{Known: Range{-Unbounded, Unbounded}}
	for _, h := range histograms {
		s.Known = Range{max(s.Known[0], h.Known[0]), min(s.Known[1], h.Known[1])}
	}
	values := make([]float64, len(histograms))
	for j := range s.Quantiles {
		for i, h := range histograms {
			values[i] = h.Quantiles[j]
		}
		s.Quantiles[j], s.Deviations[j] = computeWeightedMedianAndMAD(values, weights)
		if j == Median {
			s.MedianRange[0] = ComputeWeightedQuantile(values, weights, constants.MedianRangeTail)
			s.MedianRange[1] = ComputeWeightedQuantile(values, weights, 1-constants.MedianRangeTail)
		}
	}
	return s
}

// ComputeMedianAndMAD returns the median of x, and its median absolute deviation scaled to estimate a
// normal's standard deviation. It does not modify x, which must not be empty.
func ComputeMedianAndMAD(x []float64) (median, mad float64) {
	return computeWeightedMedianAndMAD(x, nil)
}

func computeWeightedMedianAndMAD(x, weights []float64) (median, mad float64) {
	median = ComputeWeightedQuantile(x, weights, 0.5)
	deviations := make([]float64, len(x))
	for i, value := range x {
		deviations[i] = math.Abs(value - median)
	}
	return median, sdPerMAD * ComputeWeightedQuantile(deviations, weights, 0.5)
}

// ComputeWeightedQuantile averages the quantile function of x over a window around level, as wide as
// the largest weight. It is continuous in the weights, ignores a value of weight 0, and is Hazen's
// quantile for equal weights, which nil denotes.
func ComputeWeightedQuantile(x, weights []float64, level float64) float64 {
	type point struct{ value, weight float64 }
	points := make([]point, len(x))
	var total, width float64
	for i, value := range x {
		points[i] = point{value, 1}
		if weights != nil {
			points[i].weight = weights[i]
		}
		total += points[i].weight
		width = max(width, points[i].weight)
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.value, b.value) })
	from := max(0, min(level*total-width/2, total-width))
	var cumulative, mean, covered float64
	for _, p := range points {
		overlap := min(cumulative+p.weight, from+width) - max(cumulative, from)
		if overlap > 0 {
			covered += overlap
			mean += (p.value - mean) * (overlap / covered) // a running mean is exact for tied values
		}
		cumulative += p.weight
	}
	return mean
}
