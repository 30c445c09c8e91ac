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

// A trainer fits a model. Each subject's likelihood is replaced by its normal approximation at the
// posterior mode, which makes the model a linear mixed one.
type trainer struct {
	fitter          Fitter
	model           *Model
	histograms      []*histogram.Histogram
	weights         []float64
	effects         [][]float64 // each subject's posterior mode
	templateEffects []float64   // the prior mean of model.Mean
	variances       []varianceComponent
	meanCovariance  *mat.Dense // the sampling covariance of model.Mean
	meanStep        []float64  // the previous update of model.Mean

	// Weighted sums over the subjects, where d is the posterior mode minus the mean.
	weightSum           float64
	deviationSum        []float64 // Σ d
	scatter             mat.Dense // Σ d dᵀ
	posteriorCovariance mat.Dense
	residuals           []residual
}

// Fit fits a model to one subject or more. Each weight, in (0, 1], multiplies that subject's
// contribution; nil means all 1. withinSD is the typical standard deviation of one subject.
func Fit(histograms []*histogram.Histogram, weights []float64, withinSD float64) *Model {
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(histograms))
	}
	t := newTrainer(histograms, weights, withinSD)
	// A single normal aligns the subjects well enough to estimate a template, which aligns them better.
	t.fitVarianceComponents(constants.AlignmentTolerance)
	for range constants.MaxTemplateRounds {
		previous := t.replaceTemplate()
		t.fitVarianceComponents(constants.AlignmentTolerance)
		if t.measureAlignmentChange(previous) < constants.TemplateRoundTolerance {
			break
		}
	}
	t.fitVarianceComponents(constants.TrainingTolerance)
	t.fitFullCovariance()
	predictive := mat.DenseCopyOf(t.model.covariance)
	linalg.AddScaled(predictive, 1, t.meanCovariance)
	t.model.setCovariance(predictive) // if rounding made it indefinite, the plug-in covariance stays
	return t.model
}

func newTrainer(histograms []*histogram.Histogram, weights []float64, withinSD float64) *trainer {
	sizes := make([]float64, len(histograms))
	for i, h := range histograms {
		sizes[i] = h.N
	}
	largeSize := histogram.ComputeWeightedQuantile(sizes, weights, constants.CeilingLevel)
	m := &Model{
		Saturation:   constants.InitialSaturation,
		Ceiling:      min(constants.CeilingRatio*largeSize, constants.MaxSaturation),
		SubjectCount: len(histograms),
		Summary:      histogram.SummarizeWeighted(histograms, weights),
	}
	m.Mean = newNormalTemplate().getEffects(m.Summary.Quantiles[histogram.Median], math.Log(withinSD))
	t := &trainer{model: m, histograms: histograms, weights: weights}
	for _, h := range histograms {
		t.effects = append(t.effects, m.AlignEffects(h))
	}
	t.resetVarianceComponents()
	medianSD := m.Summary.Deviations[histogram.Median]
	t.variances[ShiftEffect].variance += medianSD * medianSD
	return t
}

// replaceTemplate estimates the template from the aligned subjects, and returns their previous effects.
func (t *trainer) replaceTemplate() (previous [][]float64) {
	m := t.model
	selected := t.poolSubjects().selectTemplate()
	m.Mean = selected.getEffects(m.Mean[ShiftEffect], m.Mean[ScaleEffect])
	previous = slices.Clone(t.effects)
	for i, effects := range previous {
		t.effects[i] = selected.getEffects(effects[ShiftEffect], effects[ScaleEffect])
	}
	shiftVariance, scaleVariance := t.variances[ShiftEffect].variance, t.variances[ScaleEffect].variance
	t.resetVarianceComponents()
	t.variances[ShiftEffect].variance, t.variances[ScaleEffect].variance = shiftVariance, scaleVariance
	return previous
}

// measureAlignmentChange returns the RMS change of the subjects' standardized shifts and log scales.
func (t *trainer) measureAlignmentChange(previous [][]float64) float64 {
	sum := 0.0
	for i, effects := range t.effects {
		shift := (effects[ShiftEffect] - previous[i][ShiftEffect]) / ComputeBoundedExp(effects[ScaleEffect])
		scale := effects[ScaleEffect] - previous[i][ScaleEffect]
		sum += t.weights[i] * min(shift*shift+scale*scale, 1) // bounded, so that no one subject decides
	}
	return math.Sqrt(sum / f64.Sum(t.weights))
}

// fitVarianceComponents alternates E-steps and updates until no parameter changes by tolerance.
func (t *trainer) fitVarianceComponents(tolerance float64) {
	for range constants.MaxTrainingIterations {
		t.applyVarianceComponents()
		t.runExpectationStep()
		information := t.computeMeanInformation()
		varianceChange := t.updateVarianceComponents(information)
		meanChange := t.updateMean(information)
		t.updateSaturation()
		if max(varianceChange, meanChange) < tolerance {
			return
		}
	}
}

// fitFullCovariance allows correlations that the variance components omit, such as slow subjects'
// varying more. It runs EM with the structured covariance as an inverse-Wishart prior.
func (t *trainer) fitFullCovariance() {
	t.applyVarianceComponents()
	prior := t.model.covariance
	for range constants.MaxCovarianceIterations {
		t.runExpectationStep()
		t.updateMean(t.computeMeanInformation())
		next := new(mat.Dense)
		next.Add(&t.scatter, &t.posteriorCovariance)
		linalg.AddScaled(next, constants.CovariancePriorCount, prior)
		next.Scale(1/(t.weightSum+constants.CovariancePriorCount), next)
		change := measureCovarianceChange(t.model.covariance, next)
		// An indefinite update is rejected, and the previous covariance is final.
		if !t.model.setCovariance(next) || change < constants.CovarianceTolerance {
			return
		}
	}
}

// measureCovarianceChange returns the largest change of an entry, relative to its two SDs.
func measureCovarianceChange(previous, next *mat.Dense) (change float64) {
	size, _ := next.Dims()
	for i := range size {
		for j := range i + 1 {
			change = max(change, math.Abs(next.At(i, j)-previous.At(i, j))/math.Sqrt(next.At(i, i)*next.At(j, j)))
		}
	}
	return change
}

// runExpectationStep refits every subject and accumulates the sums.
func (t *trainer) runExpectationStep() {
	m, size := t.model, len(t.model.Mean)
	t.weightSum = 0
	t.deviationSum = make([]float64, size)
	t.residuals = t.residuals[:0]
	linalg.Resize(&t.scatter, size, size)
	linalg.Resize(&t.posteriorCovariance, size, size)
	var covariance mat.Dense
	deviation := make([]float64, size)
	for i, h := range t.histograms {
		t.fitter.Load(m, h, m.GetEffectiveCount(h.N))
		t.fitter.Maximize(t.effects[i], m.precision, constants.MaxTrainingSteps)
		t.fitter.applyFinalStep(t.effects[i])
		t.fitter.Factor.Invert(&covariance)
		f64.Sub(deviation, t.effects[i], m.Mean)
		// The number of effects that the subject's values determine is tr(I − covariance × precision).
		freedom := max(float64(size)-f64.DotProduct(covariance.RawMatrix().Data, m.precision.RawMatrix().Data), 0)
		weight := t.weights[i]
		t.weightSum += weight
		f64.AddScaled(t.deviationSum, weight, deviation)
		linalg.AddOuter(&t.scatter, weight, deviation)
		linalg.AddScaled(&t.posteriorCovariance, weight, &covariance)
		r := computeResidual(h, t.fitter.Probabilities, t.weights[i], freedom)
		if r.freedom >= constants.MinResidualFreedom {
			t.residuals = append(t.residuals, r)
		}
	}
}
