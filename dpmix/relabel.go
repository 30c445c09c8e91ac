package dpmix

import "math/rand/v2"

// acceptMetropolis applies the Metropolis–Hastings acceptance rule. It rejects a computeLogPriorRatio of NaN.
func acceptMetropolis(rng *rand.Rand, logRatio float64) bool {
	return logRatio >= 0 || logRatio > -rng.ExpFloat64()
}

// relabelAtoms proposes other components for the atoms, by Metropolis steps with their parameters and weights
// integrated out.
func (s *subjectState) relabelAtoms(rng *rand.Rand, p *population) {
	if p.hasSlots() {
		s.swapSlots(rng, p)
		return
	}
	if len(p.components) == 2 && p.components[0].share == 0 {
		return
	}
	concentration := p.sumShares()
	for l := range s.atoms {
		// Proposing in proportion to the shares cancels them from the ratio.
		a := &s.atoms[l]
		k := p.sampleComponent(rng, concentration)
		if k != a.component &&
			acceptMetropolis(
				rng,
				p.components[k].computeLogMarginal(
					a.stats,
					s.varianceFloor,
				)-p.components[a.component].computeLogMarginal(
					a.stats,
					s.varianceFloor,
				),
			) {
			a.component = k
		}
	}
}

// swapSlots exchanges the values of an atom with those, if any, in another slot.
func (s *subjectState) swapSlots(rng *rand.Rand, p *population) {
	a := &s.atoms[rng.IntN(len(s.atoms))]
	k, slot := p.sampleSlot(rng)
	if k == a.component {
		return
	}
	from, to := &p.components[a.component], &p.components[k]
	logRatio := s.computeLogCollapsed(to, a) - s.computeLogCollapsed(from, a)
	l := s.findAtomInSlot(k, slot)
	if l >= 0 {
		// Either atom may be the one chosen, both ways, so this proposal is symmetric.
		b := &s.atoms[l]
		if acceptMetropolis(rng, logRatio+s.computeLogCollapsed(from, b)-s.computeLogCollapsed(to, b)) {
			a.component, b.component = k, a.component
		}
	} else if acceptMetropolis(rng, logRatio+p.computeLogSlotOdds(a.component, k)) {
		a.component = k
	}
}

// computeLogCollapsed returns the log of atom a's factor in the collapsed posterior, if it belonged to c.
func (s *subjectState) computeLogCollapsed(c *component, a *atom) float64 {
	return c.computeLogWeight(a.stats.n) + c.computeLogMarginal(a.stats, s.varianceFloor)
}

// findAtomInSlot returns the index of the atom in a slot of component k, or -1. A component's slots are
// exchangeable, so its atoms occupy the first ones.
func (s *subjectState) findAtomInSlot(k, slot int) int {
	for l := range s.atoms {
		if s.atoms[l].component == k {
			if slot == 0 {
				return l
			}
			slot--
		}
	}
	return -1
}
