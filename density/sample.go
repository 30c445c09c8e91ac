// Package density holds the subjects and samples that a fit takes, and the settings that describe them.
//
// A [Sample] is a set of intervals with counts. A raw value, a rounded one, a histogram's bin and
// a censored value are all intervals, so a fit handles them alike, at a cost that does
// not grow with the counts. A [Builder] makes a sample in one pass and bounded memory.
package density

import (
	"iter"
	"maps"
)

// An Interval holds Count values between Lower and Upper. The ends are equal for a value as it
// was recorded, and one of them is infinite for censored values.
type Interval struct {
	Lower, Upper, Count float64
}

// A Subject is one observational unit: a person, a tube, a host or a day.
type Subject struct {
	Name       string
	Attributes map[string]string // its other columns, such as a group
	Sample     *Sample           // nil means no data
}

// A Sample is one subject's values. It is immutable, and safe for concurrent use.
type Sample struct {
	values    []float64 // increasing; the lower ends of bins when shift > 0
	counts    []float64 // nil if every count is 1; values may then repeat
	shift     uint
	min, max  extremeValue // set when shift > 0
	intervals []Interval
	n         float64
	missing   map[string]int

	binnedTies     []Pile  // set when shift > 0
	excessVariance float64 // the integrated autocorrelation time minus 1
}

// NewSample returns the sample of the given values.
func NewSample(values []float64) (*Sample, error) {
	var b Builder
	for _, x := range values {
		if err := b.Add(x); err != nil {
			return nil, err
		}
	}
	return b.Sample(), nil
}

// N returns the number of values, censored ones included and missing ones not.
func (s *Sample) N() float64 {
	if s == nil {
		return 0
	}
	return s.n
}

// GetEffectiveN returns the effective sample size: N divided by the integrated autocorrelation time of the values, in
// the order in which they were added. It is N for sorted values and for counts, and if the dependence is not significant.
func (s *Sample) GetEffectiveN() float64 {
	if s == nil {
		return 0
	}
	return s.n / (1 + s.excessVariance)
}

// Missing returns the number of excluded values, by reason.
func (s *Sample) Missing() map[string]int {
	if s == nil {
		return nil
	}
	return maps.Clone(s.missing)
}

// Intervals yields the sample: its values in increasing order, then its intervals.
func (s *Sample) Intervals() iter.Seq[Interval] {
	return func(yield func(Interval) bool) {
		if s == nil {
			return
		}
		for iv := range s.iterateValues() {
			if !yield(iv) {
				return
			}
		}
		for _, iv := range s.intervals {
			if !yield(iv) {
				return
			}
		}
	}
}

// iterateValues yields the data that were recorded as values: the distinct values or, if shift > 0, their bins, with
// the minimum and the maximum as separate intervals.
func (s *Sample) iterateValues() iter.Seq[Interval] {
	if s.shift > 0 {
		return s.yieldBins
	}
	return func(yield func(Interval) bool) {
		for i := 0; i < len(s.values); {
			iv := Interval{Lower: s.values[i], Upper: s.values[i]}
			for ; i < len(s.values) && s.values[i] == iv.Lower; i++ {
				if s.counts == nil {
					iv.Count++
				} else {
					iv.Count += s.counts[i]
				}
			}
			if !yield(iv) {
				return
			}
		}
	}
}

func (s *Sample) yieldBins(yield func(Interval) bool) {
	if !yield(Interval{s.min.value, s.min.value, s.min.count}) {
		return
	}
	for i, lower := range s.values {
		upper := convertFromOrderedBits(convertToOrderedBits(lower) + 1<<s.shift)
		iv := Interval{max(lower, s.min.value), min(upper, s.max.value), s.counts[i]}
		if i == 0 {
			iv.Count -= s.min.count
		}
		if i == len(s.values)-1 {
			iv.Count -= s.max.count
		}
		if iv.Count > 1e-9*s.counts[i] && !yield(iv) {
			return
		}
	}
	yield(Interval{s.max.value, s.max.value, s.max.count})
}
