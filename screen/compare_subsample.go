package screen

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// The bias, variance and skew of a sample quantile depend on n, which the test would detect as a difference
// between a group of small samples and one of large. The large samples are therefore subsampled to the size of
// the small, which restores exchangeability.

// subsampleCount is the number of subsamples per subject; several make the result depend little on the seed.
const subsampleCount = 11

// getSubsampleSize returns the lesser of the groups' median n. It returns 0 if the medians are similar, or so
// large that the effect of n is negligible.
func getSubsampleSize(groups ...Group) int {
	const maxSizeRatio, maxSubsampleSize = 1.25, 2000
	var medians []float64
	for _, g := range groups {
		var sizes []float64
		for _, s := range g.Subjects {
			n := s.Sample.N()
			if n >= constants.MinValueCount {
				sizes = append(sizes, n)
			}
		}
		if len(sizes) == 0 {
			return 0
		}
		medians = append(medians, preprocess.ComputeUpperMedian(sizes))
	}
	minMedian := slices.Min(medians)
	if minMedian <= maxSubsampleSize && slices.Max(medians) > maxSizeRatio*minMedian {
		return int(minMedian)
	}
	return 0
}

// drawSubsample draws size of the n values in intervals, without replacement, by Floyd's algorithm.
func drawSubsample(rng *rand.Rand, intervals []density.Interval, n float64, size int) (subsample []density.Interval) {
	totalCount := int64(math.Round(n))
	chosen := make(map[int64]bool, size)
	for last := max(totalCount-int64(size), 0); last < totalCount; last++ {
		rank := rng.Int64N(last + 1)
		if chosen[rank] {
			chosen[last] = true
		} else {
			chosen[rank] = true
		}
	}
	ranks := slices.Sorted(maps.Keys(chosen))
	below := 0.0
	for _, interval := range intervals {
		below += interval.Count
		interval.Count = 0
		for ; len(ranks) > 0 && float64(ranks[0])+0.5 < below*float64(totalCount)/n; ranks = ranks[1:] {
			interval.Count++
		}
		if interval.Count > 0 {
			subsample = append(subsample, interval)
		}
	}
	return subsample
}
