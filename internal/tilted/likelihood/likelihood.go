package likelihood

import (
	"context"

	"github.com/dirigo/dirigo/internal/numeric/optimize"
)

// A Point holds parameter values, with the log-likelihood and its derivatives there.
type Point struct {
	optimize.Iterate // in the coordinates of an Objective

	Alpha            []float64
	TransformedSigma float64 // see Family

	AlphaGradient         []float64
	TransformedSigmaSlope float64
	// Without a tilt, the Hessian in alpha is rankOneCoefficient·11ᵀ - diag(curvature).
	curvature          []float64
	rankOneCoefficient float64
}

// Statistics give the likelihood without a tilt.
type Statistics interface {
	evaluateUntilted(point *Point)
	CountTerms() int // the approximate number of special-function calls per evaluation
}

// A Family is a tilt with a variable sigma, which it transforms to a scale suited to optimization.
type Family interface {
	ComputeSigma(transformedSigma float64) float64
	TransformSigma(sigma float64) float64
	GetBounds() (lo, hi float64)
	// addTiltTerms adds the tilt's part of the log-likelihood and its gradient.
	addTiltTerms(ctx context.Context, point *Point) error
	// estimateCost estimates the nanoseconds that addTiltTerms takes. Cost limits use it, so results do not depend on
	// a clock.
	estimateCost(point *Point) float64
}
