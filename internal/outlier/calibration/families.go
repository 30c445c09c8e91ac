package calibration

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/outlier/constants"
)

// A Family is a set of alternatives that is calibrated apart from the others, so that references that
// depart from the model in one respect do not mask a subject that departs in another.
type Family int

// The families.
const (
	LocationScale Family = iota
	Shape
	LowerTail
	UpperTail
	FamilyCount
)

// PerFamily holds one number for each family.
type PerFamily [FamilyCount]float64

// getFamilyWeights returns the families' weights in the combined p-value.
func getFamilyWeights() PerFamily {
	return PerFamily{constants.LocationScaleWeight, constants.ShapeWeight, constants.TailWeight, constants.TailWeight}
}

// Scores are one subject's score in each family, and its number of values.
type Scores struct {
	N      float64
	Values PerFamily
}

// A Membership is a reference's own part in the null distributions, which its p-value leaves out. It is
// zero for a new subject.
type Membership struct{ Scores, Weights PerFamily }

// Strata hold the null distributions for each range of n, in increasing order.
type Strata []Stratum

// A Stratum serves the subjects with at least MinN values.
type Stratum struct {
	MinN     float64                 `json:"from_n"`
	Families [FamilyCount]*ScoreNull `json:"families"`
	Maxima   *ScoreNull              `json:"maxima"` // of each reference's highest score
	// GrossScore is the score beyond which no subject is ordinary, however heavy the references' tail.
	GrossScore float64 `json:"gross_score"`
}

// computePValues returns each family's p-value.
//
// Few references exceed a family's threshold, so its tail needs a prior. That is the mean excess of all
// families together, since a cohort that misfits the model in one respect usually does in others. It
// holds only for scores like the references' own: further out, a family's tail falls at its own rate.
func (stratum *Stratum) computePValues(scores PerFamily, own Membership) (pValues PerFamily) {
	ownMaximum := member{slices.Max(own.Scores[:]), slices.Min(own.Weights[:])}
	top := stratum.Maxima.findTail(ownMaximum)
	sharedMean := (top.excessSum + constants.SpacingPriorCount*constants.ModelMeanExcess) / (top.count + constants.SpacingPriorCount)
	sharedMean = max(sharedMean, constants.ModelMeanExcess)
	sharedLimit := min(constants.SharedTailRatio*stratum.Maxima.getMaxScore(ownMaximum), stratum.GrossScore)
	for family, null := range stratum.Families {
		score, self := scores[family], member{own.Scores[family], own.Weights[family]}
		pValues[family] = null.computePValue(min(score, sharedLimit), self, sharedMean)
		if score > sharedLimit {
			pValues[family] *= null.computePValue(score, self, constants.ModelMeanExcess) /
				null.computePValue(sharedLimit, self, constants.ModelMeanExcess)
		}
	}
	return pValues
}

// ComputePValue returns the p-value of a subject's scores, and the family that contributes most to it.
// T = Σ weight/p has the null tail 1/T whatever the dependence between the families (Wilson 2019), and
// about 1/(T − log T) at moderate T.
func (strata Strata) ComputePValue(scores Scores, own Membership) (p float64, leading Family) {
	index := len(strata) - 1
	for index > 0 && scores.N < strata[index].MinN {
		index--
	}
	terms := getFamilyWeights()
	for family, p := range strata[index].computePValues(scores.Values, own) {
		const minPValue = 1e-300
		if !(p > minPValue) { // a ratio of two tails that both underflow is NaN
			p = minPValue
		}
		terms[family] /= p
	}
	sum := max(floats.Sum(terms[:]), 1)
	return 1 / (sum - math.Log(sum)), Family(floats.MaxIdx(terms[:]))
}

// FitStrata fits the null distributions to the references, and returns each one's membership.
// initialWeights remove the references that another test found outlying. getEffectiveCount
// turns a number of values into the number of independent ones that it is worth.
func FitStrata(
	references []Scores,
	initialWeights []float64,
	getEffectiveCount func(float64) float64,
) (Strata, []Membership) {
	strata, members := partitionByCount(references, getEffectiveCount)
	memberships := make([]Membership, len(references))
	for k, indices := range members {
		maxima, scores := make([]float64, len(indices)), make([]float64, len(indices))
		initial := make([]float64, len(indices))
		for j, i := range indices {
			maxima[j], initial[j] = slices.Max(references[i].Values[:]), initialWeights[i]
		}
		grossScore := computeGrossScore(maxima)
		for j, maximum := range maxima {
			initial[j] = min(initial[j], ComputeRamp(maximum, grossScore, grossScore+constants.GrossScoreWidth))
		}
		strata[k].GrossScore = grossScore
		jointWeights := computeBlockWeights(maxima, initial, constants.JointBlockLevel)
		minWeights := slices.Clone(jointWeights)
		for family := range FamilyCount {
			for j, i := range indices {
				scores[j] = references[i].Values[family]
			}
			weights := computeBlockWeights(scores, initial, constants.FamilyBlockLevel)
			for j, i := range indices {
				weights[j] = min(weights[j], jointWeights[j])
				minWeights[j] = min(minWeights[j], weights[j])
				memberships[i].Scores[family], memberships[i].Weights[family] = scores[j], weights[j]
			}
			strata[k].Families[family] = NewScoreNull(scores, weights)
		}
		strata[k].Maxima = NewScoreNull(maxima, minWeights)
	}
	return strata, memberships
}

// computeGrossScore returns constants.GrossScore, raised by the median reference's score if that is positive.
func computeGrossScore(maxima []float64) float64 {
	if len(maxima) == 0 {
		return constants.GrossScore
	}
	return constants.GrossScore + max(slices.Sorted(slices.Values(maxima))[len(maxima)/2], 0)
}

// partitionByCount returns the strata, without their distributions, and the references in each.
func partitionByCount(references []Scores, getEffectiveCount func(float64) float64) ([]Stratum, [][]int) {
	rest := make([]int, len(references))
	for i := range rest {
		rest[i] = i
	}
	slices.SortFunc(rest, func(i, j int) int { return cmp.Compare(references[i].N, references[j].N) })
	getCount := func(rank int) float64 { return references[rest[rank]].N }
	strata, members := []Stratum{{}}, [][]int{}
	for len(rest) >= 2*constants.MinStratumSize {
		const tieRatio = 1.001 // equal counts stay in one stratum
		size := constants.MinStratumSize
		limit := constants.StratumRatio * getEffectiveCount(getCount(size/2))
		for size < len(rest) && (getEffectiveCount(getCount(size)) < limit || getCount(size) < tieRatio*getCount(size-1)) {
			size++
		}
		if size+constants.MinStratumSize > len(rest) {
			break
		}
		strata = append(strata, Stratum{MinN: math.Sqrt(getCount(size-1)) * math.Sqrt(getCount(size))})
		members, rest = append(members, rest[:size]), rest[size:]
	}
	return strata, append(members, rest)
}

// Restore validates strata that were read from a file, and derives what is not saved.
func (strata Strata) Restore() error {
	if len(strata) == 0 {
		return errors.New("strata is empty")
	}
	for k, stratum := range strata {
		for _, null := range append(stratum.Families[:], stratum.Maxima) {
			if err := null.restoreSums(); err != nil {
				return fmt.Errorf("strata[%d]: %w", k, err)
			}
		}
	}
	return nil
}
