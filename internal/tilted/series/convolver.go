package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/tilted"
)

// The series for exp(σH) has only positive terms. With s = |σ| and Q = H for σ > 0, or Q = 1 - H
// for σ < 0, E[exp(sQ)] = Σ sⁿ E[Qⁿ]/n!. Breaking one coordinate V ~ Beta(b, S) off the rest,
//
//	σ > 0:  Q = V² + (1-V)² Q'        σ < 0:  Q = 2V(1-V) + (1-V)² Q'
//
// so the table c(n) = E[Qⁿ]/n! follows from that of the remaining coordinates by the binomial theorem. With u = n - j,
//
//	σ > 0:  c(n) = Σⱼ (b)₂ᵤ/u!   · (S)₂ⱼ   · c'(j) / (b+S)₂ₙ
//	σ < 0:  c(n) = Σⱼ 2ᵘ (b)ᵤ/u! · (S)ₙ₊ⱼ · c'(j) / (b+S)₂ₙ
//
// For σ > 0 the factor 1/u! is the table of one coordinate, and any group's may replace it.
// The terms are also the weights of a mixture of betas for V, which gives moments and exact draws.

// A convolver combines the moment tables of two groups of coordinates. Its buffers are reused between convolutions.
type convolver struct {
	isSigmaNegative bool // σ < 0
	length          int  // of the tables

	partTotal, groupTotal                   float64
	partFactors, jointFactors, groupFactors ratioSequence // the factors of a term that depend on u, on n + j (for σ < 0) and on j
	cutoff                                  float64
	localMaxima                             []float64 // where the last scanned row had local maxima, as j/n
	scannedRow                              int       // the row that localMaxima describes
	startIndices                            []int
	terms                                   []float64 // the current row, indexed by j; valid only within activeRanges
	activeRanges                            []indexRange
	band                                    rowBand
	reciprocals                             []float64 // 1/n
}

// ComputeLength returns the number of terms that gives Z and the moments to rounding error. Given p, the index n is
// Poisson with mean sQ. The iteration bounds E[Q] under every component with an index below n.
func ComputeLength(b []float64, sigma float64) int {
	s := math.Abs(sigma)
	total := floats.Sum(b)
	largest := slices.Max(b)
	squares, _ := tilted.SumPairProducts(b)
	n := 0.0
	q := 1.0
	for range 6 {
		n = s*q + 9*math.Sqrt(s*q) + 8 + 14*min(1, math.Cbrt(s*q))
		size := total + 2*n
		q = (squares + total + 2*n*(2*largest+1+2*n)) / (size * (size + 1))
		if sigma < 0 {
			q = 1 - max(1/float64(len(b)), squares/(size*size))
		}
	}
	return int(n) + 1
}

// newSingletonTable returns the table of one coordinate, for which H = 1.
func (l *convolver) newSingletonTable(b float64) momentTable {
	if l.isSigmaNegative {
		return momentTable{[]float64{1}, b}
	}
	for n := len(l.reciprocals); n < l.length; n++ {
		l.reciprocals = append(l.reciprocals, 1/float64(max(n, 1)))
	}
	return momentTable{l.reciprocals[:l.length], b}
}

// loadTables precomputes the factors for convolving part with group. For σ < 0, part must be one coordinate.
func (l *convolver) loadTables(part, group momentTable) {
	b := part.total
	s := group.total
	l.partTotal = b
	l.groupTotal = s
	l.cutoff = 1e-17 * min(1, b, s)
	l.scannedRow = -scanStep
	partRatios := l.partFactors.resizeRatios(l.length)
	groupRatios := l.groupFactors.resizeRatios(min(l.length, len(group.ratios)))
	if l.isSigmaNegative {
		for u := 1; u < len(partRatios); u++ {
			partRatios[u] = 2 * (b + float64(u-1)) / float64(u)
		}
		joint := l.jointFactors.resizeRatios(2 * l.length)
		for i := range joint {
			joint[i] = s + float64(i-1)
		}
		l.jointFactors.accumulateProducts()
		copy(groupRatios, group.ratios)
	} else {
		part.multiplyByRisingFactorial(partRatios)
		group.multiplyByRisingFactorial(groupRatios)
	}
	l.partFactors.accumulateProducts()
	l.groupFactors.accumulateProducts()
	l.terms = slices.Grow(l.terms[:0], l.length)[:l.length]
}

// convolveTables returns the table of the union of part and group. The zero table represents the empty group.
func (l *convolver) convolveTables(part, group momentTable) momentTable {
	if group.total == 0 {
		return part
	}
	l.loadTables(part, group)
	combined := momentTable{make([]float64, l.length), part.total + group.total}
	lastSum := 1.0
	lastExponent := 0
	setRatio := func(n int, sum float64, exponent int) {
		combined.ratios[n] = scaleByPowerOfTwo(
			sum,
			exponent-lastExponent,
		) / (lastSum * (combined.total + float64(2*n-2)) * (combined.total + float64(2*n-1)))
		lastSum = sum
		lastExponent = exponent
	}
	for n := 1; n < l.length; {
		end, banded := l.prepareRowBlock(n)
		for i := 0; n < end; i, n = i+1, n+1 {
			if banded {
				setRatio(n, l.band.sums[i], l.band.exponents[i])
			} else {
				sum, exponent := l.computeRow(n)
				setRatio(n, sum, exponent)
			}
		}
	}
	return combined
}

// convolveCopies returns the table of group and copies coordinates with parameter b. For σ > 0 it uses repeated
// squaring.
func (l *convolver) convolveCopies(group momentTable, b float64, copies int) momentTable {
	for part := l.newSingletonTable(b); copies > 0; {
		if l.isSigmaNegative || copies%2 == 1 {
			group = l.convolveTables(part, group)
			copies--
		} else {
			part = l.convolveTables(part, part)
			copies /= 2
		}
	}
	return group
}

// convolveCoordinates returns the table of group and the coordinates with the sorted parameters b.
func (l *convolver) convolveCoordinates(group momentTable, b []float64) momentTable {
	for len(b) > 0 {
		first, _ := slices.BinarySearch(b, b[len(b)-1])
		group = l.convolveCopies(group, b[first], len(b)-first)
		b = b[:first]
	}
	return group
}
