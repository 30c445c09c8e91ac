package preprocess

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// Data are one subject's values on the working scale. A rounded value is the interval that rounds to it, a
// censored one has an infinite bound, and an exact one has equal bounds.
type Data struct {
	Intervals      []density.Interval // sorted by GetMidpoint
	N              float64            // the sum of their counts
	CensoredCount  float64            // values known only to lie beyond a limit
	TruncatedCount float64            // values excluded by the truncation window
	// RepeatFactor is the estimated number of copies of each value, as when a sensor is logged more often than
	// it updates. It is 1, or 0, for independent values.
	RepeatFactor    float64
	IsLeftCensored  bool // some values are left-censored, other than by LogFloor or a bound
	IsRightCensored bool // some values are right-censored, other than by a bound
	// PointMasses, in the data's units, are excluded from Intervals and N. With them or a spike, ContinuousCount is
	// the number of other values.
	PointMasses     []density.Pile
	ContinuousCount float64
	Spike           *Spike // excluded from Intervals and N too; nil if there is none
}

// ReadSample converts a sample to the working scale. A nil sample gives empty data.
func (p *Preprocessor) ReadSample(sample *density.Sample) *Data {
	d := p.buildIntervals(sample, density.Survey([]density.Subject{{Sample: sample}})[0])
	p.transformData(d)
	return d
}

// ReadValues applies censoring and truncation to a sample, as ReadSample does. It keeps the data's units, and
// does not widen rounded values into intervals.
func (p *Preprocessor) ReadValues(sample *density.Sample) *Data {
	unrounded := *p
	sampleFindings := density.Survey([]density.Subject{{Sample: sample}})[0]
	unrounded.RoundingStep = 0
	sampleFindings.Rounding = 0
	d := unrounded.buildIntervals(sample, sampleFindings)
	d.sortIntervals()
	return d
}

// buildIntervals applies rounding, saturation, censoring and truncation, in the data's units.
func (p *Preprocessor) buildIntervals(sample *density.Sample, sampleFindings density.Findings) *Data {
	inf := math.Inf(1)
	values := slices.Collect(sample.Intervals())
	d := &Data{}
	levelCount := 0 // exact values precede intervals, in increasing order
	for levelCount < len(values) && values[levelCount].Lower == values[levelCount].Upper {
		levelCount++
	}
	rounding := sampleFindings.Rounding
	if levelCount <= 3 && p.RoundingStep > 0 {
		rounding = min(cmp.Or(rounding, inf), p.RoundingStep)
	}
	d.RepeatFactor = estimateRepeatFactor(values[:levelCount], rounding)
	censorBelow := getValueOrDefault(p.Limits.CensorBelow, -inf)
	censorAbove := getValueOrDefault(p.Limits.CensorAbove, inf)
	windowBelow := getValueOrDefault(p.Limits.TruncateBelow, -inf)
	windowAbove := getValueOrDefault(p.Limits.TruncateAbove, inf)
	isAtPile := func(x float64, ownValue density.Pile, shared *float64) bool {
		return ownValue.Count > 0 && x == ownValue.Value || shared != nil && x == *shared
	}
	d.Intervals = make([]density.Interval, 0, len(values))
	for j, value := range values {
		interval := value
		x := value.Lower
		isExact := value.Lower == value.Upper
		if value.Upper < windowBelow || x > windowAbove ||
			!isExact && (value.Upper == windowBelow || x == windowAbove) {
			d.TruncatedCount += value.Count
			continue
		}
		if j < levelCount && rounding > 0 {
			interval.Lower, interval.Upper = getRoundingInterval(values[:levelCount], j, rounding)
			if x >= 0 { // an interval with a negative midpoint would count as a negative value
				interval.Lower = max(interval.Lower, -interval.Upper)
			}
		}
		switch {
		case x >= censorAbove:
			interval.Lower, interval.Upper = censorAbove, inf
		case value.Upper <= censorBelow:
			interval.Lower, interval.Upper = -inf, censorBelow
		case isExact && isAtPile(x, sampleFindings.Above, p.PileAbove) && x != p.Transform.GetBounds().Upper:
			interval.Upper = inf
		case isExact && isAtPile(x, density.Pile{}, p.PileBelow):
			interval.Lower = -inf
		case isExact:
			interval.Lower, interval.Upper = max(interval.Lower, censorBelow), min(interval.Upper, censorAbove)
		}
		if IsCensored(interval) {
			d.CensoredCount += interval.Count
			d.IsLeftCensored = d.IsLeftCensored || math.IsInf(interval.Lower, 0)
			d.IsRightCensored = d.IsRightCensored || math.IsInf(interval.Upper, 0)
		}
		interval.Lower, interval.Upper = max(interval.Lower, windowBelow), min(interval.Upper, windowAbove)
		d.Intervals = append(d.Intervals, interval)
		d.N += interval.Count
	}
	return d
}

// estimateRepeatFactor estimates [Data.RepeatFactor] from the levels adjacent to an empty level. The density
// is low there, so independent values would mostly have a count of 1.
func estimateRepeatFactor(levels []density.Interval, rounding float64) float64 {
	var counts []float64
	for j := 1; j+1 < len(levels) && rounding > 0; j++ {
		if levels[j].Count == 1 {
			counts = append(counts, 1)
			continue
		}
		lower, upper := getRoundingInterval(levels, j, rounding)
		if levels[j+1].Lower-levels[j-1].Lower > 2.5*(upper-lower) {
			counts = append(counts, levels[j].Count)
		}
	}
	slices.Sort(counts)
	if len(counts) < 5 || len(levels) < 8 {
		return 1
	}
	return max(1, counts[len(counts)/5])
}

// GetEffectiveCount returns the equivalent number of independent values.
func (d *Data) GetEffectiveCount() float64 { return d.N / max(d.RepeatFactor, 1) }

// getRoundingInterval returns the interval that rounds to levels[j]. Levels need not be evenly spaced (a log
// amplifier's are not), so a tied level among tied ones uses the smallest nearby gap as its rounding step.
func getRoundingInterval(levels []density.Interval, j int, rounding float64) (lower, upper float64) {
	x := levels[j].Lower
	neighbors := levels[max(j-3, 0):min(j+4, len(levels))]
	if len(levels) > 3 && levels[j].Count > 1 {
		minimum := math.Inf(1)
		tiedCount := 1
		for i := 1; i < len(neighbors); i++ {
			minimum = min(minimum, neighbors[i].Lower-neighbors[i-1].Lower)
			if neighbors[i].Count > 1 {
				tiedCount++
			}
		}
		if 2*tiedCount > len(neighbors)+1 {
			rounding = minimum
		}
	}
	lower, upper = x-rounding/2, x+rounding/2
	// The intervals of adjacent levels meet at the midpoint if their gap is under 1.6 rounding steps.
	if j > 0 && x-levels[j-1].Lower < 1.6*rounding {
		lower = (x + levels[j-1].Lower) / 2
	}
	if j+1 < len(levels) && levels[j+1].Lower-x < 1.6*rounding {
		upper = (x + levels[j+1].Lower) / 2
	}
	return lower, upper
}

// transformData converts d in place from its original units to the working scale.
func (p *Preprocessor) transformData(d *Data) {
	if p.Transform.IsBoundedScale() {
		p.Transform.widenAtBounds(d.Intervals)
	}
	floor := p.LogFloor
	for _, interval := range d.Intervals {
		floor = min(floor, getMinPositiveBound(interval))
	}
	for j, interval := range d.Intervals {
		if p.Transform.Scale == density.Log && interval.Lower <= 0 {
			if interval.Upper <= 0 || math.IsInf(interval.Upper, 0) {
				interval.Upper = floor
			}
		}
		z := density.Interval{Lower: p.Transform.ApplyForward(interval.Lower), Count: interval.Count}
		z.Upper = z.Lower
		if interval.Upper != interval.Lower {
			z.Upper = p.Transform.ApplyForward(interval.Upper)
		}
		d.Intervals[j] = z
	}
	d.sortIntervals()
}

func (d *Data) sortIntervals() {
	slices.SortStableFunc(
		d.Intervals,
		func(a, b density.Interval) int { return cmp.Compare(GetMidpoint(a), GetMidpoint(b)) },
	)
}

// GetMidpoint returns the midpoint of an interval, or the finite bound of a censored one.
func GetMidpoint(interval density.Interval) float64 {
	if IsCensored(interval) {
		return interpolateInterval(interval, 0)
	}
	return (interval.Lower + interval.Upper) / 2
}

// ComputeQuantile returns the empirical quantile, with each interval's count spread evenly over it and
// censored values at their limit. The data must not be empty.
func (d *Data) ComputeQuantile(p float64) float64 {
	remaining := p * d.N
	for j, interval := range d.Intervals {
		if remaining < interval.Count || j == len(d.Intervals)-1 {
			if IsCensored(interval) {
				return GetMidpoint(interval)
			}
			return interval.Lower + (interval.Upper-interval.Lower)*min(remaining/interval.Count, 1)
		}
		remaining -= interval.Count
	}
	return math.NaN()
}

// ComputeRobustSD estimates the standard deviation from the 16% and 84% quantiles.
func (d *Data) ComputeRobustSD() float64 {
	return (d.ComputeQuantile(0.8401) - d.ComputeQuantile(0.1601)) / 1.989
}

// GetFiniteRange returns the minimum and maximum of the intervals' finite bounds.
func (d *Data) GetFiniteRange() (lower, upper float64) {
	lower, upper = math.Inf(1), math.Inf(-1)
	for _, interval := range d.Intervals {
		for _, bound := range [2]float64{interval.Lower, interval.Upper} {
			if !math.IsInf(bound, 0) {
				lower, upper = min(lower, bound), max(upper, bound)
			}
		}
	}
	return lower, upper
}

// GetUncensoredRange returns the range in which the distribution is identified. A bound is finite if some values are
// censored beyond it.
func (d *Data) GetUncensoredRange() (lower, upper float64) {
	minimum, greatest := d.GetFiniteRange()
	lower, upper = math.Inf(-1), math.Inf(1)
	for _, interval := range d.Intervals {
		if math.IsInf(interval.Lower, 0) {
			lower = minimum
		}
		if math.IsInf(interval.Upper, 0) {
			upper = greatest
		}
	}
	return lower, upper
}
