package simplex

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/dirigo/dirigo/internal/formula"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/importance"
	"github.com/dirigo/dirigo/internal/tilted/polynomial"
)

// Func returns the tilt g, which must never be negative. Its distribution is simulated. G must not
// keep or change its argument, and must be safe for concurrent use if the [Dist] is used so.
func Func(g func(p []float64) float64) Tilt { return funcTilt{g} }

type funcTilt struct{ g func([]float64) float64 }

// funcRoundingTolerance is how far below 0 a Go function may be, since its rounding error is unknown.
const funcRoundingTolerance = 1e-14

func (funcTilt) String() string { return "function" }

func (t funcTilt) validateParameters(m int) error {
	if t.g == nil {
		return errors.New("the tilt's function is nil")
	}
	return checkNonnegative(m, func(p []float64) float64 { return t.g(p) + funcRoundingTolerance })
}

func (t funcTilt) evaluateLog(p []float64) float64 {
	value := t.g(p)
	if value < 0 && value >= -funcRoundingTolerance {
		value = 0
	}
	return math.Log(value)
}

func (t funcTilt) newBackend(f face) (tilted.Backend, error) {
	return importance.New(f.newImportanceTarget(t, t.g))
}

// Formula returns the tilt given by an expression in p1, ..., pm and H, such as 1 + 2.5*p1^2*p3.
// It may use + - * / ^, exp, log, sqrt, abs, min, max, comparisons (1 or 0), and, or, not.
// A polynomial is computed exactly; anything else is simulated.
func Formula(text string) (Tilt, error) {
	g, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	return formulaTilt{strings.TrimSpace(text), g}, nil
}

type formulaTilt struct {
	text string
	g    *formula.Formula
}

func (t formulaTilt) String() string                  { return "formula:" + t.text }
func (t formulaTilt) evaluateLog(p []float64) float64 { return t.g.EvaluateLog(p) }

func (t formulaTilt) validateParameters(m int) error {
	if t.g.CoordinateCount > m {
		return fmt.Errorf("the formula uses p%d, but there are only %d categories", t.g.CoordinateCount, m)
	}
	return checkNonnegative(m, func(p []float64) float64 {
		value := t.g.Evaluate(p)
		if value < 0 && !math.IsNaN(t.g.EvaluateLog(p)) { // only rounding
			return 0
		}
		return value
	})
}

func (t formulaTilt) newBackend(f face) (tilted.Backend, error) {
	if terms, ok := t.g.ExpandPolynomial(f.categoryCount); ok {
		return polynomial.NewMixture(f.freeAlpha, f.freeIndices, terms)
	}
	return importance.New(f.newImportanceTarget(t, t.g.Evaluate))
}
