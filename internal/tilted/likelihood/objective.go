package likelihood

import (
	"context"
	"math"
)

// The range of an estimated alpha. An estimate near either bound represents the limit 0 or +Inf.
const (
	MinAlpha          = 1e-12
	maxEstimatedAlpha = 1e15
)

// An Objective is the log-likelihood as a function of the free parameters. Its coordinates are the logarithms of the
// free alphas, followed by the transformed sigma if FreeSigma is set.
type Objective struct {
	Context           context.Context
	Statistics        Statistics
	Family            Family // nil without a tilt
	CoordinateIndices []int  // each alpha's coordinate, or -1 if it is fixed; equal alphas share one
	FreeAlphaCount    int    // how many coordinates the alphas have
	FreeSigma         bool
	FixedTotal        float64            // if positive, the free alphas are scaled to this sum
	AddPrior          func(point *Point) // if set, adds a log prior to the value and the gradient
	Tolerance         float64            // if positive, the convergence tolerance on the value

	Cost float64 // estimated nanoseconds so far
	Err  error
}

// GetDimension returns the number of coordinates.
func (s *Objective) GetDimension() int {
	if s.FreeSigma {
		return s.FreeAlphaCount + 1
	}
	return s.FreeAlphaCount
}

// NewPoint returns an unevaluated point at alpha and transformedSigma.
func (s *Objective) NewPoint(alpha []float64, transformedSigma float64) *Point {
	m := len(alpha)
	d := s.GetDimension()
	cells := make([]float64, 3*m+2*d)
	point := &Point{
		Alpha:            cells[:m:m],
		AlphaGradient:    cells[m : 2*m],
		curvature:        cells[2*m : 3*m],
		X:                cells[3*m : 3*m+d],
		Gradient:         cells[3*m+d:],
		TransformedSigma: transformedSigma,
	}
	copy(point.Alpha, alpha)
	for i, c := range s.CoordinateIndices {
		if c >= 0 {
			point.X[c] = math.Log(min(max(alpha[i], MinAlpha), maxEstimatedAlpha))
		}
	}
	if s.FreeSigma {
		point.X[s.FreeAlphaCount] = transformedSigma
	}
	return point
}

// GetBounds returns the range of coordinate c.
func (s *Objective) GetBounds(c int) (lo, hi float64) {
	if c == s.FreeAlphaCount {
		return s.Family.GetBounds()
	}
	const lowest, highest = -12 * math.Ln10, 15 * math.Ln10 // of MinAlpha and maxEstimatedAlpha
	return lowest, highest
}

// EvaluatePoint sets the parameters, value and gradient of point from point.X.
func (s *Objective) EvaluatePoint(point *Point) {
	sum := 0.0
	for i, c := range s.CoordinateIndices {
		if c >= 0 {
			point.Alpha[i] = math.Exp(point.X[c])
			sum += point.Alpha[i]
		}
	}
	for i, c := range s.CoordinateIndices {
		if c >= 0 && s.FixedTotal > 0 {
			point.Alpha[i] *= s.FixedTotal / sum
		}
	}
	if s.FreeSigma {
		point.TransformedSigma = point.X[s.FreeAlphaCount]
	}
	s.Statistics.evaluateUntilted(point)
	point.TransformedSigmaSlope = 0
	s.Cost += 40 * float64(s.Statistics.CountTerms()+len(point.Alpha))
	if s.Family != nil && s.Err == nil {
		s.Err = s.Family.addTiltTerms(s.Context, point)
		s.Cost += s.Family.estimateCost(point)
	}
	common := 0.0
	if s.FixedTotal > 0 {
		common = s.computeScaleDerivative(point) / s.FixedTotal
	}
	clear(point.Gradient)
	for i, c := range s.CoordinateIndices {
		if c >= 0 {
			point.Gradient[c] += point.Alpha[i] * (point.AlphaGradient[i] - common)
		}
	}
	if s.FreeSigma {
		point.Gradient[s.FreeAlphaCount] = point.TransformedSigmaSlope
	}
	if s.AddPrior != nil {
		s.AddPrior(point)
	}
}

// computeScaleDerivative returns the derivative in log c when all free alphas are multiplied by c.
func (s *Objective) computeScaleDerivative(point *Point) (slope float64) {
	for i, c := range s.CoordinateIndices {
		if c >= 0 {
			slope += point.Alpha[i] * point.AlphaGradient[i]
		}
	}
	return slope
}
