package mixedmodel

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/outlier/linalg"
)

// A Fitter finds the posterior mode of one subject's effects by Fisher scoring. Its buffers are reused
// from one subject to the next. The zero value is ready for Load.
type Fitter struct {
	Histogram *histogram.Histogram
	Counts    []float64 // scaled to sum to N
	N         float64

	// When ExtraShare > 0, that share of the values comes from ExtraProbabilities.
	ExtraShare         float64
	ExtraProbabilities []float64

	// After Maximize or FindMode, these hold at the mode.
	Probabilities []float64       // of the cells
	Scores        mat.Dense       // ∂ log p / ∂θ, a row per effect
	Factor        linalg.Cholesky // of the Fisher information plus the prior precision

	mean, contamination  []float64
	scoreRows            [][]float64
	information          mat.Dense
	gradient, deviation  []float64
	step, trial          []float64
	scratch, cellWeights []float64
}

// Load prepares for a subject whose values count as n.
func (f *Fitter) Load(m *Model, h *histogram.Histogram, n float64) {
	cellCount, effectCount := len(h.Counts), len(m.Mean)
	f.Histogram, f.N = h, n
	f.mean = m.Mean
	f.ExtraShare = 0
	resizeBuffers(cellCount, &f.Counts, &f.ExtraProbabilities, &f.Probabilities)
	resizeBuffers(cellCount, &f.contamination, &f.scratch, &f.cellWeights)
	resizeBuffers(effectCount, &f.gradient, &f.deviation, &f.step, &f.trial)
	linalg.Resize(&f.information, effectCount, effectCount)
	linalg.Resize(&f.Scores, effectCount, cellCount)
	f.scoreRows = linalg.AppendRows(f.scoreRows[:0], &f.Scores)
	f64.Scale(f.Counts, h.Counts, n/h.N)
	scale := constants.ContaminationScale * ComputeBoundedExp(m.Mean[ScaleEffect])
	setContamination(f.contamination, h.Edges, h.Quantiles[histogram.Median], scale)
}

func resizeBuffers(size int, buffers ...*[]float64) {
	for _, buffer := range buffers {
		*buffer = slices.Grow((*buffer)[:0], size)[:size]
	}
}

// computeLogLikelihood sets Probabilities, and sets Scores to their derivatives before normalization
// by the returned total.
func (f *Fitter) computeLogLikelihood(effects []float64) (logLikelihood, total float64) {
	edges := f.Histogram.Edges
	scale := ComputeBoundedExp(effects[ScaleEffect])
	byShift, byScale := f.scoreRows[ShiftEffect], f.scoreRows[ScaleEffect]
	clear(byShift)
	clear(byScale)
	f64.Scale(f.Probabilities, f.contamination, ComputeBoundedExp(effects[ContaminationEffect]))
	copy(f.scoreRows[ContaminationEffect], f.Probabilities)
	for k := range countComponents(effects) {
		own, rows := effects[GetComponentOffset(k):], f.scoreRows[GetComponentOffset(k):]
		weight := ComputeBoundedExp(own[WeightEffect])
		inverseSD := ComputeBoundedExp(-own[WidthEffect]) / scale
		mean := effects[ShiftEffect] + scale*own[LocationEffect]
		slope := weight * inverseSD * scale
		byWeight, byLocation, byWidth := rows[WeightEffect], rows[LocationEffect], rows[WidthEffect]
		lowerCDF, lowerPDF, lowerMoment := evaluateNormal((edges[0] - mean) * inverseSD)
		for cell, edge := range edges[1:] {
			cdf, pdf, moment := evaluateNormal((edge - mean) * inverseSD)
			byWeight[cell] = weight * math.Abs(cdf-lowerCDF)
			byLocation[cell] = slope * (lowerPDF - pdf)
			byWidth[cell] = weight * (lowerMoment - moment)
			lowerCDF, lowerPDF, lowerMoment = cdf, pdf, moment
		}
		f64.Add(f.Probabilities, f.Probabilities, byWeight)
		f64.AddScaled(byShift, 1/scale, byLocation)
		f64.AddScaled(byScale, own[LocationEffect], byLocation)
		f64.Add(byScale, byScale, byWidth)
	}
	total = f64.Sum(f.Probabilities)
	f64.Scale(f.Probabilities, f.Probabilities, 1/total)
	f64.Log(f.scratch, f.MixProbabilities())
	return f64.DotProduct(f.Counts, f.scratch), total
}

// MixProbabilities returns the cells' probabilities with the extra population mixed in. The result is
// valid until the next call of a method.
func (f *Fitter) MixProbabilities() []float64 {
	if f.ExtraShare == 0 {
		return f.Probabilities
	}
	f64.Scale(f.scratch, f.Probabilities, 1-f.ExtraShare)
	f64.AddScaled(f.scratch, f.ExtraShare, f.ExtraProbabilities)
	return f.scratch
}

// computeLogPosterior evaluates effects under the prior N(mean, precision⁻¹), up to a constant.
func (f *Fitter) computeLogPosterior(effects []float64, precision *mat.Dense) (value, total float64) {
	value, total = f.computeLogLikelihood(effects)
	f64.Sub(f.deviation, effects, f.mean)
	return value - linalg.ComputeQuadraticForm(precision, f.deviation)/2, total
}

// linearizePosterior sets Scores, gradient and Factor at the effects last passed to computeLogPosterior.
func (f *Fitter) linearizePosterior(total float64, precision *mat.Dense) {
	for cell, p := range f.Probabilities {
		f.scratch[cell] = 1 / (p * total)
	}
	for _, row := range f.scoreRows {
		sum := f64.Sum(row)
		f64.Mul(row, row, f.scratch)
		f64.AddScalar(row, row, -sum/total)
	}
	f64.Div(f.cellWeights, f.Probabilities, f.MixProbabilities())
	f64.Mul(f.cellWeights, f.cellWeights, f.Counts)
	f64.DotProductBatch(f.gradient, f.scoreRows, f.cellWeights)
	f64.Scale(f.cellWeights, f.Probabilities, f.N*(1-f.ExtraShare))
	for i, row := range f.scoreRows {
		prior, lower := precision.RawRowView(i), f.information.RawRowView(i)[:i+1]
		f.gradient[i] = (1-f.ExtraShare)*f.gradient[i] - f64.DotProduct(prior, f.deviation)
		f64.Mul(f.scratch, row, f.cellWeights)
		f64.DotProductBatch(lower, f.scoreRows[:i+1], f.scratch)
		f64.Add(lower, lower, prior[:i+1])
	}
	// Collinear scores of a remote subject can swamp the prior, leaving a sum singular to rounding error.
	if !f.Factor.FactorizeWithRidge(&f.information) {
		f.useDiagonalFactor(precision)
	}
}

// useDiagonalFactor replaces an unusable information matrix by a positive diagonal. Scoring then takes
// gradient steps, which the line search still checks.
func (f *Fitter) useDiagonalFactor(precision *mat.Dense) {
	f.information.Zero()
	for i := range f.gradient {
		f.information.Set(i, i, 1)
		if precision.At(i, i) > 1 {
			f.information.Set(i, i, precision.At(i, i))
		}
	}
	f.Factor.Factorize(&f.information) // a positive diagonal cannot fail
}

// Maximize moves effects toward the posterior mode by at most maxSteps, and returns the log posterior.
func (f *Fitter) Maximize(effects []float64, precision *mat.Dense, maxSteps int) float64 {
	value, total := f.computeLogPosterior(effects, precision)
	f.linearizePosterior(total, precision)
	for range maxSteps {
		copy(f.step, f.gradient)
		f.Factor.Solve(f.step)
		slope := f64.DotProduct(f.step, f.gradient)
		if !(slope > 2*constants.ScoringTolerance) {
			break
		}
		next, ok := f.searchLine(effects, precision, value, slope)
		if !ok {
			return f.Maximize(effects, precision, 0) // restores the buffers
		}
		value = next
	}
	return value
}

// applyFinalStep adds to effects the step that Maximize left as below its tolerance. The mean's update
// amplifies the error of a weakly identified effect, and would oscillate without this correction.
func (f *Fitter) applyFinalStep(effects []float64) {
	copy(f.step, f.gradient)
	f.Factor.Solve(f.step)
	if f64.DotProduct(f.step, f.gradient) <= 2*constants.ScoringTolerance {
		f64.Add(effects, effects, f.step)
	}
}

// searchLine backtracks along step. On success it updates effects, and linearizes there.
func (f *Fitter) searchLine(effects []float64, precision *mat.Dense, value, slope float64) (float64, bool) {
	length := min(1, constants.MaxScoringStep/linalg.GetMaxNorm(f.step))
	for range constants.MaxBacktracks {
		copy(f.trial, effects)
		f64.AddScaled(f.trial, length, f.step)
		next, total := f.computeLogPosterior(f.trial, precision)
		if next > value+constants.ArmijoFraction*length*slope {
			copy(effects, f.trial)
			f.linearizePosterior(total, precision)
			return next, true
		}
		// The maximum of the parabola through both values with this slope.
		ratio := length * slope / (2 * (value + length*slope - next))
		length *= max(constants.MinBacktrackRatio, min(ratio, constants.MaxBacktrackRatio))
	}
	return value, false
}

// FindMode returns the best of the modes reached from starts, and its log posterior.
func (f *Fitter) FindMode(precision *mat.Dense, starts ...[]float64) (mode []float64, logPosterior float64) {
	isLastBest := false
	for _, start := range starts {
		effects := slices.Clone(start)
		value := f.Maximize(effects, precision, constants.MaxScoringIterations)
		isLastBest = mode == nil || value > logPosterior+constants.ModeTolerance
		if isLastBest {
			mode, logPosterior = effects, value
		}
	}
	if !isLastBest {
		f.Maximize(mode, precision, 0)
	}
	return mode, logPosterior
}

// ComputeSaturatedLogLikelihood returns the maximum log-likelihood over all cell probabilities.
func (f *Fitter) ComputeSaturatedLogLikelihood() (sum float64) {
	for _, count := range f.Counts {
		if count > 0 {
			sum += count * math.Log(count/f.N)
		}
	}
	return sum
}
