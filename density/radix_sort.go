package density

import (
	"math"
	"math/bits"
	"slices"
	"sync"
)

// scratchBuffers is working memory that builders share, so that each holds only its own counts.
type scratchBuffers struct {
	keys, swapKeys []uint64
	slots          []hashSlot
}

var scratchPool = sync.Pool{New: func() any { return new(scratchBuffers) }}

func getScratch() *scratchBuffers { return scratchPool.Get().(*scratchBuffers) }

// sortValues sorts finite values in place.
func sortValues(values []float64) {
	buffers := getScratch()
	defer scratchPool.Put(buffers)
	buffers.setKeys(values)
	for i, key := range buffers.sortKeys() {
		values[i] = convertFromOrderedBits(key)
	}
}

func (s *scratchBuffers) setKeys(values []float64) []uint64 {
	s.keys = s.keys[:0]
	for _, x := range values {
		s.keys = append(s.keys, convertToOrderedBits(x+0))
	}
	return s.keys
}

// sortKeys sorts keys by an LSD radix sort, a byte at a time, over those of the high 32 bits that differ. Runs with
// equal high halves are then sorted by comparison.
func (s *scratchBuffers) sortKeys() []uint64 {
	if len(s.keys) < 128 {
		slices.Sort(s.keys)
		return s.keys
	}
	var differingBits uint64
	for _, key := range s.keys {
		differingBits |= key ^ s.keys[0]
	}
	s.swapKeys = slices.Grow(s.swapKeys[:0], len(s.keys))[:len(s.keys)]
	lowBitsDiffer := uint32(differingBits) != 0
	differingBits &^= math.MaxUint32
	for differingBits != 0 {
		shift := bits.TrailingZeros64(differingBits) & 63
		differingBits &^= 0xff << shift
		source, destination := s.keys, s.swapKeys
		var offsets [256]uint32
		for _, key := range source {
			offsets[byte(key>>shift)]++
		}
		start := uint32(0)
		for digit, count := range offsets {
			offsets[digit] = start
			start += count
		}
		for _, key := range source {
			digit := byte(key >> shift)
			destination[offsets[digit]] = key
			offsets[digit]++
		}
		s.keys, s.swapKeys = destination, source
	}
	for start := 0; lowBitsDiffer && start < len(s.keys); {
		end := start + 1
		for end < len(s.keys) && s.keys[end]>>32 == s.keys[start]>>32 {
			end++
		}
		if end > start+1 {
			slices.Sort(s.keys[start:end])
		}
		start = end
	}
	return s.keys
}
