package simplex

import (
	"fmt"
	"math"

	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/exponential"
)

// ExpSelection returns the tilt g = exp(sigma·H): the equilibrium of the Wright-Fisher diffusion
// with mutation and symmetric selection. A negative sigma is heterozygote advantage.
// Its magnitude may be up to 100,000, or 30 million/m if that is less.
func ExpSelection(sigma float64) Tilt { return expTilt(sigma) }

type expTilt float64

func (t expTilt) String() string                  { return "exp-selection:" + formatNumbers(float64(t)) }
func (t expTilt) evaluateLog(p []float64) float64 { return float64(t) * tilted.ComputeHomozygosity(p) }

func (t expTilt) validateParameters(m int) error {
	limit := exponential.ComputeSigmaLimit(m)
	if !(math.Abs(float64(t)) <= limit) {
		return fmt.Errorf(
			"with %d categories, exp(sigma H) takes sigma from -%[2]g to %[2]g, not %g",
			m,
			limit,
			float64(t),
		)
	}
	return nil
}

func (t expTilt) newBackend(f face) (tilted.Backend, error) {
	if t == 0 {
		return tilted.Dirichlet(f.freeAlpha), nil
	}
	return exponential.New(f.freeAlpha, float64(t)), nil
}

// ExpLogNormalizers returns log E[exp(sigma·H)] under Dirichlet(alpha) for each sigma. All the
// sigmas of one sign use one series, so a grid costs little more than its two endpoints.
func ExpLogNormalizers(alpha, sigmas []float64) ([]float64, error) {
	f, err := newFace(alpha, 0)
	if err != nil {
		return nil, err
	}
	for _, sigma := range sigmas {
		if err := expTilt(sigma).validateParameters(f.categoryCount); err != nil {
			return nil, err
		}
	}
	return exponential.ComputeLogNormalizers(f.freeAlpha, sigmas), nil
}
