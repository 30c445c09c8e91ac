package random

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// DrawBinomial draws the number of successes in n trials, each of probability p.
func DrawBinomial(rng *rand.Rand, n int, p float64) int {
	return int(drawBinomialFloat(rng, float64(n), p))
}

// drawBinomialFloat draws by inversion when np < 10, and otherwise by rejection.
func drawBinomialFloat(rng *rand.Rand, n, p float64) float64 {
	mean := n * p
	switch {
	case !(mean > 0):
		return 0
	case p > 0.5:
		return n - drawBinomialFloat(rng, n, 1-p)
	case mean >= 10:
		return drawBinomialByRejection(rng, n, p)
	default:
		u := rng.Float64()
		if u <= 1-mean { // (1 − p)ⁿ ≥ 1 − np
			return 0
		}
		k := 0.0
		mass := math.Exp(n * math.Log1p(-p))
		odds := p / (1 - p)
		for ; u > mass && k < n && mass > 0; k++ {
			u -= mass
			mass *= odds * (n - k) / (k + 1)
		}
		return k
	}
}

// drawBinomialByRejection is Hörmann's (1993) transformed rejection with a squeeze, for np ≥ 10, p ≤ ½.
func drawBinomialByRejection(rng *rand.Rand, n, p float64) float64 {
	sd := math.Sqrt(n * p * (1 - p))
	b := 1.15 + 2.53*sd
	a := -0.0873 + 0.0248*b + 0.01*p
	for {
		u, v := rng.Float64()-0.5, rng.Float64()
		edge := 0.5 - math.Abs(u)
		k := math.Floor((2*a/edge+b)*u + n*p + 0.5)
		if k < 0 || k > n {
			continue
		}
		if edge >= 0.07 && v*b <= 0.92*b-4.2 {
			return k
		}
		v *= (2.83 + 5.1/b) * sd / (a/(edge*edge) + b)
		// Compare v with P(k)/P(mode): by recursion when k is near the mode, else by Stirling.
		mode := math.Floor((n + 1) * p)
		odds := p / (1 - p)
		if math.Abs(k-mode) <= 24 {
			numerator, denominator := 1.0, 1.0
			for i := min(k, mode) + 1; i <= max(k, mode); i++ {
				numerator, denominator = numerator*odds*(n+1-i), denominator*i
			}
			if k < mode {
				numerator, denominator = denominator, numerator
			}
			if v*denominator <= numerator {
				return k
			}
		} else if math.Log(v) <= computeLogBinomialRatio(n, p, k, mode) {
			return k
		}
	}
}

// computeLogBinomialRatio returns log[P(k)/P(j)].
func computeLogBinomialRatio(n, p, k, j float64) float64 {
	if n < 1e9 { // for larger n, differences of log Γ suffer cancellation
		return special.Lgamma(
			j+1,
		) + special.Lgamma(
			n-j+1,
		) - special.Lgamma(
			k+1,
		) - special.Lgamma(
			n-k+1,
		) + (k-j)*math.Log(
			p/(1-p),
		)
	}
	logMass := func(k float64) float64 {
		return special.LogGammaPeakDensity(
			k+1,
		) - special.PoissonDeviance(
			k+1,
			n*p,
		) + special.LogGammaPeakDensity(
			n-k+1,
		) - special.PoissonDeviance(
			n-k+1,
			n*(1-p),
		)
	}
	return logMass(k) - logMass(j)
}

// DrawPoisson draws the number of events of a unit-rate Poisson process up to time mean. A large mean is reduced by
// drawing the gamma arrival time of one event, given which the remaining count is Poisson or binomial.
func DrawPoisson(rng *rand.Rand, mean float64) int {
	count := 0
	for mean > 12 {
		eventCount := int(0.875 * mean)
		arrivalTime := DrawGamma(rng, float64(eventCount))
		if arrivalTime > mean {
			return count + DrawBinomial(rng, eventCount-1, mean/arrivalTime)
		}
		count += eventCount
		mean -= arrivalTime
	}
	for mean -= rng.ExpFloat64(); mean > 0; mean -= rng.ExpFloat64() {
		count++
	}
	return count
}
