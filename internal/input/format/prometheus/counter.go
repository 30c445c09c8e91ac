package prometheus

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/dirigo/dirigo/density"
)

// iterateSteps yields each pair of consecutive snapshots, skipping those with a NaN count.
func (s *series) iterateSteps() iter.Seq2[*snapshot, *snapshot] {
	return func(yield func(previous, current *snapshot) bool) {
		var previous *snapshot
		for i := range s.snapshots {
			current := &s.snapshots[i]
			if current.hasNaN {
				continue
			}
			if previous != nil && !yield(previous, current) {
				return
			}
			previous = current
		}
	}
}

// computeIncrease returns the counters' increase over the range. Native buckets are merged to the lowest resolution.
func (s *series) computeIncrease() []density.Interval {
	sums := binSums{}
	for previous, current := range s.iterateSteps() {
		increments, _ := computeIncrements(previous, current)
		sums.addBins(increments, 1)
	}
	if s.snapshots[0].isNative {
		return mergeNestedBins(sums.getSortedBins())
	}
	return sums.getSortedBins()
}

// computeIncrements returns the counts added in one step, which after a counter reset are all the current counts.
// As in Prometheus, a reset is a decrease in any bucket or a higher resolution. A lower resolution or a wider zero
// bucket is no reset: each previous bucket is subtracted from the one that contains it.
func computeIncrements(previous, current *snapshot) (increments []density.Interval, isReset bool) {
	increments = slices.Clone(current.bins)
	slices.SortFunc(increments, func(a, b density.Interval) int { return cmp.Compare(a.Upper, b.Upper) })
	for _, bin := range previous.bins {
		if bin.Count == 0 {
			continue
		}
		i := sort.Search(len(increments), func(i int) bool { return increments[i].Upper >= bin.Upper })
		if i == len(increments) || increments[i].Lower > bin.Lower {
			return current.bins, true
		}
		increments[i].Count -= bin.Count
	}
	var cumulative, deficit float64
	for i := range increments {
		cumulative += increments[i].Count
		deficit += max(0, -increments[i].Count)
		increments[i].Count = max(0, increments[i].Count)
	}
	tolerance := 1e-9 * sumCounts(current.bins) // rounding of fractional counts
	if cumulative < -tolerance {
		return current.bins, true
	}
	if !current.isNative { // a scrape of classic buckets is not atomic
		tolerance += 0.01*cumulative + 1
	}
	if deficit > tolerance {
		return current.bins, true
	}
	return increments, false
}

// mergeNestedBins adds each bin to the widest one that contains it. It reorders bins.
func mergeNestedBins(bins []density.Interval) (merged []density.Interval) {
	slices.SortFunc(bins, func(a, b density.Interval) int {
		return cmp.Or(cmp.Compare(a.Lower, b.Lower), cmp.Compare(b.Upper, a.Upper))
	})
	for _, bin := range bins {
		last := len(merged) - 1
		if last >= 0 && bin.Upper <= merged[last].Upper {
			merged[last].Count += bin.Count
		} else {
			merged = append(merged, bin)
		}
	}
	return merged
}
