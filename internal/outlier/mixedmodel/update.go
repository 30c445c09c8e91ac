package mixedmodel

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/linalg"
)

// A varianceComponent adds variance × v vᵀ to the covariance, where v is its direction.
type varianceComponent struct {
	direction       []float64
	variance, prior float64
}

// resetVarianceComponents sets the variance components to their priors, for a new template.
func (t *trainer) resetVarianceComponents() {
	mean := t.model.Mean
	t.templateEffects = slices.Clone(mean)
	t.meanCovariance = mat.NewDense(len(mean), len(mean), nil)
	t.meanStep = make([]float64, len(mean))
	t.variances = nil
	addComponent := func(sd float64, indices ...int) {
		direction := make([]float64, len(mean))
		for _, j := range indices {
			direction[j] = 1
		}
		t.variances = append(t.variances, varianceComponent{direction, sd * sd, sd * sd})
	}
	addComponent(constants.ShiftPriorSD*NewMixture(mean).ComputeComponentSD(), ShiftEffect)
	addComponent(constants.ScalePriorSD, ScaleEffect)
	addComponent(constants.ContaminationPriorSD, ContaminationEffect)
	var widthIndices []int
	for k := range countComponents(mean) {
		offset := GetComponentOffset(k)
		addComponent(constants.WeightPriorSD, offset+WeightEffect)
		addComponent(constants.LocationPriorSD*math.Exp(mean[offset+WidthEffect]), offset+LocationEffect)
		addComponent(constants.WidthPriorSD, offset+WidthEffect)
		widthIndices = append(widthIndices, offset+WidthEffect)
	}
	addComponent(constants.WidthPriorSD, widthIndices...)
	t.applyVarianceComponents() // the priors are positive, so the model always has a covariance of this size
}

// applyVarianceComponents sets the model's covariance to the sum of the variance components. A sum that
// is not numerically positive definite is rejected, and the previous covariance stays.
func (t *trainer) applyVarianceComponents() {
	size := len(t.model.Mean)
	covariance := mat.NewDense(size, size, nil)
	for _, c := range t.variances {
		linalg.AddOuter(covariance, c.variance, c.direction)
	}
	t.model.setCovariance(covariance)
}

// computeMeanInformation returns the subjects' information about the mean, Σ (P − P Cᵢ P), where P is
// the precision and Cᵢ a posterior covariance.
func (t *trainer) computeMeanInformation() *mat.Dense {
	information := multiplySandwich(t.model.precision, &t.posteriorCovariance)
	information.Scale(-1, information)
	linalg.AddScaled(information, t.weightSum, t.model.precision)
	return information
}

// multiplySandwich returns outer × inner × outer.
func multiplySandwich(outer, inner *mat.Dense) *mat.Dense {
	var left, product mat.Dense
	left.Mul(outer, inner)
	product.Mul(&left, outer)
	return &product
}

// updateVarianceComponents takes a Fellner-Schall step (Wood and Fasiolo, 2017): each variance is
// multiplied by the ratio of its squared score to that score's expectation, under an inverse-gamma
// prior. It returns the largest change of a log variance.
func (t *trainer) updateVarianceComponents(information *mat.Dense) (change float64) {
	const priorCount = constants.VariancePriorCount
	centered := mat.DenseCopyOf(&t.scatter)
	linalg.AddOuter(centered, -1/t.weightSum, t.deviationSum)
	remlFactor := max(1-1/t.weightSum, 0)
	for i := range t.variances {
		c := &t.variances[i]
		dual := linalg.MultiplyVector(t.model.precision, c.direction)
		observed := max(linalg.ComputeQuadraticForm(centered, dual), 0)
		expected := max(linalg.ComputeQuadraticForm(information, c.direction)*remlFactor, 0)
		ratio := (c.variance*observed + priorCount*c.prior/c.variance) / (c.variance*expected + priorCount)
		ratio = max(1.0/constants.MaxVarianceRatio, min(ratio, constants.MaxVarianceRatio))
		next := min(c.variance*ratio, constants.MaxVariance)
		change = max(change, math.Abs(math.Log(next/c.variance)))
		c.variance = next
	}
	return change
}

// updateMean takes a generalized least-squares step, with a weak prior at the template. It returns the
// step's Mahalanobis length under one subject's information, which ignores redundant directions.
func (t *trainer) updateMean(information *mat.Dense) (change float64) {
	m := t.model
	penalized := mat.DenseCopyOf(information)
	step := linalg.MultiplyVector(m.precision, t.deviationSum)
	addPrior := func(j int, sd float64) {
		penalized.RawRowView(j)[j] += 1 / (sd * sd)
		step[j] -= (m.Mean[j] - t.templateEffects[j]) / (sd * sd)
	}
	addPrior(ShiftEffect, constants.MeanShiftPriorSD*ComputeBoundedExp(t.templateEffects[ScaleEffect]))
	// Coarse bins hardly identify the scale, and each subject's mode would then bias it toward 0.
	addPrior(ScaleEffect, 1/math.Sqrt(1+t.weightSum))
	for k := range countComponents(m.Mean) {
		offset := GetComponentOffset(k)
		addPrior(offset+WeightEffect, constants.MeanWeightPriorSD)
		addPrior(offset+LocationEffect, constants.MeanLocationPriorSD*math.Exp(t.templateEffects[offset+WidthEffect]))
		addPrior(offset+WidthEffect, constants.MeanWidthPriorSD)
	}
	penalized.RawRowView(ContaminationEffect)[ContaminationEffect]++
	share := ComputeBoundedExp(m.Mean[ContaminationEffect])
	step[ContaminationEffect] += constants.ContaminationPseudoCount - constants.ContaminationPriorRate*share

	var factor linalg.Cholesky
	if !factor.FactorizeWithRidge(penalized) {
		return 0 // cancellation has destroyed the information, so the step is rejected
	}
	// Unlike the posterior covariance, the sandwich is 0 along a ridge on which the subjects' density is
	// constant, and which is straight only to first order.
	var inverse mat.Dense
	factor.Invert(&inverse)
	t.meanCovariance = multiplySandwich(&inverse, information)
	factor.Solve(step)
	f64.Scale(step, step, min(1, constants.MaxMeanStep/linalg.GetMaxNorm(step)))
	if f64.DotProduct(linalg.MultiplyVector(information, step), t.meanStep) < 0 {
		f64.Scale(step, step, constants.ReversalDamping)
	}
	t.meanStep = step
	f64.Add(m.Mean, m.Mean, step)
	return math.Sqrt(max(linalg.ComputeQuadraticForm(information, step), 0) / t.weightSum)
}
