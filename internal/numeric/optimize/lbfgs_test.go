package optimize

import (
	"context"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// rosenbrockProblem is -(1 - x)² - 100(y - x²)², with x at most maxX and the identity as its preconditioner.
type rosenbrockProblem struct {
	maxX float64
	err  error
}

func (rosenbrockProblem) EvaluatePoint(point *Iterate) {
	x, y := point.X[0], point.X[1]
	residual := y - x*x
	point.Value = -(1-x)*(1-x) - 100*residual*residual
	point.RoundingError = 1e-15 * (1 - point.Value)
	point.Gradient = []float64{2*(1-x) + 400*x*residual, -200 * residual}
}

func (p rosenbrockProblem) GetBounds(coordinate int) (lo, hi float64) {
	if coordinate == 0 {
		return -5, p.maxX
	}
	return -5, 5
}

func (rosenbrockProblem) ApplyPreconditioner([]float64, *Iterate, []bool) {}

func (p rosenbrockProblem) CheckError() error { return p.err }

func TestMaximizeLBFGS(t *testing.T) {
	for _, c := range []struct {
		name     string
		problem  rosenbrockProblem
		expected []float64
	}{
		{"interior maximum", rosenbrockProblem{maxX: 5}, []float64{1, 1}},
		{"active bound", rosenbrockProblem{maxX: 0.5}, []float64{0.5, 0.25}},
		{"error before the first step", rosenbrockProblem{maxX: 5, err: context.Canceled}, []float64{-1.2, 1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			start := &Iterate{X: []float64{-1.2, 1}}
			c.problem.EvaluatePoint(start)
			actual := MaximizeLBFGS(c.problem, start, &Iterate{X: make([]float64, 2)}, Options{}).X
			if !floats.EqualApprox(actual, c.expected, 1e-7) {
				t.Errorf("X = %v, expected %v", actual, c.expected)
			}
		})
	}
}
