package kernels

import (
	"github.com/tphakala/simd/f64"
)

// SumLgamma returns the sum of log Γ(offset + scale·x) over xs, for arguments from ½ to 1e12, each
// term within 1e-8 or rounding. scratch needs 2·len(xs) elements.
//
// With y the argument plus 4, Γ(y − 4) = Γ(y)/((y−1)(y−2)(y−3)(y−4)), and Stirling's series approximates Γ(y). The
// logarithms are computed in one vectorized call.
func SumLgamma(xs []float64, scale, offset float64, scratch []float64) float64 {
	shifted, products := scratch[:len(xs)], scratch[len(xs):2*len(xs)]
	for i, x := range xs {
		x = offset + scale*x
		shifted[i] = x + 4
		products[i] = x * (x + 1) * (x + 2) * (x + 3)
	}
	f64.Log(scratch[:2*len(xs)], scratch[:2*len(xs)])
	sum := 0.0
	for i, x := range xs {
		sum += evaluateStirlingSeries(offset+scale*x+4, shifted[i]) - products[i]
	}
	return sum
}

// Lgamma returns log Γ(x) for x > 0, with the accuracy of a term of [SumLgamma].
func Lgamma(x float64) float64 {
	if x >= 4 {
		return evaluateStirlingSeries(x, Log(x))
	}
	return evaluateStirlingSeries(x+4, Log(x+4)) - Log(x*(x+1)*(x+2)*(x+3))
}

func evaluateStirlingSeries(y, logY float64) float64 {
	const logRootTwoPi = 0.9189385332046727
	r := 1 / y
	return (y-0.5)*logY - y + logRootTwoPi + r*(1.0/12-r*r*(1.0/360-r*r*(1.0/1260-r*r*(1.0/1680))))
}
