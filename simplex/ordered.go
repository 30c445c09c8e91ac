package simplex

import (
	"math"

	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/truncated"
)

// Ordered returns the tilt that keeps only p₁ ≥ p₂ ≥ ... ≥ pₘ.
func Ordered() Tilt { return orderedTilt{} }

type orderedTilt struct{}

func (orderedTilt) String() string               { return "ordered" }
func (orderedTilt) validateParameters(int) error { return nil }

func (orderedTilt) evaluateLog(p []float64) float64 {
	for i := 1; i < len(p); i++ {
		if p[i] > p[i-1] {
			return math.Inf(-1)
		}
	}
	return 0
}

func (orderedTilt) newBackend(f face) (tilted.Backend, error) {
	if f.freeIndices[len(f.freeIndices)-1] >= len(f.freeIndices) { // a zero coordinate precedes a positive one
		return nil, tilted.ErrZeroOnFace
	}
	return truncated.NewOrdered(f.freeAlpha), nil
}
