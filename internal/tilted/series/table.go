package series

import (
	"math"

	"github.com/tphakala/simd/f64"
)

// A momentTable is c(n) for a group of coordinates, as the ratios c(n)/c(n-1) from n = 1.
type momentTable struct {
	ratios []float64 // ratios[0] is unused; c(n) is 0 for n ≥ len(ratios)
	total  float64   // the sum of the group's parameters
}

// multiplyByRisingFactorial writes the ratios of (total)₂ₙ·c(n).
func (t momentTable) multiplyByRisingFactorial(ratios []float64) {
	doubledIndex := -2.0
	for n, ratio := range t.ratios[:len(ratios)] {
		ratios[n] = ratio * (t.total + doubledIndex) * (t.total + (doubledIndex + 1))
		doubledIndex += 2
	}
}

// computeWeights returns the terms of Σ sⁿ c(n) divided by their sum, and the log of the sum. For s < 0 the terms
// alternate, and ok is false if cancellation would lose four digits.
func (t momentTable) computeWeights(s float64) (weights []float64, logSum float64, ok bool) {
	sum := t.newPowerSeries().sumTerms(math.Abs(s))
	odd := 0.0
	fraction := newScaledFloat(
		1/(scaleByPowerOfTwo(1, -max(sum.exponent, 0))+scaleByPowerOfTwo(sum.mantissa, min(sum.exponent, 0))),
		-max(sum.exponent, 0),
	) // 1/(1 + sum)
	weights = make([]float64, len(t.ratios))
	for n, ratio := range t.ratios {
		if n > 0 {
			fraction = newScaledFloat(fraction.mantissa*max(math.Abs(s)*ratio, 1e-300), fraction.exponent)
		}
		weights[n] = scaleByPowerOfTwo(fraction.mantissa, fraction.exponent)
		if s < 0 && n%2 == 1 {
			odd += weights[n]
			weights[n] = -weights[n]
		}
	}
	f64.Scale(weights, weights, 1/(1-2*odd))
	return weights, sum.computeLog1p() + math.Log1p(-2*odd), 1-2*odd >= 1e-4
}

// computeMeanQ returns E[Q] = Σ P(n)·(n+1)·c(n+1)/c(n), which is E[n]/s and holds at s = 0 too.
func (t momentTable) computeMeanQ(weights []float64) (q float64) {
	for n, ratio := range t.ratios[1:] {
		q += weights[n] * float64(n+1) * ratio
	}
	return q
}

// powerBlockSize is the number of consecutive terms of a PowerSeries that have a common scale.
const powerBlockSize = 32

// A PowerSeries is Σ sⁿ c(n) from n = 1, scaled in blocks for repeated evaluation at s up to 100,000.
type PowerSeries struct {
	blockScales  []scaledFloat // c(n) at the start of each block
	coefficients []float64     // c(n) divided by its block's scale
}

func (t momentTable) newPowerSeries() PowerSeries {
	blocks := (len(t.ratios) + powerBlockSize - 1) / powerBlockSize
	p := PowerSeries{make([]scaledFloat, blocks), make([]float64, blocks*powerBlockSize)}
	c := scaledFloat{1, 0}
	p.blockScales[0] = c
	for n := 1; n < len(t.ratios); n++ {
		c = newScaledFloat(c.mantissa*t.ratios[n], c.exponent)
		if n%powerBlockSize == 0 {
			p.blockScales[n/powerBlockSize] = c
		}
		blockScale := p.blockScales[n/powerBlockSize]
		p.coefficients[n] = scaleByPowerOfTwo(c.mantissa/blockScale.mantissa, c.exponent-blockScale.exponent)
	}
	return p
}

// sumTerms returns the sum at s. Since n!·c(n) is log-convex, no term is much larger than both endpoints of its block,
// so blocks with negligible endpoints are skipped.
func (p PowerSeries) sumTerms(s float64) scaledFloat {
	var powers [powerBlockSize]float64
	power := 1.0
	for i := range powers {
		powers[i] = power
		power *= s
	}
	step := newScaledFloat(power, 0)
	last := len(p.blockScales) - 1
	bits := float64(step.exponent) + math.Log2(step.mantissa)
	maximum := 0.0
	logPower := 0.0
	for _, blockScale := range p.blockScales {
		logMagnitude := float64(blockScale.exponent) + logPower
		if logMagnitude > maximum {
			maximum = logMagnitude
		}
		logPower += bits
	}
	// Invariant: scale = step^scaled.
	sum := 0.0
	scale := scaledFloat{1, 0}
	scaled := 0
	floor := maximum - 80 // threshold for the exponent of the next block's scale
	isNegligible := floor > 0
	for k, blockScale := range p.blockScales {
		floor -= bits
		wasNegligible := isNegligible
		isNegligible = k < last && float64(p.blockScales[k+1].exponent) < floor
		if wasNegligible && isNegligible {
			continue
		}
		for factor, remainingPower := step, k-scaled; remainingPower > 0; factor, remainingPower = factor.multiplyBy(factor), remainingPower/2 {
			if remainingPower%2 == 1 {
				scale = scale.multiplyBy(factor)
			}
		}
		scaled = k
		sum += scaleByPowerOfTwo(
			blockScale.mantissa*scale.mantissa,
			blockScale.exponent+scale.exponent-int(maximum),
		) * f64.DotProductUnsafe(
			p.coefficients[k*powerBlockSize:][:powerBlockSize],
			powers[:],
		)
	}
	return newScaledFloat(sum, int(maximum))
}

// NewPowerSeries returns the series for the sorted parameters b. It is valid for every σ of the same sign as
// sigma and no greater magnitude.
func NewPowerSeries(b []float64, sigma float64) PowerSeries {
	l := &convolver{isSigmaNegative: sigma < 0, length: ComputeLength(b, sigma)}
	return l.convolveCoordinates(momentTable{}, b).newPowerSeries()
}

// EvaluateLog returns log Σ sⁿ c(n), including the term for n = 0.
func (p PowerSeries) EvaluateLog(s float64) float64 { return p.sumTerms(s).computeLog1p() }
