package series

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/tilted"
)

// A fit needs Z and its gradient for many rows that have few distinct parameters between them. In the
// series in H, C(n) = (B)₂ₙ c(n) is a coefficient of ∏ f(bᵢ, z), where f(b, z) = Σ (b)₂ᵤ zᵘ/u!. So the
// logarithms add, and a row takes one convolution instead of m. The terms of f obey a recurrence,
// which gives those of h = z·f'/f with no subtraction:
//
//	h₁ = b(b+1)     hₖ₊₁ = (4b + 2 + 4k) hₖ + 4 Σ hⱼ hₖ₋ⱼ     n C(n) = Σₖ (Σᵢ hₖ(bᵢ)) C(n-k)
//
// A LogSeries holds these as float64, with the k-th multiplied by scaleᵏ.
type LogSeries struct {
	length           int
	scale            float64
	termsByParameter map[float64]logDerivativeTerms
}

// logDerivativeTerms holds hₖ and ∂hₖ/∂b for one parameter b, truncated where they become negligible.
type logDerivativeTerms struct {
	terms, derivatives []float64
	hasUnderflow       bool // a term that may be significant has underflowed
}

const (
	// maxCoefficientRatio bounds the ratio of a scaled C(n) to any later one, so that an hₖ below minLogSeriesTerm is
	// negligible.
	maxCoefficientRatio = 1e140
	minLogSeriesTerm    = 1e-165
	// Within maxUnderflowSafeLength terms, an hₖ that underflows cannot grow back to minLogSeriesTerm.
	maxUnderflowSafeLength = 850
	MaxLogSeriesLength     = 4000
)

// NewLogSeries chooses the scale so that the C(n) for b increase slowly. It uses two lower bounds on the last
// coefficient: the term of the largest parameter, and Jensen's inequality E[Hⁿ] ≥ E[H]ⁿ.
func NewLogSeries(b []float64, length int) *LogSeries {
	n := float64(length)
	total := floats.Sum(b)
	largestTermBound, _, _ := special.LogRisingFactorial(slices.Max(b), 2*n)
	jensenBound, _, _ := special.LogRisingFactorial(total, 2*n)
	jensenBound += n * math.Log((tilted.ComputeHomozygosity(b)+total)/(total*(total+1)))
	return &LogSeries{
		length,
		math.Exp((min(n/6, 400) + special.Lgamma(n+1) - max(largestTermBound, jensenBound)) / n),
		map[float64]logDerivativeTerms{},
	}
}

// computeTruncationThreshold returns a value of hₖ below which no later term reaches minLogSeriesTerm. Each term is at
// most 8b + 4k + 6 times its predecessor.
func (l *LogSeries) computeTruncationThreshold(b float64) float64 {
	growth := max(1, (8*b+4*float64(l.length)+6)*l.scale)
	return minLogSeriesTerm / math.Pow(growth, min(float64(l.length), (growth-1)/(4*l.scale)))
}

func (l *LogSeries) getTerms(b float64) logDerivativeTerms {
	if p, ok := l.termsByParameter[b]; ok {
		return p
	}
	rows := tilted.NewMatrix(3, l.length)
	h, derivatives, reversed := rows[0], rows[1], rows[2]
	h[1] = b * (b + 1) * l.scale
	derivatives[1] = (2*b + 1) * l.scale
	floor := l.computeTruncationThreshold(b)
	k := 1
	endTermCount := 0
	for ; k+1 < l.length && max(h[k], derivatives[k]) > floor; k++ {
		if h[k] < 1e-290 && l.length > maxUnderflowSafeLength {
			return logDerivativeTerms{hasUnderflow: true}
		}
		// The h are log-convex, so hⱼhₖ₋ⱼ falls from both ends to the middle, where it may be negligible.
		for endTermCount = max(endTermCount-1, 1); 2*endTermCount < k && h[endTermCount]*h[k-endTermCount] > 1e-23*h[k]*b; {
			endTermCount++
		}
		reversedTerms := reversed[l.length-k+1:]
		var square, cross float64
		if 2*endTermCount < k {
			square = 2 * f64.DotProduct(h[1:endTermCount+1], reversedTerms)
			cross = f64.DotProduct(
				derivatives[1:endTermCount+1],
				reversedTerms,
			) + f64.DotProduct(
				derivatives[k-endTermCount:k],
				reversedTerms[k-endTermCount-1:],
			)
		} else {
			square = f64.DotProduct(h[1:k], reversedTerms)
			cross = f64.DotProduct(derivatives[1:k], reversedTerms)
		}
		factor := 4*b + 2 + 4*float64(k)
		derivatives[k+1] = l.scale * (4*h[k] + factor*derivatives[k] + 8*cross)
		h[k+1] = l.scale * (factor*h[k] + 4*square)
		reversed[l.length-k] = h[k]
	}
	l.termsByParameter[b] = logDerivativeTerms{terms: h[:k+1], derivatives: derivatives[:k+1]}
	return l.termsByParameter[b]
}

// ComputeCoefficients returns the first length scaled C(n), or nil if they would overflow or underflow at l.scale.
func (l *LogSeries) ComputeCoefficients(b []float64, length int) []float64 {
	if length > l.length {
		return nil
	}
	rows := tilted.NewMatrix(2, length)
	sums := rows[0]
	c := rows[1]
	usedLength := 0
	for _, x := range b {
		p := l.getTerms(x)
		if p.hasUnderflow {
			return nil
		}
		f64.Add(sums, sums, p.terms)
		usedLength = max(usedLength, len(p.terms))
	}
	c[length-1] = 1 // c is filled in reverse, so that the convolution is a dot product
	for n := 1; n < length; n++ {
		c[length-1-n] = f64.DotProduct(sums[1:min(n+1, usedLength)], c[length-n:]) / float64(n)
	}
	slices.Reverse(c)
	runningMax := 1.0
	for _, x := range c {
		runningMax = max(runningMax, x)
		if !(x < 1e270 && x*maxCoefficientRatio > runningMax) {
			return nil
		}
	}
	return c
}

// ComputeGradient returns log Z and its derivatives from the coefficients c. For σ < 0 the series alternates, and the
// result is false if cancellation is excessive.
func (l *LogSeries) ComputeGradient(b, c []float64, sigma float64) (tilted.ExpGradient, bool) {
	t := momentTable{make([]float64, len(c)), floats.Sum(b)}
	for n := 1; n < len(c); n++ {
		t.ratios[n] = c[n] / c[n-1] / (l.scale * (t.total + float64(2*n-2)) * (t.total + float64(2*n-1)))
	}
	weights, logZ, ok := t.computeWeights(sigma)
	if !ok {
		return tilted.ExpGradient{}, false
	}
	s := tilted.ExpGradient{
		LogNormalizer:   logZ,
		AlphaGradient:   make([]float64, len(b)),
		SigmaDerivative: t.computeMeanQ(weights),
	}
	_, common := sumShiftedMoments(t.total, [][]float64{weights, weights})
	f64.Div(weights, weights, c)
	termGradient := make([]float64, 1, len(c)) // the derivative of log Z in Σᵢ hₖ
	for i, x := range b {
		derivatives := l.termsByParameter[x].derivatives
		for k := len(termGradient); k < min(len(derivatives), len(c)); k++ {
			termGradient = append(termGradient, f64.DotProduct(weights[k:], c)/float64(k))
		}
		s.AlphaGradient[i] = f64.DotProduct(derivatives, termGradient) - common
	}
	return s, true
}
