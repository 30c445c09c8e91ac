package dpmix

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// An atom is one normal term of a subject's mixture.
type atom struct {
	component              int
	weight, mean, variance float64
	stats                  sufficientStats
}

// A subjectState is the sampler's state for one subject. Between sweeps it holds only the atoms that have
// values: the others are independent of the data, and are redrawn from the prior.
type subjectState struct {
	cells           *binning.Cells
	varianceFloor   float64 // (0.7 h)² for cell width h; above it, h·N(center) is a cell's probability
	atoms           []atom
	lastMixture     []atom // the whole mixture, as of the last sweep
	extraSweepCount int    // in each iteration, after the first
	lengthAdapter   trajectoryLengthAdapter
}

func newSubjectState(cells *binning.Cells) subjectState {
	return subjectState{cells: cells, varianceFloor: roundInput(0.49 * cells.Width * cells.Width)}
}

// negligibleCount is the expected number of values below which an atom is not instantiated.
const negligibleCount = 3e-4

// runSweep makes one Gibbs sweep over a subject's state, given the population.
func (s *subjectState) runSweep(rng *rand.Rand, p *population, w *workspace) {
	s.sampleMixture(rng, p, w, float64(s.cells.N))
	s.completeSweep(rng, p, w)
}

// completeSweep makes the part of a sweep that follows [subjectState.sampleMixture].
func (s *subjectState) completeSweep(rng *rand.Rand, p *population, w *workspace) {
	w.current.evaluateAtoms(s, s.atoms)
	s.runMarginalMoves(rng, p, w)
	s.lastMixture = append(s.lastMixture[:0], s.atoms...)
	s.sampleAllocations(rng, w)
	s.relabelAtoms(rng, p)
}

// sampleMixture draws the atoms and their weights given the allocations: (μ, v) from the conjugate posterior,
// and weights ~ Dirichlet(e + n) from gamma variates. It adds empty atoms until the omitted mass is negligible
// in a sample of n.
func (s *subjectState) sampleMixture(rng *rand.Rand, p *population, w *workspace, n float64) {
	total := 0.0
	for l := range s.atoms {
		a := &s.atoms[l]
		c := &p.components[s.atoms[l].component]
		a.weight = random.DrawGamma(rng, c.getSlotConcentration()+a.stats.n)
		a.mean, a.variance = c.sampleAtom(rng, a.stats, s.varianceFloor)
		total += a.weight
	}
	occupied := len(s.atoms)
	if p.hasSlots() {
		s.fillSlots(rng, p, w)
	} else {
		s.breakSticks(rng, p, total, n)
	}
	for l := occupied; l < len(s.atoms); l++ {
		a := &s.atoms[l]
		a.mean, a.variance = p.components[a.component].sampleAtom(rng, sufficientStats{}, 0)
		total += a.weight
	}
	for l := range s.atoms {
		s.atoms[l].weight /= total
	}
}

// fillSlots adds an atom of weight Gamma(e) for each empty slot.
func (s *subjectState) fillSlots(rng *rand.Rand, p *population, w *workspace) {
	w.occupiedSlots = resizeSlice(w.occupiedSlots, len(p.components))
	clear(w.occupiedSlots)
	for l := range s.atoms {
		w.occupiedSlots[s.atoms[l].component]++
	}
	// Without values, all the weights may underflow, so they are drawn as logarithms and rescaled.
	useLogWeights := len(s.atoms) == 0
	largest := math.Inf(-1)
	for k := range p.components {
		c := &p.components[k]
		e := c.getSlotConcentration()
		for free := c.slotCount - w.occupiedSlots[k]; free > 0 && e > 0; free-- {
			if useLogWeights {
				s.atoms = append(s.atoms, atom{component: k, weight: random.DrawLogGamma(rng, e)})
				largest = max(largest, s.atoms[len(s.atoms)-1].weight)
				continue
			}
			t := rng.ExpFloat64()
			if t < -e*math.Log(negligibleCount) ||
				w.majorComponents != nil && w.majorComponents[k] { // G(e) = G(e + 1)·exp(−E/e)
				s.atoms = append(s.atoms, atom{component: k, weight: random.DrawGamma(rng, e+1) * kernels.Exp(-t/e)})
			}
		}
	}
	if useLogWeights {
		s.atoms = slices.DeleteFunc(s.atoms, func(a atom) bool { return a.weight < largest-14 })
		for l := range s.atoms {
			s.atoms[l].weight = kernels.Exp(s.atoms[l].weight - largest)
		}
	}
}

// breakSticks adds the Dirichlet process's empty atoms, whose weights sum to a Gamma(α0) variate. The last
// receives the remaining mass once that is unlikely to hold two values, so the truncation level is adaptive.
func (s *subjectState) breakSticks(rng *rand.Rand, p *population, occupied, n float64) {
	alpha := p.sumShares()
	remaining := 1.0
	if occupied > 0 {
		remaining = random.DrawGamma(rng, alpha)
	}
	// Two values share a last atom that expects λ of them with probability λ²/2. That is kept below
	// 0.3% of the values that go to new atoms, and below 0.1% of their pairs.
	weightPerValue := (occupied + remaining) / n
	newAtomCount := remaining / weightPerValue
	for minWeight := max(0.02, min(0.03*newAtomCount, math.Sqrt(0.006*newAtomCount))) * weightPerValue; remaining > minWeight*negligibleCount; {
		stickWeight := remaining
		remainder := 0.0
		if remaining >= minWeight {
			stickWeight, remainder = breakStick(rng, alpha, remaining)
		}
		s.atoms = append(s.atoms, atom{component: p.sampleComponent(rng, alpha), weight: stickWeight})
		remaining = remainder
	}
}

// appendKernels appends the subject's mixture. It subtracts the h²/12 that binning adds to each atom's
// variance (Sheppard's correction).
func (s *subjectState) appendKernels(gaussians []kernels.GaussianKernel) []kernels.GaussianKernel {
	for l := range s.lastMixture {
		a := &s.lastMixture[l]
		gaussians = append(
			gaussians,
			kernels.NewGaussianKernel(a.weight, a.mean, max(a.variance, s.varianceFloor)-s.varianceFloor/(0.49*12)),
		)
	}
	return gaussians
}

// A workspace holds the buffers that a chain's subjects share.
type workspace struct {
	current, proposed densityBuffer
	allocator         kernels.Allocator
	moments           []kernels.Moments
	counts            []int32
	occupiedSlots     []int
	majorComponents   []bool // if not nil, the components whose atoms are instantiated at any weight
	slotDensities     []float64
	ratios            []float32 // per cell: count/density
	expectedMoments   []kernels.ExpectedMoments
	trajectory        hmcTrajectory
	effort            effort
	minHMCCount       int // the minimum N at which all the marginal moves run
}

func newWorkspace(rng *rand.Rand) *workspace {
	w := &workspace{minHMCCount: 150, effort: initialEffort}
	w.allocator.Seed(rng)
	return w
}

// A densityBuffer holds a mixture's density at some points, and the cumulative sums over its atoms, which are
// empty when stale.
type densityBuffer struct {
	gaussians         []kernels.GaussianKernel
	total, cumulative []float32
}

// evaluateAtoms computes the density of atoms at a subject's cells.
func (buffer *densityBuffer) evaluateAtoms(s *subjectState, atoms []atom) {
	buffer.setKernels(s, atoms)
	buffer.evaluateKernels(s.cells.Centers, buffer.gaussians)
}

func (buffer *densityBuffer) setKernels(s *subjectState, atoms []atom) {
	buffer.gaussians = buffer.gaussians[:0]
	for l := range atoms {
		buffer.gaussians = append(buffer.gaussians, s.newKernel(&atoms[l]))
	}
}

// newKernel returns an atom's kernel. An atom below the variance floor has weight 0, and so receives no
// values.
func (s *subjectState) newKernel(a *atom) kernels.GaussianKernel {
	if a.variance < s.varianceFloor {
		return kernels.NewGaussianKernel(0, a.mean, s.varianceFloor)
	}
	return kernels.NewGaussianKernel(a.weight, a.mean, a.variance)
}

// evaluateKernels computes and returns the density of a mixture at the points z.
func (buffer *densityBuffer) evaluateKernels(z []float32, gaussians []kernels.GaussianKernel) []float32 {
	buffer.total = resizeSlice(buffer.total, len(z))
	buffer.cumulative = resizeSlice(buffer.cumulative, len(z)*len(gaussians))
	kernels.EvaluateMixture(buffer.total, buffer.cumulative, z, gaussians)
	return buffer.total
}

// resizeSlice returns a slice of length n, reusing s if it has the capacity. Its contents are arbitrary.
func resizeSlice[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, 2*n)
	}
	return s[:n]
}
