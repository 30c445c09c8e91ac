package preprocess

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// selectTransform returns the transform under which a small normal mixture fits the pooled values best. sorted
// holds evenly spaced quantiles of n values; positive reports that all of them have a logarithm.
func selectTransform(scale density.Scale, sorted []float64, n float64, positive bool) Transform {
	if scale.GetCofactor() > 0 {
		return Transform{Scale: density.Asinh, Cofactor: scale.GetCofactor()}.fitCenterAndSpread(sorted)
	}
	linear := Transform{Scale: density.Linear}.fitCenterAndSpread(sorted)
	type candidate struct {
		Transform
		penalty float64 // subtracted from the log-likelihood, to favor simpler transforms
	}
	var candidates []candidate
	if scale == density.Auto || scale == density.Linear {
		candidates = append(candidates, candidate{linear, 0})
	}
	if scale == density.Log || scale == density.Auto && positive {
		candidates = append(candidates, candidate{Transform{Scale: density.Log}.fitCenterAndSpread(sorted), 0.25})
	}
	if scale == density.Auto || scale == density.Asinh {
		for _, origin := range []float64{0, linear.Center} {
			for _, cofactor := range []float64{1, 0.2, 0.02} {
				t := Transform{Scale: density.Asinh, Origin: origin, Cofactor: cofactor * linear.Spread}
				if origin != 0 && cofactor > 0.1 || origin == 0 && (!positive || linear.Center == 0) {
					candidates = append(candidates, candidate{t.fitCenterAndSpread(sorted), 8})
				}
			}
		}
	}
	// The sample size is capped, or negligible differences of shape would outweigh the penalties.
	best := candidates[0].Transform
	bestScore := math.Inf(-1)
	weight := min(n, 400)
	for _, c := range candidates {
		if !(c.Spread > 0) || len(candidates) == 1 {
			continue
		}
		score := computeMixtureScore(c.Transform, sorted, weight) - c.penalty
		if score > bestScore {
			best = c.Transform
			bestScore = score
		}
	}
	return best
}

// computeMixtureScore returns the best BIC-penalized log-likelihood, in the data's units, of a mixture of one
// to three normals, at the sample size weight.
func computeMixtureScore(t Transform, sorted []float64, weight float64) float64 {
	z := make([]float64, len(sorted))
	jacobian := 0.0
	for i, x := range sorted {
		z[i] = t.ApplyForward(x)
		jacobian += math.Log(t.ComputeJacobian(x)) / float64(len(z))
	}
	best := math.Inf(-1)
	for k := 1; k <= min(3, len(z)); k++ {
		best = max(best, weight*(fitNormalMixture(z, k)+jacobian)-1.5*float64(k)*math.Log(weight))
	}
	return best
}

// fitNormalMixture returns the mean log-likelihood after a few EM iterations with k ≤ 3 normals, initialized
// from equal parts of the sorted values z.
func fitNormalMixture(z []float64, k int) float64 {
	type moments struct{ n, sum, squares float64 }
	var stats [3]moments
	addValue := func(j int, responsibility, x float64) {
		stats[j] = moments{
			stats[j].n + responsibility,
			stats[j].sum + responsibility*x,
			stats[j].squares + responsibility*x*x,
		}
	}
	for i, x := range z {
		addValue(i*k/len(z), 1, x)
	}
	logLik := 0.0
	for iteration := range 1 + 7*(k-1) {
		var mean, precision, coefficient, weightedDensity [3]float64
		for j, s := range stats[:k] {
			n := s.n + 1e-9
			mean[j] = s.sum / n
			precision[j] = 1 / (max(s.squares/n-mean[j]*mean[j], 0) + 0.005) // a variance floor, for tied values
			coefficient[j] = n / float64(len(z)) * math.Sqrt(precision[j])
		}
		stats = [3]moments{}
		for _, x := range z {
			total := 1e-12
			for j := range k {
				weightedDensity[j] = coefficient[j] * math.Exp(-0.5*precision[j]*(x-mean[j])*(x-mean[j]))
				total += weightedDensity[j]
			}
			for j := range k {
				addValue(j, weightedDensity[j]/total, x)
			}
			if iteration == 7*(k-1) {
				logLik += math.Log(total) / float64(len(z))
			}
		}
	}
	return logLik
}

// computePooledQuantiles returns evenly spaced quantiles of the subjects' values, and the total count n.
// Subjects with at least maxPointCount values have equal weight.
func computePooledQuantiles(subjects [][]density.Interval) (sorted []float64, n float64) {
	const maxPointCount = 128
	// The offsets below depend on the subjects' order, so the subjects are sorted by their values.
	for i, intervals := range slices.SortedFunc(slices.Values(subjects), CompareIntervals) {
		total := 0.0
		for _, interval := range intervals {
			total += interval.Count
		}
		n += total
		pointCount := math.Ceil(min(total, maxPointCount))
		// Each subject's levels are offset by a golden-ratio sequence, so that together they cover the tails.
		_, next := math.Modf(0.5 + 0.6180339887*float64(i))
		next *= total / pointCount
		for _, interval := range intervals {
			for ; next < interval.Count; next += total / pointCount {
				sorted = append(sorted, interpolateInterval(interval, next/interval.Count))
			}
			next -= interval.Count
		}
	}
	slices.Sort(sorted)
	if len(sorted) <= maxPointCount {
		return sorted, n
	}
	thinned := make([]float64, maxPointCount)
	for i := range thinned {
		thinned[i] = sorted[(2*i+1)*len(sorted)/(2*maxPointCount)]
	}
	if thinned[0] == thinned[maxPointCount-1] { // the extremes are the only information on the scale
		thinned[0] = sorted[0]
		thinned[maxPointCount-1] = sorted[len(sorted)-1]
	}
	return thinned, n
}

// CompareIntervals orders two samples lexicographically: by their counts, which rounding error in the
// units cannot change, and then by their intervals' ends.
func CompareIntervals(a, b []density.Interval) int {
	order := slices.CompareFunc(a, b, func(x, y density.Interval) int { return cmp.Compare(x.Count, y.Count) })
	if order != 0 {
		return order
	}
	return slices.CompareFunc(a, b, func(x, y density.Interval) int {
		return cmp.Or(cmp.Compare(x.Lower, y.Lower), cmp.Compare(x.Upper, y.Upper))
	})
}

// interpolateInterval returns the point at a fraction of an interval, or the finite bound of a censored one.
func interpolateInterval(interval density.Interval, fraction float64) float64 {
	switch {
	case math.IsInf(interval.Lower, 0):
		return interval.Upper
	case math.IsInf(interval.Upper, 0):
		return interval.Lower
	case interval.Lower > 0 && interval.Upper > interval.Lower:
		return math.Pow(interval.Lower, 1-fraction) * math.Pow(interval.Upper, fraction)
	}
	return interval.Lower + (interval.Upper-interval.Lower)*(0.001+0.998*fraction)
}
