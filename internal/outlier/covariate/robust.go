package covariate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/outlier/calibration"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/preprocess"
)

const (
	minWeight = 1e-3 // keeps a level estimable while all of its references are rejected
	// The iterations of a robust fit: Huber's weights up to the first, hard rejection up to the second, and efficient
	// reweighting up to the third.
	monotoneEnd, rejectionEnd, reweightingEnd = 8, 12, 20
	selectionInterval                         = 4 // iterations between selections of the penalties
)

// A regression is the fitted normal equations of one response.
type regression struct {
	Matrix   []float64 `json:"matrix"` // row-major
	Vector   []float64 `json:"vector"`
	Variance float64   `json:"variance"` // of a reference with the median noise
	Noise    float64   `json:"noise"`    // that median

	posterior *posterior
}

func (r *regression) setSystem(s system) (err error) {
	r.Matrix, r.Vector = s.matrix, s.vector
	r.posterior, err = s.computePosterior()
	return err
}

// getPrecision returns the relative precision of a response with the given sampling variance.
func (r *regression) getPrecision(noise float64) float64 {
	between := max(r.Variance-r.Noise, r.Noise/10)
	return (between + r.Noise) / (between + noise)
}

// fitRegression fits the observations and sets their weights. Any minority of them may be outlying: a fit near the
// median regression gives the start, from which distant observations are rejected.
func fitRegression(observations []*observation, blocks []block) (*regression, error) {
	noises := make([]float64, len(observations))
	for i, o := range observations {
		noises[i] = o.noise
	}
	r := &regression{Noise: preprocess.ComputeUpperMedian(noises)}
	var penalties []float64
	for iteration := 0; ; iteration++ {
		if iteration%selectionInterval == 0 {
			penalties = selectPenalties(observations, blocks, 0)
		}
		if err := r.setSystem(
			newSystem(len(penalties)).addPenalties(penalties).addObservations(observations),
		); err != nil {
			return nil, err
		}
		residuals, freedom := r.computeResiduals(observations)
		r.estimateVariance(observations, residuals, iteration)
		if iteration == reweightingEnd {
			return r, nil
		}
		r.updateWeights(observations, residuals, freedom, iteration)
	}
}

// updateRegression returns the regression with more observations, and sets their weights. The residual variance is
// taken as known.
func updateRegression(prior regression, observations []*observation) (*regression, error) {
	r := prior
	for iteration := 0; ; iteration++ {
		if err := r.setSystem(system{prior.Matrix, prior.Vector}.addObservations(observations)); err != nil {
			return nil, err
		}
		if iteration == reweightingEnd {
			return &r, nil
		}
		residuals, _ := r.computeResiduals(observations)
		r.updateWeights(observations, residuals, constants.MaxDegreesOfFreedom, iteration)
	}
}

// computeResiduals returns the absolute leave-one-out residuals, scaled to the variance r.Variance, and their degrees
// of freedom. The residual of an observation that no other predicts is NaN.
func (r *regression) computeResiduals(observations []*observation) (residuals []float64, freedom float64) {
	residuals = make([]float64, len(observations))
	for i, o := range observations {
		mean, leverage := r.posterior.predictMean(o.x)
		remainder := 1 - o.getWeight()*leverage
		residuals[i] = math.NaN()
		if leverage < remainder*0.1/flatPenalty {
			// The prediction counts as at least one observation, or rejecting one of a pair would readmit the other.
			residuals[i] = math.Abs(o.y-mean) / remainder / math.Sqrt(1/o.precision+min(leverage/remainder, 1))
			freedom += o.share * o.weight * remainder
		}
	}
	return residuals, freedom
}

// estimateVariance uses the median residual until the outliers are rejected, and then the weighted mean square.
func (r *regression) estimateVariance(observations []*observation, residuals []float64, iteration int) {
	const normalMedianResidual = 0.6745
	var defined, weights []float64
	for i, residual := range residuals {
		if !math.IsNaN(residual) {
			defined, weights = append(defined, residual*residual), append(weights, observations[i].share)
			weights[len(weights)-1] *= observations[i].weight - minWeight*(1-1e-9)
		}
	}
	switch {
	case len(defined) == 0:
		r.Variance = 0
	case iteration < rejectionEnd:
		r.Variance = preprocess.ComputeUpperMedian(defined) / (normalMedianResidual * normalMedianResidual)
	default:
		r.Variance = floats.Dot(defined, weights) / floats.Sum(weights)
	}
	r.Variance = max(r.Variance, r.Noise/2)
}

func (r *regression) updateWeights(observations []*observation, residuals []float64, freedom float64, iteration int) {
	const huberLimit, rejectionStart, rejectionLimit = 0.7, 1.5, 2.5 // in residual SDs
	student := distuv.StudentsT{Sigma: 1, Nu: min(max(freedom, 1), constants.MaxDegreesOfFreedom)}
	full := student.Quantile(distuv.UnitNormal.CDF(constants.FullWeightDeviate))
	zero := student.Quantile(distuv.UnitNormal.CDF(constants.ZeroWeightDeviate))
	for i, o := range observations {
		deviate := residuals[i] / math.Sqrt(r.Variance)
		switch {
		case math.IsNaN(deviate):
			o.weight = 1
		case iteration < monotoneEnd:
			o.weight = min(1, huberLimit/deviate)
		case iteration < rejectionEnd:
			o.weight = calibration.ComputeRamp(deviate, rejectionStart, rejectionLimit)
		default:
			o.weight = calibration.ComputeRamp(deviate, full, zero)
		}
		o.weight, o.precision = max(o.weight, minWeight), r.getPrecision(o.noise)
	}
}
