package bayesfactor

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/linalg"
	"github.com/dirigo/dirigo/internal/outlier/mixedmodel"
)

// A mixer tests alternatives of the form (1 − w) p + w q, where p is the subject's null fit. The effects
// would adapt to each one; one Newton step from the null mode approximates what they gain.
type mixer struct {
	fitter    *mixedmodel.Fitter
	candidate []float64 // q
	maxGain   float64   // that of the saturated model

	whitened            mat.Dense // the scores, in coordinates where the posterior is a standard normal
	whitenedRows        [][]float64
	ratios, mixed, logs []float64
	projection          []float64
}

// load prepares for a fitter that is at the null mode.
func (x *mixer) load(f *mixedmodel.Fitter, nullLogPosterior float64) {
	x.fitter = f
	x.maxGain = f.ComputeSaturatedLogLikelihood() - nullLogPosterior
	f.Factor.Whiten(&x.whitened, &f.Scores)
	x.whitenedRows = linalg.AppendRows(x.whitenedRows[:0], &x.whitened)
	effectCount, cellCount := f.Scores.Dims()
	x.projection = slices.Grow(x.projection[:0], effectCount)[:effectCount]
	for _, buffer := range [...]*[]float64{&x.candidate, &x.ratios, &x.mixed, &x.logs} {
		*buffer = slices.Grow((*buffer)[:0], cellCount)[:cellCount]
	}
}

// testCandidate returns the log Bayes factor for a share of candidate up to maxShare, and the likeliest
// share. adaptEffects must be false for a candidate derived from p, which would move with the effects.
func (x *mixer) testCandidate(maxShare float64, adaptEffects bool) (logFactor, bestShare float64) {
	total := f64.Sum(x.candidate)
	if total < constants.MinWindowMass {
		return 0, 0
	}
	n := x.fitter.N
	f64.Scale(x.candidate, x.candidate, 1/total)
	f64.Div(x.ratios, x.candidate, x.fitter.Probabilities)
	absorbed := n * n * x.computeSquaredProjection(x.candidate)
	information := max(n*(f64.DotProduct(x.ratios, x.candidate)-1)-absorbed, minPositive)
	sizes := constants.GetShareSizes()
	var gains [len(sizes)]float64
	bestGain, previousShare := math.Inf(-1), 0.0
	for i, size := range sizes {
		// This is size standard errors where p is large, and size²/4 values where p is nearly 0.
		share := min(size/math.Sqrt(information)+size*size/(4*n), maxShare)
		if i > 0 && share == previousShare {
			gains[i] = gains[i-1]
			continue
		}
		previousShare = share
		gains[i] = x.computeGain(share, adaptEffects)
		if gains[i] > bestGain {
			bestGain, bestShare = gains[i], share
		}
	}
	sum := 0.0
	for _, gain := range gains {
		sum += math.Exp(gain - bestGain)
	}
	return bestGain + math.Log(sum/float64(len(sizes))), bestShare
}

// computeGain returns the gain in log posterior from mixing in share of the candidate.
func (x *mixer) computeGain(share float64, adaptEffects bool) float64 {
	f64.Affine(x.mixed, x.ratios, share, 1-share)
	f64.Log(x.logs, x.mixed)
	gain := f64.DotProduct(x.logs, x.fitter.Counts)
	if adaptEffects {
		f64.Div(x.mixed, x.ratios, x.mixed)
		f64.Mul(x.mixed, x.mixed, x.fitter.Counts)
		gain += share * share * x.computeSquaredProjection(x.mixed) / 2
	}
	return min(gain, x.maxGain)
}

func (x *mixer) computeSquaredProjection(v []float64) float64 {
	f64.DotProductBatch(x.projection, x.whitenedRows, v)
	return f64.DotProduct(x.projection, x.projection)
}

// testSplit returns the log Bayes factor for two narrower copies of mixture that together have its mean
// and variance.
func (x *mixer) testSplit(mixture mixedmodel.Mixture) float64 {
	mean, sd := mixture.ComputeMoments()
	edges := x.fitter.Histogram.Edges
	sum, count := math.Inf(-1), 0.0
	for _, ratio := range constants.GetSplitWidthRatios() {
		for _, share := range constants.GetSplitShares() {
			gap := sd * math.Sqrt((1-ratio*ratio)/(share*(1-share)))
			clear(x.candidate)
			for _, c := range mixture {
				center := mean + ratio*(c.Mean-mean)
				mixedmodel.AddNormal(x.candidate, edges, c.Weight*share, center-gap*(1-share), ratio*c.SD)
				mixedmodel.AddNormal(x.candidate, edges, c.Weight*(1-share), center+gap*share, ratio*c.SD)
			}
			logFactor, _ := x.testCandidate(constants.MaxSplitShare, false)
			sum = special.LogAddExp(sum, logFactor)
			count++
		}
	}
	return sum - math.Log(count)
}
