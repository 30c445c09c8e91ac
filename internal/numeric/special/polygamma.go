package special

import "math"

// Lgamma returns log Γ(x) for x > 0.
func Lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// asymptoticThreshold is the argument from which Stirling's series and its derivatives are exact to rounding.
const asymptoticThreshold = 10

// computeStirlingRemainder returns log Γ(x) - (x - ½) log x + x - ½ log 2π, for x ≥ asymptotic.
func computeStirlingRemainder(x float64) float64 {
	r := 1 / (x * x)
	return (1.0/12 - r*(1.0/360-r*(1.0/1260-r*(1.0/1680-r*(1.0/1188-r*(691.0/360360-r/156)))))) / x
}

// computeDigammaRemainder returns log x - ψ(x), for x ≥ asymptotic.
func computeDigammaRemainder(x float64) float64 {
	r := 1 / (x * x)
	return 0.5/x + r*(1.0/12-r*(1.0/120-r*(1.0/252-r*(1.0/240-r*(1.0/132-r*(691.0/32760-r/12))))))
}

// computeTrigammaRemainder returns ψ'(x) - 1/x, for x ≥ asymptotic.
func computeTrigammaRemainder(x float64) float64 {
	r := 1 / (x * x)
	return r * (0.5 + (1.0/6-r*(1.0/30-r*(1.0/42-r*(1.0/30-r*(5.0/66-r*691.0/2730)))))/x)
}

// Polygamma returns log Γ(x) and its first two derivatives, ψ(x) and ψ'(x), for x > 0.
func Polygamma(x float64) (lgamma, digamma, trigamma float64) {
	product := 1.0
	for ; x < asymptoticThreshold; x++ {
		inverse := 1 / x
		product *= x
		digamma -= inverse
		trigamma += inverse * inverse
	}
	logX := math.Log(x)
	lgamma = (x-0.5)*logX - x + halfLogTwoPi + computeStirlingRemainder(x) - math.Log(product)
	return lgamma, digamma + logX - computeDigammaRemainder(x), trigamma + 1/x + computeTrigammaRemainder(x)
}

const halfLogTwoPi = 0.918938533204672741780329736406

// LogRisingFactorial returns log Γ(x+k) - log Γ(x) and its first two derivatives in x, for x > 0 and
// x + k > 0. They keep their relative accuracy when x is far larger than k.
func LogRisingFactorial(x, k float64) (value, slope, curvature float64) {
	y := x + k
	if min(x, y) < asymptoticThreshold {
		f0, f1, f2 := Polygamma(x)
		g0, g1, g2 := Polygamma(y)
		return g0 - f0, g1 - f1, g2 - f2
	}
	logRatio := math.Log1p(k / x)
	return (x-0.5)*logRatio + k*(math.Log(y)-1) + computeStirlingRemainder(y) - computeStirlingRemainder(x),
		logRatio + (computeDigammaRemainder(x) - computeDigammaRemainder(y)),
		-k/(x*y) + (computeTrigammaRemainder(y) - computeTrigammaRemainder(x))
}

// LogMultisetCoefficient returns log[Γ(x+k) / (Γ(x) k!)], accurately when either of x and k is huge.
func LogMultisetCoefficient(x, k float64) float64 {
	if k < x {
		rising, _, _ := LogRisingFactorial(x, k)
		return rising - Lgamma(k+1)
	}
	if k == 0 {
		return 0
	}
	rising, _, _ := LogRisingFactorial(k, x)
	return rising - Lgamma(x) - math.Log(k)
}

// PoissonDeviance returns x log(x/mu) + mu - x without cancellation, for x ≥ 0 and mu > 0 (Loader 2000).
func PoissonDeviance(x, mu float64) float64 {
	v := (x - mu) / (x + mu)
	switch {
	case x == 0:
		return mu
	case math.Abs(v) > 0.1:
		return x*(math.Log(x)-math.Log(mu)) + mu - x
	}
	// log(x/mu) = 2 artanh v
	r := v * v
	return (x-mu)*v + 2*x*v*r*(1.0/3+r*(1.0/5+r*(1.0/7+r*(1.0/9+r*(1.0/11+r*(1.0/13+r*(1.0/15+r/17)))))))
}

// LogGammaPeakDensity returns log[x^x exp(-x) / Γ(x)]. Subtracting the Poisson deviance of x from mu gives
// log[mu^x exp(-mu) / Γ(x)] without cancellation at large x.
func LogGammaPeakDensity(x float64) float64 {
	if x < asymptoticThreshold {
		return x*math.Log(x) - x - Lgamma(x)
	}
	return 0.5*math.Log(x) - halfLogTwoPi - computeStirlingRemainder(x)
}
