// Package kernels holds the samplers' numerical kernels. Those on slices use AVX2 assembly if the processor
// supports it, and portable Go otherwise or under the build tag purego.
package kernels

import "math"

// LaneCount is the number of points in a SIMD block. The length of every slice of points must be a multiple of it.
const LaneCount = 8

// PadLength rounds n up to a multiple of the block length.
func PadLength(n int) int { return (n + LaneCount - 1) / LaneCount * LaneCount }

// A GaussianKernel is a weighted normal density, Height · 2^(Curvature · (z − Mean)²).
type GaussianKernel struct {
	Mean, Curvature, Height float32
}

// NewGaussianKernel returns weight times the normal density.
func NewGaussianKernel(weight, mean, variance float64) GaussianKernel {
	precision := 1 / variance
	height := weight * math.Sqrt(precision/(2*math.Pi))
	// This lower bound on height, with minExponent, keeps every product out of the slow subnormal range.
	return GaussianKernel{float32(mean), float32(-math.Log2E / 2 * precision), float32(max(height, 1e-10))}
}

// NegateHeight returns the kernel with the opposite sign.
func (b GaussianKernel) NegateHeight() GaussianKernel {
	return GaussianKernel{b.Mean, b.Curvature, -b.Height}
}

// minExponent bounds a kernel below by its value at 11 standard deviations, so that no sum is 0.
const minExponent = -90

// EvaluateMixture sets total to the sum of one or more components at the points z, to about 1e-6. It writes the
// cumulative sums over components to partialSums, which needs len(z)·len(components) elements; [GetPartialSumIndex]
// gives their layout.
func EvaluateMixture(total, partialSums, z []float32, components []GaussianKernel) {
	_, _, _ = total[len(z)-1], partialSums[len(z)*len(components)-1], components[0]
	if useAVX2 {
		evaluateMixtureAVX2(&total[0], &partialSums[0], &z[0], len(z)/LaneCount, &components[0], len(components))
		return
	}
	evaluateMixturePortable(total, partialSums, z, components)
}

// GetPartialSumIndex returns the index in partialSums of the first component's value at pointIndex. Each further
// component's cumulative sum is one block later.
func GetPartialSumIndex(pointIndex, componentCount int) int {
	return pointIndex/LaneCount*componentCount*LaneCount + pointIndex%LaneCount
}

func evaluateMixturePortable(total, partialSums, z []float32, components []GaussianKernel) {
	for j, x := range z {
		sum := float32(0)
		index := GetPartialSumIndex(j, len(components))
		for _, b := range components {
			sum += b.Height * exp2(b.Curvature*(x-b.Mean)*(x-b.Mean))
			partialSums[index] = sum
			index += LaneCount
		}
		total[j] = sum
	}
}

// exp2 returns 2^t for t ≤ 0. It splits t into an integer, which is added to the exponent bits, and a remainder
// within ±½, for which the Taylor series of degree 6 is exact to single precision.
func exp2(t float32) float32 {
	const c = math.Ln2
	if !(t > minExponent) {
		t = minExponent
	}
	integerPart := int32(t - 0.5)
	f := t - float32(integerPart)
	p := 1 + f*(c+f*(c*c/2+f*(c*c*c/6+f*(c*c*c*c/24+f*(c*c*c*c*c/120+f*(c*c*c*c*c*c/720))))))
	return math.Float32frombits(math.Float32bits(p) + uint32(integerPart)<<23)
}
