package series

import (
	"math"
	"slices"
)

// scaledFloat is a positive number with extended range: mantissa·2^exponent, with mantissa in [1, 2).
type scaledFloat struct {
	mantissa float64
	exponent int
}

func newScaledFloat(x float64, e int) scaledFloat {
	const fraction = 1<<52 - 1
	bits := math.Float64bits(x)
	return scaledFloat{math.Float64frombits(bits&fraction | 1023<<52), e + int(bits>>52) - 1023}
}

// scaleByPowerOfTwo returns x·2ᵉ, or 0 far below the range of a float64.
func scaleByPowerOfTwo(x float64, e int) float64 {
	if e < -900 {
		return 0
	}
	return x * math.Float64frombits(uint64(min(e, 1023)+1023)<<52)
}

// A ratioSequence is a sequence of scaled floats, with the ratio of each to its predecessor.
type ratioSequence struct {
	values []scaledFloat
	ratios []float64
}

// resizeRatios sets the length to n, and returns the ratios for the caller to set from index 1.
func (r *ratioSequence) resizeRatios(n int) []float64 {
	r.values = slices.Grow(r.values[:0], n)[:n]
	r.ratios = slices.Grow(r.ratios[:0], n)[:n]
	return r.ratios
}

// accumulateProducts sets the values from the ratios, starting at 1.
func (r *ratioSequence) accumulateProducts() {
	product := 1.0
	exponent := 0
	values := r.values[:len(r.ratios)]
	r.ratios[0] = 1
	for i, ratio := range r.ratios {
		product *= ratio
		values[i] = newScaledFloat(product, exponent)
		if product > 1e80 || product < 1e-80 { // rescale rarely, to keep the loop's dependency chain short
			product = values[i].mantissa
			exponent = values[i].exponent
		}
	}
}

func (x scaledFloat) multiplyBy(y scaledFloat) scaledFloat {
	return newScaledFloat(x.mantissa*y.mantissa, x.exponent+y.exponent)
}

// computeLog1p returns log(1 + x).
func (x scaledFloat) computeLog1p() float64 {
	if x.exponent < 60 {
		return math.Log1p(scaleByPowerOfTwo(x.mantissa, x.exponent))
	}
	return math.Log(x.mantissa) + float64(x.exponent)*math.Ln2
}
