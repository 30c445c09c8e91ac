package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// With K components in use, the prior density of their log shares and of the log of the unused share is p(log
// α0) · α00^K · (unused/α0)^α00. The allocations contribute each atom's [component.computeLogWeight], and
// Γ(A)/Γ(A + n) for each subject, where A is α0 plus the broad share.

func (hyper *hyperState) getAlpha0() float64 {
	return hyper.sumShares() - hyper.components[0].share + hyper.unusedShare
}

// sumLogWeights sums [component.computeLogWeight] over component k's atoms, at the given share.
func (hyper *hyperState) sumLogWeights(k int, share float64) float64 {
	m := &hyper.members[k]
	slots := float64(hyper.prior.slotCount)
	if slots == 0 {
		return float64(len(m.n)) * kernels.Log(share)
	}
	return hyper.sumLgamma(m.n, 1, share/slots) - float64(len(m.n))*kernels.Lgamma(share/slots)
}

func (hyper *hyperState) updateShares(rng *rand.Rand) {
	usedCount := len(hyper.components) - 1
	for k := 1; k <= usedCount; k++ {
		hyper.members[k].logWeight = hyper.sumLogWeights(k, hyper.components[k].share)
	}
	for k := 1; k <= usedCount && usedCount > 1; k++ {
		hyper.updateSharePair(rng, k, 1+(k+rng.IntN(usedCount-1))%usedCount)
	}
	if hyper.unusedShare > 0 && usedCount > 0 {
		hyper.updateUnusedShare(rng, 1+rng.IntN(usedCount))
	}
	if hyper.prior.logAlpha0.SD > 0 {
		hyper.updateAlpha0(rng)
	}
	if hyper.unusedShare > 0 && hyper.prior.fixedAlpha00 == 0 { // α00 ~ Gamma(shape + K, rate − log(unused/α0))
		hyper.alpha00 = random.DrawGamma(
			rng,
			hyper.prior.alpha00.Shape+float64(usedCount),
		) / (hyper.prior.alpha00.Rate - kernels.Log(hyper.unusedShare/hyper.getAlpha0()))
	}
}

// approximateInformation returns the approximate Fisher information for the log of component k's share, given
// α0.
func (hyper *hyperState) approximateInformation(k int, alpha0 float64) float64 {
	atomCount := float64(len(hyper.members[k].n))
	total := 0.0
	if hyper.prior.slotCount == 0 {
		return atomCount
	}
	for _, m := range hyper.members[:len(hyper.components)] {
		total += m.total
	}
	share := alpha0 * hyper.members[k].total / total
	n := hyper.members[k].total / atomCount
	return atomCount * (1 + share*n/(share+n)/2)
}

func (hyper *hyperState) acceptShareStep(rng *rand.Rand, logRatio float64) bool {
	return logRatio > 0 || !hyper.useStochasticEM && acceptMetropolis(rng, logRatio)
}

// updateSharePair makes a Metropolis step in the log ratio of two shares, preserving their sum.
func (hyper *hyperState) updateSharePair(rng *rand.Rand, k, other int) {
	a := &hyper.components[k]
	b := &hyper.components[other]
	alpha0 := hyper.getAlpha0()
	odds := a.share / b.share * kernels.Exp(
		hyper.sampleStep(
			rng,
			1/(1/hyper.approximateInformation(k, alpha0)+1/hyper.approximateInformation(other, alpha0)),
		),
	)
	shareB := (a.share + b.share) / (1 + odds)
	weightA := hyper.sumLogWeights(k, odds*shareB)
	weightB := hyper.sumLogWeights(other, shareB)
	if hyper.acceptShareStep(rng, weightA+weightB-hyper.members[k].logWeight-hyper.members[other].logWeight) {
		a.share = odds * shareB
		b.share = shareB
		hyper.members[k].logWeight = weightA
		hyper.members[other].logWeight = weightB
	}
}

// updateUnusedShare is updateSharePair for component k and the unused share, whose log has the variance
// ψ′(α00).
func (hyper *hyperState) updateUnusedShare(rng *rand.Rand, k int) {
	c := &hyper.components[k]
	odds := c.share / hyper.unusedShare * kernels.Exp(
		hyper.sampleStep(rng, hyper.alpha00*hyper.alpha00/(1+hyper.alpha00)),
	)
	remaining := (c.share + hyper.unusedShare) / (1 + odds)
	weight := hyper.sumLogWeights(k, odds*remaining)
	if remaining > minUnusedShare &&
		hyper.acceptShareStep(
			rng,
			weight-hyper.members[k].logWeight+hyper.alpha00*kernels.Log(remaining/hyper.unusedShare),
		) {
		c.share = odds * remaining
		hyper.unusedShare = remaining
		hyper.members[k].logWeight = weight
	}
}

// updateAlpha0 makes Metropolis steps in log α0, preserving π.
func (hyper *hyperState) updateAlpha0(rng *rand.Rand) {
	prior := hyper.prior.logAlpha0
	subjectCount := float64(len(hyper.subjectCounts))
	alpha0 := hyper.getAlpha0()
	atomCount := 0.0
	logPosterior := func(factor float64) float64 {
		total := factor*alpha0 + hyper.components[0].share
		sum := subjectCount*kernels.Lgamma(total) - hyper.sumLgamma(hyper.subjectCounts, 1, total)
		for k := 1; k < len(hyper.components); k++ {
			sum += hyper.sumLogWeights(k, factor*hyper.components[k].share)
		}
		return sum
	}
	for _, m := range hyper.members[1:len(hyper.components)] {
		atomCount += float64(len(m.n))
	}
	start := kernels.Log(alpha0)
	from := start
	factor := 1.0
	current := logPosterior(1)
	information := max(atomCount-subjectCount, 0) / 3
	steps := 2
	if !hyper.hasSlots() {
		information = 2.4 * information
		steps = 5
	}
	for range steps {
		to := from + hyper.sampleStep(rng, information+1/(prior.SD*prior.SD))
		if to > math.Log(maxAlpha0) || to < -math.Log(maxAlpha0) {
			continue
		}
		proposed := logPosterior(kernels.Exp(to - start))
		if hyper.acceptStep(rng, prior, to, from, proposed-current) {
			from = to
			factor = kernels.Exp(to - start)
			current = proposed
		}
	}
	for k := 1; k < len(hyper.components); k++ {
		hyper.components[k].share *= factor
	}
	hyper.unusedShare *= factor
}
