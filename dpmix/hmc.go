package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// A skewed or binned density is fitted about equally well by many sets of atoms, which lie along curved ridges
// of the posterior. Gibbs updates of the allocations traverse a ridge by a random walk, in steps of about
// 1/√n. Hamiltonian Monte Carlo (HMC) takes leapfrog steps of the same size, but in a persistent direction.

// An hmcTrajectory is one HMC trajectory of a subject's atoms with non-negligible weight. Their weights are
// rescaled to independent gamma variates g.
type hmcTrajectory struct {
	particles []particle
	total     float64 // Σg at the start
	hmcParameters

	fixedDensities []float32 // per cell: the other atoms' density
}

// minHMCAtomCount is the expected number of values above which HMC updates an atom.
const minHMCAtomCount = 3

// runHMC makes one HMC transition of stepCount leapfrog steps, with the allocations integrated out. It returns
// the largest displacement of an atom, in units of the step size, or 0 if no atom moved. It does not support
// truncated data.
func (s *subjectState) runHMC(rng *rand.Rand, p *population, w *workspace, stepCount int) float64 {
	f := &w.trajectory
	n := float64(s.cells.N)
	f.total = random.DrawGamma(rng, p.sumShares()+n)
	f.countPerUnit = n / (p.sumShares() + n)
	f.minQ = 2 * math.Sqrt(minHMCAtomCount/f.countPerUnit)
	f.varianceFloor = s.varianceFloor
	from := s.partitionAtoms(w, func(a *atom) bool {
		return a.weight*f.total*f.countPerUnit > minHMCAtomCount && a.variance > s.varianceFloor
	})
	if from == len(s.atoms) {
		return 0
	}
	f.initializeParticles(rng, s, p, w, from)
	step := 0.4 + 0.6*rng.Float64()
	initialEnergy := f.computeEnergy()
	duration := step / 2 // the first and last momentum updates are half steps
	for range stepCount {
		f.updateMomenta(s, w, duration)
		duration = step
		for l := range f.particles {
			f.particles[l].updatePosition(&f.hmcParameters, step)
		}
	}
	f.updateMomenta(s, w, step/2)
	logLikelihoodRatio := s.computeLogLikelihoodRatio(w.proposed.total, w.current.total)
	if !acceptMetropolis(rng, logLikelihoodRatio+initialEnergy-f.computeEnergy()) {
		return 0
	}
	maxDisplacement := f.storeParticles(s.atoms, from)
	w.current.evaluateAtoms(s, s.atoms)
	return maxDisplacement
}

// initializeParticles creates a particle, with random momenta, for each of s.atoms[from:].
func (t *hmcTrajectory) initializeParticles(rng *rand.Rand, s *subjectState, p *population, w *workspace, from int) {
	t.particles = t.particles[:0]
	for _, a := range s.atoms[from:] {
		t.particles = append(
			t.particles,
			newParticle(rng, &t.hmcParameters, &p.components[a.component], a.weight*t.total, a.mean, a.variance),
		)
	}
	cellCount := len(s.cells.Centers)
	t.fixedDensities = resizeSlice(t.fixedDensities, cellCount)
	clear(t.fixedDensities)
	if from > 0 {
		copy(t.fixedDensities, w.proposed.evaluateKernels(s.cells.Centers, w.current.gaussians[:from]))
	}
}

// storeParticles copies the particles to atoms[from:], renormalizes the weights, and returns the largest
// displacement.
func (t *hmcTrajectory) storeParticles(atoms []atom, from int) (maxDisplacement float64) {
	total := 0.0
	for l := range atoms {
		a := &atoms[l]
		if l >= from {
			moved := &t.particles[l-from]
			maxDisplacement = max(
				maxDisplacement,
				math.Abs(moved.q-2*math.Sqrt(a.weight*t.total)),
				math.Abs(moved.mean-a.mean)/math.Sqrt(moved.variance*moved.inverseMassMean),
			)
			a.weight = moved.getGammaWeight() / t.total
			a.mean = moved.mean
			a.variance = moved.variance
		}
		total += atoms[l].weight
	}
	for l := range atoms {
		atoms[l].weight /= total
	}
	return maxDisplacement
}

func (t *hmcTrajectory) computeEnergy() (sum float64) {
	for l := range t.particles {
		sum += t.particles[l].computeEnergy()
	}
	return sum
}

// updateMomenta evaluates the mixture into w.proposed, and applies the gradient for duration. The likelihood's gradient
// comes from each particle's expected sufficient statistics.
func (t *hmcTrajectory) updateMomenta(s *subjectState, w *workspace, duration float64) {
	h := &w.proposed
	h.gaussians = h.gaussians[:0]
	weightPerG := 1 / t.total
	for l := range t.particles {
		a := &t.particles[l]
		h.gaussians = append(h.gaussians, kernels.NewGaussianKernel(a.getGammaWeight()*weightPerG, a.mean, a.variance))
	}
	f32.Add(h.evaluateKernels(s.cells.Centers, h.gaussians), h.total, t.fixedDensities)
	moments, _ := s.computeExpectedMoments(w, h, 1)
	for l := range t.particles {
		t.particles[l].updateMomentum(&t.hmcParameters, &moments[l], duration)
	}
}

// computeExpectedMoments returns the expected sufficient statistics of the kernels in h, and the expected number
// of values lost to truncation. The mixture's density is scale times h.total.
func (s *subjectState) computeExpectedMoments(
	w *workspace,
	h *densityBuffer,
	scale float64,
) (moments []kernels.ExpectedMoments, unobservedCount float64) {
	c := s.cells
	w.ratios = resizeSlice(w.ratios, len(c.Centers))
	f32.Int32ToFloat32Scale(w.ratios, c.Counts, 1)
	f32.Div(w.ratios, w.ratios, h.total)
	addSpan := func(span *binning.Span, ratio float64) {
		f32.AddScaled(w.ratios[span.FirstCell:][:len(span.Coverage)], float32(ratio), span.Coverage)
	}
	for i := range c.Spans {
		addSpan(&c.Spans[i], float64(c.Spans[i].Count)/sumSpanDensity(&c.Spans[i], h.total))
	}
	if len(c.TruncatedSpans) > 0 {
		latentCount := float64(c.N) / max(1-scale*(1-s.computeWindowProbability(h.total)), 1e-3)
		unobservedCount = latentCount - float64(c.N)
		for i := range c.TruncatedSpans {
			addSpan(&c.TruncatedSpans[i], latentCount*roundInput(c.Width)*scale)
		}
	}
	w.expectedMoments = resizeSlice(w.expectedMoments, len(h.gaussians))
	kernels.ComputeExpectedMoments(w.expectedMoments, h.cumulative, c.Centers, w.ratios, h.gaussians)
	return w.expectedMoments, unobservedCount
}

// computeLogLikelihoodRatio returns the log-likelihood ratio of the cell densities to and from, or -Inf after
// underflow or NaN.
func (s *subjectState) computeLogLikelihoodRatio(to, from []float32) float64 {
	ratio, minRatio := kernels.SumLogRatios(to, from, s.cells.Counts)
	if !(minRatio > 1e-37) {
		return math.Inf(-1)
	}
	return float64(ratio) + s.computeSpanLogRatio(to, from)
}

// A trajectoryLengthAdapter tunes a subject's number of leapfrog steps to about twice the observed
// displacement. The adaptation diminishes, so the chain keeps its stationary distribution (Roberts and
// Rosenthal 2007).
type trajectoryLengthAdapter struct {
	meanStepCount    float64
	n, acceptedCount int
}

func (adapter *trajectoryLengthAdapter) sampleStepCount(rng *rand.Rand, n int) int {
	if adapter.n != n {
		*adapter = trajectoryLengthAdapter{meanStepCount: math.Sqrt(float64(n)) / 4, n: n}
	}
	return 2 + int(min(adapter.meanStepCount, 0.6*math.Sqrt(float64(n)))*(0.5+rng.Float64()))
}

func (adapter *trajectoryLengthAdapter) adaptStepCount(maxDisplacement float64) {
	if maxDisplacement > 0 {
		adapter.acceptedCount++
		adapter.meanStepCount += (2*maxDisplacement - adapter.meanStepCount) / (2 + float64(adapter.acceptedCount)/4)
	}
}
