package calibration

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/outlier/constants"
)

// computeBlockWeights returns weights that remove from a null distribution any minority of the highest
// scores that a gap separates from the rest. A heavy tail without a gap keeps its full weight.
//
// In an exponential tail the normalized spacings Dⱼ = j (s₍ⱼ₎ − s₍ⱼ₊₁₎) of the decreasing scores are
// independent and identically exponential (Rényi 1953). So each is tested against the others,
// with Bonferroni's correction, which grows with j because a large block is the less likely.
// The top j scores lose their weight as that p-value falls
// from level to level/BlockLevelRatio.
// No weight exceeds its initial one, and a score whose initial weight is 0 takes no part.
func computeBlockWeights(scores, initialWeights []float64, level float64) []float64 {
	var order []int
	for i, weight := range initialWeights {
		if weight > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	// The sums of the spacings before each rank, as they are and with each capped.
	sums, cappedSums := make([]float64, len(order)), make([]float64, len(order))
	for j := 1; j < len(order); j++ {
		spacing := float64(j) * (scores[order[j-1]] - scores[order[j]])
		sums[j] = sums[j-1] + spacing
		cappedSums[j] = cappedSums[j-1] + min(spacing, constants.MaxBlockSpacing)
	}
	weights := slices.Clone(initialWeights)
	maxBlockSize, weight := (len(order)-1)/2, 1.0
	for j := maxBlockSize; j >= 1; j-- {
		// A gap counts only above the scores that ordinary subjects reach.
		gap := scores[order[j-1]] - max(scores[order[j]], constants.FullWeightScore)
		last := min(len(order)-1, max(j+constants.MinLowerSpacingCount, int(constants.TailShare*float64(len(order)))))
		spacingSum := cappedSums[j-1] + sums[last] - sums[j] + constants.SpacingPriorCount*constants.ModelMeanExcess
		multiplicity := max(float64(maxBlockSize), float64(j*j*j)/constants.BlockSizeDivisor)
		p := multiplicity * computeLomaxTail(float64(j)*gap, spacingSum, float64(last-1)+constants.SpacingPriorCount)
		if gap > 0 {
			weight = min(weight, ComputeRamp(math.Log(p), math.Log(level), math.Log(level/constants.BlockLevelRatio)))
		}
		weights[order[j-1]] = min(weights[order[j-1]], weight)
	}
	return weights
}
