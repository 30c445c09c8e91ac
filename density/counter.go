package density

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// maxDistinct is the maximum number of values, bins or intervals that a sample keeps.
const maxDistinct = 3072

// convertToOrderedBits maps floats to integers of the same order. Dropping its low bits makes bins whose
// width is proportional to the value, so they adapt to any unit and tail weight, and are nested.
func convertToOrderedBits(x float64) uint64 {
	b := math.Float64bits(x)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

func convertFromOrderedBits(b uint64) float64 {
	return math.Float64frombits(b^(uint64(int64(^b)>>63)|1<<63)) + 0
}

// valueCounter counts values in a hash table, keyed by their ordered bits with the lowest shift bits cleared. shift
// is the smallest that leaves at most maxDistinct keys, so it depends on the set of values and not on their order.
type valueCounter struct {
	slots     []hashSlot // open addressing; a count of 0 marks a free slot
	usedCount int
	shift     uint
}

// fibonacciMultiplier is 2^64 divided by the golden ratio, the multiplier of Fibonacci hashing.
const fibonacciMultiplier = 0x9e3779b97f4a7c15

type hashSlot struct {
	key   uint64
	count float64
}

func (t *valueCounter) addKey(key uint64, count float64) {
	if t.slots == nil {
		t.slots = make([]hashSlot, 16)
	}
	s := t.findSlot(key)
	if s.count > 0 {
		s.count += count
		return
	}
	*s = hashSlot{key >> t.shift << t.shift, count}
	t.usedCount++
	if t.usedCount > maxDistinct {
		t.widenBins()
	} else if t.usedCount > len(t.slots)/4*3 {
		t.rehashTable(2*len(t.slots), t.shift)
	}
}

// addValues counts each value once.
func (t *valueCounter) addValues(values []float64) {
	for i := 0; i < len(values); i++ {
		// Fast path: most values match at the first probe. The last value always takes the general path.
		slots := t.slots
		shift := t.shift & 63
		hashShift := bits.LeadingZeros64(uint64(len(slots)-1)) & 63
		for ; i < len(values)-1 && len(slots) > 0; i++ {
			bin := convertToOrderedBits(values[i]+0) >> shift
			s := &slots[bin*fibonacciMultiplier>>hashShift]
			if s.key != bin<<shift || s.count == 0 {
				break
			}
			s.count++
		}
		t.addKey(convertToOrderedBits(values[i]+0), 1)
	}
}

// findSlot returns the slot that holds a key's bin, or the free one where it belongs.
func (t *valueCounter) findSlot(key uint64) *hashSlot {
	shift := t.shift & 63
	mask := uint64(len(t.slots) - 1)
	bin := key >> shift
	for i := bin * fibonacciMultiplier >> (bits.LeadingZeros64(mask) & 63); ; i = (i + 1) & mask {
		s := &t.slots[i]
		if s.key == bin<<shift || s.count == 0 {
			return s
		}
	}
}

// widenBins raises shift to a lower bound on its required value. Rehashing raises it further if necessary.
func (t *valueCounter) widenBins() {
	shift := t.shift + 1
	if shift < 40 { // from 40 upward, an increment of 1 usually merges bins
		buffers := getScratch()
		shift, _ = findShiftLowerBound(t.collectKeys(buffers), shift)
		scratchPool.Put(buffers)
	}
	t.rehashTable(len(t.slots), shift)
}

// presizeTable sets the table size and shift of an empty counter to estimates for values.
func (t *valueCounter) presizeTable(values []float64) {
	buffers := getScratch()
	defer scratchPool.Put(buffers)
	shift, binCount := findShiftLowerBound(buffers.setKeys(values), 0)
	t.shift = shift
	t.slots = make([]hashSlot, max(16, 1<<bits.Len(uint(4*binCount-1)/3)))
}

// findShiftLowerBound returns a shift ≥ minShift below which keys certainly occupy more than maxDistinct bins, and
// their approximate bin count at that shift. It bisects on the number of distinct hashes, a lower bound on the bin
// count.
func findShiftLowerBound(keys []uint64, minShift uint) (shift uint, binCount int) {
	tryShift := func(trial uint) bool {
		n := countHashes(keys, trial)
		if n > maxDistinct {
			minShift = trial + 1
		} else {
			shift, binCount = trial, n
		}
		return n <= maxDistinct
	}
	// For most samples the result is 0, or slightly above 40.
	shift = 63
	if minShift <= 40 && tryShift(40) && tryShift(minShift) {
		return shift, binCount
	}
	for minShift < shift {
		if minShift > 40 {
			tryShift(min(minShift+1, shift-1))
		} else {
			tryShift((minShift + shift) / 2)
		}
	}
	return shift, binCount
}

// countHashes counts the distinct hashes of the keys' bins, and stops above maxDistinct.
func countHashes(keys []uint64, shift uint) (count int) {
	var seen [1 << 15]byte
	for i := 0; i < len(keys) && count <= maxDistinct; i++ {
		hash := keys[i] >> (shift & 63) * fibonacciMultiplier >> 49
		count += int(1 - seen[hash])
		seen[hash] = 1
	}
	return count
}

func (t *valueCounter) rehashTable(size int, shift uint) {
	buffers := getScratch()
	defer scratchPool.Put(buffers)
	buffers.slots = append(buffers.slots[:0], t.slots...)
	clear(t.slots)
	if size > len(t.slots) {
		t.slots = make([]hashSlot, size)
	}
	t.usedCount = 0
	t.shift = shift
	for _, s := range buffers.slots {
		if s.count > 0 {
			t.addKey(s.key, s.count)
		}
	}
}

// collectKeys returns the keys in use, in the scratch space.
func (t *valueCounter) collectKeys(buffers *scratchBuffers) []uint64 {
	buffers.keys = buffers.keys[:0]
	for _, s := range t.slots {
		if s.count > 0 {
			buffers.keys = append(buffers.keys, s.key)
		}
	}
	return buffers.keys
}

// getSortedCounts returns the values, or the bins' lower ends, with their counts.
func (t *valueCounter) getSortedCounts() (values, counts []float64) {
	buffers := getScratch()
	defer scratchPool.Put(buffers)
	values, counts = make([]float64, t.usedCount), make([]float64, t.usedCount)
	t.collectKeys(buffers)
	for i, key := range buffers.sortKeys() {
		values[i] = convertFromOrderedBits(key)
		counts[i] = t.findSlot(key).count
	}
	return values, counts
}

// intervalCounter counts intervals. Beyond maxDistinct intervals, their bounds are rounded to the midpoints of the
// nested bins that a valueCounter uses.
type intervalCounter struct {
	counts map[[2]uint64]float64
	shift  uint
}

func (t *intervalCounter) addInterval(lower, upper, count float64) {
	if t.counts == nil {
		t.counts = map[[2]uint64]float64{}
	}
	t.counts[[2]uint64{convertToOrderedBits(lower) >> t.shift << t.shift, convertToOrderedBits(upper) >> t.shift << t.shift}] += count
	for len(t.counts) > maxDistinct {
		t.widenBins(t.shift + 1)
	}
}

func (t *intervalCounter) widenBins(shift uint) {
	merged := make(map[[2]uint64]float64, len(t.counts))
	for key, count := range t.counts {
		merged[[2]uint64{key[0] >> shift << shift, key[1] >> shift << shift}] += count
	}
	t.counts = merged
	t.shift = shift
}

func (t *intervalCounter) getSortedIntervals() []Interval {
	getMidpoint := func(key uint64) float64 {
		x := convertFromOrderedBits(key | 1<<t.shift>>1)
		if !(math.Abs(x) <= 2*MaxValue) { // an infinite bound stays infinite
			return math.Inf(int(key>>63) - 1)
		}
		return x
	}
	var out []Interval
	for key, count := range t.counts {
		out = append(out, Interval{getMidpoint(key[0]), getMidpoint(key[1]), count})
	}
	slices.SortFunc(out, func(a, b Interval) int {
		return cmp.Or(cmp.Compare(a.Lower, b.Lower), cmp.Compare(a.Upper, b.Upper))
	})
	return out
}
