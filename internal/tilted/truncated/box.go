package truncated

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/inversion"
)

// maxBoxTerms limits the Fourier series of a box, whose cost grows with its square.
const maxBoxTerms = 6144

// Box is a Dirichlet truncated to a box. It uses quadrature for up to three coordinates, and Fourier inversion for
// more.
type Box struct {
	b, lower, upper []float64
	logZ            float64
	means           []float64
	fourierResult   *inversion.Result // nil for up to three coordinates
}

// NewBox truncates Dirichlet(b) to lower ≤ p ≤ upper. It returns nil if the Fourier inversion does not converge, which
// happens when some bounds sum to nearly 1 and the other parameters are tiny: the density then has a cusp at 1.
func NewBox(b, lower, upper []float64) *Box {
	x := &Box{b: b, lower: lower, upper: upper}
	if len(b) > 3 {
		inverted, residualError := inversion.InvertTransform(b, 0, x.getRelaxedBounds, maxBoxTerms)
		if residualError > 1e-6 {
			return nil
		}
		x.fourierResult = inverted
		x.logZ = inverted.GetLogNormalizer()
		x.means = inverted.ComputeMean()
		return x
	}
	for i := range b {
		integral := x.getMarginal(i).Integrate()
		x.logZ = integral.LogMass
		x.means = append(x.means, integral.ComputeMean())
	}
	return x
}

// ComputeLogBoxIndicator returns 0 if lower ≤ p ≤ upper in every coordinate, and -Inf otherwise.
func ComputeLogBoxIndicator(lower, upper, p []float64) float64 {
	for i, x := range p {
		if x < lower[i] || x > upper[i] {
			return math.Inf(-1)
		}
	}
	return 0
}

// getRelaxedBounds returns the bounds of coordinate i. It increases an inactive upper bound, so that the density of
// the sum is smooth near 1.
func (x *Box) getRelaxedBounds(i int) (lower, upper float64) {
	slack := 1 - floats.Sum(x.lower)
	if x.upper[i]-x.lower[i] > slack-1e-12 {
		return x.lower[i], x.lower[i] + 1.5*slack
	}
	return x.lower[i], x.upper[i]
}

// DescribeMethod implements [tilted.Backend].
func (x *Box) DescribeMethod() string {
	if x.fourierResult != nil {
		return x.fourierResult.DescribeMethod()
	}
	return "exact: quadrature"
}

// GetLogNormalizer implements [tilted.Backend].
func (x *Box) GetLogNormalizer() float64 { return x.logZ }

// ComputeMean implements [tilted.Backend].
func (x *Box) ComputeMean() []float64 { return x.means }

// ComputeCovariance implements [tilted.Backend].
func (x *Box) ComputeCovariance() [][]float64 {
	switch {
	case x.fourierResult == nil:
		return tilted.ComputeCovarianceFromMarginals(len(x.b), x.getMarginal)
	case x.fourierResult.TaperingError > 1e-7:
		return nil
	}
	return x.fourierResult.ComputeCovariance()
}

// GetMarginals implements [tilted.Backend].
func (x *Box) GetMarginals() func(int) tilted.Marginal {
	if x.fourierResult != nil {
		return nil
	}
	return x.getMarginal
}

// getMarginal requires two or three coordinates. With three, the bounds restrict how 1 - pᵢ divides between the other
// two.
func (x *Box) getMarginal(i int) tilted.Marginal {
	m := len(x.b)
	j := (i + 1) % m
	k := (i + 2) % m
	lo := max(random.Logit(x.lower[i]), -random.Logit(tilted.SumComplements(x.upper)[i]))
	hi := min(random.Logit(x.upper[i]), -random.Logit(tilted.SumComplements(x.lower)[i]))
	if m == 2 {
		return tilted.Marginal{A: x.b[i], B: x.b[j], Breakpoints: []float64{lo, hi}}
	}
	edges := []float64{lo, hi}
	for _, breakpoint := range []float64{x.lower[j] + x.upper[k], x.upper[j] + x.lower[k]} {
		edges = append(edges, min(max(-random.Logit(breakpoint), lo), hi))
	}
	slices.Sort(edges)
	conditionalBeta := random.NewBeta(x.b[j], x.b[k])
	return tilted.Marginal{
		A:           x.b[i],
		B:           x.b[j] + x.b[k],
		Breakpoints: edges,
		LogFactor: func(p random.Proportion) float64 {
			computeLogit := func(bound float64) float64 {
				if bound == 0 {
					return math.Inf(-1)
				}
				return math.Log(bound / max(p.Y-bound, 0))
			}
			return conditionalBeta.ComputeLogIntervalProbability(
				max(computeLogit(x.lower[j]), -computeLogit(x.upper[k])),
				min(computeLogit(x.upper[j]), -computeLogit(x.lower[k])),
			)
		},
	}
}

// NewSampler selects the pivot sampler or rejection from the untilted Dirichlet, whichever has the higher acceptance
// rate.
func (x *Box) NewSampler(src *random.Source) tilted.ExactSampler {
	if x.logZ < math.Log(0.1) {
		draw, acceptance := inversion.NewPivotSampler(x.b, x.lower, x.upper, src)
		if acceptance > max(tilted.MinAcceptanceRate, math.Exp(x.logZ)) {
			return draw
		}
	}
	if x.logZ < math.Log(tilted.MinAcceptanceRate) {
		return nil
	}
	untilted := tilted.Dirichlet(x.b).NewSampler(src)
	return tilted.NewRejectionSampler(
		src,
		len(x.b),
		untilted,
		func(p []float64) float64 { return 1 + ComputeLogBoxIndicator(x.lower, x.upper, p) },
	)
}
