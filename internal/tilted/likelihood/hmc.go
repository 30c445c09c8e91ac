package likelihood

import (
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/tilted"
)

// ComputeCovarianceRoot returns directions whose outer products sum to the inverse of the negative
// Hessian at the mode. In their coordinates the posterior is near a standard normal.
func (s *Objective) ComputeCovarianceRoot(mode *Point) [][]float64 {
	const step = 1e-4
	d := s.GetDimension()
	changes := tilted.NewMatrix(d, d)
	point := s.NewPoint(mode.Alpha, mode.TransformedSigma)
	for k, change := range changes {
		copy(point.X, mode.X)
		point.X[k] += step
		s.EvaluatePoint(point)
		floats.SubTo(change, mode.Gradient, point.Gradient)
	}
	hessian := mat.NewSymDense(d, nil)
	for i := range d {
		for j := i; j < d; j++ {
			hessian.SetSym(i, j, (changes[i][j]+changes[j][i])/(2*step))
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	root := tilted.NewMatrix(d, d)
	if !eigen.Factorize(hessian, true) { // the step size then adapts to the narrowest direction
		for k := range root {
			root[k][k] = 1
		}
		return root
	}
	eigen.VectorsTo(&vectors)
	for k, value := range eigen.Values(nil) {
		floats.Scale(1/math.Sqrt(max(math.Abs(value), 0.1)), mat.Col(root[k], k, &vectors))
	}
	return root
}

// HMCChain is Hamiltonian Monte Carlo on an Objective's coordinates, with a random number of leapfrog steps.
type HMCChain struct {
	Objective
	mode, current, proposed *Point
	covarianceRoot          [][]float64
	momentum                []float64
	logStepSize             float64
	adaptationCount         float64 // the number of step-size adaptations
}

// NewHMCChain starts a chain near mode. The argument root comes from [Objective.ComputeCovarianceRoot].
func NewHMCChain(s Objective, mode *Point, root [][]float64, rng *rand.Rand) *HMCChain {
	h := &HMCChain{
		Objective:      s,
		mode:           mode,
		covarianceRoot: root,
		momentum:       make([]float64, len(root)),
		logStepSize:    -0.25 * math.Log(float64(4*len(root))),
	}
	h.current = s.NewPoint(mode.Alpha, mode.TransformedSigma)
	h.proposed = s.NewPoint(mode.Alpha, mode.TransformedSigma)
	for dispersion := 1.5; ; dispersion /= 2 { // overdispersed starting points, for R-hat
		copy(h.current.X, mode.X)
		for _, direction := range root {
			f64.AddScaled(h.current.X, dispersion*rng.NormFloat64(), direction)
		}
		if dispersion < 1e-3 {
			copy(h.current.X, mode.X)
		}
		if h.evaluateIfFeasible(h.current) && h.current.Value > mode.Value-10*float64(len(root)) || dispersion < 1e-3 {
			return h
		}
	}
}

// evaluateIfFeasible evaluates a point, if it is within the bounds.
func (h *HMCChain) evaluateIfFeasible(point *Point) bool {
	for k, x := range point.X {
		lo, hi := h.GetBounds(k)
		if !(x >= lo && x <= hi) {
			return false
		}
	}
	h.EvaluatePoint(point)
	return point.Value > math.Inf(-1)
}

// Step implements sampling.Chain. It runs one leapfrog trajectory, and adapts the step size during warmup.
func (h *HMCChain) Step(rng *rand.Rand, warmupFraction float64) {
	for k := range h.momentum {
		h.momentum[k] = rng.NormFloat64()
	}
	initialLogDensity := h.current.Value - f64.SumOfSquares(h.momentum)/2
	step := math.Exp(h.logStepSize) * (0.4 + 0.8*rng.Float64()) // jitter lets the chain leave regions of high curvature
	updateMomentum := func(point *Point) {
		for k, direction := range h.covarianceRoot {
			h.momentum[k] += step / 2 * f64.DotProduct(direction, point.Gradient)
		}
	}
	copy(h.proposed.X, h.current.X)
	acceptance := 0.0
	from := h.current
	for range int(min(64, math.Ceil((0.8+1.6*rng.Float64())/step))) {
		updateMomentum(from)
		for k, direction := range h.covarianceRoot {
			f64.AddScaled(h.proposed.X, step*h.momentum[k], direction)
		}
		acceptance = 0
		from = h.proposed
		if !h.evaluateIfFeasible(h.proposed) {
			break
		}
		updateMomentum(h.proposed)
		change := h.proposed.Value - f64.SumOfSquares(h.momentum)/2 - initialLogDensity
		if !(change > -100) { // divergent trajectory
			break
		}
		acceptance = min(1, math.Exp(change))
	}
	if rng.Float64() < acceptance {
		h.current, h.proposed = h.proposed, h.current
	}
	if warmupFraction < 1 {
		h.adaptationCount++
		h.logStepSize = min(h.logStepSize+2*(acceptance-0.85)/math.Pow(h.adaptationCount+3, 0.7), 0.3)
	}
}

// Record implements sampling.Chain. It records offsets from the mode, which lose less accuracy in single precision.
func (h *HMCChain) Record(_ *rand.Rand, draw []float64) {
	draw[len(draw)-1] = math.Log(floats.Sum(h.current.Alpha) / floats.Sum(h.mode.Alpha))
	floats.SubTo(draw[:len(h.current.X)], h.current.X, h.mode.X)
}
