package density

import (
	"math"
	"slices"
)

// maxBlockCount is the maximum number of block sums that a serialTracker keeps.
const maxBlockCount = 512

// minSerialCount is the minimum number of values for estimating serial dependence.
const minSerialCount = 20

// serialThreshold is the z-score above which dependence is significant: one-sided, at level 0.001.
const serialThreshold = 3.1

// A serialTracker estimates the integrated autocorrelation time of a series by the method of batch means, in one pass.
// The values are winsorized, so that outliers do not dominate. The block length doubles as the series grows.
type serialTracker struct {
	isSorted     bool
	lower, upper float64 // the winsorizing limits, from the first values
	blockLength  int
	blockSums    []float64 // of the complete blocks
	partialSum   float64
	partialCount int
	sum, squares float64
	valueCount   int
}

// newSerialTracker returns a tracker calibrated on the first values of a series. It does not add them.
func newSerialTracker(first []float64) *serialTracker {
	ascentCount, descentCount := 0, 0
	for i := 1; i < len(first); i++ {
		if first[i] > first[i-1] {
			ascentCount++
		}
		if first[i] < first[i-1] {
			descentCount++
		}
	}
	// A concatenation of a few sorted runs, as of a table sorted by condition and value, also counts as sorted.
	t := &serialTracker{blockLength: 1, isSorted: 20*min(ascentCount, descentCount) <= ascentCount+descentCount}
	if t.isSorted {
		return t
	}
	subsample := make([]float64, min(len(first), 100))
	for i := range subsample {
		subsample[i] = first[i*len(first)/len(subsample)]
	}
	slices.Sort(subsample)
	t.lower, t.upper = subsample[len(subsample)/25], subsample[len(subsample)-1-len(subsample)/25]
	if t.lower == t.upper {
		t.lower, t.upper = slices.Min(first), slices.Max(first)
	}
	return t
}

func (t *serialTracker) addValues(values []float64) {
	lower, width := t.lower, t.upper-t.lower
	for len(values) > 0 && !t.isSorted {
		count := min(len(values), t.blockLength-t.partialCount)
		sum, squares := 0.0, 0.0
		for _, x := range values[:count] {
			y := x - lower
			if y < 0 {
				y = 0
			} else if y > width {
				y = width
			}
			sum += y
			squares += y * y
		}
		values = values[count:]
		t.sum += sum
		t.squares += squares
		t.valueCount += count
		t.partialSum += sum
		t.partialCount += count
		if t.partialCount == t.blockLength {
			t.finishBlock()
		}
	}
}

func (t *serialTracker) finishBlock() {
	t.blockSums = append(t.blockSums, t.partialSum/(t.upper-t.lower))
	t.partialSum, t.partialCount = 0, 0
	if len(t.blockSums) < maxBlockCount {
		return
	}
	for i := range maxBlockCount / 2 {
		t.blockSums[i] = t.blockSums[2*i] + t.blockSums[2*i+1]
	}
	t.blockSums = t.blockSums[:maxBlockCount/2]
	t.blockLength *= 2
}

// estimateAutocorrelationTime returns τ ≥ 1, such that n values are equivalent to n/τ independent ones. It is 1
// unless the blocks are significantly overdispersed or autocorrelated. Their autocovariances are summed over the
// initial positive sequence (Geyer 1992).
func (t *serialTracker) estimateAutocorrelationTime() float64 {
	if t.isSorted || t.valueCount < minSerialCount {
		return 1
	}
	n, blockCount, width := float64(t.valueCount), float64(len(t.blockSums)), t.upper-t.lower
	independentVariance := float64(t.blockLength) * (t.squares/n - t.sum/n*t.sum/n) / width / width
	mean := t.sum / n * float64(t.blockLength) / width
	computeAutocovariance := func(lag int) (sum float64) {
		for i := lag; i < len(t.blockSums); i++ {
			sum += (t.blockSums[i] - mean) * (t.blockSums[i-lag] - mean)
		}
		return sum / blockCount
	}
	variance := computeAutocovariance(0)
	isCorrelated := computeAutocovariance(1) > variance*serialThreshold/math.Sqrt(blockCount)
	isOverdispersed := variance > independentVariance*(1+serialThreshold*math.Sqrt(2/blockCount))
	if !(independentVariance > 0) || !isCorrelated && !isOverdispersed {
		return 1
	}
	longRunVariance := variance
	if isCorrelated {
		longRunVariance = -variance
		for lag, previous := 0, math.Inf(1); lag < len(t.blockSums) && previous > 0; lag += 2 {
			previous = min(previous, computeAutocovariance(lag)+computeAutocovariance(lag+1))
			longRunVariance += 2 * max(previous, 0)
		}
	}
	if isCorrelated && t.blockLength == 1 {
		// That sum is biased low in a short series. An AR(1) fit with Kendall's bias correction bounds it below.
		correlation := computeAutocovariance(1) / variance
		correlation = min(correlation+(1+3*correlation)/blockCount, 0.99)
		longRunVariance = max(longRunVariance, variance*(1+correlation)/(1-correlation))
	}
	return min(max(longRunVariance/independentVariance, 1), n)
}
