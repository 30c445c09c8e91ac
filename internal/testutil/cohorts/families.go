package cohorts

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// The families.
var (
	// ReactionTimes are ex-Gaussian, in milliseconds.
	ReactionTimes = Family{
		"reaction times",
		[]OutlierKind{Shift, Spread, ExtraMode, Tail, Split},
		newReactionTimeSubject,
	}
	// RedCells are log-normal volumes.
	RedCells = Family{"red cells", []OutlierKind{Shift, Spread, ExtraMode, Tail, Split}, newRedCellSubject}
	// WhiteCells have three modes.
	WhiteCells = Family{"white cells", []OutlierKind{Shift, Spread, ExtraMode, Tail, Reweighted}, newWhiteCellSubject}
	// Latencies have a lower bound and a Pareto tail whose weight varies between hosts.
	Latencies = Family{"latencies", []OutlierKind{Shift, Spread, ExtraMode, Tail}, newLatencySubject}
	// Proportions are bounded by 0 and 1.
	Proportions = Family{"proportions", []OutlierKind{Shift, Spread, ExtraMode, Split}, newProportionSubject}
	// Ratings take the levels 1 to 7.
	Ratings = Family{"ratings", []OutlierKind{Shift, Spread, ExtraMode, Split}, newRatingSubject}
	// Sensors are serially dependent, with heavy tails on both sides.
	Sensors = Family{"sensors", []OutlierKind{Shift, Spread, ExtraMode, Skew, Split}, newSensorSubject}
	// Markers have a negative and a positive mode, in very variable proportions.
	Markers = Family{"markers", []OutlierKind{Shift, Spread, ExtraMode, Tail, Reweighted}, newMarkerSubject}
	// WaitingTimes are Weibull, rounded to integers and right-censored.
	WaitingTimes = Family{"waits", []OutlierKind{Shift, Spread, ExtraMode, Tail}, newWaitingTimeSubject}
	// Heterogeneous subjects vary far more between than within, and each has a minor mode at a random location.
	Heterogeneous = Family{"quirks", []OutlierKind{Shift, Spread, Split}, newHeterogeneousSubject}
)

// ListFamilies returns every family.
func ListFamilies() []Family {
	return []Family{
		ReactionTimes,
		RedCells,
		WhiteCells,
		Latencies,
		Proportions,
		Ratings,
		Sensors,
		Markers,
		WaitingTimes,
		Heterogeneous,
	}
}

// NewNormal returns a generator of normal values.
func NewNormal(rng *rand.Rand, mean, sd float64) Generator {
	return func() float64 { return mean + sd*rng.NormFloat64() }
}

// NewLogNormal returns a generator of log-normal values; sd is that of their logarithm.
func NewLogNormal(rng *rand.Rand, median, sd float64) Generator {
	return func() float64 { return drawLogNormal(rng, median, sd) }
}

func drawLogNormal(rng *rand.Rand, median, sd float64) float64 {
	return median * math.Exp(sd*rng.NormFloat64())
}

func drawUniform(rng *rand.Rand, lower, upper float64) float64 {
	return lower + (upper-lower)*rng.Float64()
}

func drawStudentT(rng *rand.Rand, degreesOfFreedom float64) float64 {
	return rng.NormFloat64() / math.Sqrt(2*random.DrawGamma(rng, degreesOfFreedom/2)/degreesOfFreedom)
}

func newReactionTimeSubject(rng *rand.Rand, kind OutlierKind) Generator {
	mu, sigma, tau := drawLogNormal(rng, 450, 0.08), drawLogNormal(rng, 45, 0.15), drawLogNormal(rng, 130, 0.2)
	newExGaussian := func(mu, sigma, tau float64) Generator {
		return func() float64 { return mu + sigma*rng.NormFloat64() + tau*rng.ExpFloat64() }
	}
	typical := newExGaussian(mu, sigma, tau)
	switch kind {
	case Shift:
		return newExGaussian(mu+170, sigma, tau)
	case Spread:
		return newExGaussian(mu-tau/2, 2*sigma, 2*tau)
	case ExtraMode:
		return typical.MixWith(rng, drawUniform(rng, 0.15, 0.3), newExGaussian(mu+450, sigma, tau))
	case Tail:
		return typical.MixWith(rng, 0.05, func() float64 { return drawUniform(rng, 120, 270) })
	case Split:
		return newExGaussian(mu-70, sigma/2, 0.6*tau).MixWith(rng, 0.5, newExGaussian(mu+150, sigma/2, 0.6*tau))
	}
	return typical
}

func newRedCellSubject(rng *rand.Rand, kind OutlierKind) Generator {
	median, sigma := drawLogNormal(rng, 90, 0.05), drawLogNormal(rng, 0.13, 0.1)
	typical := NewLogNormal(rng, median, sigma)
	switch kind {
	case Shift:
		return NewLogNormal(rng, 0.8*median, sigma)
	case Spread:
		return NewLogNormal(rng, median, 1.6*sigma)
	case ExtraMode:
		return typical.MixWith(rng, drawUniform(rng, 0.1, 0.25), NewLogNormal(rng, 0.65*median, sigma))
	case Tail:
		return typical.MixWith(rng, 0.04, NewLogNormal(rng, 2*median, sigma))
	case Split:
		gap := math.Exp(0.9 * sigma)
		return NewLogNormal(rng, median/gap, 0.45*sigma).MixWith(rng, 0.5, NewLogNormal(rng, median*gap, 0.45*sigma))
	}
	return typical
}

func newWhiteCellSubject(rng *rand.Rand, kind OutlierKind) Generator {
	weights := [3]float64{0.32, 0.08, 0.6}
	gain := drawLogNormal(rng, 1, 0.04)
	sdMultiplier := 1.0
	switch kind {
	case Shift:
		gain *= 1.22
	case Spread:
		sdMultiplier = 1.6
	case Reweighted:
		weights = [3]float64{0.6, 0.08, 0.32}
	}
	var mixture Generator
	total := 0.0
	for k, mode := range [3]struct{ median, sigma float64 }{{62, 0.16}, {125, 0.14}, {270, 0.17}} {
		weight := random.DrawGamma(rng, 80*weights[k])
		total += weight
		mixture = mixture.MixWith(
			rng,
			weight/total,
			NewLogNormal(
				rng,
				drawLogNormal(rng, gain*mode.median, 0.025),
				drawLogNormal(rng, sdMultiplier*mode.sigma, 0.08),
			),
		)
	}
	switch kind {
	case ExtraMode:
		return mixture.MixWith(rng, drawUniform(rng, 0.2, 0.3), NewLogNormal(rng, 150, 0.15))
	case Tail:
		return mixture.MixWith(rng, 0.05, NewLogNormal(rng, 28, 0.15))
	}
	return mixture
}

func newLatencySubject(rng *rand.Rand, kind OutlierKind) Generator {
	lowerBound := drawLogNormal(rng, 8, 0.1)
	mean := drawLogNormal(rng, 12, 0.15)
	shape := drawLogNormal(rng, 2.5, 0.15)
	tailWeight := drawLogNormal(rng, 0.03, 0.4)
	switch kind {
	case Shift:
		lowerBound += 11
	case Spread:
		shape /= 3
		mean *= 1.3
	}
	typical := Generator(func() float64 { return lowerBound + mean*random.DrawGamma(rng, shape)/shape }).
		MixWith(rng, tailWeight, func() float64 { return (lowerBound + 2*mean) * math.Exp(rng.ExpFloat64()/2) })
	switch kind {
	case ExtraMode:
		return typical.MixWith(rng, drawUniform(rng, 0.12, 0.25), NewNormal(rng, 70, 6))
	case Tail:
		return typical.MixWith(rng, 0.04, NewLogNormal(rng, 1000, 0.2))
	}
	return typical
}

func newProportionSubject(rng *rand.Rand, kind OutlierKind) Generator {
	odds, total := drawLogNormal(rng, 3, 0.2), drawLogNormal(rng, 6, 0.15)
	beta := func(odds, total float64) Generator {
		return func() float64 {
			x, y := random.DrawGamma(rng, total*odds/(1+odds)), random.DrawGamma(rng, total/(1+odds))
			return x / (x + y)
		}
	}
	switch kind {
	case Shift:
		odds /= 2.5
	case Spread:
		total /= 3
	case ExtraMode:
		return beta(odds, total).MixWith(rng, 0.15, beta(0.2, 30))
	case Split:
		return beta(odds/2.1, 5*total).MixWith(rng, 0.5, beta(odds*3, 5*total))
	}
	return beta(odds, total)
}

func newRatingSubject(rng *rand.Rand, kind OutlierKind) Generator {
	mean, sd := 4.8+0.35*rng.NormFloat64(), drawLogNormal(rng, 1.3, 0.12)
	latentScore := NewNormal(rng, mean, sd)
	switch kind {
	case Shift:
		latentScore = NewNormal(rng, mean-1.6, sd)
	case Spread:
		latentScore = NewNormal(rng, mean, 2.2*sd)
	case ExtraMode:
		latentScore = latentScore.MixWith(rng, 0.15, NewNormal(rng, 1, 0.3))
	case Split:
		latentScore = NewNormal(rng, mean-sd, 0.35*sd).MixWith(rng, 0.5, NewNormal(rng, mean+sd, 0.35*sd))
	}
	return latentScore.MapValues(func(x float64) float64 { return max(1, min(math.Round(x), 7)) })
}

func newSensorSubject(rng *rand.Rand, kind OutlierKind) Generator {
	const autocorrelation = 0.8
	level, scale, state := 0.25*rng.NormFloat64(), drawLogNormal(rng, 1, 0.12), rng.NormFloat64()
	noise := Generator(func() float64 {
		state = autocorrelation*state + math.Sqrt(1-autocorrelation*autocorrelation)*rng.NormFloat64()
		return 0.7*state + 0.6*drawStudentT(rng, 4)
	})
	switch kind {
	case Shift:
		level -= 1.6
	case Spread:
		scale /= 2.2
	case ExtraMode:
		noise = noise.MixWith(rng, 0.2, NewNormal(rng, 3.5, 0.5))
	case Skew:
		noise = noise.MapValues(func(x float64) float64 { return 1.6 * math.Expm1(min(x, 6)/1.6) })
	case Split:
		noise = noise.MapValues(func(x float64) float64 { return 0.4*x + math.Copysign(1, rng.NormFloat64()) })
	}
	return noise.MapValues(func(x float64) float64 { return level + scale*x })
}

func newMarkerSubject(rng *rand.Rand, kind OutlierKind) Generator {
	odds := drawLogNormal(rng, 0.7, 0.5)
	positiveMedian := drawLogNormal(rng, 3000, 0.15)
	width := drawLogNormal(rng, 0.4, 0.12)
	noise := drawLogNormal(rng, 80, 0.15)
	switch kind {
	case Shift:
		positiveMedian /= 2.2
	case Spread:
		width *= 2.2
	case Reweighted:
		odds *= 9
	}
	typical := NewNormal(
		rng,
		40+15*rng.NormFloat64(),
		noise,
	).MixWith(rng, odds/(1+odds), NewLogNormal(rng, positiveMedian, width))
	switch kind {
	case ExtraMode:
		return typical.MixWith(rng, 0.15, NewLogNormal(rng, 650, 0.25))
	case Tail:
		return typical.MixWith(rng, 0.05, NewLogNormal(rng, 40000, 0.3))
	}
	return typical
}

func newWaitingTimeSubject(rng *rand.Rand, kind OutlierKind) Generator {
	const censoringTime = 120
	scale, shape := drawLogNormal(rng, 50, 0.12), drawLogNormal(rng, 1.6, 0.08)
	switch kind {
	case Shift:
		scale /= 2
	case Spread:
		shape *= 2
	}
	waitingTime := Generator(func() float64 { return scale * math.Pow(rng.ExpFloat64(), 1/shape) })
	switch kind {
	case ExtraMode:
		waitingTime = waitingTime.MixWith(rng, 0.25, NewNormal(rng, 4, 1))
	case Tail:
		waitingTime = waitingTime.MixWith(rng, 0.3, func() float64 { return censoringTime })
	}
	return waitingTime.MapValues(func(x float64) float64 { return max(1, min(math.Round(x), censoringTime)) })
}

func newHeterogeneousSubject(rng *rand.Rand, kind OutlierKind) Generator {
	level, scale := 100+3*drawStudentT(rng, 4), math.Exp(0.2*drawStudentT(rng, 4))
	noise := NewNormal(rng, 0, 1)
	switch kind {
	case Shift:
		level += 20
	case Spread:
		scale *= 4
	case Split:
		noise = NewNormal(rng, -1, 0.3).MixWith(rng, 0.5, NewNormal(rng, 1, 0.3))
	}
	minorMode := NewNormal(rng, 3*rng.NormFloat64(), drawLogNormal(rng, 0.5, 0.5))
	return noise.MixWith(rng, min(drawLogNormal(rng, 0.03, 0.8), 0.4), minorMode).
		MapValues(func(x float64) float64 { return level + scale*x })
}
