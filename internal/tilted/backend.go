package tilted

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// MinFrequency is the lower limit of a nonzero coordinate when g is evaluated, so that p·log p is defined.
const MinFrequency = 1e-300

// A Backend computes with a tilted Dirichlet whose parameters are all positive. ComputeCovariance and GetMarginals
// return nil when there is no exact method, and the caller then uses Monte Carlo estimates.
type Backend interface {
	DescribeMethod() string
	GetLogNormalizer() float64
	ComputeMean() []float64
	ComputeCovariance() [][]float64
	// GetMarginals returns a function that gives a coordinate's distribution.
	GetMarginals() func(i int) Marginal
	// NewSampler returns nil when there is no efficient exact sampler, and MCMC is needed.
	NewSampler(src *random.Source) ExactSampler
}

// An ExpBackend is a Backend for exp(σH) that also computes the derivatives of log Z.
type ExpBackend interface {
	Backend
	ComputeGradient() ExpGradient
}

// ExpGradient holds log Z, and its derivatives in each parameter and in σ. The last is E[H].
type ExpGradient struct {
	LogNormalizer   float64
	AlphaGradient   []float64
	SigmaDerivative float64
}

// Errors that the backends wrap.
var (
	ErrNegativeTilt = errors.New("the tilt is negative")
	ErrUnreliable   = errors.New("the importance sampling estimate is unreliable")
	ErrZeroTilt     = errors.New("the tilt is zero everywhere")
)

// ErrZeroOnFace reports that g is 0 wherever the coordinates with an alpha of 0 are 0.
var ErrZeroOnFace = fmt.Errorf("%w that alpha allows; change the tilt, or make every alpha positive", ErrZeroTilt)

// NewInvalidValueError describes a point at which g is negative, undefined or infinite.
func NewInvalidValueError(p []float64, value float64) error {
	var coordinates []string
	for i, x := range p {
		if len(p) <= 6 || x > 0.1 {
			coordinates = append(coordinates, fmt.Sprintf("p%d = %.4g", i+1, x))
		}
	}
	location := "at " + strings.Join(coordinates, ", ")
	if len(coordinates) == 0 {
		location = "at a point with no frequency above 0.1"
	}
	switch {
	case value < 0:
		return fmt.Errorf("%w (%.3g) %s; it must be 0 or more on the whole simplex", ErrNegativeTilt, value, location)
	case value > 0:
		return fmt.Errorf("%w: the tilt is infinite %s, and may have no finite mean", ErrUnreliable, location)
	}
	return fmt.Errorf("the tilt is undefined %s; it must be a number on the whole simplex", location)
}
