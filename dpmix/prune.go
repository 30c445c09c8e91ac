package dpmix

import (
	"math"
	"slices"
)

// pruneRedundant merges components and atoms that the likelihood barely distinguishes. It is not reversible,
// and runs only during warm-up. The posterior penalizes a redundant component or atom, but once it holds large
// counts the exact moves take thousands of sweeps to remove it.
func (s *sampler) pruneRedundant() {
	if !s.isPopulationFixed && s.hasSlots() {
		s.pruneComponents()
	}
	if s.prior.isOneLevel && s.data[0].N >= 1000 {
		s.subjects[0].pruneAtoms(s.work)
	}
}

// pruneAtoms merges each atom into the one that it overlaps most, if the log-likelihood falls by less than 4.
func (s *subjectState) pruneAtoms(w *workspace) {
	trial := subjectState{cells: s.cells, varianceFloor: s.varianceFloor, atoms: s.atoms}
	total := 0.0
	for _, a := range trial.atoms {
		total += a.stats.n
	}
	for l := range trial.atoms { // maximum-likelihood estimates, which have no sampling noise
		a := &trial.atoms[l]
		a.weight = a.stats.n / total
		a.mean = a.stats.mean
		a.variance = max(a.stats.sumOfSquares/a.stats.n, s.varianceFloor)
	}
	for second, v := range slices.Backward(trial.atoms) {
		first := trial.findMergePartner(second)
		if first < 0 {
			continue
		}
		merged, _ := trial.matchMoments(first, second, &atom{})
		merged.stats = trial.atoms[first].stats
		merged.stats.mergeStats(v.stats)
		w.current.evaluateAtoms(&trial, trial.atoms)
		if trial.evaluatePair(w, first, second, &merged, &atom{}) > -4 {
			trial.commitPair(w, first, second, &merged, &atom{})
		}
	}
	s.atoms = trial.atoms
}

// pruneComponents merges the most redundant component, if any, in the subjects that do not need it. It
// remains, with a small share, for the others.
func (s *sampler) pruneComponents() {
	redundantIndex := 0
	minLoss := 0.0
	for k := 1; k < len(s.components); k++ {
		if s.components[k].share*float64(len(s.subjects)) > 2 && s.components[k].share > 0.15 {
			loss := s.mergeComponent(k, false)
			if loss < minLoss {
				redundantIndex = k
				minLoss = loss
			}
		}
	}
	if redundantIndex > 0 {
		s.mergeComponent(redundantIndex, true)
	}
}

// mergeComponent returns the log-likelihood lost by merging component k's atoms into those that they overlap
// most, minus an allowance for noise; if apply is set, it merges them. In a posterior draw a redundant atom
// has an expected gain of 0: its overfitting is offset by its sampling error.
func (s *sampler) mergeComponent(k int, apply bool) float64 {
	const maxLoss = 8 // a subject that would lose this much log-likelihood keeps its atom
	loss := 0.0
	merged := 0.0
	kept := 0.0
	w := s.work
	c := &s.components[k]
	for i := range s.subjects {
		state := &s.subjects[i]
		drawn := subjectState{cells: state.cells, varianceFloor: state.varianceFloor, atoms: state.lastMixture}
		second := drawn.findAtomInSlot(k, 0)
		if second < 0 {
			continue
		}
		first := drawn.findMergePartner(second)
		if first < 0 || drawn.atoms[first].component == 0 {
			kept++
			continue
		}
		a, _ := drawn.matchMoments(first, second, &atom{})
		w.current.evaluateAtoms(&drawn, drawn.atoms)
		subjectLoss := -drawn.evaluatePair(w, first, second, &a, &atom{})
		if !(subjectLoss < maxLoss) {
			kept++
			continue
		}
		loss += subjectLoss
		merged++
		if apply {
			state.moveValues(k, a.component)
			s.components[a.component].share += c.share / float64(len(s.subjects))
		}
	}
	if apply {
		c.share = min(c.share, 0.2) * (kept + 0.01) / float64(len(s.subjects))
	}
	if merged <= 3*kept {
		return 0
	}
	return loss - 0.3*merged - 2*math.Sqrt(merged)
}

// findMergePartner returns the index of the atom that overlaps atom l most, or -1.
func (s *subjectState) findMergePartner(l int) int {
	partner := -1
	best := 0.0
	for other := range s.atoms {
		overlap := s.atoms[l].computeOverlap(&s.atoms[other])
		if other != l && overlap > best {
			partner = other
			best = overlap
		}
	}
	return partner
}

// moveValues reallocates the values of component from's atom to component to's.
func (s *subjectState) moveValues(from, to int) {
	l := s.findAtomInSlot(from, 0)
	targetIndex := s.findAtomInSlot(to, 0)
	switch {
	case l >= 0 && targetIndex < 0:
		s.atoms[l].component = to
	case l >= 0:
		s.atoms[targetIndex].stats.mergeStats(s.atoms[l].stats)
		s.atoms = slices.Delete(s.atoms, l, l+1)
	}
}

func (s *sufficientStats) mergeStats(other sufficientStats) {
	n := s.n + other.n
	difference := other.mean - s.mean
	*s = sufficientStats{
		n,
		s.mean + difference*other.n/n,
		s.sumOfSquares + other.sumOfSquares + difference*difference*s.n*other.n/n,
	}
}
