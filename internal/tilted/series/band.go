package series

import (
	"slices"

	"github.com/tphakala/simd/f64"
)

// A rowBand holds consecutive rows, computed by diagonals with vector kernels. For σ > 0 and large n, one operand of
// the convolution has nearly all of the index, so the significant terms are at the two ends of each row.
type rowBand struct {
	sums      []float64 // of each row, in units of 2^exponent
	exponents []int
	// diagonals[0] holds the terms with j = 0, 1, … and diagonals[1] those with u = 0, 1, …, with the row varying
	// fastest.
	diagonals [2][]float64
}

// The minimum index of a band's first row, and its maximum row count.
const minBandRow, maxBandRows = 96, 256

// prepareRowBlock returns the end of the block of rows that starts at n, and whether it computed the block in l.band.
func (l *convolver) prepareRowBlock(n int) (end int, banded bool) {
	switch {
	case l.isSigmaNegative:
		return l.length, false
	case n < minBandRow:
		return min(minBandRow, l.length), false
	}
	end = min(n+n/2, n+maxBandRows, l.length)
	return end, l.hasOnlyEndpointMaxima(n) && l.hasOnlyEndpointMaxima(end-1) && l.fillBand(n, end)
}

// hasOnlyEndpointMaxima reports whether row n has no interior maximum above l.cutoff.
func (l *convolver) hasOnlyEndpointMaxima(n int) bool {
	if n != l.scannedRow+1 { // reuse the scan of the previous band's last row
		l.findLocalMaxima(n, n)
	}
	maximum := max(l.computeTerm(n, 0).exponent, l.computeTerm(n, n).exponent)
	return !slices.ContainsFunc(l.localMaxima, func(position float64) bool {
		return scaleByPowerOfTwo(1e6, l.computeTerm(n, int(position*float64(n))).exponent-maximum) > l.cutoff
	})
}

// fillBand computes rows first to end-1 inward from both endpoints. It returns false if the terms do not decay below
// l.cutoff before the midpoint.
func (l *convolver) fillBand(first, end int) bool {
	b := &l.band
	size := end - first
	b.sums = slices.Grow(b.sums[:0], size)[:size]
	b.exponents = slices.Grow(b.exponents[:0], size)[:size]
	for side, terms := range b.diagonals {
		b.diagonals[side] = slices.Grow(terms[:0], size)[:size]
	}
	for i, partFactor := range l.partFactors.values[first:end] {
		groupFactor := l.groupFactors.values[first+i]
		maximum := max(partFactor.exponent, groupFactor.exponent)
		b.exponents[i] = maximum
		b.diagonals[0][i] = scaleByPowerOfTwo(partFactor.mantissa, partFactor.exponent-maximum)
		b.diagonals[1][i] = scaleByPowerOfTwo(groupFactor.mantissa, groupFactor.exponent-maximum)
	}
	f64.Add(b.sums, b.diagonals[0], b.diagonals[1])
	for side, ratios := range [2][2][]float64{{l.groupFactors.ratios, l.partFactors.ratios}, {l.partFactors.ratios, l.groupFactors.ratios}} {
		numerators := ratios[0]
		denominators := ratios[1]
		terms := b.diagonals[side]
		for depth := 1; f64.Max(terms[len(terms)-size:]) > l.cutoff; depth++ {
			if 2*depth >= first {
				return false
			}
			terms = slices.Grow(terms, size)[:len(terms)+size]
			diagonal := terms[depth*size:]
			f64.Div(diagonal, terms[(depth-1)*size:depth*size], denominators[first-depth+1:][:size])
			f64.Scale(diagonal, diagonal, numerators[depth])
			f64.Add(b.sums, b.sums, diagonal)
		}
		b.diagonals[side] = terms
	}
	return true
}

// distributeWeights divides each row's weight in proportion to its terms, and accumulates the results in byJ and byU.
func (b *rowBand) distributeWeights(first int, weights, byJ, byU []float64) {
	var buffer [maxBandRows]float64
	size := len(b.sums)
	perTerm := buffer[:size]
	f64.Div(perTerm, weights[first:][:size], b.sums)
	for side, into := range [2][2][]float64{{byJ, byU}, {byU, byJ}} {
		for depth := range len(b.diagonals[side]) / size {
			diagonal := b.diagonals[side][depth*size:][:size]
			into[0][depth] += f64.DotProduct(diagonal, perTerm)
			f64.MulAdd(into[1][first-depth:][:size], diagonal, perTerm)
		}
	}
}
