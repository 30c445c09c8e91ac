// Package optimize maximizes smooth functions under bound constraints by preconditioned L-BFGS.
package optimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An Iterate holds a position, and the objective function there.
type Iterate struct {
	X, Gradient   []float64
	Value         float64
	RoundingError float64 // a bound on the rounding error of Value
}

// GetIterate lets a type that embeds Iterate implement [Point].
func (i *Iterate) GetIterate() *Iterate { return i }

// A Point is an [Iterate] with any other state that the problem computes in an evaluation.
type Point interface{ GetIterate() *Iterate }

// A Problem is a function to maximize within bounds.
type Problem[P Point] interface {
	// EvaluatePoint sets Value, RoundingError and Gradient from X.
	EvaluatePoint(point P)
	// GetBounds returns the range of one coordinate.
	GetBounds(coordinate int) (lo, hi float64)
	// ApplyPreconditioner multiplies v by a positive definite approximation to the inverse of the negative Hessian.
	// Where isBoundActive is true, v is 0 and must remain 0.
	ApplyPreconditioner(v []float64, point P, isBoundActive []bool)
	// CheckError returns an error when the optimization must stop. The caller of [MaximizeLBFGS] reports it.
	CheckError() error
}

// Options control [MaximizeLBFGS]. With the zero value it converges to rounding error.
type Options struct {
	Tolerance      float64 // if positive, two successive improvements below Tolerance end the optimization
	DisableHistory bool    // use only the preconditioner, which gives Newton's method if that is exact
}

const (
	historySize   = 30
	maxIterations = 600
	// maxStallScore ends the optimization. An iteration without progress adds 1 to 3, and progress resets the score.
	maxStallScore = 6
	maxStepNorm   = 3 // in the infinity norm
)

type lbfgsOptimizer[P Point] struct {
	problem                Problem[P]
	current, trial         P
	direction              []float64
	isBoundActive          []bool // the coordinate is at a bound, and the gradient points outward
	steps, gradientChanges [][]float64
}

// MaximizeLBFGS returns the local maximum reached from start, which must already be evaluated. It overwrites both
// start and scratch, and returns one of them.
func MaximizeLBFGS[P Point](problem Problem[P], start, scratch P, options Options) P {
	dimension := len(start.GetIterate().X)
	o := lbfgsOptimizer[P]{
		problem:       problem,
		current:       start,
		trial:         scratch,
		direction:     make([]float64, dimension),
		isBoundActive: make([]bool, dimension),
	}
	minGradientNorm := math.Inf(1)
	stallScore := 0
	for iteration := 0; iteration < maxIterations && stallScore < maxStallScore; iteration++ {
		if problem.CheckError() != nil {
			break
		}
		directionNorm := o.computeDirection()
		if !(directionNorm > 1e-10) {
			break
		}
		if !o.runLineSearch(directionNorm) {
			if len(o.steps) == 0 {
				break
			}
			o.clearHistory()
			stallScore += 2
			continue
		}
		if !options.DisableHistory {
			o.updateHistory()
		}
		improvement := o.trial.GetIterate().Value - o.current.GetIterate().Value
		o.current, o.trial = o.trial, o.current
		// Near the maximum the improvement is quadratic in the error and falls below the value's rounding error,
		// while the gradient is linear in it. So a step that halves the gradient counts as progress.
		gradientNorm := o.computeGradientNorm()
		switch {
		case options.Tolerance > 0 && improvement < options.Tolerance:
			stallScore += 3
		case improvement < o.current.GetIterate().RoundingError && gradientNorm >= minGradientNorm/2:
			stallScore++
		default:
			stallScore = 0
			minGradientNorm = gradientNorm
		}
	}
	return o.current
}

// computeGradientNorm returns the infinity norm of the gradient, over the coordinates without an active bound.
func (o *lbfgsOptimizer[P]) computeGradientNorm() (norm float64) {
	for k, derivative := range o.current.GetIterate().Gradient {
		if !o.isBoundActive[k] {
			norm = max(norm, math.Abs(derivative))
		}
	}
	return norm
}

// isInfeasibleStep reports whether coordinate k is at a bound and step points out of its range.
func (o *lbfgsOptimizer[P]) isInfeasibleStep(k int, step float64) bool {
	lo, hi := o.problem.GetBounds(k)
	x := o.current.GetIterate().X[k]
	return x <= lo && step < 0 || x >= hi && step > 0
}

// computeDirection updates the active set, sets o.direction by the two-loop recursion, and returns its infinity norm.
func (o *lbfgsOptimizer[P]) computeDirection() float64 {
	for k, derivative := range o.current.GetIterate().Gradient {
		isActive := o.isInfeasibleStep(k, derivative)
		if isActive != o.isBoundActive[k] {
			o.isBoundActive[k] = isActive
			o.clearHistory()
		}
		o.direction[k] = derivative
		if isActive {
			o.direction[k] = 0
		}
	}
	var coefficients [historySize]float64
	for k, step := range slices.Backward(o.steps) {
		change := o.gradientChanges[k]
		coefficients[k] = floats.Dot(step, o.direction) / floats.Dot(step, change)
		floats.AddScaled(o.direction, -coefficients[k], change)
	}
	o.problem.ApplyPreconditioner(o.direction, o.current, o.isBoundActive)
	for k, step := range o.steps {
		change := o.gradientChanges[k]
		correction := floats.Dot(change, o.direction) / floats.Dot(step, change)
		floats.AddScaled(o.direction, coefficients[k]-correction, step)
	}
	for k, step := range o.direction {
		if o.isInfeasibleStep(k, step) { // zeroing this component can only increase the directional derivative
			o.direction[k] = 0
		}
	}
	return floats.Norm(o.direction, math.Inf(1))
}

// runLineSearch reports whether it set o.trial to a point along o.direction that satisfies approximate Wolfe
// conditions: a higher value, or a value equal within rounding error and a smaller directional derivative.
func (o *lbfgsOptimizer[P]) runLineSearch(directionNorm float64) bool {
	current, trial := o.current.GetIterate(), o.trial.GetIterate()
	maxLength := maxStepNorm / directionNorm
	for k, step := range o.direction {
		if step != 0 {
			lo, hi := o.problem.GetBounds(k)
			maxLength = min(maxLength, max((lo-current.X[k])/step, (hi-current.X[k])/step))
		}
	}
	initialSlope := floats.Dot(current.Gradient, o.direction)
	lower, upper := 0.0, math.Inf(1) // the bracket of the step length
	length := min(1, maxLength)
	for attempt := 0; attempt < 40 && initialSlope > 0 && o.problem.CheckError() == nil; attempt++ {
		o.evaluateTrial(length)
		improvement := trial.Value - current.Value
		slope := floats.Dot(trial.Gradient, o.direction)
		isSufficient := improvement > max(current.RoundingError, 0.01*length*initialSlope)
		isAscent := improvement > -current.RoundingError && (isSufficient || slope > -0.9*initialSlope)
		switch {
		case isAscent && (slope < 0.8*initialSlope || length == maxLength || attempt > 20):
			return true
		case isAscent:
			growth := min(max(initialSlope/(initialSlope-min(slope, 0.999*initialSlope)), 3), 30)
			lower = length
			length = min(length*growth, maxLength, (length+upper)/2)
		case improvement < -current.RoundingError && length*initialSlope < current.RoundingError/100:
			return false
		default:
			fraction := 0.3
			if slope < 0 {
				fraction = min(max(initialSlope/(initialSlope-slope), 0.1), 0.7)
			}
			upper = length
			length = lower + fraction*(length-lower)
		}
	}
	return false
}

// evaluateTrial evaluates current + length·direction. A coordinate within 1e-13 of a bound is set to that bound.
func (o *lbfgsOptimizer[P]) evaluateTrial(length float64) {
	current, trial := o.current.GetIterate(), o.trial.GetIterate()
	for k, step := range o.direction {
		lo, hi := o.problem.GetBounds(k)
		x := current.X[k] + length*step
		switch {
		case x < lo+1e-13:
			x = lo
		case x > hi-1e-13:
			x = hi
		}
		trial.X[k] = x
	}
	o.problem.EvaluatePoint(o.trial)
}

// updateHistory stores the step to o.trial and the decrease in the gradient, if they satisfy the curvature condition.
func (o *lbfgsOptimizer[P]) updateHistory() {
	current, trial := o.current.GetIterate(), o.trial.GetIterate()
	dimension := len(current.X)
	buffer := make([]float64, 2*dimension)
	step, change := buffer[:dimension], buffer[dimension:]
	for k, isActive := range o.isBoundActive {
		if !isActive {
			step[k] = trial.X[k] - current.X[k]
			change[k] = current.Gradient[k] - trial.Gradient[k]
		}
	}
	if floats.Dot(step, change) > 0 {
		oldest := max(0, len(o.steps)+1-historySize)
		o.steps = append(o.steps[oldest:], step)
		o.gradientChanges = append(o.gradientChanges[oldest:], change)
	}
}

func (o *lbfgsOptimizer[P]) clearHistory() {
	o.steps = nil
	o.gradientChanges = nil
}
