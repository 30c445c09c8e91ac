package outlier

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/outlier/bayesfactor"
	"github.com/dirigo/dirigo/internal/outlier/calibration"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/explain"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
)

// getFamily returns the family with which an alternative is calibrated.
func getFamily(alternative bayesfactor.Alternative) calibration.Family {
	switch {
	case alternative <= bayesfactor.WeightDown || alternative == bayesfactor.ShiftAndScale:
		return calibration.LocationScale
	case alternative == bayesfactor.ExtraLow:
		return calibration.LowerTail
	case alternative == bayesfactor.ExtraHigh:
		return calibration.UpperTail
	}
	return calibration.Shape
}

// includesAlternative reports whether an alternative, as it shows in a subject, counts in the direction.
func (direction Direction) includesAlternative(
	evidence *bayesfactor.Evidence,
	alternative bayesfactor.Alternative,
) bool {
	return (direction != Higher || evidence.IsHigher[alternative]) &&
		(direction != Lower || evidence.IsLower[alternative])
}

// computeScores returns each family's score: the log of its prior-weighted mean Bayes factor, compressed
// when large. Alternatives outside the direction add nothing, so a two-sided null is conservative for it.
func computeScores(evidence *bayesfactor.Evidence, direction Direction) calibration.Scores {
	const minScore = -30 // that of a family without evidence
	var priorSums calibration.PerFamily
	logSums := calibration.PerFamily{minScore, minScore, minScore, minScore}
	for alternative := range bayesfactor.AlternativeCount {
		family, prior := getFamily(alternative), alternative.GetPrior()
		priorSums[family] += prior
		if direction.includesAlternative(evidence, alternative) {
			logSums[family] = special.LogAddExp(logSums[family], math.Log(prior)+evidence.LogFactors[alternative])
		}
	}
	scores := calibration.Scores{N: evidence.N}
	for family, logSum := range logSums {
		score := logSum - math.Log(priorSums[family])
		if score > 0 {
			score = constants.CompressionScale * math.Log1p(score/constants.CompressionScale)
		}
		scores.Values[family] = math.Round(score*1e6) / 1e6 // rounding error must not change a rank
	}
	return scores
}

// testSubject combines the tests of a subject whose evidence is set. Each adds weight/p to one sum, and
// the one that adds most chooses the explanation. The reference heldOut is removed from the null distributions.
func (d *Detector) testSubject(s, heldOut *subject, criteria Criteria) Result {
	explainer := explain.Subject{
		Frame: s.frame, Quantiles: &s.quantiles, Histogram: s.histogram, Evidence: s.evidence,
		Model: d.Model, Reference: &d.Reference, Sign: float64(criteria.Direction),
	}
	result := newResult(1, explainer.DescribeNeutrally())
	if s.alignment != nil {
		reference := s.alignment.convertReference(d.Reference)
		explainer.Reference = reference
		result = newResult(1, explainer.DescribeWithRange(s.alignment.Covariates))
		result.Alignment, s.alignment.Medians = s.alignment, [3]float64{
			reference.MedianRange[0].Value, reference.Quantiles[histogram.Median].Value, reference.MedianRange[1].Value,
		}
	}

	scorePValue, family := d.Strata.ComputePValue(computeScores(s.evidence, criteria.Direction), heldOut.membership)
	sum := constants.BayesFactorWeight / scorePValue
	maxTerm, leading := sum, findBestAlternative(s.evidence, criteria.Direction, family)
	for index := range summaryCount {
		position := d.Summaries[index].Null.LocateWithout(
			s.summaries[index], heldOut.summaries[index], heldOut.summaryWeights[index],
		)
		if math.IsNaN(position.Z) {
			continue
		}
		result.Z[index], result.Centile[index] = position.Z, 100*position.PLower
		p := getSummaryPValue(index, position, s.evidence, criteria.Direction)
		term := constants.SummaryWeight / (p * (1 + p/constants.SummaryFadePValue))
		sum += term
		if term > maxTerm {
			// An extra population moves the summaries too, and is then the better description.
			maxTerm = term
			leading = findBestAlternative(s.evidence, criteria.Direction, calibration.LowerTail, calibration.UpperTail)
			if getFamily(leading) == calibration.LocationScale {
				leading = getSummaryAlternative(index, position)
			}
		}
	}
	result.PValue = max(min(1/sum, 1), math.SmallestNonzeroFloat64)
	if d.UnitCount > 0 {
		otherCount := d.UnitCount
		if heldOut.histogram != nil { // it is a reference
			otherCount--
		}
		result.PValue, result.Inconclusive = WidenPValue(result.PValue, otherCount)
	}

	if result.PValue <= criteria.Level {
		explainer.Values = s.frame.ReadValues(s.sample)
		result.Finding = explainer.Explain(leading)
		if s.alignment != nil {
			result.Finding.Reason += ", for " + s.alignment.Covariates
		}
	}
	result.BelowMinEffect = criteria.MinEffect > 0 &&
		!explainer.Reference.ReachesEffect(&s.quantiles, criteria.MinEffect, criteria.IsEffectRelative, explainer.Sign)
	return result
}

// findBestAlternative returns the specific alternative that fits the subject best, among those of the
// families and those of location and scale, since a shift or a change of spread misfits in every family.
func findBestAlternative(
	evidence *bayesfactor.Evidence,
	direction Direction,
	families ...calibration.Family,
) bayesfactor.Alternative {
	best, bestGain := bayesfactor.Shape, math.Inf(-1)
	for alternative := range bayesfactor.ShiftAndScale {
		isCandidate := slices.Contains(families, getFamily(alternative)) ||
			getFamily(alternative) == calibration.LocationScale
		gain := evidence.Gains[alternative] + math.Log(alternative.GetPrior())
		if isCandidate && direction.includesAlternative(evidence, alternative) && gain > bestGain {
			best, bestGain = alternative, gain
		}
	}
	return best
}
