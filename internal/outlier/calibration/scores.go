package calibration

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/dirigo/dirigo/internal/outlier/constants"
)

// A ScoreNull is the distribution of one family's score among ordinary subjects: the references'
// weighted ranks, with an exponential tail beyond the top few.
type ScoreNull struct {
	Scores  []float64 `json:"scores"` // in decreasing order
	Weights []float64 `json:"weights"`

	// The sums of weight, and of weight × score, before each index.
	weightSums, scoreSums []float64
}

// NewScoreNull returns the null distribution of the references whose weight is positive.
func NewScoreNull(scores, weights []float64) *ScoreNull {
	var order []int
	for i, weight := range weights {
		if weight > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(scores[j], scores[i]), cmp.Compare(weights[j], weights[i]))
	})
	null := &ScoreNull{Scores: make([]float64, len(order)), Weights: make([]float64, len(order))}
	for rank, i := range order {
		null.Scores[rank], null.Weights[rank] = scores[i], weights[i]
	}
	null.computeSums()
	return null
}

func (null *ScoreNull) computeSums() {
	null.weightSums, null.scoreSums = make([]float64, len(null.Scores)+1), make([]float64, len(null.Scores)+1)
	for i, weight := range null.Weights {
		null.weightSums[i+1] = null.weightSums[i] + weight
		null.scoreSums[i+1] = null.scoreSums[i] + weight*null.Scores[i]
	}
}

// restoreSums validates a null distribution that was read from a file, and derives what is not saved.
func (null *ScoreNull) restoreSums() error {
	if null == nil || len(null.Scores) != len(null.Weights) {
		return errors.New("scores is missing, or its length differs from that of weights")
	}
	const maxScore = 1e4
	for i, score := range null.Scores {
		if math.Abs(score) > maxScore || i > 0 && score > null.Scores[i-1] {
			return errors.New("scores is out of range, or not in decreasing order")
		}
		if null.Weights[i] <= 0 || null.Weights[i] > 1 {
			return errors.New("weights is outside (0, 1]")
		}
	}
	null.computeSums()
	return nil
}

// sumWeightsAbove returns the weight of the references whose score is greater than score.
func (null *ScoreNull) sumWeightsAbove(score float64) float64 {
	return null.weightSums[sort.Search(len(null.Scores), func(i int) bool { return null.Scores[i] <= score })]
}

// sumTopScores returns the weighted sum of the highest scores whose weights sum to weight.
func (null *ScoreNull) sumTopScores(weight float64) float64 {
	i := min(max(sort.SearchFloat64s(null.weightSums, weight)-1, 0), len(null.Scores)-1)
	return null.scoreSums[i] + (weight-null.weightSums[i])*null.Scores[i]
}

// A member is a reference's own score and weight in a null distribution, which its p-value leaves out.
// The weight is 0 for a new subject.
type member struct{ score, weight float64 }

// A tail is the top of a null distribution: of total weight, count exceeds threshold, by excessSum.
type tail struct{ total, count, threshold, excessSum float64 }

// findTail returns the tail of the references other than own. Its threshold is never negative, as the
// scores are exponential only where the Bayes factor is above 1.
func (null *ScoreNull) findTail(own member) tail {
	total := max(null.weightSums[len(null.Scores)]-own.weight, 0)
	if len(null.Scores) == 0 {
		return tail{}
	}
	ownStart := null.sumWeightsAbove(own.score)
	sumTopOthers := func(weight float64) float64 {
		if weight <= ownStart {
			return null.sumTopScores(weight)
		}
		return null.sumTopScores(weight+own.weight) - own.weight*own.score
	}
	result := tail{total: total, count: null.sumOtherWeightsAbove(0, own)}
	maxCount := min(constants.TailShare*total, constants.TailRootFactor*math.Sqrt(total), max(total-1, 0))
	if result.count > maxCount {
		result.count, result.threshold = maxCount, max(sumTopOthers(maxCount+1)-sumTopOthers(maxCount), 0)
	}
	result.excessSum = max(sumTopOthers(result.count)-result.count*result.threshold, 0)
	return result
}

func (null *ScoreNull) sumOtherWeightsAbove(score float64, own member) float64 {
	if own.score > score {
		return max(null.sumWeightsAbove(score)-own.weight, 0)
	}
	return null.sumWeightsAbove(score)
}

// getMaxScore returns the highest score of the references other than own, or 0 if that is higher.
func (null *ScoreNull) getMaxScore(own member) float64 {
	scores := null.Scores
	if len(scores) > 0 && own.weight > 0 && own.score == scores[0] {
		scores = scores[1:]
	}
	if len(scores) == 0 {
		return 0
	}
	return max(scores[0], 0)
}

// computePValue returns the probability that an ordinary subject scores at least score.
//
// Of m references, the top k exceed a threshold u by a total of E. Up to u the p-value is a rank. Above
// it the excess is exponential, and a gamma prior on its rate, worth κ excesses of priorMean θ, gives
//
//	p = (k + 1)/(m + 1) × (1 + (score − u)/(E + κθ))^−(k + κ).
func (null *ScoreNull) computePValue(score float64, own member, priorMean float64) float64 {
	top := null.findTail(own)
	if score > top.threshold {
		priorSum := constants.TailPriorCount * priorMean
		return (top.count + 1) / (top.total + 1) *
			computeLomaxTail(score-top.threshold, top.excessSum+priorSum, top.count+constants.TailPriorCount)
	}
	// The rank is interpolated between the neighboring scores, so that p is continuous in score.
	next := sort.Search(len(null.Scores), func(i int) bool { return null.Scores[i] <= score })
	rank, previous := null.sumOtherWeightsAbove(score, own), next-1
	if next < len(null.Scores) && own.weight > 0 && null.Scores[next] == own.score {
		next++
	}
	if next >= len(null.Scores) {
		return 1
	}
	above := top.threshold
	if previous >= 0 {
		above = min(null.Scores[previous], above)
	}
	if above > score {
		rank += null.Weights[next] * (above - score) / (above - null.Scores[next])
	}
	return min(max(rank, top.count+1)/(top.total+1), 1)
}

// computeLomaxTail returns the predictive probability of an excess, after count exponential ones that
// sum to excessSum.
func computeLomaxTail(excess, excessSum, count float64) float64 {
	return math.Pow(1+max(excess, 0)/excessSum, -count)
}
