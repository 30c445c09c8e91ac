package random

import (
	"math"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

const zigguratLayers = 256

// A ziggurat (Marsaglia and Tsang 2000) covers a decreasing density with layers of equal area. Layer i
// is x[i] wide and spans the heights y[i] to y[i+1]. The lowest includes the tail beyond x[1].
type ziggurat struct{ x, y [zigguratLayers + 1]float64 }

const normalTailStart, exponentialTailStart = 3.6541528853610088, 7.69711747013104972

var (
	normalZiggurat = newZiggurat(
		normalTailStart,
		math.Exp(-normalTailStart*normalTailStart/2),
		math.Sqrt(math.Pi/2)*math.Erfc(normalTailStart/math.Sqrt2),
		func(y float64) float64 { return math.Sqrt(-2 * math.Log(y)) },
	)
	exponentialZiggurat = newZiggurat(
		exponentialTailStart,
		math.Exp(-exponentialTailStart),
		math.Exp(-exponentialTailStart),
		func(y float64) float64 { return -math.Log(y) },
	)
)

func newZiggurat(tailStart, height, tailArea float64, inverseDensity func(float64) float64) (z ziggurat) {
	area := tailStart*height + tailArea
	z.x[0] = area / height
	z.x[1] = tailStart
	z.y[1] = height
	z.y[zigguratLayers] = 1
	for i := 2; i < zigguratLayers; i++ {
		z.y[i] = z.y[i-1] + area/z.x[i-1]
		z.x[i] = inverseDensity(z.y[i])
	}
	return z
}

// proposePoint selects a layer and a signed x in it from randomBits, and reports whether x is under the density at
// every height of the layer.
func (z *ziggurat) proposePoint(randomBits uint64) (x float64, inside bool) {
	i := randomBits % zigguratLayers
	x = float64(int64(randomBits)>>11) * 0x1p-52 * z.x[i]
	return x, math.Abs(x) < z.x[i+1]
}

// isUnderDensity reports whether a random height in the layer is below exp(logDensity).
func (z *ziggurat) isUnderDensity(s *Source, randomBits uint64, logDensity float64) bool {
	i := randomBits % zigguratLayers
	return z.y[i]+s.DrawUniform()*(z.y[i+1]-z.y[i]) < kernels.Exp(logDensity)
}

// drawNormalFromBits draws a standard normal variate, using randomBits for the first proposal.
func (s *Source) drawNormalFromBits(randomBits uint64) float64 {
	for ; ; randomBits = s.Uint64() {
		x, inside := normalZiggurat.proposePoint(randomBits)
		for !inside && randomBits%zigguratLayers == 0 {
			excess := s.DrawExponential() / normalTailStart
			if 2*s.DrawExponential() > excess*excess {
				return math.Copysign(normalTailStart+excess, x)
			}
		}
		if inside || normalZiggurat.isUnderDensity(s, randomBits, -x*x/2) {
			return x
		}
	}
}

// DrawExponential draws from the exponential distribution with rate 1.
func (s *Source) DrawExponential() float64 { return s.drawExponentialFromBits(s.Uint64()) }

func (s *Source) drawExponentialFromBits(randomBits uint64) float64 {
	for tailOffset := 0.0; ; randomBits = s.Uint64() {
		x, inside := exponentialZiggurat.proposePoint(randomBits)
		x = math.Abs(x)
		switch {
		case !inside && randomBits%zigguratLayers == 0:
			tailOffset += exponentialTailStart
		case inside || exponentialZiggurat.isUnderDensity(s, randomBits, -x):
			return tailOffset + x
		}
	}
}
