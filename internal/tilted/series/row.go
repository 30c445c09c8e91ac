package series

import "math"

// An indexRange is a range of j, with both ends included.
type indexRange struct{ lo, hi int }

// computeTerm returns term j of row n, without the divisor. Its mantissa is not normalized.
func (l *convolver) computeTerm(n, j int) scaledFloat {
	partFactor := l.partFactors.values[n-j]
	groupFactor := l.groupFactors.values[j]
	t := scaledFloat{partFactor.mantissa * groupFactor.mantissa, partFactor.exponent + groupFactor.exponent}
	if l.isSigmaNegative {
		joint := l.jointFactors.values[n+j]
		t = scaledFloat{t.mantissa * joint.mantissa, t.exponent + joint.exponent}
	}
	return t
}

// scanStep is the spacing, in n and in j, at which rows are searched for local maxima.
const scanStep = 24

// findLocalMaxima finds the local maxima within row n. A row can have several, far apart.
func (l *convolver) findLocalMaxima(n, last int) {
	l.localMaxima = l.localMaxima[:0]
	l.scannedRow = n
	wasIncreasing := false
	previous := l.computeTerm(n, 0)
	for j := scanStep; j-scanStep < last; j += scanStep {
		current := l.computeTerm(n, min(j, last))
		isIncreasing := scaleByPowerOfTwo(current.mantissa, current.exponent-previous.exponent) > previous.mantissa
		if wasIncreasing && !isIncreasing {
			l.localMaxima = append(l.localMaxima, float64(j-scanStep)/float64(n))
		}
		wasIncreasing = isIncreasing
		previous = current
	}
}

// computeRow sets the terms of row n above l.cutoff, extending outward from its endpoints and local maxima, and
// returns their sum. Terms and sum are in units of 2^exponent.
func (l *convolver) computeRow(n int) (sum float64, exponent int) {
	last := min(n, len(l.groupFactors.values)-1)
	if n < l.scannedRow || n >= l.scannedRow+scanStep {
		l.findLocalMaxima(n, last)
	}
	l.startIndices = append(l.startIndices[:0], 0)
	for _, position := range l.localMaxima {
		l.startIndices = append(l.startIndices, min(int(position*float64(n)), last))
	}
	l.startIndices = append(l.startIndices, last)
	exponent = math.MinInt
	for _, j := range l.startIndices {
		exponent = max(exponent, l.computeTerm(n, j).exponent)
	}
	l.activeRanges = l.activeRanges[:0]
	covered := -1
	for _, startIndex := range l.startIndices {
		t := l.computeTerm(n, startIndex)
		value := scaleByPowerOfTwo(t.mantissa, t.exponent-exponent)
		if startIndex > covered && value > l.cutoff {
			l.terms[startIndex] = value
			lo, below := l.extendRowDownward(n, startIndex, covered+1)
			hi, above := l.extendRowUpward(n, startIndex, last)
			l.activeRanges = append(l.activeRanges, indexRange{lo, hi})
			covered = hi
			sum = sum + value + below + above
		}
	}
	return sum, exponent
}

// extendRowUpward computes terms from j toward last while they exceed l.cutoff, and returns the final index and their
// sum.
func (l *convolver) extendRowUpward(n, j, last int) (end int, sum float64) {
	partFactor := l.partFactors.ratios
	joint := l.jointFactors.ratios
	groupFactor := l.groupFactors.ratios
	terms := l.terms
	for value, cutoff, negative := terms[j], l.cutoff, l.isSigmaNegative; j < last && value > cutoff; j++ {
		ratio := groupFactor[j+1] / partFactor[n-j]
		if negative {
			ratio *= joint[n+j+1]
		}
		value *= ratio
		terms[j+1] = value
		sum += value
	}
	return j, sum
}

func (l *convolver) extendRowDownward(n, j, first int) (end int, sum float64) {
	partFactor := l.partFactors.ratios
	joint := l.jointFactors.ratios
	groupFactor := l.groupFactors.ratios
	terms := l.terms
	for value, cutoff, negative := terms[j], l.cutoff, l.isSigmaNegative; j > first && value > cutoff; j-- {
		divisor := groupFactor[j]
		if negative {
			divisor *= joint[n+j]
		}
		value *= partFactor[n-j+1] / divisor
		terms[j-1] = value
		sum += value
	}
	return j, sum
}

// getShapeIncrement returns the increment of V's first shape parameter in term (n, j). The two increments sum to 2n.
func (l *convolver) getShapeIncrement(n, j int) int {
	if l.isSigmaNegative {
		return n - j
	}
	return 2 * (n - j)
}
