// Package calibration turns test statistics into p-values, by their distribution among the references.
//
// A summary statistic has a Student null distribution (student.go), and the Bayes factors have
// empirical ones with exponential tails (families.go). In both, each reference has a weight from 0 to 1
// that is a continuous function of the statistics, so that any minority of them can be outlying.
package calibration

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/outlier/constants"
)

// An Observation is one subject's summary statistic, and the number of values behind it.
type Observation struct{ Value, N float64 }

// A StudentNull is the distribution of a summary statistic x among ordinary subjects. With
// y = BoxCox(x; λ) and n values, y ~ N(μ, σ²(τ² + NoiseSD²/n)), and λ is averaged over.
type StudentNull struct {
	Center    float64     `json:"center"`   // y is 0 here, with slope 1
	NoiseSD   float64     `json:"noise_sd"` // the standard error of x, times √n
	WeightSum float64     `json:"weight_sum"`
	Fits      []BoxCoxFit `json:"fits"`
}

// A BoxCoxFit holds the references' sums at one power, with a = weight/(τ² + NoiseSD²/n).
type BoxCoxFit struct {
	Power           float64 `json:"power"`
	BetweenVariance float64 `json:"between_variance"` // τ²
	PrecisionSum    float64 `json:"precision_sum"`    // Σ a
	ValueSum        float64 `json:"value_sum"`        // Σ a y
	SquareSum       float64 `json:"square_sum"`       // Σ a y²
	LogScaleSum     float64 `json:"log_scale_sum"`    // Σ weight × log(Jacobian/√(τ² + NoiseSD²/n))
}

// A Position says where a summary statistic stands among the references.
type Position struct {
	Z              float64 // in predictive SDs
	PLower, PUpper float64 // the two tail probabilities
}

// GetPValue returns the two-sided p-value.
func (p Position) GetPValue() float64 { return min(1, 2*min(p.PLower, p.PUpper)) }

// NewStudentNull returns the null distribution with a given center and total SD at n values, as if
// estimated from referenceCount references at one Box–Cox power.
func NewStudentNull(center, sd, noiseSD, n, power, referenceCount float64) *StudentNull {
	between := max(sd*sd-noiseSD*noiseSD/n, 0)
	return &StudentNull{Center: center, NoiseSD: noiseSD, WeightSum: referenceCount, Fits: []BoxCoxFit{{
		Power: power, BetweenVariance: between, SquareSum: referenceCount - 1,
		PrecisionSum: referenceCount / (between + noiseSD*noiseSD/n),
	}}}
}

// FitStudentNull fits the null distribution to the references, and returns each one's weight.
func FitStudentNull(references []Observation, noiseSD float64) (*StudentNull, []float64) {
	values := make([]float64, len(references))
	for i, reference := range references {
		values[i] = reference.Value
	}
	lower, upper := FindShortestHalf(values)
	weights := make([]float64, len(references))
	for i, reference := range references {
		if reference.Value >= lower && reference.Value <= upper {
			weights[i] = 1
		}
	}
	null := &StudentNull{Center: (lower + upper) / 2, NoiseSD: noiseSD}
	iterateWeights(weights, func() { null.fitPowers(references, weights) }, func(i int) float64 {
		deviate := -distuv.UnitNormal.Quantile(null.Locate(references[i], weights[i]).GetPValue() / 2)
		return ComputeRamp(deviate, constants.FullWeightDeviate, constants.ZeroWeightDeviate)
	})
	return null, weights
}

// fitPowers sets the sums at each power. The powers below 1 need positive values.
func (null *StudentNull) fitPowers(references []Observation, weights []float64) {
	powerCount := constants.BoxCoxPowerCount
	null.WeightSum, null.Fits = 0, nil
	for i, weight := range weights {
		null.WeightSum += weight
		if weight > 0 && min(references[i].Value, null.Center) <= 0 {
			powerCount = 1
		}
	}
	transformed, logJacobians := make([]float64, len(references)), make([]float64, len(references))
	for k := range powerCount {
		fit := BoxCoxFit{Power: 1 - float64(k)/(constants.BoxCoxPowerCount-1)}
		for i, reference := range references {
			transformed[i], logJacobians[i] = null.applyBoxCox(reference.Value, fit.Power)
		}
		// Paule and Mandel's estimate: the τ² at which the weighted residual variance is 1. It is found
		// by Newton's method from 0, which increases monotonically to the root.
		for range constants.MaxWeightIterations {
			fit = BoxCoxFit{Power: fit.Power, BetweenVariance: fit.BetweenVariance}
			for i, reference := range references {
				null.addReference(&fit, transformed[i], logJacobians[i], reference.N, weights[i])
			}
			residualSum, slope := fit.getResidualSum(), 0.0
			if !(residualSum > max(null.WeightSum-1, 1)*(1+constants.WeightTolerance)) {
				break
			}
			for i, reference := range references {
				if weights[i] > 0 {
					ratio := (transformed[i] - fit.ValueSum/fit.PrecisionSum) / null.getVariance(&fit, reference.N)
					slope += weights[i] * ratio * ratio
				}
			}
			// The step is on the reciprocal of the residual sum, which is linear in τ² when all n are equal.
			fit.BetweenVariance += (residualSum/max(null.WeightSum-1, 1) - 1) * residualSum / slope
		}
		null.Fits = append(null.Fits, fit)
	}
}

// applyBoxCox returns the Box–Cox transform of a value and its log Jacobian.
func (null *StudentNull) applyBoxCox(value, power float64) (y, logJacobian float64) {
	if power == 1 {
		return value - null.Center, 0
	}
	const minRatio = 1e-100 // stands for a value that is not positive
	logRatio := math.Log(max(value/null.Center, minRatio))
	y = logRatio
	if power > 0 {
		y = math.Expm1(power*logRatio) / power
	}
	// Below 0 the transform continues linearly, so that a lower value is always further out.
	return null.Center*y + min(value, 0), (power - 1) * logRatio
}

func (null *StudentNull) getVariance(fit *BoxCoxFit, n float64) float64 {
	return fit.BetweenVariance + null.NoiseSD*null.NoiseSD/n
}

// addReference adds one reference to the sums. A negative weight removes it.
func (null *StudentNull) addReference(fit *BoxCoxFit, y, logJacobian, n, weight float64) {
	if weight == 0 {
		return
	}
	variance := null.getVariance(fit, n)
	fit.PrecisionSum += weight / variance
	fit.ValueSum += weight / variance * y
	fit.SquareSum += weight * (y / variance) * y
	fit.LogScaleSum += weight * (logJacobian - math.Log(variance)/2)
}

func (fit *BoxCoxFit) getResidualSum() float64 {
	return max(fit.SquareSum-fit.ValueSum/fit.PrecisionSum*fit.ValueSum, 0)
}

// Locate returns an observation's position in the predictive Student distribution, averaged over the
// powers by their likelihood. ownWeight is its weight among the references, which is left out; it is 0
// for a new subject. With fewer than two other references, Z is NaN and both tail probabilities are 1.
func (null *StudentNull) Locate(observation Observation, ownWeight float64) Position {
	return null.LocateWithout(observation, observation, ownWeight)
}

// LocateWithout is like Locate, but leaves out the reference heldOut, whose weight is ownWeight.
func (null *StudentNull) LocateWithout(observation, heldOut Observation, ownWeight float64) Position {
	undefined := Position{Z: math.NaN(), PLower: 1, PUpper: 1}
	if null == nil || null.WeightSum-ownWeight < constants.MinReferenceCount {
		return undefined
	}
	freedom := null.WeightSum - ownWeight - 1
	var buffer [2][constants.BoxCoxPowerCount]float64
	statistics, logLikelihoods := buffer[0][:0], buffer[1][:0]
	for _, fit := range null.Fits {
		y, logJacobian := null.applyBoxCox(heldOut.Value, fit.Power)
		null.addReference(&fit, y, logJacobian, heldOut.N, -ownWeight)
		if heldOut != observation {
			y, _ = null.applyBoxCox(observation.Value, fit.Power)
		}
		const minScale = 1e-12 // equal references have a residual sum of 0
		scale := max(fit.getResidualSum()/freedom, minScale)
		variance := scale * (null.getVariance(&fit, observation.N) + 1/fit.PrecisionSum)
		variance = max(variance, null.NoiseSD*null.NoiseSD/observation.N)
		statistics = append(statistics, (y-fit.ValueSum/fit.PrecisionSum)/math.Sqrt(variance))
		logLikelihoods = append(logLikelihoods, fit.LogScaleSum-(freedom+1)/2*math.Log(scale))
	}
	student := distuv.StudentsT{Sigma: 1, Nu: min(freedom, constants.MaxDegreesOfFreedom)}
	var sum Position
	total, maximum := 0.0, slices.Max(logLikelihoods)
	for k, t := range statistics {
		if math.IsNaN(t) || math.IsNaN(maximum) {
			return undefined
		}
		const maxStatistic = 1e9 // its tail probability does not underflow
		t = max(-maxStatistic, min(t, maxStatistic))
		weight, upper := math.Exp(logLikelihoods[k]-maximum), student.Survival(math.Abs(t))
		lower := 1 - upper
		if t < 0 {
			lower, upper = upper, lower
		}
		sum = Position{sum.Z + weight*t, sum.PLower + weight*lower, sum.PUpper + weight*upper}
		total += weight
	}
	if math.IsNaN(total) {
		return undefined
	}
	return Position{sum.Z / total, sum.PLower / total, sum.PUpper / total}
}

// Validate checks that the parameters are finite and in range.
func (null *StudentNull) Validate() error {
	if null == nil {
		return nil
	}
	isInvalid := func(fit BoxCoxFit) bool {
		magnitude := fit.BetweenVariance + fit.PrecisionSum + math.Abs(
			fit.ValueSum,
		) + fit.SquareSum + math.Abs(
			fit.LogScaleSum,
		)
		return !(magnitude < math.Inf(1)) || fit.Power < 0 || fit.Power > 1 || fit.Power < 1 && null.Center <= 0 ||
			fit.BetweenVariance < 0 || fit.PrecisionSum <= 0 || fit.SquareSum < 0
	}
	if null.NoiseSD <= 0 || null.WeightSum <= 0 || len(null.Fits) == 0 || slices.ContainsFunc(null.Fits, isInvalid) {
		return errors.New("noise_sd, weight_sum or fits is out of range")
	}
	return nil
}
