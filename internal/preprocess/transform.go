// Package preprocess applies rounding, censoring and truncation to samples, and transforms them to a
// standardized working scale.
//
// A [Preprocessor] is estimated once from the fitted subjects. It converts a sample to [Data], intervals on
// the working scale, which the mixture and the outlier test both use.
package preprocess

import (
	"math"

	"github.com/dirigo/dirigo/density"
)

// A Transform maps x, in the data's units, to the working scale z. With t = x, log x or asinh((x −
// Origin)/Cofactor), z is (t − Center)/Spread, compressed logarithmically in the far tails so that an extreme
// outlier stays representable on a grid.
type Transform struct {
	Scale    density.Scale `json:"scale"`
	Origin   float64       `json:"origin"`
	Cofactor float64       `json:"cofactor"`
	Center   float64       `json:"centre"`
	Spread   float64       `json:"spread"`
	// The density is 0 outside Lower and Upper. They are nil in the outlier test's transform.
	Lower *float64 `json:"lower,omitempty"`
	Upper *float64 `json:"upper,omitempty"`
}

// Beyond |z| = tailStart the working scale grows as tailStart + tailScale·log(1 + excess/tailScale).
const tailStart, tailScale = 8.0, 4.0

// ApplyForward returns the z of x. On the log scale, x ≤ 0 gives −∞.
func (t Transform) ApplyForward(x float64) float64 {
	switch t.Scale {
	case density.Log:
		x = math.Log(max(x, 0))
	case density.Asinh:
		x = math.Asinh((x - t.Origin) / t.Cofactor)
	case boundedScale:
		x = t.applyBoundedForward(x)
	}
	z := (x - t.Center) / t.Spread
	excess := math.Abs(z) - tailStart
	if excess > 0 {
		return math.Copysign(tailStart+tailScale*math.Log1p(excess/tailScale), z)
	}
	return z
}

// ApplyInverse returns the x of z.
func (t Transform) ApplyInverse(z float64) float64 {
	excess := math.Abs(z) - tailStart
	if excess > 0 {
		z = math.Copysign(tailStart+tailScale*math.Expm1(excess/tailScale), z)
	}
	x := t.Center + t.Spread*z
	switch t.Scale {
	case density.Log:
		return math.Exp(x)
	case density.Asinh:
		return t.Origin + t.Cofactor*math.Sinh(x)
	case boundedScale:
		return t.applyBoundedInverse(x)
	}
	return x
}

// ComputeJacobian returns the Jacobian dz/dx, which converts a density of z to one of x.
func (t Transform) ComputeJacobian(x float64) float64 {
	bounds := t.GetBounds()
	if x < bounds.Lower || x > bounds.Upper {
		return 0
	}
	slope := math.Exp(-max(math.Abs(t.ApplyForward(x))-tailStart, 0)/tailScale) / t.Spread
	switch t.Scale {
	case density.Log:
		if x <= 0 {
			return 0
		}
		return slope / x
	case density.Asinh:
		return slope / math.Hypot(x-t.Origin, t.Cofactor)
	case boundedScale:
		return slope * t.computeBoundedSlope(x)
	}
	return slope
}

// fitCenterAndSpread returns the transform with Center and Spread estimated from sorted values. Spread is the largest
// of three quantile estimates of the standard deviation, so that it is robust both to a sharp peak and to an
// outlier.
func (t Transform) fitCenterAndSpread(sorted []float64) Transform {
	t.Center = 0
	t.Spread = 1
	getQuantile := func(p float64) float64 {
		x := sorted[int(p*float64(len(sorted)-1)+0.5)]
		if t.IsBoundedScale() {
			return t.applyBoundedForward(x)
		}
		if t.Scale == density.Log {
			return math.Log(x)
		}
		if t.Scale == density.Asinh {
			return math.Asinh((x - t.Origin) / t.Cofactor)
		}
		return x
	}
	spread := max(
		(getQuantile(0.75)-getQuantile(0.25))/1.349,
		(getQuantile(0.9)-getQuantile(0.1))/2.563,
		(getQuantile(0.97)-getQuantile(0.03))/3.762/2,
	)
	if spread < 1/density.MaxValue { // dividing by it could overflow
		spread = (getQuantile(1) - getQuantile(0)) / 4.013
	}
	t.Center = getQuantile(0.5)
	t.Spread = spread
	return t
}
