package dpmix

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

// A limitedSample is a subject's intervals after truncation below and censoring above.
type limitedSample struct {
	intervals []density.Interval
	count     float64
}

func newLimitedSample(subject density.Subject, limits density.Limits) (sample limitedSample) {
	for interval := range subject.Sample.Intervals() {
		if limits.TruncateBelow != nil {
			lowest := *limits.TruncateBelow
			if interval.Upper < lowest || interval.Upper == lowest && interval.Lower < lowest {
				continue
			}
			interval.Lower = max(interval.Lower, lowest)
		}
		if limits.CensorAbove != nil && interval.Lower >= *limits.CensorAbove {
			interval.Lower, interval.Upper = *limits.CensorAbove, math.Inf(1)
		}
		sample.intervals = append(sample.intervals, interval)
		sample.count += interval.Count
	}
	return sample
}

// isConcentratedAt reports whether the intervals that exclude x hold at most one value, or 1/64 of the
// count. An interval that reaches 0 excludes no positive x, since the log scale moves it to its floor.
func (s limitedSample) isConcentratedAt(x float64) bool {
	excludedCount := 0.0
	tolerance := 1e-5*math.Abs(x) + 1e-140
	for _, interval := range s.intervals {
		isFloored := x > 0 && interval.Lower <= 0 && interval.Upper >= 0
		if !isFloored && (x < interval.Lower-tolerance || x > interval.Upper+tolerance) {
			excludedCount += interval.Count
		}
	}
	return excludedCount <= max(1, s.count/64)
}

// hasNarrowInterval reports whether the sample has 5 values, and an interval narrower than width or open.
func (s limitedSample) hasNarrowInterval(width float64) bool {
	return s.count >= 5 && slices.ContainsFunc(s.intervals, func(interval density.Interval) bool {
		ownWidth := interval.Upper - interval.Lower
		return ownWidth < width || math.IsInf(ownWidth, 0)
	})
}

// isRejectionJustified reports whether the cohort has the defect that Fit's error names.
func isRejectionJustified(err error, subjects []density.Subject, opts Options) bool {
	var samples []limitedSample
	var intervals, rawIntervals []density.Interval
	maxRawIntervalCount := 0
	for _, subject := range subjects {
		sample := newLimitedSample(subject, opts.Limits)
		raw := slices.Collect(subject.Sample.Intervals())
		samples = append(samples, sample)
		intervals = append(intervals, sample.intervals...)
		rawIntervals = append(rawIntervals, raw...)
		maxRawIntervalCount = max(maxRawIntervalCount, len(raw))
	}
	if constant, ok := errors.AsType[*preprocess.ConstantError](err); ok {
		return !slices.ContainsFunc(samples, func(s limitedSample) bool { return !s.isConcentratedAt(constant.Value) })
	}
	message := err.Error()
	switch {
	case strings.Contains(message, "is not below the upper limit"):
		return opts.Limits.TruncateBelow != nil && *opts.Limits.TruncateBelow >= *opts.Limits.CensorAbove
	case strings.Contains(message, "has negative values"):
		return opts.Scale == density.Log &&
			slices.ContainsFunc(intervals, func(i density.Interval) bool { return i.Lower < 0 })
	case errors.Is(err, preprocess.ErrNoValues):
		return !slices.ContainsFunc(samples, func(s limitedSample) bool { return s.count >= 1 })
	case errors.Is(err, errConstant):
		return maxRawIntervalCount == 1 &&
			!slices.ContainsFunc(rawIntervals, func(i density.Interval) bool { return i.Lower < i.Upper })
	case strings.Contains(message, "median within-subject SD"):
		lowest, highest := math.Inf(1), math.Inf(-1)
		for _, interval := range intervals {
			for _, end := range []float64{interval.Lower, interval.Upper} {
				if !math.IsInf(end, 0) {
					lowest, highest = min(lowest, end), max(highest, end)
				}
			}
		}
		return slices.ContainsFunc(samples, func(s limitedSample) bool {
			return s.hasNarrowInterval(1e-3 * (highest - lowest))
		})
	}
	return false
}

func checkFinite(t *testing.T, seed int, r *Result) {
	t.Helper()
	isNotFinite := func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
	for i, s := range r.Subjects {
		if s.N >= 1 && math.IsNaN(s.Distance) || slices.ContainsFunc(slices.Concat(s.Density, r.Grid), isNotFinite) {
			t.Errorf("cohort %d, subject %d: not finite", seed, i)
		}
	}
}

// Every sample that a Builder accepts gets a finite density, or is rejected for a defect that it has. At least
// a third of the cohorts are fitted.
func TestArbitrarySamples(t *testing.T) {
	limits := []float64{-1e9, -3, 0, 1e-9, 1, 2.5, 90, 1e9}
	scales := []density.Scale{density.Auto, density.Linear, density.Log, density.Asinh}
	cohortCount := testutil.SelectSize(300, 5000)
	fittedCount := 0
	for seed := range cohortCount {
		rng := random.NewStream(uint64(seed), "arbitrary")
		subjects := cohorts.DrawFuzzSubjects(rng, 1+rng.IntN(4))
		opts := Options{Model: []Kind{Finite, DP}[rng.IntN(2)], Scale: scales[rng.IntN(4)],
			MaxIterations: 12}
		if rng.IntN(3) == 0 {
			opts.Limits.CensorAbove = &limits[rng.IntN(len(limits))]
			opts.Limits.TruncateBelow = &limits[rng.IntN(len(limits))]
		}
		fit, err := Fit(t.Context(), subjects, opts)
		if err != nil {
			if !isRejectionJustified(err, subjects, opts) {
				t.Errorf("cohort %d: unjustified rejection: %v", seed, err)
			}
			continue
		}
		fittedCount++
		checkFinite(t, seed, fit)
		scored, err := fit.Model.Score(t.Context(), cohorts.DrawFuzzSubjects(rng, 1), opts.RunOptions)
		if err == nil {
			checkFinite(t, seed, scored)
		} else if !errors.Is(err, errOneLevel) || fit.Model.Subjects != 1 {
			t.Errorf("cohort %d: unjustified scoring error: %v", seed, err)
		}
	}
	t.Logf("%d of %d cohorts were fitted", fittedCount, cohortCount)
	if 3*fittedCount < cohortCount {
		t.Error("expected at least a third of the cohorts to be fitted")
	}
}
