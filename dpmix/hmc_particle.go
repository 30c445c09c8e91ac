package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

// A particle is the HMC state of an atom, in the coordinates q = 2√g, μ and u = log(v − floor). Its masses
// approximate the Fisher information given the allocations: 1, (ρg + κ)/v and ρg/2 + a + 1, so one step size
// suits every atom. No mass depends on its own coordinate, so each term of the kinetic energy can be
// integrated exactly (semi-separable HMC; Zhang and Sutton 2014).
type particle struct {
	prior                              *component
	q, mean, u, variance               float64
	momentumQ, momentumMean, momentumU float64 // the momenta
	inverseMassMean, inverseMassU      float64 // 1/(ρg + κ) and 1/(ρg/2 + a + 1)
	priorExponent                      float64 // 2e − 1, the exponent of q in the prior
}

// hmcParameters are shared by a subject's particles.
type hmcParameters struct {
	countPerUnit  float64 // ρ, the expected number of values per unit of g
	minQ          float64 // a reflecting boundary
	varianceFloor float64
}

func newParticle(rng *rand.Rand, shared *hmcParameters, prior *component, g, mean, variance float64) particle {
	a := particle{
		prior:         prior,
		q:             2 * math.Sqrt(g),
		mean:          mean,
		u:             kernels.Log(variance - shared.varianceFloor),
		variance:      variance,
		priorExponent: 2*prior.getSlotConcentration() - 1,
	}
	a.updateInverseMasses(shared)
	a.momentumQ = rng.NormFloat64()
	a.momentumMean = rng.NormFloat64() / math.Sqrt(a.inverseMassMean*variance)
	a.momentumU = rng.NormFloat64() / math.Sqrt(a.inverseMassU)
	return a
}

func (p *particle) getGammaWeight() float64 { return p.q * p.q / 4 }

func (p *particle) updateInverseMasses(shared *hmcParameters) {
	n := shared.countPerUnit * p.getGammaWeight()
	p.inverseMassMean = 1 / (n + p.prior.kappa)
	p.inverseMassU = 1 / (n/2 + p.prior.shape + 1)
}

// computeEnergy returns the particle's term of the Hamiltonian, excluding the log densities at the values. The
// prior is q^(2e − 1) exp(−g) · e^u v^−(a + 3/2) exp(−rate/v), and the masses add half the log of their
// product.
func (p *particle) computeEnergy() float64 {
	potential := p.getGammaWeight() - p.priorExponent*kernels.Log(
		p.q,
	) - p.u + (p.prior.shape+1)*kernels.Log(
		p.variance,
	) + p.prior.computePriorRate(p.mean)/p.variance
	return potential + (p.momentumQ*p.momentumQ+p.momentumMean*p.momentumMean*p.variance*p.inverseMassMean+p.momentumU*p.momentumU*p.inverseMassU-kernels.Log(p.inverseMassMean*p.inverseMassU))/2
}

// updateMomentum is the momentum half of a leapfrog step: it applies the potential's gradient for duration.
func (p *particle) updateMomentum(shared *hmcParameters, expectedSums *kernels.ExpectedMoments, duration float64) {
	n := float64(expectedSums.Count)
	precision := 1 / p.variance
	p.momentumQ += duration * ((2*n+p.priorExponent)/p.q - p.q*(0.5+shared.countPerUnit*(p.inverseMassMean/4+p.inverseMassU/8)))
	p.momentumMean += duration * precision * (float64(expectedSums.Sum) - p.prior.kappa*(p.mean-p.prior.mean))
	p.momentumU += duration * (1 + (1-shared.varianceFloor*precision)*(precision*(float64(expectedSums.Squares)/2+p.prior.computePriorRate(p.mean))-n/2-p.prior.shape-1))
}

// updatePosition is the position half of a leapfrog step: it integrates the three terms of the kinetic energy
// by symmetric (Strang) splitting.
func (p *particle) updatePosition(shared *hmcParameters, duration float64) {
	p.advanceMean(shared, duration/2)
	p.advanceU(shared, duration/2)
	p.q += duration * p.momentumQ
	if p.q < shared.minQ {
		p.q = 2*shared.minQ - p.q
		p.momentumQ = -p.momentumQ
	}
	p.updateInverseMasses(shared)
	p.advanceU(shared, duration/2)
	p.variance = shared.varianceFloor + kernels.Exp(p.u)
	p.advanceMean(shared, duration/2)
}

func (p *particle) advanceMean(shared *hmcParameters, duration float64) {
	displacement := duration * p.inverseMassMean * p.momentumMean // the displacement of μ, divided by v
	impulse := displacement * p.momentumMean / 2
	p.mean += displacement * p.variance
	p.momentumU -= impulse * (p.variance - shared.varianceFloor)
	p.momentumQ += impulse * p.variance * (shared.countPerUnit * p.q * p.inverseMassMean / 2)
}

func (p *particle) advanceU(shared *hmcParameters, duration float64) {
	velocity := p.momentumU * p.inverseMassU
	p.u += duration * velocity
	p.momentumQ += velocity * velocity * (duration * shared.countPerUnit * p.q / 8)
}
