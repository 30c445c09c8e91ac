package preprocess

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// Near a bound, the probability within a distance d of it is about proportional to d^α: α is 1 at a jump, less at a
// pole, and large in a tail that merely ends nearby. These are the largest tail indices α for a known or natural bound,
// and for one that is estimated from the extreme value.
const maxKnownTailIndex, maxEstimatedTailIndex = 2.5, 1.35

// minEdgeOrderCount is the minimum number of order statistics for estimating a bound that is not a natural one.
const minEdgeOrderCount = 50

// A tail holds the pooled values at one end of the data. Its coordinates are multiplied by direction, so that the
// extreme value is the lowest.
type tail struct {
	direction        float64            // 1 for the lower end, −1 for the upper
	nearest          []density.Interval // at least orderCount values, with rounded ones as intervals
	orderCount       float64            // the number of order statistics from which α is estimated
	threshold        float64            // the last of them
	extreme          float64            // the extreme value, point masses included
	isExact          bool               // the extreme is a value, and not the end of an input bin
	subjectExtremes  []float64
	isPointMass      bool
	isCensored       bool
	isSharedAndDense bool // many subjects reach this end, and there are minEdgeOrderCount order statistics
}

// newTail returns an empty tail for subjects that have totalCount continuous values.
func newTail(direction, totalCount float64) *tail {
	return &tail{direction: direction, extreme: math.Inf(1), orderCount: min(max(totalCount/4, 10), 200, totalCount)}
}

// addSubject adds one end of a sample. d holds its continuous values, in their original units.
func (t *tail) addSubject(sample *density.Sample, d *Data, pointMasses []density.Pile) {
	for value := range sample.Intervals() {
		x := min(t.direction*value.Lower, t.direction*value.Upper)
		if x < t.extreme || x == t.extreme && value.Lower == value.Upper {
			t.extreme, t.isExact = x, value.Lower == value.Upper
			t.isPointMass = slices.ContainsFunc(
				pointMasses,
				func(p density.Pile) bool { return p.Value == t.direction*x },
			)
		}
	}
	order := slices.All(d.Intervals)
	t.isCensored = t.isCensored || d.IsLeftCensored && t.direction > 0 || d.IsRightCensored && t.direction < 0
	if t.direction < 0 {
		order = slices.Backward(d.Intervals)
	}
	count := 0.0
	for _, interval := range order {
		a, b := t.direction*interval.Lower, t.direction*interval.Upper
		if count == 0 {
			t.subjectExtremes = append(t.subjectExtremes, min(a, b))
		}
		t.nearest = append(t.nearest, density.Interval{Lower: min(a, b), Upper: max(a, b), Count: interval.Count})
		count += interval.Count
		if count >= t.orderCount {
			break
		}
	}
}

// finishPooling derives the tail's summaries, once every subject has been added.
func (t *tail) finishPooling() {
	t.nearest = selectLowestIntervals(t.nearest, t.orderCount)
	t.threshold = slices.Max(append(t.listOrderStatistics(t.extreme), t.extreme))
	slices.Sort(t.subjectExtremes)
	reachingCount, _ := slices.BinarySearch(t.subjectExtremes, math.Nextafter(t.threshold, math.Inf(1)))
	t.isSharedAndDense = t.orderCount >= minEdgeOrderCount &&
		float64(reachingCount) >= min(0.6*float64(len(t.subjectExtremes)), t.orderCount/4)
}

// selectLowestIntervals returns, sorted by lower end, the intervals that may hold the lowest count values.
func selectLowestIntervals(intervals []density.Interval, count float64) (selected []density.Interval) {
	slices.SortFunc(intervals, func(a, b density.Interval) int {
		return cmp.Or(cmp.Compare(a.Lower, b.Lower), cmp.Compare(a.Upper, b.Upper))
	})
	limit := math.Inf(-1)
	for _, interval := range intervals {
		if count > 0 {
			limit = max(limit, interval.Upper)
		} else if interval.Lower > limit {
			break
		}
		count -= interval.Count
		last := len(selected) - 1
		if last >= 0 && selected[last].Lower == interval.Lower && selected[last].Upper == interval.Upper {
			selected[last].Count += interval.Count
		} else {
			selected = append(selected, interval)
		}
	}
	return selected
}

// listOrderStatistics returns up to orderCount of the lowest values, with each interval's spread evenly over its part
// above bound.
func (t *tail) listOrderStatistics(bound float64) (values []float64) {
	for _, interval := range t.nearest {
		lower, upper := max(interval.Lower, bound), max(interval.Upper, bound)
		count := math.Ceil(interval.Count)
		for rank := 0.5; rank < min(count, t.orderCount); rank++ {
			values = append(values, lower+(upper-lower)*rank/count)
		}
	}
	slices.Sort(values)
	return values[:min(len(values), int(math.Ceil(t.orderCount)))]
}

// estimateTailIndex returns Hill's estimate of α at a bound in the tail's coordinates, or NaN for under 3 values.
func (t *tail) estimateTailIndex(bound float64) float64 {
	values := t.listOrderStatistics(bound)
	count, sum := 0.0, 0.0
	for i := 1; i < len(values)-1; i++ { // the first may have defined the bound
		// Each ratio is capped, so that a few values at the bound itself cannot decide the estimate.
		sum += math.Log(min((values[len(values)-1]-bound)/(values[i]-bound), t.orderCount))
		count++
	}
	return count / sum
}

// isDenseAt reports whether the density is non-negligible up to a known bound, in the data's units.
func (t *tail) isDenseAt(bound float64) bool {
	return !math.IsInf(bound, 0) && !t.isCensored && t.estimateTailIndex(t.direction*bound) <= maxKnownTailIndex
}

// naturalBounds are the bounds of counts, times, ratios, proportions and percentages.
var naturalBounds = []float64{0, 1, 100}

// IsNaturalBound reports whether x is 0, 1 or 100.
func IsNaturalBound(x float64) bool { return slices.Contains(naturalBounds, x) }

// findBound returns the bound at this end in the data's units, or an infinity if there is none.
func (t *tail) findBound() float64 {
	var candidates []float64
	for _, x := range naturalBounds {
		if t.direction*x <= t.extreme && (t.direction < 0 || x != 100) {
			candidates = append(candidates, x)
		}
	}
	if t.isPointMass {
		candidates = append(candidates, t.direction*t.extreme)
	}
	// The candidate nearest to the data is tried first.
	slices.SortFunc(candidates, func(a, b float64) int { return cmp.Compare(t.direction*b, t.direction*a) })
	for _, x := range candidates {
		// Values from 2 upwards cannot tell a lower bound of 1 from one of 0.
		isWeakLowerBound := t.direction > 0 && x == 1 &&
			(t.extreme >= 2 || !(t.estimateTailIndex(x) <= maxEstimatedTailIndex))
		if t.isDenseAt(x) && !isWeakLowerBound {
			return x
		}
	}
	if t.isCensored || !t.isExact || !t.isSharedAndDense || !(t.estimateTailIndex(t.extreme) <= maxEstimatedTailIndex) {
		return math.Inf(-int(t.direction))
	}
	edge := t.extreme
	if t.nearest[0].Count < 3 && !t.isPointMass { // the extreme of continuous values falls short of the edge
		edge = min(edge, t.nearest[0].Lower) - 2*(t.threshold-t.extreme)/t.orderCount
	}
	if t.extreme > 0 {
		edge = max(edge, 0)
	}
	return t.direction*edge + 0
}

// findBounds returns the bounds that the data show. A side with a stated limit has none. Non-negative values are also
// bounded by 0 if they have an upper bound, or if a kernel could reach 0.
func findBounds(lower, upper *tail, limits density.Limits, median float64) density.Bounds {
	bounds := density.Bounds{Lower: math.Inf(-1), Upper: math.Inf(1)}
	if limits.CensorAbove == nil && limits.TruncateAbove == nil {
		bounds.Upper = upper.findBound()
	}
	if limits.CensorBelow == nil && limits.TruncateBelow == nil && !lower.isCensored {
		bounds.Lower = lower.findBound()
		if math.IsInf(bounds.Lower, 0) && lower.extreme >= 0 &&
			(!math.IsInf(bounds.Upper, 0) || 3*lower.extreme < median) {
			bounds.Lower = 0
		}
	}
	return bounds
}

// ValidateBounds returns an error unless the bounds are increasing, and infinite or of a valid magnitude.
func ValidateBounds(bounds density.Bounds) error {
	isValid := func(x float64) bool { return math.Abs(x) <= density.MaxValue || math.IsInf(x, 0) }
	if !(bounds.Lower < bounds.Upper && isValid(bounds.Lower) && isValid(bounds.Upper)) {
		return fmt.Errorf("the bounds %v and %v must be increasing, and infinite or of magnitude %g or less",
			bounds.Lower, bounds.Upper, density.MaxValue)
	}
	return nil
}

// FindValueOutside returns a value of the sample that lies outside the bounds, if there is one. A bin counts only if
// it lies wholly outside. Values beyond a stated limit are ignored.
func FindValueOutside(sample *density.Sample, bounds density.Bounds, limits density.Limits) (float64, bool) {
	for interval := range sample.Intervals() {
		isBin := interval.Lower < interval.Upper
		switch {
		case (interval.Upper < bounds.Lower || isBin && interval.Upper == bounds.Lower) &&
			isObservedExactly(interval.Upper, limits):
			return GetMidpoint(interval), true
		case (interval.Lower > bounds.Upper || isBin && interval.Lower == bounds.Upper) &&
			isObservedExactly(interval.Lower, limits):
			return GetMidpoint(interval), true
		}
	}
	return 0, false
}
