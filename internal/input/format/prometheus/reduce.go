package prometheus

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// reduceSeries reduces each series to one histogram of counts, in its first snapshot. The notes name the method.
func (c *collector) reduceSeries() (notes []string, err error) {
	var hasFractions, isRange bool
	for _, s := range c.series {
		slices.SortFunc(s.snapshots, func(a, b snapshot) int { return cmp.Compare(a.timestamp, b.timestamp) })
		for i := range s.snapshots {
			current := &s.snapshots[i]
			if err := current.convertToBins(); errors.Is(err, errNaNCount) {
				c.addWarningf("%s: the series %s has NaN for a count, which was read as no data", c.fileName, s)
			} else if err != nil {
				return nil, fmt.Errorf("%s, series %s: %w", c.fileName, s, err)
			}
			hasFractions = hasFractions || hasFractionalCounts(current.bins)
		}
		isRange = isRange || len(s.snapshots) > 1
	}
	windowSeconds := c.opts.Window.Seconds()
	metricType := c.opts.Type
	if isRange && windowSeconds == 0 {
		metricType, err = c.resolveMetricType(hasFractions)
		if err != nil {
			return nil, err
		}
	}
	for _, s := range c.series {
		switch {
		case windowSeconds > 0:
			s.snapshots[0].bins = s.integrateRates(windowSeconds)
			notes = []string{fmt.Sprintf("rates were turned into counts, with a window of %v", c.opts.Window)}
		case !isRange:
		case metricType == Counter:
			s.snapshots[0].bins = s.computeIncrease()
			notes = []string{"counts are the increase from the first time to the last"}
		case metricType == Gauge:
			s.snapshots[0].bins = s.snapshots[len(s.snapshots)-1].bins
			notes = []string{"counts are those of the gauge histogram at the last time"}
		default:
			s.snapshots[0].bins = s.snapshots[len(s.snapshots)-1].bins
			c.addWarningf(
				"%s: the steps' windows may overlap, so only the last step was used; query the raw buckets to use the whole range",
				c.fileName,
			)
		}
	}
	if hasFractions && windowSeconds == 0 && !c.opts.Counts {
		return notes, c.checkFractionalCounts()
	}
	return notes, nil
}

var errNaNCount = errors.New("a count is NaN")

// convertToBins validates the buckets, and differences the cumulative classic ones unless there are native ones.
func (s *snapshot) convertToBins() error {
	buckets := s.bins
	if !s.isNative {
		buckets = sumSpellings(s.classicBuckets)
		s.classicBuckets = nil
	}
	for _, bucket := range buckets {
		if math.IsNaN(bucket.Count) {
			s.bins = nil
			s.hasNaN = true
			return errNaNCount
		}
		if bucket.Count < 0 || math.IsInf(bucket.Count, 0) || !(bucket.Lower <= bucket.Upper) && s.isNative ||
			math.IsNaN(bucket.Upper) {
			return fmt.Errorf(
				"the bucket with upper bound %g and count %g has an invalid count or invalid bounds; query it again",
				bucket.Upper,
				bucket.Count,
			)
		}
	}
	if s.isNative {
		return nil
	}
	lastBucket := buckets[len(buckets)-1]
	if !math.IsInf(lastBucket.Upper, 1) || len(buckets) < 2 {
		return errors.New(`it needs the bucket le="+Inf" and at least one other; keep every bucket in the query`)
	}
	// Extrapolation in increase(), or a scrape during an update, can make a cumulative count decrease slightly.
	tolerance := 1e-3 * lastBucket.Count
	if hasFractionalCounts(buckets) {
		tolerance = 1e-2 * lastBucket.Count
	}
	lowerBound := math.Inf(-1)
	if buckets[0].Upper > 0 { // as Prometheus assumes
		lowerBound = 0
	}
	previousCumulative := 0.0
	for i := range buckets {
		bucket := &buckets[i]
		if i > 0 && bucket.Upper == lowerBound {
			return fmt.Errorf(
				"the bucket le=\"%g\" is there twice; give each scrape its own file, or a label that distinguishes them",
				lowerBound,
			)
		}
		cumulative := bucket.Count
		if cumulative < previousCumulative-tolerance {
			return fmt.Errorf("the count falls from %g to %g at le=\"%g\", and buckets are cumulative; "+
				"sum only series that have the same buckets", previousCumulative, cumulative, bucket.Upper)
		}
		bucket.Count = max(0, min(cumulative, lastBucket.Count)-previousCumulative)
		bucket.Lower = lowerBound
		previousCumulative = max(previousCumulative, cumulative)
		lowerBound = bucket.Upper
	}
	s.bins = buckets
	return nil
}

// sumSpellings sorts classic buckets, and sums those whose bounds are equal but spelled differently, as
// histogram_quantile does. The results have only an upper bound and a cumulative count.
func sumSpellings(buckets []classicBucket) []density.Interval {
	slices.SortFunc(buckets, func(a, b classicBucket) int {
		return cmp.Or(cmp.Compare(a.upperBound, b.upperBound), cmp.Compare(a.spelling, b.spelling))
	})
	sums := make([]density.Interval, 0, len(buckets))
	for i, bucket := range buckets {
		if i > 0 && bucket.upperBound == buckets[i-1].upperBound && bucket.spelling != buckets[i-1].spelling {
			sums[len(sums)-1].Count += bucket.cumulativeCount
		} else {
			sums = append(sums, density.Interval{Upper: bucket.upperBound, Count: bucket.cumulativeCount})
		}
	}
	return sums
}

func hasFractionalCounts(bins []density.Interval) bool {
	return slices.ContainsFunc(bins, func(bin density.Interval) bool { return bin.Count != math.Trunc(bin.Count) })
}

func sumCounts(bins []density.Interval) (sum float64) {
	for _, bin := range bins {
		sum += bin.Count
	}
	return sum
}

// binSums is a weighted sum of histograms whose bins may differ. Its keys are lower and upper bounds.
type binSums map[[2]float64]float64

func (sums binSums) addBins(bins []density.Interval, weight float64) {
	for _, bin := range bins {
		sums[[2]float64{bin.Lower, bin.Upper}] += weight * bin.Count
	}
}

// getSortedBins returns the sums, with negative counts clamped to 0.
func (sums binSums) getSortedBins() (bins []density.Interval) {
	for bounds, count := range sums {
		bins = append(bins, density.Interval{Lower: bounds[0], Upper: bounds[1], Count: max(0, count)})
	}
	slices.SortFunc(bins, func(a, b density.Interval) int {
		return cmp.Or(cmp.Compare(a.Lower, b.Lower), cmp.Compare(a.Upper, b.Upper))
	})
	return bins
}

// integrateRates converts rates into counts. Each rate covers windowSeconds, or the step if that is shorter.
func (s *series) integrateRates(windowSeconds float64) []density.Interval {
	sums := binSums{}
	for i, current := range s.snapshots {
		seconds := windowSeconds
		if i > 0 {
			seconds = min(windowSeconds, current.timestamp-s.snapshots[i-1].timestamp)
		}
		sums.addBins(current.bins, seconds)
	}
	return sums.getSortedBins()
}

// checkFractionalCounts distinguishes the output of increase(), whose non-empty buckets hold about one event
// or more, from that of rate(), whose counts per second do not determine the sample size.
func (c *collector) checkFractionalCounts() error {
	var totals []float64
	var nonEmptyBinCount, smallBinCount int
	for _, s := range c.series {
		total := sumCounts(s.snapshots[0].bins)
		if total > 0 {
			totals = append(totals, total)
		}
		for _, bin := range s.snapshots[0].bins {
			if bin.Count > 1e-6*total {
				nonEmptyBinCount++
				if bin.Count < 0.5 {
					smallBinCount++
				}
			}
		}
	}
	if len(totals) > 0 && (slices.Max(totals) < 5 || smallBinCount >= 2 && 5*smallBinCount >= nonEmptyBinCount) {
		return raw.NewAmbiguousInputError(
			optionWindow,
			nil,
			"%s: the counts look like the output of rate(), which has lost the number of requests; "+
				"add %s with the query's range, such as %s, or %s if they come from increase()",
			c.fileName,
			optionWindow,
			optionWindow.With("5m"),
			optionHeights.With("counts"),
		)
	}
	c.addWarningf(
		"%s: counts with fractions were taken as the output of increase(); if they come from rate(), add %s",
		c.fileName,
		optionWindow,
	)
	return nil
}
