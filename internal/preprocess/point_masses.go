package preprocess

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// A point mass holds at least minOwnShare of one subject's values, or minPooledShare on average over the subjects.
const minOwnShare, minPooledShare = 0.05, 0.02

// A tie is a repeated value, with the evidence that it is a point mass. Both counts exclude the first occurrence, so
// they are 0 in continuous data and about equal in rounded data.
type tie struct {
	value, share                     float64
	repeatCount, neighborRepeatCount float64 // the latter of the most frequent of two levels on each side
}

func (t tie) isSignificant() bool {
	return t.repeatCount >= 4+4*t.neighborRepeatCount+4*math.Sqrt(t.neighborRepeatCount)
}

// isObservedExactly reports whether x lies inside the stated limits.
func isObservedExactly(x float64, limits density.Limits) bool {
	inf := math.Inf(1)
	return x > getValueOrDefault(limits.CensorBelow, -inf) && x < getValueOrDefault(limits.CensorAbove, inf) &&
		x >= getValueOrDefault(limits.TruncateBelow, -inf) && x <= getValueOrDefault(limits.TruncateAbove, inf)
}

// listTies returns a sample's repeated values that have at least minPooledShare. A sample with a few levels that are
// all tied, such as ratings, is rounded data and has none.
func listTies(sample *density.Sample, limits density.Limits) (ties []tie) {
	levels := slices.Collect(sample.Intervals())
	singletonCount := 0
	for _, level := range levels {
		if level.Count == 1 {
			singletonCount++
		}
	}
	// Among mostly distinct values, a frequent neighbor is another point mass, and not a sign of rounding.
	isOtherMass := func(neighbor density.Interval) bool {
		return 4*singletonCount > 3*len(levels) && neighbor.Lower == neighbor.Upper &&
			neighbor.Count >= max(10, minPooledShare*sample.N())
	}
	for j, level := range levels {
		if level.Lower != level.Upper || level.Count < max(2, minPooledShare*sample.N()) {
			continue
		}
		neighborCount := 1.0
		for _, neighbor := range levels[max(j-2, 0):min(j+3, len(levels))] {
			if neighbor != level && !IsCensored(neighbor) && !isOtherMass(neighbor) {
				neighborCount = max(neighborCount, neighbor.Count)
			}
		}
		if len(levels) >= 8 || len(levels) >= 4 && neighborCount == 1 {
			ties = append(ties, tie{level.Lower, level.Count / sample.N(), level.Count - 1, neighborCount - 1})
		}
	}
	for _, pile := range sample.GetBinnedTies() {
		ties = append(ties, tie{pile.Value, pile.Count / sample.N(), pile.Count - 1, 0})
	}
	return slices.DeleteFunc(ties, func(t tie) bool { return !isObservedExactly(t.value, limits) })
}

// isCoarselyRounded reports whether the central 80% of a sample's levels span fewer than 300 rounding steps. A mode
// may then fall within one step, so a frequent value is a point mass only if most subjects share it.
func isCoarselyRounded(sample *density.Sample) bool {
	levels := slices.DeleteFunc(slices.Collect(sample.Intervals()),
		func(interval density.Interval) bool { return interval.Lower != interval.Upper })
	step := density.Survey([]density.Subject{{Sample: sample}})[0].Rounding
	return step > 0 && levels[len(levels)-1-len(levels)/10].Lower-levels[len(levels)/10].Lower < 300*step
}

// findSharedPointMasses returns, in increasing order, the values that are point masses by the pooled evidence.
func findSharedPointMasses(subjects []density.Subject, limits density.Limits) (values []float64) {
	pooled := map[float64]tie{}
	subjectCounts, coarseCounts := map[float64]int{}, map[float64]int{}
	for _, subject := range subjects {
		ties := listTies(subject.Sample, limits)
		isCoarse := len(ties) > 0 && isCoarselyRounded(subject.Sample)
		for _, t := range ties {
			subjectCounts[t.value]++
			if isCoarse {
				coarseCounts[t.value]++
			}
			sum := pooled[t.value]
			pooled[t.value] = tie{t.value, sum.share + t.share/float64(len(subjects)),
				sum.repeatCount + t.repeatCount, sum.neighborRepeatCount + t.neighborRepeatCount}
		}
	}
	for _, value := range slices.Sorted(maps.Keys(pooled)) {
		mayBeMode := 2*coarseCounts[value] > subjectCounts[value] && 2*subjectCounts[value] <= len(subjects)
		if pooled[value].share >= minPooledShare && pooled[value].isSignificant() && !mayBeMode {
			values = append(values, value)
		}
	}
	return values
}

// removePointMasses returns a sample without its own point masses and the shared ones, and those in increasing order.
func removePointMasses(
	sample *density.Sample,
	shared []float64,
	limits density.Limits,
) (remainder *density.Sample, removed []density.Pile) {
	values := slices.Clone(shared)
	for _, t := range listTies(sample, limits) {
		if t.share >= minOwnShare && t.isSignificant() && !isCoarselyRounded(sample) {
			values = append(values, t.value)
		}
	}
	if len(values) == 0 {
		return sample, nil
	}
	binnedTies := sample.GetBinnedTies()
	var builder density.Builder
	for interval := range sample.Intervals() {
		if interval.Lower == interval.Upper && slices.Contains(values, interval.Lower) {
			removed = append(removed, density.Pile{Value: interval.Lower, Count: interval.Count})
			continue
		}
		for i, pile := range binnedTies {
			if pile.Count > 0 && interval.Lower <= pile.Value && pile.Value < interval.Upper &&
				slices.Contains(values, pile.Value) {
				pile.Count = min(pile.Count, interval.Count)
				interval.Count -= pile.Count
				removed = append(removed, pile)
				binnedTies[i].Count = 0
			}
		}
		_ = builder.AddInterval(interval.Lower, interval.Upper, interval.Count) // a sample's intervals are valid
	}
	if len(removed) == 0 {
		return sample, nil
	}
	slices.SortFunc(removed, func(a, b density.Pile) int { return cmp.Compare(a.Value, b.Value) })
	return builder.Sample(), removed
}
