package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f64"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

// hyperState holds the hyperparameters G0, α0 and α00. They are updated given the subjects' allocations, with
// the atoms and weights integrated out.
//
// G0 has infinitely many components. An update keeps only those with atoms; the others are independent of the
// data, and are redrawn from the prior after it.
type hyperState struct {
	population
	prior       *resolvedPrior
	shape       float64
	alpha00     float64
	unusedShare float64 // the share of all the components that have no atoms
	// During warm-up, step sizes are multiplied by a random factor of up to maxStepFactor.
	maxStepFactor float64
	// With useStochasticEM, only steps that increase the likelihood are accepted.
	useStochasticEM bool

	members       []componentMembers
	subjectCounts []float64 // each subject's number of values
	newIndices    []int
	scratch       []float64
}

// componentMembers are the atoms of one component.
type componentMembers struct {
	values            []sufficientStats
	n, varianceFloors []float64
	total             float64 // of n
	logMarginal       float64 // the cached result of sumLogMarginals
	logWeight         float64 // the cached result of sumLogWeights
}

func (hyper *hyperState) updateHyperparameters(rng *rand.Rand, subjects []subjectState) {
	hyper.collectMembers(rng, subjects)
	for k := 1; k < len(hyper.components); k++ {
		hyper.updateComponent(rng, &hyper.components[k], &hyper.members[k])
	}
	hyper.updateShape(rng)
	hyper.updateShares(rng)
	if hyper.unusedShare > 0 {
		hyper.addUnusedComponents(rng)
	}
}

// minUnusedShare prevents underflow of the unused share when α00 is tiny.
const minUnusedShare = 1e-30

// collectMembers removes the components that have no atoms, and lists the atoms of the others.
func (hyper *hyperState) collectMembers(rng *rand.Rand, subjects []subjectState) {
	hyper.newIndices = resizeSlice(hyper.newIndices, len(hyper.components))
	clear(hyper.newIndices)
	for i := range subjects {
		for l := range subjects[i].atoms {
			hyper.newIndices[subjects[i].atoms[l].component] = 1
		}
	}
	kept := hyper.components[:1]
	hyper.newIndices[0] = 0
	hyper.unusedShare = 0
	for k := 1; k < len(hyper.newIndices); k++ {
		c := hyper.components[k]
		if hyper.newIndices[k] == 0 {
			hyper.unusedShare += c.share
			continue
		}
		if k == len(hyper.newIndices)-1 && !hyper.prior.isOneLevel && !hyper.useStochasticEM {
			// The last component represented all the remaining ones; the one now in use is a size-biased draw.
			var remainder float64
			c.share, remainder = breakStick(rng, hyper.alpha00, c.share)
			hyper.unusedShare += max(remainder, minUnusedShare)
		}
		hyper.newIndices[k] = len(kept)
		kept = append(kept, c)
	}
	if hyper.useStochasticEM && len(kept) > 1 {
		hyper.unusedShare = 0
	}
	hyper.components = kept
	hyper.subjectCounts = resizeSlice(hyper.subjectCounts, len(subjects))
	for len(hyper.members) < len(kept) {
		hyper.members = append(hyper.members, componentMembers{})
	}
	for k, m := range hyper.members[:len(kept)] {
		hyper.members[k] = componentMembers{values: m.values[:0], n: m.n[:0], varianceFloors: m.varianceFloors[:0]}
	}
	for i := range subjects {
		hyper.subjectCounts[i] = 0
		for l := range subjects[i].atoms {
			a := &subjects[i].atoms[l]
			a.component = hyper.newIndices[a.component]
			m := &hyper.members[a.component]
			m.values = append(m.values, a.stats)
			m.n = append(m.n, a.stats.n)
			m.varianceFloors = append(m.varianceFloors, subjects[i].varianceFloor)
			m.total += a.stats.n
			hyper.subjectCounts[i] += a.stats.n
		}
	}
}

// sumLogMarginals sums [component.computeLogMarginal] over the members, without the terms log Γ(a + n/2).
func (hyper *hyperState) sumLogMarginals(c *component, m *componentMembers) float64 {
	hyper.scratch = resizeSlice(hyper.scratch, 2*len(m.n))
	sum := float64(len(m.n)) * c.computeLogNormalizer()
	for i, values := range m.values {
		_, kappa, shape, rate := c.computePosterior(values)
		hyper.scratch[2*i] = kappa
		hyper.scratch[2*i+1] = rate
		sum += computeLogSurvival(shape, rate, m.varianceFloors[i])
	}
	f64.Log(hyper.scratch, hyper.scratch)
	for i, n := range m.n {
		sum -= 0.5*hyper.scratch[2*i] + (c.shape+n/2)*hyper.scratch[2*i+1]
	}
	return sum
}

func (hyper *hyperState) sumLgamma(xs []float64, scale, offset float64) float64 {
	hyper.scratch = resizeSlice(hyper.scratch, 2*len(xs))
	return kernels.SumLgamma(xs, scale, offset, hyper.scratch)
}

// sampleStep draws a symmetric step for a parameter with approximately the given Fisher information. Bimodal
// (Bactrian) proposals mix better than normal ones (Yang and Rodríguez 2013).
func (hyper *hyperState) sampleStep(rng *rand.Rand, information float64) float64 {
	x := 2*rng.Float64() - 1
	x = (math.Copysign(1, x) + 2*x) / math.Sqrt(information)
	if hyper.maxStepFactor > 1 {
		x *= math.Pow(hyper.maxStepFactor, 2*rng.Float64()-1)
	}
	return x
}

// acceptStep reports whether to accept a step of a parameter that has the given prior.
func (hyper *hyperState) acceptStep(rng *rand.Rand, prior Normal, to, from, logLikelihoodRatio float64) bool {
	if hyper.useStochasticEM {
		return logLikelihoodRatio > 0 && math.Abs(to-prior.Mean) < max(searchRadius*prior.SD, math.Abs(from-prior.Mean))
	}
	return acceptMetropolis(rng, logLikelihoodRatio+prior.computeLogDensity(to)-prior.computeLogDensity(from))
}

// searchRadius is the range of stochastic EM on each side of the prior mean, in prior standard deviations.
const searchRadius = 4

// updateComponent takes a Metropolis step in each of m, log s² and log κ.
func (hyper *hyperState) updateComponent(rng *rand.Rand, c *component, m *componentMembers) {
	m.logMarginal = hyper.sumLogMarginals(c, m)
	updateParameter := func(prior Normal, parameter *float64, logScale bool, information float64) {
		if prior.SD == 0 {
			return
		}
		old := *parameter
		from := old
		step := hyper.sampleStep(rng, information+1/(prior.SD*prior.SD))
		*parameter += step
		if logScale {
			from = kernels.Log(old)
			*parameter = old * kernels.Exp(step)
		}
		logMarginal := hyper.sumLogMarginals(c, m)
		if hyper.acceptStep(rng, prior, from+step, from, logMarginal-m.logMarginal) {
			m.logMarginal = logMarginal
			c.logNormalizer = 0
		} else {
			*parameter = old
		}
	}
	// Each step's size depends only on the other parameters, which keeps it symmetric.
	atomCount := float64(len(m.n))
	n := m.total / atomCount
	updateParameter(hyper.prior.mean, &c.mean, false, atomCount*c.kappa*n/(c.kappa+n)/c.variance)
	updateParameter(hyper.prior.logVariance, &c.variance, true, atomCount*c.shape*n/(2*c.shape+n))
	updateParameter(hyper.prior.logKappa, &c.kappa, true, atomCount/2*n/(n+30))
}

// updateShape takes a Metropolis step in log a.
func (hyper *hyperState) updateShape(rng *rand.Rand) {
	prior := hyper.prior.logShape
	information := 0.0
	if prior.SD == 0 {
		return
	}
	for _, m := range hyper.members[1:len(hyper.components)] {
		atomCount := float64(len(m.n))
		information += atomCount / 2 * m.total / (m.total + 60*atomCount)
	}
	from := kernels.Log(hyper.shape)
	to := from + hyper.sampleStep(rng, information+1/(prior.SD*prior.SD))
	shape := kernels.Exp(to)
	logRatio := 0.0
	if shape < minShape || shape > maxShape {
		return
	}
	for k := 1; k < len(hyper.components); k++ {
		proposal := hyper.components[k]
		m := &hyper.members[k]
		proposal.shape = shape
		logRatio += hyper.sumLogMarginals(
			&proposal,
			m,
		) - m.logMarginal + hyper.sumLgamma(
			m.n,
			0.5,
			shape,
		) - hyper.sumLgamma(
			m.n,
			0.5,
			hyper.shape,
		)
	}
	if hyper.acceptStep(rng, prior, to, from, logRatio) {
		hyper.shape = shape
		for k := 1; k < len(hyper.components); k++ {
			hyper.components[k].shape = shape
			hyper.components[k].logNormalizer = 0
		}
	}
}

// addUnusedComponents splits the unused share into new components from G00, by stick-breaking. The last
// receives the remainder once two components of it are unlikely to be used, so the truncation level is
// adaptive.
func (hyper *hyperState) addUnusedComponents(rng *rand.Rand) {
	subjectCount := float64(len(hyper.subjectCounts))
	usePerShare := subjectCount * math.Log1p(f64.Sum(hyper.subjectCounts)/subjectCount/min(hyper.getAlpha0(), 1))
	for remaining := hyper.unusedShare; remaining > 0; {
		stickWeight, remainder := breakStick(rng, hyper.alpha00, remaining)
		if remaining*usePerShare < 0.15 || remainder < minUnusedShare {
			stickWeight = remaining
			remainder = 0
		}
		hyper.components = append(hyper.components, hyper.prior.sampleComponent(rng, hyper.shape, stickWeight))
		remaining = remainder
	}
	hyper.unusedShare = 0
}

func (p *resolvedPrior) sampleComponent(rng *rand.Rand, shape, share float64) component {
	sampleNormalPrior := func(n Normal) float64 { return n.Mean + n.SD*rng.NormFloat64() }
	return component{
		mean:      sampleNormalPrior(p.mean),
		variance:  kernels.Exp(sampleNormalPrior(p.logVariance)),
		kappa:     kernels.Exp(sampleNormalPrior(p.logKappa)),
		shape:     shape,
		share:     share,
		slotCount: p.slotCount,
	}
}
