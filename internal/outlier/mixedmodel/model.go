// Package mixedmodel fits a nonlinear mixed model of how typical subjects vary. A subject's density is
// a normal mixture with a heavy-tailed contamination component, and its effects θ are jointly normal
// across subjects:
//
//	f ∝ e^contamination t₂ + Σₖ e^weightₖ N(shift + e^scale locationₖ, (e^(scale + widthₖ))²)
package mixedmodel

import (
	"math"
	"slices"
	"sync"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/outlier/linalg"
)

// A Model is the distribution of the effects. It is safe for concurrent use, and must not be modified.
type Model struct {
	Mean []float64
	// No mixture is exact, so n values count as 1/(1/n + 1/Saturation) independent ones.
	Saturation float64
	// The references cannot validate detail that their own n would not show, so no sample counts for more.
	Ceiling      float64
	SubjectCount int // the number of histograms fitted, whatever their weights
	Summary      histogram.Summary

	covariance, precision *mat.Dense
	halfLogDeterminant    float64 // of the covariance
}

// GetCovariance returns the between-subject covariance of the effects. The caller must not modify it.
func (m *Model) GetCovariance() *mat.Dense { return m.covariance }

// GetPrecision returns the inverse of the covariance. The caller must not modify it.
func (m *Model) GetPrecision() *mat.Dense { return m.precision }

// setCovariance reports whether covariance is positive definite. If it is not, m is unchanged.
func (m *Model) setCovariance(covariance *mat.Dense) bool {
	var factor linalg.Cholesky
	if !factor.Factorize(covariance) {
		return false
	}
	m.covariance, m.precision = covariance, new(mat.Dense)
	factor.Invert(m.precision)
	m.halfLogDeterminant = factor.GetHalfLogDeterminant()
	return true
}

// GetEffectiveCount returns the number of independent values that n values are equivalent to.
func (m *Model) GetEffectiveCount(n float64) float64 { return min(1/(1/n+1/m.Saturation), m.Ceiling) }

// GetLogScaleSD returns the between-subject SD of the log of the mixture's SD, by the delta method.
func (m *Model) GetLogScaleSD() float64 {
	mixture := NewMixture(m.Mean)
	mean, sd := mixture.ComputeMoments()
	variance := sd * sd
	scale := ComputeBoundedExp(m.Mean[ScaleEffect])
	gradient := make([]float64, len(m.Mean))
	gradient[ScaleEffect] = 1
	for k, c := range mixture {
		own, offset := gradient[GetComponentOffset(k):], c.Mean-mean
		own[WeightEffect] = c.Weight * (c.SD*c.SD + offset*offset - variance) / (2 * variance)
		own[LocationEffect] = c.Weight * offset * scale / variance
		own[WidthEffect] = c.Weight * c.SD * c.SD / variance
	}
	return math.Sqrt(max(linalg.ComputeQuadraticForm(m.covariance, gradient), 0))
}

// ComputeCellProbabilities returns the cells' probabilities under the template at the shift and scale
// of effects, or at the population mean when effects is nil.
func (m *Model) ComputeCellProbabilities(edges, effects []float64) []float64 {
	theta := slices.Clone(m.Mean)
	if effects != nil {
		theta[ShiftEffect], theta[ScaleEffect] = effects[ShiftEffect], effects[ScaleEffect]
	}
	probabilities := make([]float64, len(edges)-1)
	scale := constants.ContaminationScale * ComputeBoundedExp(theta[ScaleEffect])
	setContamination(probabilities, edges, m.Summary.Quantiles[histogram.Median], scale)
	f64.Scale(probabilities, probabilities, ComputeBoundedExp(theta[ContaminationEffect]))
	for _, c := range NewMixture(theta) {
		AddNormal(probabilities, edges, c.Weight, c.Mean, c.SD)
	}
	f64.Scale(probabilities, probabilities, 1/f64.Sum(probabilities))
	return probabilities
}

var fitterPool = sync.Pool{New: func() any { return new(Fitter) }}

// ComputeLogMarginal returns the log probability of h, whose values count as n, by Laplace's method.
// The edges of h must be on the model's working scale.
func (m *Model) ComputeLogMarginal(h *histogram.Histogram, n float64) float64 {
	f := fitterPool.Get().(*Fitter)
	defer fitterPool.Put(f)
	f.Load(m, h, n)
	_, logPosterior := f.FindMode(m.precision, m.Mean, m.AlignEffects(h))
	return logPosterior - f.Factor.GetHalfLogDeterminant() - m.halfLogDeterminant
}

// AlignEffects returns the mean effects, shifted and scaled to match the deciles and median of h.
func (m *Model) AlignEffects(h *histogram.Histogram) []float64 {
	mixture := NewMixture(m.Mean)
	low, middle, high := mixture.findQuantile(0.1), mixture.findQuantile(0.5), mixture.findQuantile(0.9)
	ownLow, ownHigh := h.Quantiles[histogram.LowerDecile], h.Quantiles[histogram.UpperDecile]
	ratio := (ownHigh - ownLow) / (high - low + 1e-12)
	ratio = max(constants.MinAlignmentRatio, min(ratio, constants.MaxAlignmentRatio))
	if ownLow < h.Known[0]+histogram.Epsilon || ownHigh > h.Known[1]-histogram.Epsilon {
		ratio = max(ratio, 1) // censoring hides part of the spread
	}
	center := (ownLow + h.Quantiles[histogram.Median] + ownHigh) / 3
	effects := slices.Clone(m.Mean)
	effects[ScaleEffect] += math.Log(ratio)
	effects[ShiftEffect] = center + ratio*(effects[ShiftEffect]-(low+middle+high)/3)
	return effects
}
