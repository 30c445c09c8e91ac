package likelihood

import (
	"math"

	"github.com/dirigo/dirigo/internal/numeric/optimize"
)

// MaximizeFrom returns the local maximum reached from alpha and transformedSigma. It stops early if s.Err is set.
// Without a tilt the Hessian is diagonal plus rank one, so the method is Newton's. Otherwise L-BFGS uses that Hessian
// as its initial approximation.
func (s *Objective) MaximizeFrom(alpha []float64, transformedSigma float64) *Point {
	start := s.NewPoint(alpha, transformedSigma)
	s.EvaluatePoint(start)
	dimension := s.GetDimension()
	if dimension == 0 {
		return start
	}
	trial := s.NewPoint(alpha, transformedSigma)
	buffer := make([]float64, 2*dimension)
	problem := &preconditionedObjective{Objective: s, diagonal: buffer[:dimension], rankOneVector: buffer[dimension:]}
	if s.FreeSigma {
		problem.sigmaCurvature = s.estimateSigmaCurvature(start, trial)
	}
	return optimize.MaximizeLBFGS(problem, start, trial, optimize.Options{
		Tolerance:      s.Tolerance,
		DisableHistory: s.Family == nil && s.AddPrior == nil && s.FixedTotal == 0,
	})
}

// estimateSigmaCurvature returns the absolute second derivative in the transformed sigma at start, by a finite
// difference. It overwrites trial, which must have the coordinates of start.
func (s *Objective) estimateSigmaCurvature(start, trial *Point) float64 {
	k := s.FreeAlphaCount
	lo, hi := s.GetBounds(k)
	step := math.Copysign(1e-4, (lo+hi)/2-start.TransformedSigma)
	trial.X[k] += step
	s.EvaluatePoint(trial)
	return math.Abs((trial.Gradient[k]-start.Gradient[k])/step) + 1e-9
}

// preconditionedObjective implements [optimize.Problem].
type preconditionedObjective struct {
	*Objective
	diagonal, rankOneVector []float64 // of the untilted Hessian in log alpha
	sigmaCurvature          float64
}

// CheckError returns the first evaluation error, or the context's error.
func (p *preconditionedObjective) CheckError() error {
	if p.Err == nil {
		p.Err = p.Context.Err()
	}
	return p.Err
}

// ApplyPreconditioner multiplies v by the inverse of the untilted negative Hessian, made positive definite. The
// inverse follows from the Sherman-Morrison formula.
func (p *preconditionedObjective) ApplyPreconditioner(v []float64, point *Point, isBoundActive []bool) {
	clear(p.diagonal)
	clear(p.rankOneVector)
	for i, k := range p.CoordinateIndices {
		if k >= 0 && !isBoundActive[k] {
			a := point.Alpha[i]
			p.diagonal[k] += a * a * point.curvature[i]
			p.rankOneVector[k] += a
		}
	}
	projection := 0.0
	pivot := 1 / point.rankOneCoefficient
	for k := range p.FreeAlphaCount {
		p.diagonal[k] = max(p.diagonal[k]-point.Gradient[k], p.diagonal[k]/2) + 1e-30
		v[k] /= p.diagonal[k]
		projection += p.rankOneVector[k] * v[k]
		pivot -= p.rankOneVector[k] * p.rankOneVector[k] / p.diagonal[k]
	}
	if p.FixedTotal == 0 {
		projection /= max(math.Abs(pivot), 1e-15/point.rankOneCoefficient)
		for k := range p.FreeAlphaCount {
			v[k] += projection * p.rankOneVector[k] / p.diagonal[k]
		}
	}
	if p.FreeSigma {
		v[p.FreeAlphaCount] /= p.sigmaCurvature
	}
}
