package outlier

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
)

// selectCentralSubset gives a model weight of 1 to the least outlying third of the references. A
// reference's outlyingness is the greatest separation, in any feature, of a minority that it belongs to.
// The features are the root shares of values in windows, both fixed and relative to the subject's own
// median and spread.
func selectCentralSubset(references []*subject) {
	outlyingness, values := make([]float64, len(references)), make([]float64, len(references))
	noiseVariance := 0.0 // the mean variance of the root of a binomial share
	for _, s := range references {
		noiseVariance += 1 / (4 * s.summaries[SpreadIndex].N * float64(len(references)))
	}
	addFeature := func(getShare func(*subject) float64) {
		for _, sign := range [...]float64{-1, 1} {
			for i, s := range references {
				values[i] = sign * math.Sqrt(max(getShare(s), 0))
			}
			threshold, separation := findUpperCluster(values, noiseVariance)
			for i, value := range values {
				if value >= threshold {
					outlyingness[i] = max(outlyingness[i], separation)
				}
			}
		}
	}
	addWindow := func(lower, upper float64) {
		addFeature(func(s *subject) float64 { return s.histogram.GetShare(lower, upper) })
		addFeature(func(s *subject) float64 {
			median, spread := s.histogram.Quantiles[histogram.Median], s.summaries[SpreadIndex].Value
			return s.histogram.GetShare(median+lower*spread, median+upper*spread)
		})
	}
	const offset = 0.01 // keeps the windows' ends off the median, where values may be tied
	for _, width := range [...]float64{constants.NarrowWindowWidth, constants.WideWindowWidth} {
		for lower := -constants.WindowRange - offset; lower < constants.WindowRange; lower += width / 2 {
			addWindow(lower, lower+width)
		}
	}
	addWindow(-histogram.Unbounded, -constants.WindowRange)
	addWindow(constants.WindowRange, histogram.Unbounded)
	for i, s := range references {
		if slices.Min(s.summaryWeights[:]) == 0 {
			outlyingness[i] = math.Inf(1)
		}
	}
	const margin = 1 + 1e-6 // rounding error must not break a tie
	limit := margin * slices.Sorted(slices.Values(outlyingness))[max(int(constants.InitialShare*float64(len(references))), min(len(references)/2, constants.MinPeerCount-1))]
	for i, s := range references {
		if outlyingness[i] <= limit {
			s.modelWeight = 1
		}
	}
}

// findUpperCluster returns the least value of the upper minority that is best separated from the rest,
// and that separation: the difference of their means over the pooled SD within them, noise included.
func findUpperCluster(values []float64, noiseVariance float64) (threshold, separation float64) {
	sorted := slices.SortedFunc(slices.Values(values), func(a, b float64) int { return cmp.Compare(b, a) })
	count, sum, squareSum := float64(len(sorted)), 0.0, 0.0
	for _, value := range sorted {
		sum += value
		squareSum += value * value
	}
	threshold, upperSum := math.Inf(1), 0.0
	for i, value := range sorted[:(len(sorted)-1)/2] {
		upperSum += value
		upperCount := float64(i + 1)
		upperMean, lowerMean := upperSum/upperCount, (sum-upperSum)/(count-upperCount)
		withinVariance := max(squareSum-upperSum*upperMean-(sum-upperSum)*lowerMean, 0) / (count - 2)
		candidate := (upperMean - lowerMean) / math.Sqrt(withinVariance+noiseVariance)
		if value > sorted[i+1]+histogram.Epsilon && candidate > separation {
			threshold, separation = value, candidate
		}
	}
	return threshold, separation
}
