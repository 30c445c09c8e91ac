package screen

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// compareQuantile compares the profiles' k-th quantile, at level, with Welch's interval or the paired t
// interval. A censored quantile counts as its limit.
func compareQuantile(groups [2][]*profile, k int, level float64, paired bool) QuantileDifference {
	d := QuantileDifference{Level: level}
	var values [2][]float64
	var variances [2]float64 // of the means
	var isUnboundedBelow, isUnboundedAbove bool
	for g, group := range groups {
		for _, p := range group {
			q := p.quantiles[k]
			values[g] = append(values[g], q.Value)
			if q.CensoredSide != 0 {
				d.Censored[g]++
				increasesDifference := (q.CensoredSide > 0) == (g == 1)
				isUnboundedAbove = isUnboundedAbove || increasesDifference
				isUnboundedBelow = isUnboundedBelow || !increasesDifference
			}
		}
		d.Means[g], variances[g] = stat.MeanVariance(values[g], nil)
		variances[g] /= float64(len(group))
	}
	variance := variances[0] + variances[1]
	degreesOfFreedom := float64(len(groups[0]) - 1)
	if paired {
		for i, x := range values[0] {
			values[1][i] -= x
		}
		variance = stat.Variance(values[1], nil) / (degreesOfFreedom + 1)
	} else if variance > 0 {
		share := variances[0] / variance
		degreesOfFreedom = 1 / (share*share/degreesOfFreedom + (1-share)*(1-share)/float64(len(groups[1])-1))
	}
	margin := distuv.StudentsT{Sigma: 1, Nu: degreesOfFreedom}.Quantile(0.975) * math.Sqrt(max(variance, 0))
	d.Difference = d.Means[1] - d.Means[0]
	d.Lower, d.Upper = d.Difference-margin, d.Difference+margin
	if isUnboundedBelow {
		d.Lower = math.Inf(-1)
	}
	if isUnboundedAbove {
		d.Upper = math.Inf(1)
	}
	return d
}
