package popgen

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Alternatives names the priors under which [Sigma.Sensitivity] repeats the Bayes factor.
func Alternatives() []string {
	return []string{"sigma's scale / 4", "sigma's scale x 4", "alpha's sd / 2", "alpha's sd x 2"}
}

const alternativeCount = 4

// Descriptions of the priors, for reports.
const (
	AlphaPrior       = "log(sum of alpha) ~ Normal(0, sd 2), within -7 to 7"
	ExponentialPrior = "sigma ~ Cauchy(0, scale 10), within -1000 to 1000"
	LinearPrior      = "log(1 + sigma) ~ Logistic(0, scale 1), within -40 to 40"
)

// getScaleMultipliers returns the multipliers of the prior scales of σ and of log Σα, for an index into valuesByPrior.
func getScaleMultipliers(prior int) (sigma, alpha float64) {
	return valuesByPrior{1, 0.25, 4, 1, 1}[prior], valuesByPrior{1, 1, 1, 0.5, 2}[prior]
}

func computeLogAlphaPrior(u int) (logDensity valuesByPrior) {
	for i := range logDensity {
		_, multiplier := getScaleMultipliers(i)
		normal := distuv.Normal{Sigma: 2 * multiplier}
		logDensity[i] = normal.LogProb(convertToCoordinate(u)) - math.Log(1-2*normal.CDF(-convertToCoordinate(uLimit)))
	}
	return logDensity
}

// A tiltFamily is a tilt with a parameter x that is 0 at neutrality, and a symmetric prior for x.
type tiltFamily struct {
	bound, scale       float64
	density            func(z float64) float64 // of x/scale
	centralProbability func(z float64) float64 // the probability that |x/scale| < z
	convertToSigma     func(x float64) float64
	// logNormalizer returns log E[g] at grid position v, up to a term that all samples share.
	logNormalizer func(f *samplePosterior, sigma float64, v int) float64
}

const maxSigma = 1000

// newExponentialFamily returns the family g = exp(σH), with x = σ.
func newExponentialFamily() tiltFamily {
	return tiltFamily{
		bound: maxSigma, scale: 10,
		density:            func(z float64) float64 { return 1 / (math.Pi * (1 + z*z)) },
		centralProbability: func(z float64) float64 { return 2 / math.Pi * math.Atan(z) },
		convertToSigma:     func(x float64) float64 { return x },
		logNormalizer:      (*samplePosterior).getLogMGF,
	}
}

// newLinearFamily returns the family g = 1 + σH, with x = log(1 + σ), the log fitness of a homozygote relative to a
// heterozygote.
func newLinearFamily() tiltFamily {
	return tiltFamily{
		bound: 40, scale: 1,
		density:            func(z float64) float64 { return 1 / (2 + 2*math.Cosh(z)) },
		centralProbability: func(z float64) float64 { return math.Tanh(z / 2) },
		convertToSigma:     math.Expm1,
		logNormalizer: func(f *samplePosterior, sigma float64, _ int) float64 {
			return math.Log((1+sigma)*f.meanHomozygosity + f.meanHeterozygosity)
		},
	}
}

// convertToTiltParameter maps grid position v to the tilt parameter x ∝ sinh v, which is ±bound at ±vLimit, and
// returns dx/dv too. The spacing is uniform near neutrality and geometric far from it.
func convertToTiltParameter(v, bound float64) (x, slope float64) {
	v *= convertToCoordinate(1)
	unit := bound / math.Sinh(convertToCoordinate(vLimit))
	return unit * math.Sinh(v), unit * math.Cosh(v)
}

// A sigmaTerms caches the terms that are common to all quadrature points with the same v.
type sigmaTerms struct {
	sigma    float64
	logPrior valuesByPrior
}

func (f tiltFamily) computeSigmaTerms(v int) *sigmaTerms {
	x, slope := convertToTiltParameter(float64(v), f.bound)
	c := &sigmaTerms{sigma: f.convertToSigma(x)}
	for i := range c.logPrior {
		multiplier, _ := getScaleMultipliers(i)
		scale := f.scale * multiplier
		c.logPrior[i] = math.Log(f.density(x/scale) * slope / (scale * f.centralProbability(f.bound/scale)))
	}
	return c
}
