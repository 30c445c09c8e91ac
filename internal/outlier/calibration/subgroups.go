package calibration

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/outlier/constants"
)

// FindSubgroups returns the indices of the separate groups into which values fall, largest first, or nil
// if they form one group. It is single-linkage clustering with the fewest cuts at which every gap is
// significant against the pooled SD within the groups, taken as at least minSD.
func FindSubgroups(values []float64, minSD float64) [][]int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	sorted := slices.Sorted(slices.Values(values))
	getGap := func(rank int) float64 { return sorted[rank] - sorted[rank-1] }
	var cuts []int
	for rank := 1; rank < len(sorted); rank++ {
		cuts = append(cuts, rank)
	}
	slices.SortStableFunc(cuts, func(a, b int) int { return cmp.Compare(getGap(b), getGap(a)) })
	minSize := max(2, constants.MinSubgroupShare*float64(len(values)))
	// With more cuts than a third of the values, some groups would be tight by chance.
	for cutCount := 1; cutCount <= min(constants.MaxSubgroupCuts, len(values)/3); cutCount++ {
		var groups [][]int
		start, squareSum := 0, 0.0
		for _, end := range append(slices.Sorted(slices.Values(cuts[:cutCount])), len(sorted)) {
			squareSum += float64(end-start) * stat.PopVariance(sorted[start:end], nil)
			if float64(end-start) >= minSize {
				groups = append(groups, slices.Sorted(slices.Values(order[start:end])))
			}
			start = end
		}
		freedom := float64(len(values) - cutCount - 1)
		student := distuv.StudentsT{Sigma: 1, Nu: min(freedom, constants.MaxDegreesOfFreedom)}
		statistic := getGap(cuts[cutCount-1]) / max(math.Sqrt(squareSum/freedom), minSD)
		if len(groups) > 1 && statistic >= student.Quantile(1-constants.SubgroupGapPValue/2) {
			slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
			return groups
		}
	}
	return nil
}
