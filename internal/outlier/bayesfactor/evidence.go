// Package bayesfactor computes a Bayes factor for each alternative to a subject's being typical.
//
// Each alternative's size is in standard errors at the subject's n. A typical subject's factors thus
// have nearly the same distribution at every n, and references of one size can calibrate another.
package bayesfactor

import (
	"sync"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/outlier/linalg"
	"github.com/dirigo/dirigo/internal/outlier/mixedmodel"
)

// An Alternative is one hypothesis of how a subject differs from the references.
type Alternative int

// The alternatives. The first eight are pairs: an increase and a decrease along one direction.
const (
	ShiftUp Alternative = iota
	ShiftDown
	Wider
	Narrower
	WeightUp // the modes keep their locations, but the upper ones have more weight
	WeightDown
	ComponentsWider // the modes keep their locations, but are wider
	ComponentsNarrower
	Shape // all the components' effects jointly
	Split
	ExtraLow // an extra population in the lower tail
	ExtraMiddle
	ExtraHigh
	ShiftAndScale
	AllEffects
	AlternativeCount
)

// GetPrior returns the alternative's prior probability, given that the subject is not typical.
func (a Alternative) GetPrior() float64 { return priors[a] }

var priors = [AlternativeCount]float64{
	ShiftUp:            constants.ShiftPrior,
	ShiftDown:          constants.ShiftPrior,
	Wider:              constants.WiderPrior,
	Narrower:           constants.NarrowerPrior,
	WeightUp:           constants.WeightPrior,
	WeightDown:         constants.WeightPrior,
	ComponentsWider:    constants.ComponentsWiderPrior,
	ComponentsNarrower: constants.ComponentsNarrowerPrior,
	Shape:              constants.ShapePrior,
	Split:              constants.SplitPrior,
	ExtraLow:           constants.ExtraTailPrior,
	ExtraMiddle:        constants.ExtraMiddlePrior,
	ExtraHigh:          constants.ExtraTailPrior,
	ShiftAndScale:      constants.ShiftAndScalePrior,
	AllEffects:         constants.AllEffectsPrior,
}

// Evidence is the result of comparing one subject with a model.
type Evidence struct {
	N          float64                   // the subject's number of values
	LogFactors [AlternativeCount]float64 // against being typical
	// Gains rank the alternatives as descriptions of the subject. Unlike LogFactors, they do not allow
	// for the variances' being estimated.
	Gains [AlternativeCount]float64
	// IsHigher and IsLower say whether an alternative, as fitted here, counts in a one-sided test.
	IsHigher, IsLower [AlternativeCount]bool
	Effects           []float64               // the posterior mode under the null hypothesis
	Extras            [3]mixedmodel.Component // the likeliest low, middle and high extra populations
}

// A workspace holds the state and the reusable buffers of one call of Compute.
type workspace struct {
	model    *mixedmodel.Model
	evidence *Evidence
	fitter   mixedmodel.Fitter
	mixer    mixer

	aligned          []float64 // a second starting point, matched to the subject's quantiles
	nullLogPosterior float64
	// Were the mean moved by δ, the log marginal likelihood would gain δᵀ score − δᵀ information δ/2.
	score       []float64
	information mat.Dense

	factor                      linalg.Cholesky
	precision, scratch, product mat.Dense
}

var workspacePool = sync.Pool{New: func() any { return new(workspace) }}

// Compute returns the evidence for each alternative. It is safe for concurrent use.
func Compute(model *mixedmodel.Model, h *histogram.Histogram) *Evidence {
	w := workspacePool.Get().(*workspace)
	defer workspacePool.Put(w)
	e := &Evidence{N: h.N}
	w.model, w.evidence = model, e
	w.fitNull(h)
	w.testMixtures() // first, because it needs the fitter at the null mode
	e.Gains = e.LogFactors
	w.testJointly(Shape, mixedmodel.SharedEffectCount, len(model.Mean))
	w.testJointly(ShiftAndScale, 0, mixedmodel.ContaminationEffect)
	w.testJointly(AllEffects, 0, len(model.Mean))
	w.testDirections()
	e.setSides(&h.Quantiles, &model.Summary)
	return e
}

// fitNull finds the subject's mode under the model, and the score and information for the mean.
func (w *workspace) fitNull(h *histogram.Histogram) {
	m, precision := w.model, w.model.GetPrecision()
	w.fitter.Load(m, h, m.GetEffectiveCount(h.N))
	w.aligned = m.AlignEffects(h)
	w.evidence.Effects, w.nullLogPosterior = w.fitter.FindMode(precision, m.Mean, w.aligned)
	deviation := make([]float64, len(m.Mean))
	f64.Sub(deviation, w.evidence.Effects, m.Mean)
	w.score = linalg.MultiplyVector(precision, deviation)
	// The information is P − P C P, for the precision P and the posterior covariance C.
	w.fitter.Factor.Whiten(&w.scratch, precision)
	w.information.Reset()
	w.information.Mul(w.scratch.T(), &w.scratch)
	w.information.Sub(precision, &w.information)
}

// setSides sets IsHigher and IsLower. A change of spread or shape counts on a side where the subject's
// outer decile is more than one between-subject SD beyond the references'.
func (e *Evidence) setSides(own *histogram.Quantiles, summary *histogram.Summary) {
	const lower, upper = histogram.LowerDecile, histogram.UpperDecile
	typical := &summary.Quantiles
	isAbove := own[upper] > typical[upper]+summary.Deviations[upper]+histogram.Epsilon
	isBelow := own[lower] < typical[lower]-summary.Deviations[lower]-histogram.Epsilon
	for a := range AlternativeCount {
		e.IsHigher[a], e.IsLower[a] = isAbove, isBelow
	}
	for i, extra := range e.Extras {
		a := ExtraLow + Alternative(i)
		e.IsHigher[a] = extra.Mean > typical[histogram.UpperQuartile] && (a == ExtraHigh || isAbove)
		e.IsLower[a] = extra.Mean < typical[histogram.LowerQuartile] && (a == ExtraLow || isBelow)
	}
	isMedianHigher := own[histogram.Median] > typical[histogram.Median]
	e.IsHigher[ShiftUp], e.IsLower[ShiftUp] = true, false
	e.IsHigher[ShiftDown], e.IsLower[ShiftDown] = false, true
	e.IsHigher[WeightUp], e.IsLower[WeightUp] = isMedianHigher || isAbove, false
	e.IsHigher[WeightDown], e.IsLower[WeightDown] = false, !isMedianHigher || isBelow
}
