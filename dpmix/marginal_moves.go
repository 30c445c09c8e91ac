package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

// With many values, conditioning on the allocations nearly fixes overlapping atoms although the likelihood
// barely identifies them. The moves here therefore integrate the allocations out. All but HMC select a pair of
// atoms, propose a new second atom, and set the first by moment matching.

// runMarginalMoves runs the Metropolis moves with the allocations integrated out. The random walk and HMC run
// only when N ≥ w.minHMCCount.
func (s *subjectState) runMarginalMoves(rng *rand.Rand, p *population, w *workspace) {
	if !p.hasSlots() {
		s.runSplitMerge(rng, p, w)
	} else if rng.Float64()*float64(w.minHMCCount) < float64(s.cells.N) {
		for range w.effort.birthDeathCount {
			s.proposeBirthOrDeath(rng, p, w)
		}
	}
	if s.cells.N < w.minHMCCount {
		return
	}
	s.proposePairRandomWalk(rng, p, w)
	if len(s.cells.TruncatedSpans) == 0 && rng.Float64() < 0.4 {
		s.lengthAdapter.adaptStepCount(s.runHMC(rng, p, w, s.lengthAdapter.sampleStepCount(rng, s.cells.N)))
	}
}

// partitionAtoms moves the atoms that satisfy isSelected to the end, and returns the index of the first.
func (s *subjectState) partitionAtoms(w *workspace, isSelected func(*atom) bool) int {
	from := len(s.atoms)
	gaussians := w.current.gaussians
	for l := from - 1; l >= 0; l-- {
		if isSelected(&s.atoms[l]) {
			from--
			s.atoms[l], s.atoms[from] = s.atoms[from], s.atoms[l]
			gaussians[l], gaussians[from] = gaussians[from], gaussians[l]
		}
	}
	w.current.cumulative = w.current.cumulative[:0]
	return from
}

// sampleAtomIndex draws an index of atoms in proportion to the weights, whose sum is total.
func sampleAtomIndex(rng *rand.Rand, atoms []atom, total float64) int {
	u := rng.Float64() * total
	l := 0
	for ; l < len(atoms)-1; l++ {
		u -= atoms[l].weight
		if u < 0 {
			break
		}
	}
	return l
}

// computeOverlap approximates the part of other's weight that overlaps a.
func (a *atom) computeOverlap(other *atom) float64 {
	d := 1 + (other.mean-a.mean)*(other.mean-a.mean)/(other.variance+a.variance)
	return other.weight / (d * d * d)
}

// proposePairRandomWalk makes a random-walk Metropolis step in the second atom's logit r, μ and log v.
func (s *subjectState) proposePairRandomWalk(rng *rand.Rand, p *population, w *workspace) {
	first, second := sampleAtomIndex(rng, s.atoms, 1), sampleAtomIndex(rng, s.atoms, 1)
	if first == second {
		return
	}
	a := &s.atoms[first]
	old := &s.atoms[second]
	step := 0.5 / float64(int(1)<<rng.IntN(4))
	pair := a.weight + old.weight
	odds := old.weight / a.weight * kernels.Exp(2*step*rng.NormFloat64())
	logVarianceStep := step * rng.NormFloat64()
	b := atom{
		component: old.component,
		weight:    pair * odds / (1 + odds),
		variance:  old.variance * kernels.Exp(logVarianceStep),
	}
	b.mean = old.mean + step*math.Sqrt(math.Sqrt(old.variance*b.variance))*rng.NormFloat64()
	// In logit r the prior is r^e (1 − r)^e′, and the pair was picked with probability ∝ r (1 − r).
	secondPrior := &p.components[b.component]
	firstPrior := &p.components[a.component]
	logRatio := (secondPrior.getSlotConcentration()+1)*kernels.Log(
		b.weight/old.weight,
	) + (firstPrior.getSlotConcentration()+1)*kernels.Log(
		(pair-b.weight)/a.weight,
	)
	s.tryMomentMatchedPair(
		rng,
		p,
		w,
		first,
		second,
		&b,
		logRatio+secondPrior.computeLogPriorRatio(&b, old)+logVarianceStep,
	)
}
