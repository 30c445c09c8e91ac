package random

import (
	"math"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// Proportion is a number X in [0, 1] with its complement Y and the logarithms of both. Each keeps
// its relative accuracy, even when X is close to 0 or 1.
type Proportion struct{ X, Y, LogX, LogY float64 }

// Logistic returns the proportion whose logit is z.
func Logistic(z float64) Proportion {
	odds := math.Exp(-math.Abs(z))
	large := 1 / (1 + odds)
	logLarge := -math.Log1p(odds)
	if z < 0 {
		return Proportion{odds * large, large, z + logLarge, logLarge}
	}
	return Proportion{large, odds * large, logLarge, logLarge - z}
}

// Logit returns log(x/(1-x)), and an infinity outside (0, 1).
func Logit(x float64) float64 {
	x = min(max(x, 0), 1)
	return math.Log(x) - math.Log1p(-x)
}

// Beta is a beta distribution that stays accurate at tiny and huge shapes, and far into its tails.
type Beta struct {
	a, b           float64
	mode           Proportion // the mode of the logit's density
	logPeakDensity float64    // the log density of the logit at its mode
}

// NewBeta returns the beta distribution with positive shapes a and b.
func NewBeta(a, b float64) Beta {
	return Beta{
		a:    a,
		b:    b,
		mode: Logistic(math.Log(a / b)),
		logPeakDensity: special.LogGammaPeakDensity(
			a,
		) + special.LogGammaPeakDensity(
			b,
		) - special.LogGammaPeakDensity(
			a+b,
		),
	}
}

// ComputeLogitLogDensity returns the log density of the logit at p: log[X^a Y^b / B(a, b)].
func (d *Beta) ComputeLogitLogDensity(p Proportion) float64 {
	if min(d.a, d.b) > 100 && min(p.X, p.Y) > 1e-300 {
		return d.logPeakDensity - special.PoissonDeviance(
			d.a,
			(d.a+d.b)*p.X,
		) - special.PoissonDeviance(
			d.b,
			(d.a+d.b)*p.Y,
		)
	}
	return d.logPeakDensity + d.a*(p.LogX-d.mode.LogX) + d.b*(p.LogY-d.mode.LogY)
}

// ComputeLogIntervalProbability returns the log probability that the logit lies between lo and hi.
func (d *Beta) ComputeLogIntervalProbability(lo, hi float64) float64 {
	if !(lo < hi) {
		return math.Inf(-1)
	}
	belowLo, aboveLo := d.computeLogTails(lo)
	belowHi, aboveHi := d.computeLogTails(hi)
	if belowHi < aboveLo {
		return belowHi + computeLogComplement(belowLo-belowHi)
	}
	return aboveLo + computeLogComplement(aboveHi-aboveLo)
}

// computeLogComplement returns log(1 - exp(x)).
func computeLogComplement(x float64) float64 {
	if x < -1 {
		return math.Log1p(-math.Exp(x))
	}
	return math.Log(-math.Expm1(min(x, 0)))
}

// computeLogTails returns the log probabilities that the logit is below and above z.
func (d *Beta) computeLogTails(z float64) (below, above float64) {
	p := Logistic(z)
	if (d.a+1)*p.Y > (d.b+1)*p.X {
		below = d.ComputeLogitLogDensity(p) - math.Log(evaluateBetaContinuedFraction(d.a, d.b, p.X, p.Y))
		return below, computeLogComplement(below)
	}
	above = d.ComputeLogitLogDensity(p) - math.Log(evaluateBetaContinuedFraction(d.b, d.a, p.Y, p.X))
	return computeLogComplement(above), above
}

// evaluateBetaContinuedFraction returns x^a y^b / (B(a, b) I_x(a, b)) for x below the mean, by the continued fraction
// of DiDonato and Morris (1992), which takes y = 1 - x separately to avoid cancellation.
func evaluateBetaContinuedFraction(a, b, x, y float64) float64 {
	lambda := a*y - b*x + 1
	value := a * lambda / (a + 1)
	c, d := value, 0.0
	for m := 1.0; m < 1e7; m++ {
		inverse := 1 / (a + (2*m - 1))
		shared := m * (b - m) * x * inverse
		numerator := (a + (m - 1)) * (a + b + (m - 1)) * x * inverse * shared
		denominator := m + shared + (a+m)*(lambda+m*(1+y))/(a+2*m+1)
		d = 1 / (denominator + numerator*d)
		c = denominator + numerator/c
		value *= c * d
		if math.Abs(c*d-1) < 1e-15 {
			break
		}
	}
	return value
}
