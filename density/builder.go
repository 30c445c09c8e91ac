package density

import (
	"errors"
	"fmt"
	"math"
)

// MaxValue bounds the magnitude of a finite value, so that sums of squares cannot overflow.
const MaxValue = 1e150

// MaxCount bounds a sample's total count, so that integer counts stay exact.
const MaxCount = 1e15

// maxPending is the capacity of the input buffer, which then takes as much memory as a full valueCounter. That many
// values give a good initial estimate of the final bin width.
const maxPending = 8192

// batchSize is the buffer capacity after the first flush. Counting values in batches overlaps their cache misses.
const batchSize = 256

// A Builder makes a Sample in one pass and in bounded memory, about 75 kB at most for values.
// It keeps up to 3,072 distinct values exactly, and beyond that a histogram of up to as many
// bins. The Sample's intervals do not depend on the order of the calls; [Sample.GetEffectiveN] uses the order of
// the calls to Add. The zero value is ready to use.
type Builder struct {
	pending        []float64 // valueCounts of count 1, buffered until the next flush
	valueCounts    valueCounter
	intervalCounts intervalCounter
	min, max       extremeValue
	totalCount     float64 // the total count, excluding pending
	missing        map[string]int
	serial         *serialTracker // nil until the first flush
	subsample      subsample
	hasCounts      bool // a value was added with a count other than 1, so the data are a frequency table
}

// extremeValue is a sample's minimum or maximum. Its count stays exact after binning, because a point mass there
// indicates an instrument's limit.
type extremeValue struct{ value, count float64 }

// Add records one value.
func (b *Builder) Add(x float64) error {
	if len(b.pending) < cap(b.pending) && x >= -MaxValue && x <= MaxValue {
		b.pending = append(b.pending, x)
		return nil
	}
	return b.addSlowPath(x)
}

// addSlowPath adds x when pending is full or x is invalid. It grows or flushes pending.
func (b *Builder) addSlowPath(x float64) error {
	size := cap(b.pending)
	switch {
	case !(math.Abs(x) <= MaxValue) || b.totalCount > MaxCount-2*maxPending:
		return b.AddCount(x, 1)
	case b.valueCounts.usedCount == 0 && size < maxPending:
		b.pending = append(make([]float64, 0, max(8, 2*size)), b.pending...)
	default:
		b.flushPending()
		if b.pending == nil {
			b.pending = make([]float64, 0, batchSize)
		}
	}
	b.pending = append(b.pending, x)
	return nil
}

// AddCount records a value that was seen count times.
func (b *Builder) AddCount(x, count float64) error {
	if !(math.Abs(x) <= MaxValue) {
		return fmt.Errorf("the value %v is not a finite number of magnitude %g or less", x, MaxValue)
	}
	if err := b.checkCount(count); err != nil || count == 0 {
		return err
	}
	b.hasCounts = b.hasCounts || count != 1
	if len(b.pending) > 0 {
		b.flushPending()
	}
	b.recordValue(x+0, count) // -0 + 0 is 0
	return nil
}

// AddInterval records count values known only to lie between lower and upper: a histogram's bin,
// or censored values when one end is infinite.
func (b *Builder) AddInterval(lower, upper, count float64) error {
	if lower == upper {
		return b.AddCount(lower, count)
	}
	isValidBound := func(x float64) bool { return math.Abs(x) <= MaxValue || math.IsInf(x, 0) }
	switch {
	case !isValidBound(lower) || !isValidBound(upper):
		return fmt.Errorf(
			"the interval bounds %v and %v must be infinite, or numbers of magnitude %g or less",
			lower,
			upper,
			MaxValue,
		)
	case lower > upper:
		return fmt.Errorf("the lower end %v is above the upper end %v", lower, upper)
	case math.IsInf(lower, 0) && math.IsInf(upper, 0):
		return errors.New("both bounds of the interval are infinite; at least one must be finite")
	}
	if err := b.checkCount(count); err != nil || count == 0 {
		return err
	}
	b.intervalCounts.addInterval(lower+0, upper+0, count)
	b.totalCount += count
	return nil
}

// AddMissing records count values that were excluded for the given reason, such as "NA".
func (b *Builder) AddMissing(reason string, count int) {
	if count <= 0 {
		return
	}
	if b.missing == nil {
		b.missing = map[string]int{}
	}
	b.missing[reason] += count
}

// Sample returns the recorded data, and resets the builder.
func (b *Builder) Sample() *Sample {
	if len(b.pending) > maxDistinct || b.valueCounts.usedCount > 0 {
		b.flushPending()
	} else {
		b.trackOrder()
	}
	s := &Sample{
		n:         b.totalCount + float64(len(b.pending)),
		intervals: b.intervalCounts.getSortedIntervals(),
		missing:   b.missing,
	}
	if b.valueCounts.usedCount == 0 {
		s.values = b.pending
		sortValues(s.values)
	} else {
		s.values, s.counts = b.valueCounts.getSortedCounts()
		s.shift = b.valueCounts.shift
		s.min, s.max = b.min, b.max
	}
	if s.shift > 0 {
		s.binnedTies = b.subsample.findTies(s)
	}
	if b.serial != nil && !b.hasCounts {
		s.excessVariance = b.serial.estimateAutocorrelationTime() - 1
	}
	*b = Builder{}
	return s
}

func (b *Builder) checkCount(count float64) error {
	if !(count >= 0) {
		return fmt.Errorf("the count %v is not a number of 0 or more", count)
	}
	if b.totalCount+float64(len(b.pending))+count > MaxCount {
		return fmt.Errorf("the counts add up to more than the limit of %g", MaxCount)
	}
	return nil
}

// trackOrder passes the pending values to the serial tracker.
func (b *Builder) trackOrder() {
	if b.serial == nil && len(b.pending) >= minSerialCount {
		b.serial = newSerialTracker(b.pending)
	}
	if b.serial != nil {
		b.serial.addValues(b.pending)
	}
}

func (b *Builder) flushPending() {
	b.trackOrder()
	b.subsample.addValues(b.pending)
	if len(b.pending) > maxDistinct {
		b.valueCounts.presizeTable(b.pending)
	}
	for _, x := range b.pending {
		if !(x > b.min.value && x < b.max.value) {
			b.updateExtremes(extremeValue{x + 0, 1})
		}
	}
	b.valueCounts.addValues(b.pending)
	b.totalCount += float64(len(b.pending))
	b.pending = b.pending[:0]
	if cap(b.pending) != batchSize {
		b.pending = nil
	}
}

func (b *Builder) recordValue(x, count float64) {
	if !(x > b.min.value && x < b.max.value) {
		b.updateExtremes(extremeValue{x, count})
	}
	b.valueCounts.addKey(convertToOrderedBits(x), count)
	b.totalCount += count
}

func (b *Builder) updateExtremes(e extremeValue) {
	if b.min.count == 0 || e.value < b.min.value {
		b.min = e
	} else if e.value == b.min.value {
		b.min.count += e.count
	}
	if b.max.count == 0 || e.value > b.max.value {
		b.max = e
	} else if e.value == b.max.value {
		b.max.count += e.count
	}
}
