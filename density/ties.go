package density

import (
	"slices"
)

// maxSubsampleSize is the capacity of a subsample. A value with a share of 5% occurs in it 13 times or more.
const maxSubsampleSize = 512

// A subsample keeps one value from each run of 2^log2Stride, so that a frequent value is still known exactly after
// binning. The offset within a run is pseudorandom, to avoid aliasing with a periodic series.
type subsample struct {
	values       []float64
	log2Stride   uint
	offeredCount uint64
}

func (s *subsample) addValues(values []float64) {
	end := s.offeredCount + uint64(len(values))
	for {
		run := uint64(len(s.values))
		index := max(run<<s.log2Stride+(run+1)*fibonacciMultiplier>>(64-s.log2Stride), s.offeredCount)
		if index >= end {
			break
		}
		s.values = append(s.values, values[index-s.offeredCount]+0)
		if len(s.values) == maxSubsampleSize {
			for i := range uint64(maxSubsampleSize / 2) {
				s.values[i] = s.values[2*i+(i+1)*fibonacciMultiplier>>63]
			}
			s.values = s.values[:maxSubsampleSize/2]
			s.log2Stride++
		}
	}
	s.offeredCount = end
}

// findTies returns the values that account for most of their bin's count in the binned sample, in increasing order.
// Each count is estimated as the bin's excess over the larger of the adjacent bins.
func (s *subsample) findTies(sample *Sample) (ties []Pile) {
	slices.Sort(s.values)
	getBin := func(x float64) uint64 { return convertToOrderedBits(x) >> sample.shift }
	getBinCount := func(bin uint64) float64 {
		j, isFound := slices.BinarySearch(sample.values, convertFromOrderedBits(bin<<sample.shift))
		if !isFound {
			return 0
		}
		return sample.counts[j]
	}
	for start, end := 0, 0; start < len(s.values); start = end {
		bin := getBin(s.values[start])
		for end < len(s.values) && getBin(s.values[end]) == bin {
			end++
		}
		x := s.values[(start+end)/2] // a majority value is the median
		tiedCount := 0
		for _, y := range s.values[start:end] {
			if y == x {
				tiedCount++
			}
		}
		background := max(getBinCount(bin-1), getBinCount(bin+1))
		if tiedCount >= 3 && 2*tiedCount > end-start && getBinCount(bin) > 4*background &&
			x != sample.min.value && x != sample.max.value {
			ties = append(ties, Pile{x, getBinCount(bin) - background})
		}
	}
	return ties
}

// GetBinnedTies returns the frequent values that [Sample.Intervals] merges into bins, with their estimated counts. It
// returns nil for a sample that has few enough distinct values to keep them exactly.
func (s *Sample) GetBinnedTies() []Pile {
	if s == nil {
		return nil
	}
	return slices.Clone(s.binnedTies)
}
