package panel

import (
	"cmp"
	"math"
	"slices"
)

// A hashSampler keeps the distinct events with the smallest hashes, and how often each occurs. That is a uniform
// sample that does not depend on the order of the events.
type hashSampler struct {
	dimension, capacity int
	threshold           uint64 // no event with a greater hash can be in the sample
	entries             []sampleEntry
	values              []float64
}

type sampleEntry struct {
	hash          uint64
	offset, count int // offset is in values
}

func newHashSampler(dimension int) hashSampler {
	const maxEventCount, maxValueCount = 1 << 14, 1 << 18
	return hashSampler{
		dimension: dimension,
		capacity:  min(maxEventCount, maxValueCount/max(dimension, 1)),
		threshold: math.MaxUint64,
	}
}

// mixBits is the finalizer of SplitMix64. Package maphash cannot serve, as its hashes differ between processes.
func mixBits(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func hashValues(values []float64) (hash uint64) {
	for _, value := range values {
		hash = mixBits(hash ^ math.Float64bits(value))
	}
	return hash
}

func (s *hashSampler) addEvent(event []float64) {
	hash := hashValues(event)
	if hash > s.threshold {
		return
	}
	s.entries = append(s.entries, sampleEntry{hash, len(s.values), 1})
	s.values = append(s.values, event...)
	if len(s.entries) >= 2*s.capacity {
		s.compactEntries()
	}
}

func (s *hashSampler) getEvent(entry sampleEntry) []float64 {
	return s.values[entry.offset:][:s.dimension]
}

func (s *hashSampler) sortEntries(entries []sampleEntry) {
	slices.SortFunc(entries, func(a, b sampleEntry) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return slices.Compare(s.getEvent(a), s.getEvent(b))
	})
}

// compactEntries merges equal events, and drops those beyond the capacity.
func (s *hashSampler) compactEntries() {
	s.sortEntries(s.entries)
	kept, values := s.entries[:0], make([]float64, 0, len(s.values))
	for _, entry := range s.entries {
		last := len(kept) - 1
		if last >= 0 && entry.hash == kept[last].hash && slices.Equal(s.getEvent(entry), values[kept[last].offset:]) {
			kept[last].count += entry.count
			continue
		}
		if len(kept) == s.capacity {
			s.threshold = kept[last].hash
			break
		}
		kept = append(kept, sampleEntry{entry.hash, len(values), entry.count})
		values = append(values, s.getEvent(entry)...)
	}
	s.entries, s.values = kept, values
}

// buildSample returns at most capacity events in pseudorandom order, with repeated events in proportion.
func (s *hashSampler) buildSample() []float64 {
	s.compactEntries()
	// All copies of an event are sampled together. One with very many is cut to its expected number in a sample.
	const maxClusterSize = 16
	rate, total := float64(s.threshold)/math.MaxUint64, 0
	for i, entry := range s.entries {
		s.entries[i].count = min(entry.count, max(maxClusterSize, int(rate*float64(entry.count))))
		total += s.entries[i].count
	}
	// Systematic sampling reduces the copies to the capacity, and each copy gets a hash of its own.
	size := min(total, s.capacity)
	copies, cumulative := make([]sampleEntry, 0, size), 0
	for _, entry := range s.entries {
		cumulative += entry.count
		for len(copies) < int(int64(cumulative)*int64(size)/int64(total)) {
			entry.hash = mixBits(entry.hash)
			copies = append(copies, entry)
		}
	}
	s.sortEntries(copies)
	sample := make([]float64, 0, size*s.dimension)
	for _, entry := range copies {
		sample = append(sample, s.getEvent(entry)...)
	}
	return sample
}
