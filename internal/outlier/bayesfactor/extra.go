package bayesfactor

import (
	"iter"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/mixedmodel"
)

// testMixtures sets the factors for a split and for an extra population. The fitter must be at the null
// mode, and is left elsewhere.
func (w *workspace) testMixtures() {
	e, x := w.evidence, &w.mixer
	mixture := mixedmodel.NewMixture(e.Effects)
	x.load(&w.fitter, w.nullLogPosterior)
	e.LogFactors[Split] = x.testSplit(mixture)

	var priorMasses [len(e.Extras)]float64
	logSums := [...]float64{math.Inf(-1), math.Inf(-1), math.Inf(-1)}
	bestTerms := logSums
	for candidate, priorMass := range w.generateCandidates(mixture) {
		clear(x.candidate)
		mixedmodel.AddNormal(x.candidate, w.fitter.Histogram.Edges, 1, candidate.Mean, candidate.SD)
		logFactor, share := x.testCandidate(constants.MaxExtraShare, true)
		term := logFactor + math.Log(priorMass)
		region := classifyLevel(mixture.EvaluateCDF(candidate.Mean)) - ExtraLow
		priorMasses[region] += priorMass
		logSums[region] = special.LogAddExp(logSums[region], term)
		if term > bestTerms[region] {
			bestTerms[region] = term
			candidate.Weight = share
			e.Extras[region] = candidate
		}
	}
	for region, priorMass := range priorMasses {
		if priorMass == 0 {
			continue
		}
		logFactor := logSums[region] - math.Log(priorMass)
		if logFactor > constants.ExtraRefitThreshold {
			logFactor = special.LogAddExp(logFactor, w.refitExtra(&e.Extras[region])-constants.ExtraRefitPenalty)
		}
		e.LogFactors[ExtraLow+Alternative(region)] = logFactor
	}
}

// classifyLevel returns the alternative for an extra population at a quantile level of the null fit.
func classifyLevel(level float64) Alternative {
	switch {
	case level < constants.ExtraTailLevel:
		return ExtraLow
	case level > 1-constants.ExtraTailLevel:
		return ExtraHigh
	}
	return ExtraMiddle
}

// generateCandidates yields a grid of extra populations that covers every value, with their prior masses.
func (w *workspace) generateCandidates(mixture mixedmodel.Mixture) iter.Seq2[mixedmodel.Component, float64] {
	h := w.fitter.Histogram
	mean, sd := mixture.ComputeMoments()
	from, to := mean-constants.ExtraSearchHalfWidth*sd, mean+constants.ExtraSearchHalfWidth*sd
	for cell, count := range h.Counts {
		if count > 0 {
			from, to = min(from, h.GetMidpoint(cell)), max(to, h.GetMidpoint(cell))
		}
	}
	template := mixedmodel.NewMixture(w.model.Mean)
	_, widest := template.ComputeMoments()
	narrowest := constants.MinExtraWidthRatio * template.ComputeComponentSD()
	return func(yield func(mixedmodel.Component, float64) bool) {
		for _, width := range [...]float64{narrowest, math.Sqrt(narrowest * widest), widest} {
			width = max(width, constants.MinExtraSDRatio*sd)
			for _, sign := range [...]float64{-1, 1} {
				for offset := width / 2; ; {
					remoteWidth := constants.ExtraWideningRate * (offset - constants.ExtraWideningStart*sd)
					c := mixedmodel.Component{Mean: mean + sign*offset, SD: max(width, remoteWidth)}
					if !(c.Mean >= from-c.SD && c.Mean <= to+c.SD) {
						break
					}
					distance := offset / (constants.ExtraLocationPriorSDs * sd)
					if !yield(c, c.SD/(1+distance*distance)) {
						return
					}
					offset += constants.ExtraSpacing * c.SD
				}
			}
		}
	}
}

// refitExtra fits extra together with the effects, by EM, and returns the gain in log posterior.
func (w *workspace) refitExtra(extra *mixedmodel.Component) float64 {
	f := &w.fitter
	defer func() { f.ExtraShare = 0 }()
	effects := slices.Clone(w.evidence.Effects)
	initialSD := extra.SD
	previous := math.Inf(-1)
	for iteration := 0; ; iteration++ {
		clear(f.ExtraProbabilities)
		mixedmodel.AddNormal(f.ExtraProbabilities, f.Histogram.Edges, 1, extra.Mean, extra.SD)
		f64.Scale(f.ExtraProbabilities, f.ExtraProbabilities, 1/(f64.Sum(f.ExtraProbabilities)+1e-12))
		f.ExtraShare = extra.Weight
		gain := f.Maximize(effects, w.model.GetPrecision(), constants.RefitScoringSteps) - w.nullLogPosterior
		hasConverged := math.Abs(gain-previous) < constants.RefitTolerance*(1+math.Abs(gain))
		if hasConverged || iteration == constants.MaxRefitIterations {
			return gain
		}
		previous = gain
		*extra = updateExtra(f, *extra, initialSD)
	}
}

// updateExtra is the M-step. One pseudo-value shrinks the SD toward initialSD.
func updateExtra(f *mixedmodel.Fitter, extra mixedmodel.Component, initialSD float64) mixedmodel.Component {
	h := f.Histogram
	var n, sum float64
	squareSum := initialSD * initialSD
	for cell, probability := range f.MixProbabilities() {
		count := f.Counts[cell] * f.ExtraShare * f.ExtraProbabilities[cell] / probability
		n += count
		if math.IsInf(h.Edges[cell+1]-h.Edges[cell], 0) {
			squareSum += count * extra.SD * extra.SD // an open cell does not locate its values
			continue
		}
		deviation := h.GetMidpoint(cell) - extra.Mean
		sum += count * deviation
		squareSum += count * deviation * deviation
	}
	step := sum / (n + constants.RefitLocationCount)
	minSD := constants.MinRefitWidthRatio * initialSD
	return mixedmodel.Component{
		Weight: max(minPositive, min(n/f.N, constants.MaxRefitShare)),
		Mean:   extra.Mean + step,
		SD:     math.Sqrt(max(squareSum/(n+1)-step*step, minSD*minSD)),
	}
}
