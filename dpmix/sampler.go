package dpmix

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// A sampler is one chain of the whole model.
type sampler struct {
	hyperState
	subjects          []subjectState
	data              []*binning.Cells // the full counts; during warm-up the subjects hold scaled-down copies
	countCap          int              // the current cap on a subject's count
	sweepCount        int
	isPopulationFixed bool // the hyperparameters are not updated
	work              *workspace
	trajectory        jointTrajectory
}

// newSampler returns a chain whose subjects have no atoms yet, with only the broad component.
func newSampler(rng *rand.Rand, data []*binning.Cells, p *resolvedPrior, withinSD float64) *sampler {
	s := &sampler{data: data, work: newWorkspace(rng)}
	s.prior = new(*p)
	s.prior.logVariance = Normal{roundInput(p.logVariance.Mean), roundInput(p.logVariance.SD)}
	s.shape = math.Exp(p.logShape.Mean)
	s.alpha00 = cmp.Or(p.fixedAlpha00, p.alpha00.Shape/p.alpha00.Rate)
	s.components = []component{newBroadComponent(p.broadShare, roundInput(withinSD), p.slotCount > 0)}
	for _, cells := range data {
		s.subjects = append(s.subjects, newSubjectState(cells))
	}
	return s
}

// roundInput rounds a constant that derives from the data to single precision, as the cells' centers are. Joint
// trajectories amplify any difference, so the rounding errors of a change of units would otherwise change the draws.
func roundInput(x float64) float64 { return float64(float32(x)) }

// Step makes one iteration.
func (s *sampler) Step(rng *rand.Rand, warmupFraction float64) {
	if warmupFraction < 1 || s.countCap < binning.MaxValueCount {
		s.applyTempering(warmupFraction)
	}
	s.sweepCount++
	if warmupFraction < 0.85 && s.sweepCount%10 == 0 {
		s.pruneRedundant()
	}
	if !s.isPopulationFixed && len(s.subjects[0].atoms) > 0 {
		s.updateHyperparameters(rng, s.subjects)
	}
	useJointHMC := s.hasSlots() && !s.isPopulationFixed && !s.useStochasticEM && warmupFraction > 0.1 &&
		s.sweepCount%s.work.effort.jointHMCInterval == 0
	if useJointHMC {
		s.runJointHMC(rng, meanJointDuration*(0.5+rng.Float64()))
	}
	for i := range s.subjects {
		subject := &s.subjects[i]
		if useJointHMC {
			subject.completeSweep(rng, &s.population, s.work)
		} else {
			subject.runSweep(rng, &s.population, s.work)
		}
		for range subject.extraSweepCount {
			subject.runSweep(rng, &s.population, s.work)
		}
	}
}

// applyTempering sets the tempering for a warmupFraction in [0, 1]. Subjects start with scaled-down counts, at
// which mixtures mix quickly, and have their full counts from 0.6 on. Until then the broad component's share
// is inflated, so that it covers modes that the others miss, and the hyperparameters take larger steps.
func (s *sampler) applyTempering(warmupFraction float64) {
	maxCount := slices.MaxFunc(s.data, func(a, b *binning.Cells) int { return cmp.Compare(a.N, b.N) }).N
	countCap := getTemperedCount(maxCount, warmupFraction)
	s.maxStepFactor = 0
	s.components[0].share = s.prior.broadShare
	if warmupFraction < 0.6 {
		s.maxStepFactor = math.Sqrt(float64(len(s.data)))
		s.components[0].share = s.prior.broadShare * (1 + 10*(1-warmupFraction/0.6))
	}
	if countCap != s.countCap {
		for i, cells := range s.data {
			s.subjects[i].cells = cells.ScaleCounts(countCap)
		}
		s.countCap = countCap
	}
}

// getTemperedCount returns the cap, at warmupFraction, on the count of a subject with n values.
func getTemperedCount(n int, warmupFraction float64) int {
	if warmupFraction >= 0.6 {
		return binning.MaxValueCount + 1
	}
	return int(200 * math.Pow(max(float64(n)/200, 1), math.Floor(warmupFraction*10)/6))
}

// initializeOneLevel gives a single sample one component, and far more atoms than it will keep: the sampler
// merges atoms easily, but rarely finds a mode that no atom covers.
func (s *sampler) initializeOneLevel() {
	p := s.prior
	subject := &s.subjects[0]
	s.alpha00 = 0
	subject.initializeAtoms(32, 1)
	c := component{
		mean:     p.mean.Mean,
		variance: math.Exp(p.logVariance.Mean),
		kappa:    math.Exp(p.logKappa.Mean),
		shape:    s.shape,
		share:    math.Exp(p.logAlpha0.Mean),
	}
	if p.logVariance.SD > 0 && p.logKappa.SD > 0 { // match the atoms' variance, or the first sweep would widen them
		variances := make([]float64, len(subject.atoms))
		for l, a := range subject.atoms {
			variances[l] = a.stats.sumOfSquares / a.stats.n
		}
		c.variance = preprocess.ComputeUpperMedian(variances)
		c.kappa = c.variance
	}
	s.components = append(s.components[:1], c)
}

// initializeAtoms creates an atom for each of about partCount equal parts of the subject's values, and a new
// one after each gap of more than 4 cells.
func (s *subjectState) initializeAtoms(partCount, component int) {
	var part sufficientStats
	scale := min(1, 200/float64(s.cells.N))
	flushPart := func() {
		if part.n > 0 {
			part.sumOfSquares += part.n * s.varianceFloor
			part.n = math.Ceil(part.n)
			s.atoms = append(s.atoms, atom{component: component, stats: part})
			part = sufficientStats{}
		}
	}
	last := math.Inf(1)
	for j, count := range s.cells.DistributeSpans() {
		z := float64(s.cells.Centers[j])
		if count > 0 {
			if part.n*float64(partCount) >= scale*float64(s.cells.N) || z-last > 4*s.cells.Width {
				flushPart()
			}
			difference := z - part.mean
			part.n += scale * count
			part.mean += difference * scale * count / part.n
			part.sumOfSquares += scale * count * difference * (z - part.mean)
			last = z
		}
	}
	flushPart()
}

// initializeTwoLevel takes the initial components from a short one-level pilot run on the pooled values. The
// pilot's count differs by chain, so that chains start with different numbers of components.
func (s *sampler) initializeTwoLevel(rng *rand.Rand, pooled *binning.Cells, chain int, withinSD float64) {
	const sweepCount = 200
	withinSD = roundInput(withinSD)
	pilotPrior := Prior{}.applyDefaults(DP, 1, 1, computeMedianPeakWidth([]*binning.Cells{pooled}))
	pilot := newSampler(rng, []*binning.Cells{pooled.ScaleCounts(400 << chain)}, &pilotPrior, 1)
	pilot.initializeOneLevel()
	for i := range sweepCount {
		pilot.Step(rng, float64(i)/sweepCount)
	}
	p := s.prior
	atoms := pilot.subjects[0].atoms
	alpha0 := math.Exp(p.logAlpha0.Mean)
	n := float64(pilot.subjects[0].cells.N)
	largest := slices.MaxFunc(atoms, func(a, b atom) int { return cmp.Compare(a.stats.n, b.stats.n) }).stats.n
	for _, a := range atoms {
		v := a.stats
		if v.n >= min(largest, max(3, 0.01*n)) {
			c := p.sampleComponent(rng, s.shape, v.n)
			if p.mean.SD > 0 {
				c.mean = v.mean
			}
			if p.logVariance.SD > 0 {
				c.variance = (v.sumOfSquares/v.n + pilot.subjects[0].varianceFloor) * withinSD * withinSD * 0.8
			}
			if p.logKappa.SD > 0 {
				c.kappa = withinSD * withinSD / (1.25 - withinSD*withinSD)
			}
			s.components = append(s.components, c)
		}
	}
	// The last component is drawn from the prior, and represents the remaining mass of G0.
	s.components = append(s.components, p.sampleComponent(rng, s.shape, 1e-3))
	scale := alpha0 / s.getAlpha0()
	for k := 1; k < len(s.components); k++ {
		s.components[k].share *= scale
	}
}

// runStochasticEM runs stochastic EM from the chain's state, and returns the mean of the iterates after
// burn-in. The components are those that the chain has in use.
func (s *sampler) runStochasticEM(rng *rand.Rand, shouldStop func() bool) population {
	const burnInCount, averagedCount = 150, 150
	s.useStochasticEM = true
	var sums []component
	count := 0.0
	for i := 0; count < averagedCount && i < 20*burnInCount && (count == 0 || !shouldStop()); i++ {
		s.Step(rng, 1)
		if i <= burnInCount || len(sums) != len(s.components) {
			sums = make([]component, len(s.components))
			count = 0
		}
		count++
		for k, c := range s.components[1:] {
			t := &sums[k+1]
			t.mean += c.mean
			t.share += math.Log(c.share)
			t.shape += math.Log(c.shape)
			t.variance += math.Log(c.variance)
			t.kappa += math.Log(c.kappa)
		}
	}
	estimate := population{[]component{s.components[0]}}
	for _, t := range sums[1:] {
		estimate.components = append(
			estimate.components,
			component{
				mean:     t.mean / count,
				variance: math.Exp(t.variance / count),
				kappa: math.Exp(
					t.kappa / count,
				),
				shape:     math.Exp(t.shape / count),
				share:     math.Exp(t.share / count),
				slotCount: s.prior.slotCount,
			},
		)
	}
	return estimate
}
