package dpmix

import (
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

// anyComponent selects the atoms of all components.
const anyComponent = -1

// runSplitMerge runs reversible-jump split-merge moves on the atoms of a Dirichlet process. Gibbs updates take
// about as many sweeps to remove an atom as it has values, and α0 mixes only as fast as atoms are created and
// removed. Most proposals stay within a component, where the acceptance rate is high.
func (s *subjectState) runSplitMerge(rng *rand.Rand, p *population, w *workspace) {
	s.runComponentSplitMerge(rng, p, w, anyComponent, 1+min(s.cells.N/1000, 7))
	// A unit of α0 yields log(1 + size) atoms. Each gets two proposals, or fewer if atoms have few values.
	size := float64(s.cells.N) / p.sumShares()
	perShare := min(size/70, 2) * kernels.Log(1+size)
	for k := 1; k < len(p.components); k++ {
		s.runComponentSplitMerge(rng, p, w, k, int(p.components[k].share*perShare+rng.Float64()))
	}
}

// runComponentSplitMerge acts on component k's atoms that expect at least one value. It selects one by weight,
// and proposes to split a fraction r off it as a new atom from the component, or to merge another into it.
// Mostly small atoms are created and removed, so log r is uniform, over a range Λ. The process gives a split
// the density α/(r(1 − r)), which leaves the odds αΛ/L for L atoms after it.
//
// The chain is lifted: it keeps splitting, or merging, until a proposal is rejected, which mixes faster than a
// random direction for each proposal (Gagnon and Doucet 2021).
func (s *subjectState) runComponentSplitMerge(rng *rand.Rand, p *population, w *workspace, k, proposalCount int) {
	if proposalCount == 0 {
		return
	}
	n := float64(s.cells.N)
	alpha := p.sumShares()
	if k != anyComponent {
		alpha = p.components[k].share
	}
	from := s.partitionAtoms(
		w,
		func(a *atom) bool { return a.weight*n >= 1 && (a.component == k || k == anyComponent) },
	)
	total := 0.0
	for l := from; l < len(s.atoms); l++ {
		total += s.atoms[l].weight
	}
	for isSplitting := rng.Uint64()&1 == 0; proposalCount > 0 && total > 0; proposalCount-- {
		eligibleCount := len(s.atoms) - from
		accepted := false
		first := from + sampleAtomIndex(rng, s.atoms[from:], total)
		firstCount := s.atoms[first].weight * n
		if isSplitting {
			logRange := kernels.Log(firstCount)
			splitCount := kernels.Exp(logRange * rng.Float64())
			if firstCount-splitCount >= 1 {
				b := atom{component: k, weight: splitCount / n}
				if k == anyComponent {
					b.component = p.sampleComponent(rng, alpha)
				}
				b.mean, b.variance = p.components[b.component].sampleAtom(rng, sufficientStats{}, 0)
				accepted = s.tryMomentMatchedPair(
					rng,
					p,
					w,
					first,
					-1,
					&b,
					kernels.Log(alpha*logRange/float64(eligibleCount+1)),
				)
			}
		} else {
			second := from + rng.IntN(eligibleCount)
			if second != first {
				logRange := kernels.Log(firstCount + s.atoms[second].weight*n)
				accepted = s.tryMomentMatchedPair(
					rng,
					p,
					w,
					first,
					second,
					&atom{},
					-kernels.Log(alpha*logRange/float64(eligibleCount)),
				)
			}
		}
		isSplitting = isSplitting == accepted
	}
}
