package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// A component is a normal-inverse-gamma distribution of atoms: v ~ InvGamma(shape, rate) with
// rate = shape·variance, and μ | v ~ N(mean, v/kappa).
type component struct {
	mean, variance, kappa, shape float64
	share                        float64 // α0 π_k
	slotCount                    int     // its atoms per subject; 0 means no limit
	logNormalizer                float64 // ½ log κ + a log b − log Γ(a), or 0 if not yet computed
}

// sufficientStats are the count, mean and centered sum of squares of the values allocated to an atom.
type sufficientStats struct{ n, mean, sumOfSquares float64 }

// computePosterior returns the parameters of the normal-inverse-gamma posterior.
func (c *component) computePosterior(s sufficientStats) (mean, kappa, shape, rate float64) {
	kappa = c.kappa + s.n
	meanShift := s.n / kappa * (s.mean - c.mean)
	return c.mean + meanShift, kappa, c.shape + s.n/2, c.shape*c.variance + (s.sumOfSquares+c.kappa*meanShift*(s.mean-c.mean))/2
}

func (c *component) computeLogNormalizer() float64 {
	return 0.5*kernels.Log(c.kappa) + c.shape*kernels.Log(c.shape*c.variance) - kernels.Lgamma(c.shape)
}

func (c *component) getLogNormalizer() float64 {
	if c.logNormalizer == 0 {
		c.logNormalizer = c.computeLogNormalizer()
	}
	return c.logNormalizer
}

// computePriorRate returns the coefficient of −1/v in the log density of an atom with the given mean.
func (c *component) computePriorRate(mean float64) float64 {
	return c.shape*c.variance + c.kappa*(mean-c.mean)*(mean-c.mean)/2
}

// computeLogMarginal returns the log-likelihood of an atom's values with (μ, v) integrated out, up to a
// constant. An atom with values must have v ≥ varianceFloor, the smallest variance that the cells resolve.
func (c *component) computeLogMarginal(s sufficientStats, varianceFloor float64) float64 {
	_, kappa, shape, rate := c.computePosterior(s)
	return c.getLogNormalizer() - 0.5*kernels.Log(
		kappa,
	) - shape*kernels.Log(
		rate,
	) + kernels.Lgamma(
		shape,
	) + computeLogSurvival(
		shape,
		rate,
		varianceFloor,
	)
}

// computeLogSurvival returns log P(v ≥ varianceFloor) for v ~ InvGamma(shape, rate).
func computeLogSurvival(shape, rate, varianceFloor float64) float64 {
	if rate > varianceFloor*(shape+4.5*math.Sqrt(shape)+8) { // within 1e-5 of 0
		return 0
	}
	return random.ComputeLogGammaCDF(shape, rate/varianceFloor)
}

// computeLogWeight returns the log of an atom's factor in the probability of a subject's allocations, with the
// weights integrated out: Γ(e + n)/Γ(e) for a slot of concentration e, or α0 π_k when there are no slots.
func (c *component) computeLogWeight(n float64) float64 {
	if c.slotCount == 0 {
		return kernels.Log(c.share)
	}
	return kernels.Lgamma(c.getSlotConcentration()+n) - kernels.Lgamma(c.getSlotConcentration())
}

// getSlotConcentration returns the Dirichlet concentration of one atom's weight.
func (c *component) getSlotConcentration() float64 {
	if c.slotCount <= 1 {
		return c.share * float64(c.slotCount)
	}
	return c.share / float64(c.slotCount)
}

// sampleAtom draws (μ, v) from their posterior, or from the component if s.n is 0.
func (c *component) sampleAtom(rng *rand.Rand, s sufficientStats, varianceFloor float64) (mean, variance float64) {
	mean, kappa, shape, rate := c.computePosterior(s)
	variance = rate / random.DrawGamma(rng, shape)
	if variance < varianceFloor && s.n > 0 {
		variance = rate / random.DrawTruncatedGamma(rng, shape, rate/varianceFloor)
	}
	variance = min(variance, 1e12)
	return mean + math.Sqrt(variance/kappa)*rng.NormFloat64(), variance
}

// computeLogPriorRatio returns the log of the component's density at the atom to over that at from.
func (c *component) computeLogPriorRatio(to, from *atom) float64 {
	return c.computePriorRate(from.mean)/from.variance - c.computePriorRate(to.mean)/to.variance -
		(c.shape+1.5)*kernels.Log(to.variance/from.variance)
}
