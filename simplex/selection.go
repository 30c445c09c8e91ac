package simplex

import (
	"fmt"
	"math"

	"github.com/dirigo/dirigo/internal/tilted"
)

// Selection returns the tilt g = 1 + sigma·H, for sigma ≥ -1. A negative sigma favors even
// frequencies. A sigma of +Inf means g = H.
func Selection(sigma float64) Tilt { return selectionTilt(sigma) }

type selectionTilt float64

func (t selectionTilt) String() string { return "selection:" + formatNumbers(float64(t)) }

func (t selectionTilt) validateParameters(int) error {
	if !(t >= -1) {
		return fmt.Errorf(
			"%w: 1 + sigma H needs sigma of -1 or more, not %g; exp-selection has no such limit",
			tilted.ErrNegativeTilt,
			float64(t),
		)
	}
	return nil
}

// computeWeights writes g as exp(logScale)·(squareWeight·H + crossWeight·(1 - H)), a sum of nonnegative terms.
func (t selectionTilt) computeWeights() (squareWeight, crossWeight, logScale float64) {
	sigma := float64(t)
	switch {
	case math.IsInf(sigma, 1):
		return 1, 0, 0
	case sigma > 0:
		return 1, 1 / (1 + sigma), math.Log1p(sigma)
	default:
		return 1 + sigma, 1, 0
	}
}

func (t selectionTilt) evaluateLog(p []float64) float64 {
	squareWeight, crossWeight, logScale := t.computeWeights()
	h, heterozygosity := tilted.SumPairProducts(p)
	return logScale + math.Log(squareWeight*h+crossWeight*heterozygosity)
}

func (t selectionTilt) newBackend(f face) (tilted.Backend, error) {
	squareWeight, crossWeight, logScale := t.computeWeights()
	return tilted.NewSelection(f.freeAlpha, squareWeight, crossWeight, logScale), nil
}
