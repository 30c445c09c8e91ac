package kernels

import (
	"math/bits"
	"math/rand/v2"
)

// MaxCount is the largest count that an Allocator handles. It draws one uniform variate for each value; for larger
// counts, binomial draws are cheaper.
const MaxCount = 256

// An Allocator draws the component allocation of each value in a Gaussian mixture.
type Allocator struct {
	state    [4][LaneCount]uint32       // a xoshiro128+ generator (Blackman and Vigna) in each lane
	uniforms [MaxCount][LaneCount]int32 //nolint:unused // the assembly's scratch space
}

// Moments holds, for each SIMD lane, the number of values allocated to a component, and the sums of their
// deviations and squared deviations from its mean.
type Moments struct {
	Count, Sum, Squares [LaneCount]float32
}

// SumLanes sums the moments over the lanes.
func (m *Moments) SumLanes() (count, sum, squares float64) {
	sumLanes := func(x *[LaneCount]float32) float64 {
		return float64((x[0] + x[1]) + (x[2] + x[3]) + ((x[4] + x[5]) + (x[6] + x[7])))
	}
	return sumLanes(&m.Count), sumLanes(&m.Sum), sumLanes(&m.Squares)
}

// Seed seeds the generator of each lane from rng.
func (a *Allocator) Seed(rng *rand.Rand) {
	for i := range a.state {
		for lane := range LaneCount {
			a.state[i][lane] = rng.Uint32()
		}
	}
}

// AllocateCounts draws a multinomial allocation of counts[j] to the components, in proportion to their densities at
// z[j], and sets each component's moments. partialSums comes from [EvaluateMixture]. Counts above MaxCount are
// skipped.
func (a *Allocator) AllocateCounts(
	moments []Moments,
	partialSums, z []float32,
	counts []int32,
	components []GaussianKernel,
) {
	_, _, _ = counts[len(z)-1], partialSums[len(z)*len(components)-1], components[0]
	clear(moments[:len(components)])
	if useAVX2 {
		allocateAVX2(
			a,
			&moments[0],
			&partialSums[0],
			&z[0],
			&counts[0],
			len(z)/LaneCount,
			&components[0],
			len(components),
		)
		return
	}
	a.allocatePortable(moments, partialSums, z, counts, components)
}

func (a *Allocator) allocatePortable(
	moments []Moments,
	partialSums, z []float32,
	counts []int32,
	components []GaussianKernel,
) {
	for j, x := range z {
		if counts[j] > MaxCount {
			continue
		}
		sums := partialSums[GetPartialSumIndex(j, len(components)):]
		lane := j % LaneCount
		for range counts[j] {
			u := float32(a.drawUint32(lane)>>8) / (1 << 24) * sums[(len(components)-1)*LaneCount]
			l := 0
			for l < len(components)-1 && sums[l*LaneCount] <= u {
				l++
			}
			m := &moments[l]
			d := x - components[l].Mean
			m.Count[lane]++
			m.Sum[lane] += d
			m.Squares[lane] += d * d
		}
	}
}

func (a *Allocator) drawUint32(lane int) uint32 {
	s0, s1, s2, s3 := a.state[0][lane], a.state[1][lane], a.state[2][lane], a.state[3][lane]
	a.state[0][lane], a.state[1][lane] = s0^s3^s1, s1^s2^s0
	a.state[2][lane], a.state[3][lane] = s2^s0^s1<<9, bits.RotateLeft32(s3^s1, 11)
	return s0 + s3
}
