package random

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// ComputeLogGammaCDF returns log P(G ≤ x) for G ~ Gamma(shape, 1), without underflow. Its absolute error is below
// 1e-6.
func ComputeLogGammaCDF(shape, x float64) float64 {
	if x > shape+5*math.Sqrt(shape)+10 {
		return 0
	}
	if x > shape {
		return math.Log1p(-mathext.GammaIncRegComp(shape, x))
	}
	sum := 1.0
	for term, k := 1.0, shape+1; term > 1e-9*sum; k++ {
		term *= x / k
		sum += term
	}
	return shape*math.Log(x) - x - special.Lgamma(shape+1) + math.Log(sum)
}

// DrawTruncatedGamma draws G ~ Gamma(shape, 1) truncated to G ≤ limit, by rejection sampling.
func DrawTruncatedGamma(rng *rand.Rand, shape, limit float64) float64 {
	proposalRate := shape - limit
	if proposalRate <= 0 || proposalRate*proposalRate < shape/4 {
		for {
			g := DrawGamma(rng, shape)
			if g <= limit {
				return g
			}
		}
	}
	// With G = limit·e^(−t), the density of t ≥ 0 is ∝ exp(−gap·t − limit·(e^(−t) − 1 + t)), whose
	// first term is the proposal.
	for {
		t := rng.ExpFloat64() / proposalRate
		relativeOffset := math.Expm1(-t)
		if rng.ExpFloat64() > limit*(relativeOffset+t) {
			return limit * (1 + relativeOffset)
		}
	}
}
