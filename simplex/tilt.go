package simplex

import (
	"math"

	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/importance"
)

// A Tilt is the function g ≥ 0 that multiplies a Dirichlet density. Its arguments are checked
// by [New]. A nil Tilt is [None].
type Tilt interface {
	// String returns the tilt as [ParseTilt] reads it, or "function" for a Go function.
	String() string
	// validateParameters reports whether the tilt is valid on m coordinates.
	validateParameters(m int) error
	// evaluateLog returns log g(p), and NaN where g is negative or undefined.
	evaluateLog(p []float64) float64
	// newBackend returns the tilted distribution for the positive alphas with two coordinates or more.
	newBackend(f face) (tilted.Backend, error)
}

// A face is a Dirichlet distribution restricted to the coordinates with a positive alpha.
type face struct {
	freeAlpha     []float64 // the positive parameters
	freeIndices   []int     // their indices among all m coordinates
	categoryCount int
	seed          uint64
}

// scatterValues writes values to dst at freeIndices, and returns dst.
func (f face) scatterValues(dst, values []float64) []float64 {
	for k, i := range f.freeIndices {
		dst[i] = values[k]
	}
	return dst
}

// ErrUnreliable is wrapped by [New] and [Dist.Update] when a tilt must be simulated, and that fails.
var ErrUnreliable = tilted.ErrUnreliable

func computeLogIndicator(inside bool) float64 {
	if inside {
		return 0
	}
	return math.Inf(-1)
}

// newImportanceTarget describes the face times tilt, whose untransformed value is given by evaluate.
func (f face) newImportanceTarget(tilt Tilt, evaluate func(p []float64) float64) importance.Target {
	return importance.Target{
		FreeAlpha:     f.freeAlpha,
		FreeIndices:   f.freeIndices,
		CategoryCount: f.categoryCount,
		Seed:          f.seed,
		EvaluateLog:   tilt.evaluateLog,
		Evaluate:      evaluate,
	}
}
