package kernels

import "math"

// SumLogRatios returns Σ counts·log(numerators/denominators), and the minimum of 1 and those ratios. sum is valid only
// if minRatio is a positive normal floating-point number.
func SumLogRatios(numerators, denominators []float32, counts []int32) (sum, minRatio float32) {
	_, _ = denominators[len(numerators)-1], counts[len(numerators)-1]
	if useAVX2 {
		return sumLogRatiosAVX2(&numerators[0], &denominators[0], &counts[0], len(numerators)/LaneCount)
	}
	return sumLogRatiosPortable(numerators, denominators, counts)
}

// sumLogRatiosPortable splits each ratio into 2^e·m with m from √½ to √2, and sums the series of
// log m = 2 artanh((m − 1)/(m + 1)).
func sumLogRatiosPortable(numerators, denominators []float32, counts []int32) (sum, minRatio float32) {
	const rootHalf = 0x3f3504f3
	minRatio = 1
	for j, x := range numerators {
		ratio := x / denominators[j]
		e := int32(math.Float32bits(ratio)-rootHalf) >> 23
		m := math.Float32frombits(math.Float32bits(ratio) - uint32(e)<<23)
		s := (m - 1) / (m + 1)
		sum += float32(counts[j]) * (float32(e)*math.Ln2 + s*(2+s*s*(2.0/3+s*s*(2.0/5+s*s*2/7))))
		minRatio = min(minRatio, ratio)
	}
	return sum, minRatio
}
