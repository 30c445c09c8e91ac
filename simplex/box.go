package simplex

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/importance"
	"github.com/dirigo/dirigo/internal/tilted/truncated"
)

// Box returns the tilt that keeps only lower[i] ≤ pᵢ ≤ upper[i].
func Box(lower, upper []float64) Tilt { return boxTilt{slices.Clone(lower), slices.Clone(upper)} }

type boxTilt struct{ lower, upper []float64 }

func (t boxTilt) String() string {
	intervalTexts := make([]string, min(len(t.lower), len(t.upper)))
	for i := range intervalTexts {
		intervalTexts[i] = formatNumbers(t.lower[i]) + ".." + formatNumbers(t.upper[i])
	}
	return "box:" + strings.Join(intervalTexts, ",")
}

func (t boxTilt) validateParameters(m int) error {
	if len(t.lower) != m || len(t.upper) != m {
		return fmt.Errorf(
			"the box has %d sides for %d categories; give one for each, with 0..1 for no bound",
			min(len(t.lower), len(t.upper)),
			m,
		)
	}
	for i, lower := range t.lower {
		if !(0 <= lower && lower <= t.upper[i] && t.upper[i] <= 1) {
			return fmt.Errorf("side %d of the box is %g..%g; it needs 0 <= lower <= upper <= 1", i+1, lower, t.upper[i])
		}
	}
	return nil
}

func (t boxTilt) evaluateLog(p []float64) float64 {
	return truncated.ComputeLogBoxIndicator(t.lower, t.upper, p)
}

func (t boxTilt) newBackend(f face) (tilted.Backend, error) {
	var lowerBounds, upperBounds []float64
	for i, lower := range t.lower {
		_, isFree := slices.BinarySearch(f.freeIndices, i)
		switch {
		case isFree && lower == t.upper[i]:
			return nil, fmt.Errorf("%w: side %d of the box has no width; widen it", tilted.ErrZeroTilt, i+1)
		case isFree:
			lowerBounds = append(lowerBounds, lower)
			upperBounds = append(upperBounds, t.upper[i])
		case lower > 0:
			return nil, tilted.ErrZeroOnFace
		}
	}
	lowerSum := floats.Sum(lowerBounds)
	upperSum := floats.Sum(upperBounds)
	if lowerSum > 1-1e-12 || upperSum < 1+1e-12 {
		return nil, fmt.Errorf(
			"%w: the box's lower bounds sum to %.6g and its upper bounds to %.6g; they must lie either side of 1",
			tilted.ErrZeroTilt,
			lowerSum,
			upperSum,
		)
	}
	if lowerSum == 0 && slices.Min(upperBounds) == 1 {
		return tilted.Dirichlet(f.freeAlpha), nil
	}
	backend := truncated.NewBox(f.freeAlpha, lowerBounds, upperBounds)
	if backend != nil {
		return backend, nil
	}
	return importance.New(f.newImportanceTarget(t, func(p []float64) float64 { return math.Exp(t.evaluateLog(p)) }))
}
