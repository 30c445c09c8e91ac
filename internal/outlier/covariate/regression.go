package covariate

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Penalties are prior precisions, in units of the residual precision.
const flatPenalty, exclusionPenalty = 1e-5, 1e9

// An observation is one reference in one regression.
type observation struct {
	x      []float64
	y      float64
	noise  float64 // the sampling variance of y
	share  float64 // 1/k for one of k replicates
	weight float64 // its robustness weight, from minWeight to 1
	// precision is the inverse of its variance, relative to that of a reference with the median noise.
	precision float64
}

func (o *observation) getWeight() float64 { return o.share * o.weight * o.precision }

// A system holds the normal equations: matrix × coefficients = vector.
type system struct{ matrix, vector []float64 }

func newSystem(size int) system { return system{make([]float64, size*size), make([]float64, size)} }

func (s system) addObservations(observations []*observation) system {
	sum, size := system{slices.Clone(s.matrix), slices.Clone(s.vector)}, len(s.vector)
	for _, o := range observations {
		floats.AddScaled(sum.vector, o.getWeight()*o.y, o.x)
		for j, x := range o.x {
			if x != 0 {
				floats.AddScaled(sum.matrix[j*size:][:size], o.getWeight()*x, o.x)
			}
		}
	}
	return sum
}

func (s system) addPenalties(penalties []float64) system {
	s.matrix = slices.Clone(s.matrix)
	for j, penalty := range penalties {
		s.matrix[j*len(penalties)+j] += penalty
	}
	return s
}

var errSingular = errors.New("the regression on the covariates is numerically singular")

func (s system) solveCoefficients() ([]float64, *mat.Cholesky, error) {
	size := len(s.vector)
	var factor mat.Cholesky
	if !factor.Factorize(mat.NewSymDense(size, s.matrix)) {
		return nil, nil, errSingular
	}
	coefficients := mat.NewVecDense(size, nil)
	// The only error is a large condition number, which the range of the penalties causes without loss of accuracy.
	_ = factor.SolveVecTo(coefficients, mat.NewVecDense(size, s.vector))
	return coefficients.RawVector().Data, &factor, nil
}

// A posterior is the normal distribution of the coefficients. Its covariance is in units of the residual variance.
type posterior struct{ mean, covariance []float64 }

func (s system) computePosterior() (*posterior, error) {
	mean, factor, err := s.solveCoefficients()
	if err != nil {
		return nil, err
	}
	var inverse mat.SymDense
	_ = factor.InverseTo(&inverse) // as in solveCoefficients
	return &posterior{mean, mat.DenseCopyOf(&inverse).RawMatrix().Data}, nil
}

func (p *posterior) multiplyCovariance(x []float64) []float64 {
	product := make([]float64, len(x))
	for j, value := range x {
		if value != 0 {
			floats.AddScaled(product, value, p.covariance[j*len(x):][:len(x)])
		}
	}
	return product
}

// predictMean returns the fitted value at x, and its variance in units of the residual variance.
func (p *posterior) predictMean(x []float64) (mean, leverage float64) {
	return floats.Dot(p.mean, x), max(floats.Dot(p.multiplyCovariance(x), x), 0)
}

// removeObservations returns the posterior without some of its observations, by Sherman and Morrison's formula.
func (p *posterior) removeObservations(observations []*observation) *posterior {
	if len(observations) == 0 {
		return p
	}
	p = &posterior{slices.Clone(p.mean), slices.Clone(p.covariance)}
	for _, o := range observations {
		direction := p.multiplyCovariance(o.x)
		gain := o.getWeight() / max(1-o.getWeight()*floats.Dot(direction, o.x), 1e-9)
		floats.AddScaled(p.mean, -gain*(o.y-floats.Dot(p.mean, o.x)), direction)
		for j, value := range direction {
			floats.AddScaled(p.covariance[j*len(direction):][:len(direction)], gain*value, direction)
		}
	}
	return p
}

// A block is the columns from start up to end, which share an estimated penalty.
type block struct {
	start, end int
	isExcluded bool // its coefficients are fixed at 0
}

// selectPenalties sets each block's penalty in turn to the one with the greatest restricted likelihood (Wahba 1985).
// A block is excluded unless it raises the log likelihood by minGain.
func selectPenalties(observations []*observation, blocks []block, minGain float64) []float64 {
	size := len(observations[0].x)
	data, penalties := newSystem(size).addObservations(observations), slices.Repeat([]float64{flatPenalty}, size)
	setPenalty := func(b block, penalty float64) {
		copy(penalties[b.start:b.end], slices.Repeat([]float64{penalty}, b.end-b.start))
	}
	count, squareSum := -float64(size), 0.0 // count is net of the unpenalized columns
	for _, b := range blocks {
		setPenalty(b, exclusionPenalty)
		count += float64(b.end - b.start)
	}
	for _, o := range observations {
		count, squareSum = count+o.share*o.weight, squareSum+o.getWeight()*o.y*o.y
	}
	computeLogLikelihood := func() float64 {
		coefficients, factor, err := data.addPenalties(penalties).solveCoefficients()
		if err != nil {
			return math.Inf(-1)
		}
		residualSum := max(squareSum-floats.Dot(coefficients, data.vector), 1e-14*squareSum, 1e-300)
		deviance := max(count, 1)*math.Log(residualSum) + factor.LogDet()
		for _, penalty := range penalties {
			deviance -= math.Log(penalty)
		}
		return -deviance / 2
	}
	for range min(len(blocks), 2) {
		for _, b := range blocks {
			setPenalty(b, exclusionPenalty)
			best, bestLikelihood := exclusionPenalty, computeLogLikelihood()+minGain
			for penalty := 100.0; !b.isExcluded && penalty > 2*flatPenalty; penalty /= 3 {
				setPenalty(b, penalty)
				likelihood := computeLogLikelihood()
				if likelihood > bestLikelihood {
					best, bestLikelihood = penalty, likelihood
				}
			}
			setPenalty(b, best)
		}
	}
	return penalties
}
