package random

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

// GammaSampler is a gamma distribution of rate 1, prepared for drawing by the method of Marsaglia and Tsang
// (2000): d(1 + cx)³ for a normal x is nearly gamma. Below a shape a of 1, G(a) = G(a+1) U^(1/a).
type GammaSampler struct {
	d, c         float64
	inverseShape float64 // 1/a when the shape was raised by 1, and otherwise 0
}

// NewGammaSampler precomputes the constants for a positive shape.
func NewGammaSampler(shape float64) GammaSampler {
	inverseShape := 0.0
	if shape < 1 {
		inverseShape = 1 / shape
		shape++
	}
	d := shape - 1.0/3
	return GammaSampler{d, 1 / math.Sqrt(9*d), inverseShape}
}

// computeProposal returns the proposed variate d(1 + y)³, for y = cx.
func (s *GammaSampler) computeProposal(y float64) float64 { return s.d * ((1 + y) * (1 + y) * (1 + y)) }

// acceptsProposal reports whether the uniform variate u accepts the proposal y. The log acceptance probability is
// 3d(log(1+y) - y + y²/2 - y³/3).
func (s *GammaSampler) acceptsProposal(y, u float64) bool {
	return s.passesSqueeze(y, u) || y > -1 && 1-u < kernels.Exp(min(0, 3*s.d*(math.Log(1+y)-y*(1-y*(0.5-y*(1.0/3))))))
}

// passesSqueeze is the squeeze test. It bounds the log acceptance probability below by -¾dy⁴/(1 + 0.7y) for y > 0,
// and by -¾dy⁴/(1 + y) for y < 0.
func (s *GammaSampler) passesSqueeze(y, u float64) bool {
	return u*(1+0.85*y-0.15*math.Abs(y)) > 0.75*s.d*(y*y)*(y*y)
}

// drawScaled returns a variate from rng, as g·exp(logScale).
func (s GammaSampler) drawScaled(rng *rand.Rand) (g, logScale float64) {
	y := s.c * rng.NormFloat64()
	for y <= -1 || !s.acceptsProposal(y, 1-rng.Float64()) {
		y = s.c * rng.NormFloat64()
	}
	if s.inverseShape != 0 {
		logScale = -rng.ExpFloat64() * s.inverseShape
	}
	return s.computeProposal(y), logScale
}

// DrawGamma draws from the gamma distribution with the given shape > 0 and rate 1. Below a shape of
// about 0.02 the draw can underflow to 0; use [DrawLogGamma] there.
func DrawGamma(rng *rand.Rand, shape float64) float64 {
	g, logScale := NewGammaSampler(shape).drawScaled(rng)
	if logScale != 0 {
		g *= kernels.Exp(logScale)
	}
	return g
}

// DrawLogGamma draws the logarithm of a Gamma(shape, 1) variate. It never underflows.
func DrawLogGamma(rng *rand.Rand, shape float64) float64 {
	g, logScale := NewGammaSampler(shape).drawScaled(rng)
	return kernels.Log(g) + logScale
}

// DrawGammas draws one variate for each shape. The i-th is g[i]·exp(logScale[i]), a form that cannot
// underflow. It reports whether any logScale is not 0.
func (s *Source) DrawGammas(shapes []GammaSampler, g, logScale []float64) (scaled bool) {
	g, logScale = g[:len(shapes)], logScale[:len(shapes)]
	for i := range shapes {
		shape := &shapes[i]
		for {
			randomBits := s.Uint64()
			x, inside := normalZiggurat.proposePoint(randomBits)
			if !inside {
				x = s.drawNormalFromBits(randomBits)
			}
			y := shape.c * x
			u := s.DrawUniform()
			if shape.passesSqueeze(y, u) || shape.acceptsProposal(y, u) {
				g[i], logScale[i] = shape.computeProposal(y), 0
				break
			}
		}
		if shape.inverseShape != 0 {
			logScale[i] = -s.DrawExponential() * shape.inverseShape
			scaled = true
		}
	}
	return scaled
}

// DrawLogGamma draws the logarithm of a gamma variate of rate 1.
func (s *Source) DrawLogGamma(shape float64) float64 {
	var g, logScale [1]float64
	s.DrawGammas([]GammaSampler{NewGammaSampler(shape)}, g[:], logScale[:])
	return math.Log(g[0]) + logScale[0]
}
