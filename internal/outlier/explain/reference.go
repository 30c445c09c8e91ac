// Package explain describes how a subject differs from the references, in the data's units.
//
// The test chooses which aspect to describe. Every number quoted for the subject, and every direction,
// is then computed from the subject's own values and not from a fitted model.
package explain

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// Quantiles are a subject's sample quantiles at 1, 5, 10, 25, 50, 75, 90, 95 and 99%.
type Quantiles [len(histogram.Quantiles{})]preprocess.Quantile

// ComputeQuantiles returns the sample quantiles of values in the data's units.
func ComputeQuantiles(values *preprocess.Data) Quantiles {
	quantiles := values.ComputeSampleQuantiles([]float64{0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99})
	// Overlapping intervals can put them out of order.
	slices.SortStableFunc(quantiles, func(a, b preprocess.Quantile) int { return cmp.Compare(a.Value, b.Value) })
	return Quantiles(quantiles)
}

func (q *Quantiles) getInterdecileRange() float64 {
	return q[histogram.UpperDecile].Value - q[histogram.LowerDecile].Value
}

// hasCensoredSpread reports whether both outer deciles lie beyond the same limit.
func (q *Quantiles) hasCensoredSpread() bool {
	return q[histogram.UpperDecile].CensoredSide < 0 || q[histogram.LowerDecile].CensoredSide > 0
}

// A Reference summarizes the ordinary references' sample quantiles.
type Reference struct {
	Quantiles  Quantiles                 `json:"quantiles"`  // the median of each, over the references
	Deviations [len(Quantiles{})]float64 `json:"deviations"` // its robust SD
	// MedianRange holds the central 95% of the references' medians.
	MedianRange [2]preprocess.Quantile `json:"median_range"`
}

// NewReference summarizes one reference or more.
func NewReference(subjects []*Quantiles) (reference Reference) {
	values := make([]float64, len(subjects))
	for level := range reference.Quantiles {
		for i, quantiles := range subjects {
			values[i] = quantiles[level].Value
		}
		// A summary that equals a censored quantile is censored too.
		newQuantile := func(value float64) preprocess.Quantile {
			for _, quantiles := range subjects {
				if quantiles[level].Value == value {
					return quantiles[level]
				}
			}
			return preprocess.Quantile{Value: value}
		}
		median, deviation := histogram.ComputeMedianAndMAD(values)
		reference.Quantiles[level], reference.Deviations[level] = newQuantile(median), deviation
		if level == histogram.Median {
			slices.Sort(values)
			for side, probability := range [2]float64{constants.MedianRangeTail, 1 - constants.MedianRangeTail} {
				reference.MedianRange[side] = newQuantile(stat.Quantile(probability, stat.Empirical, values, nil))
			}
		}
	}
	return reference
}

// Validate checks a reference that was read from a file.
func (r *Reference) Validate() error {
	const maxMagnitude = 1e300
	for _, quantile := range slices.Concat(r.Quantiles[:], r.MedianRange[:]) {
		if math.Abs(quantile.Value) >= maxMagnitude {
			return errors.New("quantiles or median_range is out of range")
		}
	}
	return nil
}

// ReachesEffect reports whether some quantile differs from the references' by at least size, which
// is a fraction of their quantile if isRelative. A sign of 1 or −1 counts only differences of that sign.
func (r *Reference) ReachesEffect(own *Quantiles, size float64, isRelative bool, sign float64) bool {
	for level, expected := range r.Quantiles {
		difference, threshold := own[level].Value-expected.Value, size
		if isRelative {
			threshold *= math.Abs(expected.Value)
		}
		if level < histogram.LowerDecile || level > histogram.UpperDecile {
			threshold = max(threshold, constants.TailEffectDeviations*r.Deviations[level])
		}
		if difference != 0 && sign*difference >= 0 && math.Abs(difference) >= threshold {
			return true
		}
	}
	return false
}
