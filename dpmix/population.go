package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

// A population is α0 G0, from which subjects are drawn. Its first component is the broad one,
// which is fixed, and has a share of 0 where the model has none.
type population struct {
	components []component
}

// broadSlotCount is the number of atoms of the broad component per subject, under the finite model.
const broadSlotCount = 4

// newBroadComponent returns a diffuse component, which supports atoms of any mean and variance.
func newBroadComponent(share, withinSD float64, hasSlots bool) component {
	c := component{
		mean:     0,
		variance: 0.08 * withinSD * withinSD,
		kappa:    0.03 * withinSD * withinSD,
		shape:    0.8,
		share:    share,
	}
	if hasSlots {
		c.slotCount = broadSlotCount
	}
	return c
}

func (p *population) hasSlots() bool { return p.components[0].slotCount > 0 }

// sumShares returns the total concentration, including the broad component's.
func (p *population) sumShares() (total float64) {
	for k := range p.components {
		total += p.components[k].share
	}
	return total
}

// estimateAtomCount returns the expected number of a subject's atoms that [subjectState.fillSlots] instantiates,
// plus a margin. It is only that margin without slots.
func (p *population) estimateAtomCount() float64 {
	count := 0.3
	for k := range p.components {
		c := &p.components[k]
		count += float64(c.slotCount) * (1 - math.Pow(negligibleCount, c.getSlotConcentration()))
	}
	return count
}

// sampleComponent draws a component index in proportion to its share; concentration is the sum of the shares.
func (p *population) sampleComponent(rng *rand.Rand, concentration float64) int {
	u := rng.Float64() * concentration
	k := len(p.components) - 1
	for ; k > 1; k-- {
		u -= p.components[k].share
		if u < 0 {
			return k
		}
	}
	if u >= p.components[1].share && p.components[0].share > 0 {
		return 0
	}
	return 1
}

// sampleSlot draws a slot to propose, independently of which slots are occupied.
func (p *population) sampleSlot(rng *rand.Rand) (k, slot int) {
	total := 0.0
	for k := range p.components {
		total += p.getProposalWeight(k)
	}
	u := rng.Float64() * total
	k = len(p.components) - 1
	for ; k > 0; k-- {
		u -= p.getProposalWeight(k)
		if u < 0 {
			break
		}
	}
	slots := p.components[k].slotCount
	if slots > 1 {
		slot = rng.IntN(slots)
	}
	return k, slot
}

// getProposalWeight returns the unnormalized probability of proposing component k. Small components are
// oversampled.
func (p *population) getProposalWeight(k int) float64 {
	if k == 0 {
		return 8 * math.Sqrt(p.components[0].share)
	}
	return math.Sqrt(p.components[k].share)
}

// computeLogSlotOdds returns the log odds that sampleSlot draws a given slot of component k rather than one of
// other.
func (p *population) computeLogSlotOdds(k, other int) float64 {
	return kernels.Log(
		p.getProposalWeight(
			k,
		) / p.getProposalWeight(
			other,
		) * float64(
			p.components[other].slotCount,
		) / float64(
			p.components[k].slotCount,
		),
	)
}
