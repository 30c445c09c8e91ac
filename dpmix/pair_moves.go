package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

func (s *subjectState) getPairWeight(first, second int) float64 {
	if second < 0 {
		return s.atoms[first].weight
	}
	return s.atoms[first].weight + s.atoms[second].weight
}

// matchMoments returns the replacement for atom first that preserves the pair's weight, mean and variance when
// atom second becomes b, and whether it is valid. A second of -1, or a b of weight 0, denotes no atom.
func (s *subjectState) matchMoments(first, second int, b *atom) (a atom, ok bool) {
	old := &s.atoms[first]
	pair := s.getPairWeight(first, second)
	mean, variance := old.mean, old.variance
	if second >= 0 {
		r := s.atoms[second].weight / pair
		difference := s.atoms[second].mean - old.mean
		mean, variance = mean+r*difference, (1-r)*(variance+r*difference*difference)+r*s.atoms[second].variance
	}
	r := b.weight / pair
	difference := b.mean - mean
	a = atom{component: old.component, weight: pair - b.weight, mean: mean - r*difference/(1-r)}
	a.variance = (variance - r*b.variance - r*difference*difference/(1-r)) / (1 - r)
	return a, a.variance >= s.varianceFloor && old.variance >= s.varianceFloor && a.weight > 0
}

// tryMomentMatchedPair proposes b for atom second, with atom first set by matchMoments, and reports acceptance.
func (s *subjectState) tryMomentMatchedPair(
	rng *rand.Rand,
	p *population,
	w *workspace,
	first, second int,
	b *atom,
	logRatio float64,
) bool {
	a, ok := s.matchMoments(first, second, b)
	return ok && s.tryPair(rng, p, w, first, second, &a, b, logRatio)
}

// tryPair accepts or rejects the pair (a, b) by the Metropolis–Hastings rule. computeLogPriorRatio holds the whole log
// acceptance ratio except the likelihood, the first atom's prior, and the Jacobian of moment matching, (1 −
// r)².
func (s *subjectState) tryPair(
	rng *rand.Rand,
	p *population,
	w *workspace,
	first, second int,
	a, b *atom,
	logRatio float64,
) bool {
	old := &s.atoms[first]
	logRatio += p.components[a.component].computeLogPriorRatio(a, old) + 2*kernels.Log(old.weight/a.weight)
	if !acceptMetropolis(rng, logRatio+s.evaluatePair(w, first, second, a, b)) {
		return false
	}
	s.commitPair(w, first, second, a, b)
	return true
}

// evaluatePair sets w.proposed to the mixture with the pair (a, b), and returns its log-likelihood ratio. Only
// the pair is evaluated, unless subtracting the old pair causes catastrophic cancellation in some cell.
func (s *subjectState) evaluatePair(w *workspace, first, second int, a, b *atom) float64 {
	from, to := &w.current, &w.proposed
	to.gaussians = append(to.gaussians[:0], s.newKernel(a))
	if b.weight > 0 {
		to.gaussians = append(to.gaussians, s.newKernel(b))
	}
	added := len(to.gaussians)
	to.gaussians = append(to.gaussians, from.gaussians[first].NegateHeight())
	if second >= 0 {
		to.gaussians = append(to.gaussians, from.gaussians[second].NegateHeight())
	}
	f32.Add(to.evaluateKernels(s.cells.Centers, to.gaussians), to.total, from.total)
	ratio, minDensity := kernels.SumLogRatios(to.total, from.total, s.cells.Counts)
	if !(minDensity > 1e-3) {
		to.gaussians = to.gaussians[:added]
		for l, gaussian := range from.gaussians {
			if l != first && l != second {
				to.gaussians = append(to.gaussians, gaussian)
			}
		}
		ratio, minDensity = kernels.SumLogRatios(
			to.evaluateKernels(s.cells.Centers, to.gaussians),
			from.total,
			s.cells.Counts,
		)
		if !(minDensity > 1e-37) {
			return math.Inf(-1)
		}
	}
	return float64(ratio) + s.computeSpanLogRatio(to.total, from.total)
}

// commitPair applies the pair that was last evaluated. A new atom is appended, and a removed one is replaced
// by the last. It invalidates the cumulative densities.
func (s *subjectState) commitPair(w *workspace, first, second int, a, b *atom) {
	h := &w.current
	gaussians := w.proposed.gaussians
	s.atoms[first] = *a
	h.gaussians[first] = gaussians[0]
	last := len(s.atoms) - 1
	switch {
	case second < 0 && b.weight > 0:
		s.atoms = append(s.atoms, *b)
		h.gaussians = append(h.gaussians, gaussians[1])
	case b.weight > 0:
		s.atoms[second] = *b
		h.gaussians[second] = gaussians[1]
	case second >= 0:
		s.atoms[second] = s.atoms[last]
		h.gaussians[second] = h.gaussians[last]
		s.atoms = s.atoms[:last]
		h.gaussians = h.gaussians[:last]
	}
	h.total, w.proposed.total = w.proposed.total, h.total
	h.cumulative = h.cumulative[:0]
}
