package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

// A slot of concentration e has a weight above 1/n with a prior probability of the order of e, so proposals from
// the prior open a slot of a minor component once in 1/e sweeps. The reversible-jump move here always proposes
// a weight above 1/n. A birth splits the new atom off an existing one, and then draws its component in proportion
// to the prior density, so that the acceptance ratio sums over all free slots. A death merges the two.

// maxBirthConcentration is the concentration below which the move applies to a slot.
const maxBirthConcentration = 1

// The proposal for a new atom: its standardized distance from its parent, and the log ratio of their variances.
var (
	birthOffset           = Normal{0, 1.3}
	birthLogVarianceRatio = Normal{-1, 1.4}
)

// proposeBirthOrDeath makes one Metropolis–Hastings step under the finite model.
func (s *subjectState) proposeBirthOrDeath(rng *rand.Rand, p *population, w *workspace) {
	if rng.Uint64()&1 == 0 {
		s.proposeBirth(rng, p, w)
	} else {
		s.proposeDeath(rng, p, w)
	}
}

// isActive reports whether a expects at least one value. A slot without an active atom is free.
func (s *subjectState) isActive(a *atom) bool { return a.weight*float64(s.cells.N) >= 1 }

func (s *subjectState) proposeBirth(rng *rand.Rand, p *population, w *workspace) {
	n := float64(s.cells.N)
	first := sampleAtomIndex(rng, s.atoms, 1)
	parent := s.atoms[first]
	b := atom{
		weight:   kernels.Exp(rng.Float64()*kernels.Log(parent.weight*n)) / n,
		mean:     parent.mean + math.Sqrt(parent.variance)*birthOffset.SD*rng.NormFloat64(),
		variance: parent.variance * kernels.Exp(birthLogVarianceRatio.Mean+birthLogVarianceRatio.SD*rng.NormFloat64()),
	}
	if !s.isActive(&parent) || b.variance < s.varianceFloor {
		return
	}
	activeCount := s.countActiveAtoms(p, w)
	total := s.computeSlotDensities(p, w, &b)
	if !(total > 0) {
		return
	}
	for u := rng.Float64() * total; b.component < len(p.components)-1 && u >= w.slotDensities[b.component]; b.component++ {
		u -= w.slotDensities[b.component]
	}
	second := s.sampleFreeSlot(rng, b.component, p.components[b.component].slotCount-w.occupiedSlots[b.component])
	a, ok := s.matchMoments(first, second, &b)
	if ok && s.isActive(&a) {
		logRatio := s.computeLogBirthRatio(p, first, second, &parent, &a, &b, total/float64(activeCount+1))
		s.tryPair(rng, p, w, first, second, &a, &b, logRatio)
	}
}

func (s *subjectState) proposeDeath(rng *rand.Rand, p *population, w *workspace) {
	activeCount := s.countActiveAtoms(p, w)
	if activeCount == 0 {
		return
	}
	second := -1
	for skipCount := rng.IntN(activeCount); skipCount >= 0; {
		second++
		if s.isActive(&s.atoms[second]) && p.components[s.atoms[second].component].allowsBirth() {
			skipCount--
		}
	}
	b := s.atoms[second]
	first := s.samplePartner(rng, second)
	if first < 0 || !s.isActive(&s.atoms[first]) || b.variance < s.varianceFloor {
		return
	}
	// The free slot's weight has the density ∝ w^(e − 1) below 1/n, and its atom is drawn from the prior.
	c := &p.components[b.component]
	inactive := atom{component: b.component}
	count := kernels.Exp(-rng.ExpFloat64() / c.getSlotConcentration())
	if count >= negligibleCount {
		inactive.weight = count / float64(s.cells.N)
		inactive.mean, inactive.variance = c.sampleAtom(rng, sufficientStats{}, 0)
	}
	parent, ok := s.matchMoments(first, second, &inactive)
	if ok && b.weight < parent.weight {
		w.occupiedSlots[b.component]--
		density := s.computeSlotDensities(p, w, &b) / float64(activeCount)
		if w.slotDensities[b.component] > 0 {
			logRatio := s.computeLogBirthRatio(p, first, second, &parent, &s.atoms[first], &b, density)
			s.tryPair(rng, p, w, first, second, &parent, &inactive, -logRatio)
		}
	}
}

// samplePartner draws another atom's index in proportion to its overlap with atom second, or returns -1.
func (s *subjectState) samplePartner(rng *rand.Rand, second int) int {
	first, total := -1, 0.0
	for l := range s.atoms {
		if l != second {
			overlap := s.atoms[second].computeOverlap(&s.atoms[l])
			total += overlap
			if rng.Float64()*total < overlap {
				first = l
			}
		}
	}
	return first
}

func (c *component) allowsBirth() bool { return c.getSlotConcentration() < maxBirthConcentration }

// countActiveAtoms sets w.occupiedSlots to each component's number of active atoms, and returns the number that
// can die.
func (s *subjectState) countActiveAtoms(p *population, w *workspace) (activeCount int) {
	w.occupiedSlots = resizeSlice(w.occupiedSlots, len(p.components))
	clear(w.occupiedSlots)
	for l := range s.atoms {
		a := &s.atoms[l]
		if s.isActive(a) {
			w.occupiedSlots[a.component]++
			if p.components[a.component].allowsBirth() {
				activeCount++
			}
		}
	}
	return activeCount
}

// computeSlotDensities sets w.slotDensities to the prior density of b in each component's free slots, relative
// to the probability that the slot is free, and returns the sum. For one slot that is e·(n w)^e·NIG(μ, v), in
// the coordinates log w, μ/√v and log v, without the factor 1/√(2π).
func (s *subjectState) computeSlotDensities(p *population, w *workspace, b *atom) (total float64) {
	w.slotDensities = resizeSlice(w.slotDensities, len(p.components))
	logCount, logVariance, precision := kernels.Log(b.weight*float64(s.cells.N)), kernels.Log(b.variance), 1/b.variance
	for k := range p.components {
		c := &p.components[k]
		w.slotDensities[k] = 0
		freeCount := c.slotCount - w.occupiedSlots[k]
		if freeCount > 0 && c.allowsBirth() {
			e := c.getSlotConcentration()
			exponent := c.getLogNormalizer() + e*logCount - c.shape*logVariance - c.computePriorRate(b.mean)*precision
			if exponent > -20 { // the move omits the slots in which b is this improbable
				w.slotDensities[k] = float64(freeCount) * e * kernels.Exp(exponent)
				total += w.slotDensities[k]
			}
		}
	}
	return total
}

// sampleFreeSlot selects one of component k's freeCount free slots, and returns the index of its atom, or -1 if
// that is not instantiated.
func (s *subjectState) sampleFreeSlot(rng *rand.Rand, k, freeCount int) int {
	slot := 0
	if freeCount > 1 {
		slot = rng.IntN(freeCount)
	}
	for l := range s.atoms {
		if s.atoms[l].component == k && !s.isActive(&s.atoms[l]) {
			if slot == 0 {
				return l
			}
			slot--
		}
	}
	return -1
}

// computeLogBirthRatio returns the terms that [subjectState.tryPair] requires, for the birth that splits parent
// into a and b. density is the sum from computeSlotDensities, times the probability that a death selects b.
func (s *subjectState) computeLogBirthRatio(
	p *population,
	first, second int,
	parent, a, b *atom,
	density float64,
) float64 {
	partnerOverlap := b.computeOverlap(a)
	totalOverlap := partnerOverlap
	for l := range s.atoms {
		if l != first && l != second {
			totalOverlap += b.computeOverlap(&s.atoms[l])
		}
	}
	logVarianceRatio := kernels.Log(b.variance / parent.variance)
	logProposal := birthOffset.computeLogDensity((b.mean-parent.mean)/math.Sqrt(parent.variance)) +
		birthLogVarianceRatio.computeLogDensity(logVarianceRatio) + logVarianceRatio/2
	proposalVolume := kernels.Log(
		parent.weight*float64(s.cells.N),
	) * birthOffset.SD * birthLogVarianceRatio.SD * math.Sqrt(
		2*math.Pi,
	)
	return kernels.Log(density*proposalVolume*partnerOverlap/(totalOverlap*parent.weight)) - logProposal +
		(p.components[a.component].getSlotConcentration()-1)*kernels.Log(a.weight/parent.weight)
}
