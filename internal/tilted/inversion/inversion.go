package inversion

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/tilted"
)

// A Result holds the density at 1 of a sum of factors, computed from the product of their characteristic functions:
//
//	f = (1/T) Σₖ exp(-iw) ∏ φ(w), at w = 2πk/T
//
// Inserting a function of one or two factors into their φ gives its expectation conditional on the sum.
type Result struct {
	b                                  []float64
	distinctFactors, coordinateFactors []*factor
	period                             float64
	terms                              []complex128 // for k ≥ 0, with real parts that sum to 1
	logZ                               float64
	means                              []float64
	TaperingError                      float64 // the relative error of the tapered series, before extrapolation
	isSmooth                           bool    // the terms decay to 0 even with any one factor omitted
}

// InvertTransform inverts the transform for Dirichlet(b) times exp(-sH) within bounds. It doubles the number of terms,
// up to maxTerms, until the result converges, and also returns the residual relative error.
func InvertTransform(b []float64, s float64, bounds func(int) (lower, upper float64), maxTerms int) (*Result, float64) {
	v := &Result{b: b}
	v.distinctFactors, v.coordinateFactors = groupFactors(b, s, bounds)
	v.period = v.computeMinPeriod(findSaddlePoint(v.distinctFactors))
	var sums [][]float64 // for each number of terms: Z on a common scale, and Z times each mean
	var logScale float64
	var previous []float64
	change := math.Inf(1)
	for n := 48; n <= maxTerms && change > 1e-9; n *= 2 {
		for _, p := range v.distinctFactors {
			p.computeTransform(v.period, n)
		}
		if v.sumFourierSeries(n) {
			v.TaperingError = 0
			return v, 0
		}
		if math.IsNaN(v.logZ) { // too few terms to give a positive sum
			sums = nil
			previous = nil
			change = math.Inf(1)
			continue
		}
		if sums == nil {
			logScale = v.logZ
		}
		latest := append(slices.Clone(v.means), 1)
		floats.Scale(math.Exp(v.logZ-logScale), latest)
		sums = append(sums, latest)
		if len(sums) > 1 {
			rounding := max(1, 1e-6*math.Abs(logScale))
			limits := extrapolateLimits(sums)
			v.TaperingError = computeRelativeDifference(latest, sums[len(sums)-2]) / rounding
			change = computeRelativeDifference(limits, previous) / rounding
			latest = limits
			if v.TaperingError <= change {
				change = v.TaperingError
			} else {
				v.logZ = logScale + math.Log(limits[len(b)])
				floats.ScaleTo(v.means, 1/limits[len(b)], limits[:len(b)])
			}
		}
		previous = latest
	}
	return v, change
}

// computeMinPeriod returns the smallest period without aliasing, for a sum with standard deviation sd.
func (v *Result) computeMinPeriod(sd float64) float64 {
	var left, right, maxExtent float64
	for _, p := range v.distinctFactors {
		lo, hi := f64.Min(p.nodeOffsets), f64.Max(p.nodeOffsets)
		left -= p.multiplicity * lo
		right += p.multiplicity * hi
		maxExtent = max(maxExtent, -lo, hi)
	}
	return min(1.05*max(left, right)+sd, 12*sd+1.5*maxExtent)
}

func computeRelativeDifference(x, y []float64) (difference float64) {
	for i := range x {
		difference = max(difference, math.Abs(x[i]/y[i]-1))
		if !(x[i] > 0 && difference >= 0) {
			return math.Inf(1)
		}
	}
	return difference
}

// extrapolateLimits returns the limit of each column, by Wynn's epsilon algorithm. Where the density is not smooth,
// the error is a sum of powers of the term count, so it decays geometrically as that count doubles.
func extrapolateLimits(sums [][]float64) []float64 {
	sums = sums[max(0, len(sums)-5):]
	limits := make([]float64, len(sums[0]))
	for i := range limits {
		var previousColumn, column [5]float64
		for k, row := range sums {
			column[k] = row[i]
		}
		limits[i] = column[len(sums)-1]
		for order := 1; order < len(sums); order++ {
			for k := range len(sums) - order {
				previousColumn[k], column[k] = column[k], previousColumn[k+1]+1/(column[k+1]-column[k])
			}
			previousColumn[len(sums)-order] = column[len(sums)-order]
			last := column[len(sums)-order-1]
			if order%2 == 0 && last > 0 && last < math.Inf(1) {
				limits[i] = last
			}
		}
	}
	return limits
}

// sumFourierSeries sums n terms, and reports whether they have decayed to 0. If not, as when a bound truncates a
// density, it applies an exponential filter, which converges faster than any power of n where f is smooth.
func (v *Result) sumFourierSeries(n int) (hasDecayed bool) {
	baseFrequency := 2 * math.Pi / v.period
	difference := 1.0
	centers := make([]float64, len(v.b))
	t := v.distinctFactors[0].t
	s := v.distinctFactors[0].s
	logMass := 0.0
	shift := 0.0
	for i, p := range v.coordinateFactors {
		centers[i] = p.center
		difference -= p.center
		shift += p.meanOffset
		logMass += p.logMass
	}
	v.terms = make([]complex128, n)
	for k := range v.terms {
		v.terms[k] = cmplx.Rect(2, -baseFrequency*float64(k)*(difference-shift))
	}
	for _, p := range v.distinctFactors {
		for k, phi := range p.transform.values[:n] {
			if p.multiplicity > 1 {
				phi = raiseToPower(phi, int(p.multiplicity))
			}
			v.terms[k] *= phi
		}
	}
	var tail, tailWithoutOne float64
	for k := n - n/6; k < n; k++ {
		minimum := 1.0
		for _, p := range v.distinctFactors {
			minimum = min(minimum, math.Abs(real(p.transform.values[k]))+math.Abs(imag(p.transform.values[k])))
		}
		tail = max(tail, cmplx.Abs(v.terms[k]))
		tailWithoutOne = max(tailWithoutOne, cmplx.Abs(v.terms[k])/minimum)
	}
	v.terms[0] /= 2
	hasDecayed = tail < 1e-13
	v.isSmooth = tailWithoutOne < 1e-11
	total := 0.0
	for k := range v.terms {
		if !hasDecayed {
			v.terms[k] *= complex(math.Exp(-30*math.Pow(float64(k)/float64(n), 8)), 0)
		}
		total += real(v.terms[k])
	}
	for k := range v.terms {
		v.terms[k] /= complex(total, 0)
	}
	v.logZ = tilted.ComputeLogKernel(
		v.b,
		centers,
	) + (t-floats.Sum(v.b))*difference - s*tilted.ComputeHomozygosity(
		centers,
	) + logMass + math.Log(
		total/v.period,
	)
	v.means = make([]float64, len(v.b))
	for i, p := range v.coordinateFactors {
		if i > 0 && p == v.coordinateFactors[i-1] {
			v.means[i] = v.means[i-1]
		} else {
			v.means[i] = p.getMean() + v.computeExpectation(p.transform.firstMomentRatios)
		}
	}
	return hasDecayed && total > 1e-4
}

func raiseToPower(z complex128, n int) complex128 {
	result := complex(1, 0)
	for ; n > 0; n, z = n/2, z*z {
		if n%2 == 1 {
			result *= z
		}
	}
	return result
}

func (v *Result) computeExpectation(ratios []complex128) (sum float64) {
	for k, term := range v.terms {
		sum += real(term * ratios[k])
	}
	return sum
}

// DescribeMethod implements [tilted.Backend].
func (*Result) DescribeMethod() string { return "exact: Fourier inversion" }

// GetLogNormalizer implements [tilted.Backend].
func (v *Result) GetLogNormalizer() float64 { return v.logZ }

// ComputeMean implements [tilted.Backend].
func (v *Result) ComputeMean() []float64 { return v.means }

// ComputeCovariance implements [tilted.Backend].
func (v *Result) ComputeCovariance() [][]float64 {
	m := len(v.b)
	n := len(v.terms)
	left := tilted.NewMatrix(m, 2*n)
	right := tilted.NewMatrix(m, 2*n)
	shifts := make([]float64, m)
	for i, p := range v.coordinateFactors {
		first := p.transform.firstMomentRatios
		shifts[i] = v.computeExpectation(first)
		for k, ratio := range first {
			weighted := ratio * v.terms[k]
			left[i][2*k] = real(weighted)
			left[i][2*k+1] = -imag(weighted)
			right[i][2*k] = real(ratio)
			right[i][2*k+1] = imag(ratio)
		}
	}
	covariance := tilted.NewSymmetricMatrix(m, func(i, j int) float64 {
		if i == j {
			return 0
		}
		return f64.DotProduct(left[i], right[j]) - shifts[i]*shifts[j]
	})
	for i, row := range covariance {
		row[i] = -floats.Sum(row)
	}
	return covariance
}
