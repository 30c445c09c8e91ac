package coulter

import (
	"math"
	"slices"
)

const (
	maxFalsePositiveRate = 1e-6
	maxSearchSteps       = 10_000_000
)

// findHeightScale returns the largest s such that every height is an integer count times s, rounded. It returns 1
// if heights that were never scaled could fit s by chance.
//
// An unscaled height fits a given s with probability 1/s, and the largest height h distinguishes about h values of
// s. So d distinct heights fit some scale above s with probability about h·s^-d.
func findHeightScale(heights []float64) float64 {
	distinct := slices.Compact(slices.Sorted(slices.Values(heights)))
	distinct = slices.DeleteFunc(distinct, func(height float64) bool { return height == 0 })
	if len(distinct) == 0 {
		return 1
	}
	minScale := math.Pow(slices.Max(distinct)/maxFalsePositiveRate, 1/float64(len(distinct)))
	scale := distinct[0] + 0.5
	index := 0
	for step := 0; step < maxSearchSteps && scale > max(1, minScale); step++ {
		// Lower the scale to the next one that fits this height, and check all heights again if it changed.
		count := math.Ceil((distinct[index] - 0.5) / scale)
		limit := (distinct[index] + 0.5) / count
		index++
		if limit < scale {
			scale, index = limit, 0
		} else if index == len(distinct) {
			if hasDistinctCounts(distinct, scale) {
				return scale
			}
			scale, index = scale*(1-1e-9), 0
		}
	}
	return 1
}

// hasDistinctCounts reports whether increasing heights have increasing counts. It excludes a scale such as 1.5, which
// fits every integer if ties may round both ways.
func hasDistinctCounts(heights []float64, scale float64) bool {
	for i := 1; i < len(heights); i++ {
		if math.Round(heights[i]/scale) == math.Round(heights[i-1]/scale) {
			return false
		}
	}
	return true
}
