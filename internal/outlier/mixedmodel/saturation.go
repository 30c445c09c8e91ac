package mixedmodel

import (
	"math"

	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
)

// A residual is the χ² statistic of a subject's counts against its fitted mixture.
type residual struct{ n, weight, statistic, freedom float64 }

// computeResidual merges cells until each expects a few values, and returns the Freeman-Tukey statistic.
func computeResidual(h *histogram.Histogram, probabilities []float64, weight, fittedFreedom float64) residual {
	r := residual{n: h.N, weight: weight, freedom: -1 - fittedFreedom}
	minExpected := max(constants.MinExpectedCount, h.N/constants.MaxMergedCellCount)
	var observed, expected float64
	for cell, p := range probabilities {
		observed += h.Counts[cell]
		expected += h.N * p
		if expected >= minExpected {
			difference := math.Sqrt(observed+0.25) - math.Sqrt(expected) // E √(x + 1/4) ≈ √E x for a Poisson x
			r.statistic += 4 * difference * difference
			r.freedom++
			observed, expected = 0, 0
		}
	}
	return r
}

// updateSaturation solves E[statistic] = freedom × (1 + n/s) for s, by iteratively reweighted least
// squares. The template is no more precise than the values that it was fitted to, which also bounds s.
func (t *trainer) updateSaturation() {
	total := 0.0
	for i, h := range t.histograms {
		total += t.weights[i] * min(h.N, constants.MaxSaturation)
	}
	minRate := 1.0/constants.MaxSaturation + 1/total
	rate := 1 / t.model.Saturation
	weightSum := 0.0
	for _, r := range t.residuals {
		weightSum += r.weight
	}
	for range constants.MaxSaturationIterations {
		var score, information float64
		for _, r := range t.residuals {
			dispersion := 1 + r.n*rate
			slope := r.n / dispersion
			ratio := min(r.statistic/r.freedom/dispersion, constants.MaxDispersionRatio)
			score += r.weight * r.freedom * slope * (ratio - 1)
			information += r.weight * r.freedom * slope * slope
		}
		if information == 0 {
			break
		}
		previous := rate
		rate = max(rate+score/information, 0)
		if math.Abs(rate-previous) < constants.SaturationTolerance*(rate+minRate) {
			break
		}
	}
	rate *= min(weightSum, 1) // the estimate vanishes continuously with the weight of its residuals
	t.model.Saturation = max(constants.MinSaturation, 1/(rate+minRate))
}
