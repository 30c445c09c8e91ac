package tilted

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// An ExactSampler draws a point proportional to g[i]·exp(scale[i]), where scale[i] ≤ 0. It reports whether any scale
// is nonzero.
type ExactSampler func(g, scale []float64) (scaled bool)

// NormalizeDraw converts the output of an ExactSampler to frequencies, in g.
func NormalizeDraw(g, scale []float64, scaled bool) {
	if scaled {
		maximum := 0.0
		if scale[0] < -15 { // otherwise the sum cannot underflow
			maximum = slices.Max(scale)
		}
		for i, x := range scale {
			if x != maximum {
				g[i] *= kernels.Exp(x - maximum)
			}
		}
	}
	total := 0.0
	for _, x := range g {
		total += x
	}
	inverse := 1 / total
	for i := range g {
		g[i] *= inverse
	}
}

// NormalizeLogs shifts logarithms so that their exponentials sum to 1, and returns the log of the old sum.
func NormalizeLogs(logs []float64) float64 {
	maximum := slices.Max(logs)
	total := 0.0
	for _, x := range logs {
		total += kernels.Exp(x - maximum)
	}
	total = math.Log(total)
	for i, x := range logs {
		logs[i] = x - maximum - total
	}
	return maximum + total
}

// NewSamplerFromLogs adapts a function that draws unnormalized log frequencies to an ExactSampler.
func NewSamplerFromLogs(draw func(logs []float64)) ExactSampler {
	return func(g, scale []float64) bool {
		draw(scale)
		maximum := slices.Max(scale)
		for i := range g {
			g[i] = 1
			scale[i] -= maximum
		}
		return true
	}
}

// MinAcceptanceRate is the acceptance rate below which a Markov chain replaces a rejection sampler.
const MinAcceptanceRate = 1e-4

// NewRejectionSampler returns a sampler that accepts each draw p from propose with probability(p).
func NewRejectionSampler(
	src *random.Source,
	m int,
	propose ExactSampler,
	probability func(p []float64) float64,
) ExactSampler {
	p := make([]float64, m)
	return func(g, scale []float64) bool {
		for {
			scaled := propose(g, scale)
			copy(p, g)
			NormalizeDraw(p, scale, scaled)
			if src.DrawUniform() < probability(p) {
				return scaled
			}
		}
	}
}
