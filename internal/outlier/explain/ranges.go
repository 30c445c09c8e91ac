package explain

import (
	"fmt"
	"math"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/bayesfactor"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// A cellRange is the cells from start up to end, with their observed and expected shares.
type cellRange struct {
	start, end         int
	observed, expected float64
}

// computeDivergence returns the Kullback–Leibler divergence between two Bernoulli distributions.
func computeDivergence(observed, expected float64) float64 {
	const margin = 1e-12
	observed, expected = max(margin, min(observed, 1-margin)), max(margin, min(expected, 1-margin))
	return observed*math.Log(observed/expected) + (1-observed)*math.Log((1-observed)/(1-expected))
}

// findRange returns the accepted range of cells whose share diverges most from the expected one.
func (s *Subject) findRange(probabilities []float64, isAccepted func(cellRange) bool) (best cellRange, found bool) {
	counts, maxDivergence := s.Histogram.Counts, 0.0
	for start := range probabilities {
		candidate := cellRange{start: start}
		for cell := start; cell < len(probabilities); cell++ {
			candidate.end = cell + 1
			candidate.observed += counts[cell] / s.Histogram.N
			candidate.expected += probabilities[cell]
			if min(candidate.observed, candidate.expected) > 0.5 {
				break
			}
			// An excess starts and ends with values, or it would claim a range that holds none.
			if candidate.observed > candidate.expected && (counts[start] == 0 || counts[cell] == 0) {
				continue
			}
			divergence := computeDivergence(candidate.observed, candidate.expected)
			if divergence > maxDivergence+1e-9 && isAccepted(candidate) {
				best, maxDivergence, found = candidate, divergence, true
			}
		}
	}
	return best, found
}

// selectValues returns the subject's values in a range of cells.
func (s *Subject) selectValues(cells cellRange) *preprocess.Data {
	lower, upper := s.Histogram.Edges[cells.start], s.Histogram.Edges[cells.end]
	selected := &preprocess.Data{}
	for _, interval := range s.Values.Intervals {
		midpoint := preprocess.GetMidpoint(interval)
		z := s.Frame.Transform.ApplyForward(midpoint)
		if math.IsInf(interval.Lower, 0) {
			z -= histogram.Epsilon
		} else if math.IsInf(interval.Upper, 0) {
			z += histogram.Epsilon
		}
		if (cells.start == 0 || z >= lower) && (cells.end == len(s.Histogram.Counts) || z < upper) {
			selected.Intervals = append(selected.Intervals, interval)
			selected.N += interval.Count
		}
	}
	return selected
}

// getSide returns 1 for a range of cells above the references' median, −1 for one below it, and 0 for
// one that holds it.
func (s *Subject) getSide(cells cellRange) float64 {
	switch median := s.Model.Summary.Quantiles[histogram.Median]; {
	case s.Histogram.Edges[cells.start] >= median:
		return 1
	case s.Histogram.Edges[cells.end] <= median:
		return -1
	}
	return 0
}

// describeRange describes a range of values whose share is not the expected one. isPopulation says
// that the range holds an extra population. The explanation is empty if no range differs.
func (s *Subject) describeRange(alternative bayesfactor.Alternative) (explanation Explanation, isPopulation bool) {
	var effects []float64 // a change of shape is measured at the subject's own shift and scale
	if alternative >= bayesfactor.ComponentsWider && alternative <= bayesfactor.ExtraHigh {
		effects = s.Evidence.Effects
	}
	probabilities := s.Model.ComputeCellProbabilities(s.Histogram.Edges, effects)
	if alternative >= bayesfactor.ExtraLow && alternative <= bayesfactor.ExtraHigh {
		extra := s.Evidence.Extras[alternative-bayesfactor.ExtraLow]
		// The subject's own scale stretches towards the population, so the lesser expectation is used.
		background := s.Model.ComputeCellProbabilities(s.Histogram.Edges, nil)
		for cell, probability := range probabilities {
			background[cell] = min(background[cell], probability)
		}
		cells, found := s.findRange(background, func(cells cellRange) bool {
			const radius = 3 // in the population's SDs
			edges := s.Histogram.Edges
			return edges[cells.end-1] <= extra.Mean+radius*extra.SD &&
				edges[cells.start+1] >= extra.Mean-radius*extra.SD &&
				cells.observed > constants.PopulationExcessRatio*cells.expected
		})
		values := s.selectValues(cells)
		if found && values.N > 0 && values.N < s.Values.N/2 {
			return s.describePopulation(values), true
		}
	}
	cells, found := s.findRange(probabilities, func(cells cellRange) bool {
		return effects != nil || s.Sign*s.getSide(cells)*(cells.observed-cells.expected) >= 0
	})
	if !found || cells.end-cells.start == len(probabilities) {
		return Explanation{}, false
	}
	return s.describeShare(cells, alternative, effects != nil), false
}

func (s *Subject) describePopulation(values *preprocess.Data) Explanation {
	center := values.ComputeSampleQuantiles([]float64{0.5})[0]
	explanation, position := Explanation{Facet: Shape}, ""
	explanation.From, explanation.To = values.GetFiniteRange()
	switch {
	case s.computeShareBeyond(explanation.From, -1) <= values.N/s.Values.N/2 && center.Value < s.Quantiles[histogram.Median].Value:
		explanation.Facet, position = LowerTail, ", below the rest"
	case s.computeShareBeyond(explanation.To, 1) <= values.N/s.Values.N/2 && center.Value > s.Quantiles[histogram.Median].Value:
		explanation.Facet, position = UpperTail, ", above the rest"
	}
	switch count := math.Round(values.N); {
	case count <= 1:
		explanation.Reason = fmt.Sprintf("a value near %s%s", s.formatQuantile(center), position)
	case count < constants.MinValueCount:
		explanation.Reason = fmt.Sprintf("%.0f values near %s%s", count, s.formatQuantile(center), position)
	default:
		explanation.Reason = fmt.Sprintf("a second population near %s, about %s of values%s",
			s.formatQuantile(center), formatPercent(values.N/s.Values.N), position)
	}
	return explanation
}

// computeShareBeyond returns the share of values above limit if sign is 1, or below it if sign is −1.
func (s *Subject) computeShareBeyond(limit, sign float64) (share float64) {
	for _, interval := range s.Values.Intervals {
		if sign*(preprocess.GetMidpoint(interval)-limit) > 0 {
			share += interval.Count / s.Values.N
		}
	}
	return share
}

// getEdge returns a cell edge in the data's units. An infinite one is replaced by the outermost value.
func (s *Subject) getEdge(index int) float64 {
	z := s.Histogram.Edges[index]
	least, greatest := s.Values.GetFiniteRange()
	switch {
	case math.IsInf(z, -1):
		return min(least, s.getEdge(1))
	case math.IsInf(z, 1):
		return max(greatest, s.getEdge(index-1))
	}
	return max(-density.MaxValue, min(s.Frame.Transform.ApplyInverse(z), density.MaxValue))
}

func (s *Subject) describeShare(cells cellRange, alternative bayesfactor.Alternative, isAligned bool) Explanation {
	explanation := Explanation{Facet: Shape, From: s.getEdge(cells.start), To: s.getEdge(cells.end)}
	values := s.selectValues(cells)
	if cells.observed > cells.expected && values.N > 0 {
		least, greatest := values.GetFiniteRange() // an excess is bounded by the subject's own values
		if least < greatest {
			explanation.From, explanation.To = least, greatest
		}
	}
	lead := "a different shape"
	side := s.getSide(cells)
	if alternative == bayesfactor.Split {
		lead = "split in two"
	} else if !isAligned && side != 0 {
		lead = map[bool]string{true: "more", false: "fewer"}[cells.observed > cells.expected] +
			map[bool]string{true: " high values", false: " low values"}[side > 0]
	}
	bounds := fmt.Sprintf("between %s and %s", s.formatValue(explanation.From), s.formatValue(explanation.To))
	if cells.start == 0 {
		bounds = "below " + s.formatValue(s.getEdge(cells.end))
	} else if cells.end == len(s.Histogram.Counts) {
		bounds = "above " + s.formatValue(s.getEdge(cells.start))
	}
	share := formatPercent(cells.observed)
	if cells.observed == 0 {
		share = "none"
	}
	explanation.Reason = fmt.Sprintf(
		"%s: %s of the values %s, against %s expected",
		lead,
		share,
		bounds,
		formatPercent(cells.expected),
	)
	return explanation
}

// describeCensoring describes an excess of censored values, if that is the extra population or most of
// the divergence from the references. Their location is unknown, so no other reason may quote it.
func (s *Subject) describeCensoring(alternative bayesfactor.Alternative) (Explanation, bool) {
	counts, n := s.Histogram.Counts, s.Histogram.N
	probabilities := s.Model.ComputeCellProbabilities(s.Histogram.Edges, nil)
	divergence := -float64(len(counts)) / (4 * n) // over all cells, less what sampling noise adds
	for cell, count := range counts {
		if count > 0 {
			divergence += count / n * math.Log(count/n/probabilities[cell])
		}
	}
	for side, cell := range [2]int{0, len(counts) - 1} {
		sign, interval := float64(2*side-1), s.Values.Intervals[side*(len(s.Values.Intervals)-1)]
		limit, share := preprocess.GetMidpoint(interval), counts[cell]/n
		isCensored := math.IsInf([2]float64{interval.Lower, interval.Upper}[side], 0) ||
			side == 0 && interval.Upper == 0 && s.isZeroPile(0)
		if !isCensored || s.Sign*sign < 0 || share <= probabilities[cell] {
			continue
		}
		isExtra := false
		if alternative >= bayesfactor.ExtraLow && alternative <= bayesfactor.ExtraHigh {
			extra := s.Evidence.Extras[alternative-bayesfactor.ExtraLow]
			isExtra = sign*(extra.Mean-s.Histogram.Known[side]) > -extra.SD
		}
		if !isExtra && computeDivergence(share, probabilities[cell]) <= divergence/2 {
			continue
		}
		bound := [2]string{"or below ", "or above "}[side] + s.formatValue(limit)
		if side == 0 && s.isZeroPile(limit) {
			bound = "0"
		}
		reason := fmt.Sprintf(
			"%s of values at %s, against %s",
			formatPercent(share),
			bound,
			formatPercent(probabilities[cell]),
		)
		// The range extends one within-subject SD past the limit, so that a figure can shade it.
		end := s.Frame.Transform.ApplyInverse(s.Frame.Transform.ApplyForward(limit) + sign*s.Frame.WithinSubjectSD)
		end = max(-density.MaxValue, min(end, density.MaxValue))
		return Explanation{reason, [2]Facet{LowerTail, UpperTail}[side], min(limit, end), max(limit, end)}, true
	}
	return Explanation{}, false
}
