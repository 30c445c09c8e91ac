package random

import (
	"math/bits"
	"math/rand/v2"
)

// Source is Wang Yi's wyrand generator, for inner loops. Its methods inline, whereas a rand.Rand calls through an
// interface.
type Source struct{ state uint64 }

// NewSource returns a generator seeded from rng.
func NewSource(rng *rand.Rand) *Source { return &Source{rng.Uint64()} }

// Uint64 implements rand.Source.
func (s *Source) Uint64() uint64 {
	s.state += wyrandIncrement
	return mixBits(s.state)
}

const wyrandIncrement = 0xa0761d6478bd642f

func mixBits(state uint64) uint64 {
	hi, lo := bits.Mul64(state, state^0xe7037ed1a0b428db)
	return hi ^ lo
}

// DrawUniform draws from the open interval (0, 1).
func (s *Source) DrawUniform() float64 { return float64(int64(s.Uint64()>>11|1)) * 0x1p-53 }

// DrawCategorical draws an index, by binary search in cumulativeWeights.
func (s *Source) DrawCategorical(cumulativeWeights []float64) int {
	target := s.DrawUniform() * cumulativeWeights[len(cumulativeWeights)-1]
	first := 0
	for n := len(cumulativeWeights); n > 1; {
		half := n / 2
		step := 0
		if cumulativeWeights[first+half-1] < target {
			step = 1
		}
		first += half & -step // branchless
		n -= half
	}
	return first
}

// DrawBeta draws from the beta distribution with positive shapes.
func (s *Source) DrawBeta(a, b float64) Proportion {
	return Logistic(s.DrawLogGamma(a) - s.DrawLogGamma(b))
}

// DrawMultinomial sets counts to a multinomial draw of n trials, with probabilities proportional to weights.
func (s *Source) DrawMultinomial(counts []float64, n float64, weights []float64) {
	rng := rand.New(s)
	remainingWeight := 0.0
	for i := len(weights) - 1; i >= 0; i-- {
		remainingWeight += weights[i]
		counts[i] = remainingWeight
	}
	for i, w := range weights {
		if w > 0 {
			w = drawBinomialFloat(rng, n, w/counts[i])
		}
		counts[i] = w
		n -= w
	}
}
