package calibration

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/outlier/constants"
)

// iterateWeights alternates fit, which reads weights, with a simultaneous update of every weight, until
// they reach a fixed point. The last call is to fit.
func iterateWeights(weights []float64, fit func(), computeWeight func(i int) float64) {
	next := make([]float64, len(weights))
	fit()
	for range constants.MaxWeightIterations {
		change := 0.0
		for i, weight := range weights {
			next[i] = computeWeight(i)
			change = max(change, math.Abs(next[i]-weight))
		}
		if change <= constants.WeightTolerance || slices.Max(next) == 0 {
			return
		}
		copy(weights, next)
		fit()
	}
}

// ComputeRamp returns 1 at x = full and 0 at x = zero, and is linear between them and constant beyond.
func ComputeRamp(x, full, zero float64) float64 { return max(0, min((x-zero)/(full-zero), 1)) }

// FindShortestHalf sorts values, and returns the shortest interval that holds a majority of them
// (Rousseeuw 1984). Values must not be empty.
func FindShortestHalf(values []float64) (lower, upper float64) {
	slices.Sort(values)
	span := len(values) / 2
	lower, upper = values[0], values[span]
	for i, value := range values[:len(values)-span] {
		const margin = 1 - 1e-9 // rounding error must not break a tie
		if values[i+span]-value < margin*(upper-lower) {
			lower, upper = value, values[i+span]
		}
	}
	return lower, upper
}
