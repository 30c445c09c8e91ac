package joint

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// A SubjectFit is one subject's own mixture, with the template's components in the same order.
type SubjectFit struct {
	Components []Component

	count           int
	statistics      *statistics
	meanCovariances [][]float64 // the posterior covariance of each mean
}

// getShapeCount returns the number of events that the prior of a subject's covariance is worth.
func (t *Template) getShapeCount() float64 { return float64(max(60, 6*len(t.Ridge))) }

// FitSubject fits a subject's mixture by conditional maximization, starting from the pooled mixture. The steps are
// few, so that a component cannot migrate to a different population. The weights have a prior worth one event, so
// that a share is not shrunk towards the references'.
func (t *Template) FitSubject(points *Points) *SubjectFit {
	const steps = 4
	d, shapeCount := len(t.Ridge), t.getShapeCount()
	fit := &SubjectFit{
		Components:      slices.Clone(t.Components),
		count:           points.Count,
		meanCovariances: make([][]float64, len(t.Within)),
	}
	evaluator, gradient := t.pooled, make([]float64, d)
	for step := range steps {
		if step > 0 {
			evaluator = NewEvaluator(fit.Components, t.Ridge)
		}
		fit.statistics = evaluator.computeStatistics(points)
		for k, prior := range t.Components {
			count, c := fit.statistics.getCount(k), &fit.Components[k]
			c.Weight = (count + prior.Weight) / float64(points.Count+1)
			if k == len(t.Within) {
				break
			}
			// The mean's posterior is N(m + n V S⁻¹(x̄ − m), V), with V = (Ψ⁻¹ + n S⁻¹)⁻¹.
			if step == 0 {
				fit.meanCovariances[k], c.Mean = make([]float64, d*d), make([]float64, d)
			}
			posterior := floats.AddScaledTo(fit.meanCovariances[k], t.betweenPrecision[k], count, t.withinPrecision[k])
			InvertMatrix(posterior, d)
			deviation := fit.statistics.computeMean(k)
			floats.Sub(deviation, prior.Mean)
			MultiplyVector(gradient, t.withinPrecision[k], deviation)
			floats.AddScaledTo(c.Mean, prior.Mean, count, MultiplyVector(deviation, posterior, gradient))
			c.Covariance = fit.statistics.computeScatter(k, c.Mean, t.Ridge)
			floats.AddScaled(c.Covariance, shapeCount, t.Within[k])
			floats.Scale(1/(count+shapeCount), c.Covariance)
			floats.Add(c.Covariance, posterior)
		}
	}
	return fit
}

// DrawSubject draws a new subject's mixture, and returns a function that draws one of its events into a buffer.
// The ridge is not part of the events' variance.
func (t *Template) DrawSubject(rng *rand.Rand) func(event []float64) {
	d, degrees := len(t.Ridge), int(t.getShapeCount())
	noise := make([]float64, d)
	drawNormal := func(result, mean, root []float64) []float64 {
		for i := range noise {
			noise[i] = rng.NormFloat64()
		}
		floats.Add(MultiplyVector(result, root, noise), mean)
		return result
	}
	cumulative := make([]float64, len(t.Components))
	means, roots := make([][]float64, len(cumulative)), make([][]float64, len(cumulative))
	for k, c := range t.Components {
		cumulative[k] = random.DrawLogGamma(rng, t.Concentration*max(c.Weight, minWeight))
		if k == len(t.Within) {
			means[k], roots[k] = c.Mean, computeSquareRoot(c.Covariance, d)
			break
		}
		means[k] = drawNormal(make([]float64, d), c.Mean, computeSquareRoot(t.Between[k], d))
		// The inverse of a Wishart draw with ν + d + 1 degrees of freedom and scale (νS)⁻¹ has the mean S.
		root := computeSquareRoot(t.withinPrecision[k], d)
		covariance, draw, zero := make([]float64, d*d), make([]float64, d), make([]float64, d)
		for range degrees + d + 1 {
			AddOuterProduct(covariance, 1/float64(degrees), drawNormal(draw, zero, root))
		}
		InvertMatrix(covariance, d)
		addDiagonal(covariance, -1, t.Ridge)
		roots[k] = computeSquareRoot(covariance, d)
	}
	logTotal := floats.LogSumExp(cumulative)
	for k, logWeight := range cumulative {
		cumulative[k] = math.Exp(logWeight - logTotal)
	}
	floats.CumSum(cumulative, cumulative)
	return func(event []float64) {
		k, _ := slices.BinarySearch(cumulative[:len(cumulative)-1], rng.Float64())
		drawNormal(event, means[k], roots[k])
	}
}

// FindQuantile returns a quantile of one channel of the pooled mixture without its ridge. It is infinite at the levels
// 0 and 1.
func (t *Template) FindQuantile(channel int, level float64) float64 {
	const bisectionCount, minVariance = 30, 1e-8
	if level <= 0 || level >= 1 {
		return distuv.UnitNormal.Quantile(min(max(level, 0), 1))
	}
	lower, upper := -100.0, 100.0
	for range bisectionCount {
		middle, mass := (lower+upper)/2, 0.0
		for _, c := range t.Components {
			variance := max(c.Covariance[channel*len(t.Ridge)+channel]-t.Ridge[channel], minVariance)
			mass += c.Weight * distuv.UnitNormal.CDF((middle-c.Mean[channel])/math.Sqrt(variance))
		}
		if mass < level {
			lower = middle
		} else {
			upper = middle
		}
	}
	return upper
}

// computeSquareRoot returns R such that R Rᵀ is a symmetric matrix with its negative eigenvalues set to 0.
func computeSquareRoot(matrix []float64, size int) []float64 {
	root := make([]float64, size*size)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(size, matrix), true) {
		return root
	}
	eigen.VectorsTo(mat.NewDense(size, size, root))
	for j, value := range eigen.Values(nil) {
		for i := range size {
			root[i*size+j] *= math.Sqrt(max(value, 0))
		}
	}
	return root
}
