package explain

import (
	"fmt"

	"github.com/dirigo/dirigo/internal/outlier/bayesfactor"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/outlier/mixedmodel"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// A Facet is the aspect of a distribution in which a subject differs most.
type Facet string

// The facets.
const (
	Location  Facet = "location"
	Spread    Facet = "spread"
	Shape     Facet = "shape"
	LowerTail Facet = "lower tail"
	UpperTail Facet = "upper tail"
)

// An Explanation describes one difference.
type Explanation struct {
	Reason   string
	Facet    Facet
	From, To float64 // the finite range of values that differs
}

// A Subject is what an explanation is computed from.
type Subject struct {
	Frame     *preprocess.Preprocessor
	Quantiles *Quantiles
	// The fields below are needed only by Explain.
	Values    *preprocess.Data // in the data's units
	Histogram *histogram.Histogram
	Evidence  *bayesfactor.Evidence
	Model     *mixedmodel.Model
	Reference *Reference
	Sign      float64 // 1 if only higher values count, −1 if only lower ones, and 0 for both
}

// DescribeNeutrally returns the description of a subject in which no difference was shown.
func (s *Subject) DescribeNeutrally() Explanation {
	return s.newLocationExplanation(
		"no difference shown; sample median " + s.formatQuantile(s.Quantiles[histogram.Median]),
	)
}

// DescribeWithRange is like DescribeNeutrally, and adds the range of the references' medians at the covariates.
func (s *Subject) DescribeWithRange(covariates string) Explanation {
	return s.newLocationExplanation("no difference shown; " + s.describeLocation().Reason + ", for " + covariates)
}

// DescribeAlone returns the description of a subject that has no reference.
func (s *Subject) DescribeAlone() Explanation {
	return s.newLocationExplanation(
		fmt.Sprintf("sample median %s; no other subject has enough values to compare it with",
			s.formatQuantile(s.Quantiles[histogram.Median])),
	)
}

func (s *Subject) newLocationExplanation(reason string) Explanation {
	return Explanation{
		reason,
		Location,
		s.Quantiles[histogram.LowerQuartile].Value,
		s.Quantiles[histogram.UpperQuartile].Value,
	}
}

// Explain describes the difference that the alternative points to, if the values bear it out, and
// otherwise the range of values whose share is furthest from the expected one.
func (s *Subject) Explain(alternative bayesfactor.Alternative) Explanation {
	median, medianRange := s.Quantiles[histogram.Median].Value, s.Reference.MedianRange
	// The distances by which the median lies above and below the references' range.
	above, below := median-medianRange[1].Value, medianRange[0].Value-median
	if s.Sign > 0 {
		below = 0
	} else if s.Sign < 0 {
		above = 0
	}
	isMedianDistant := max(
		above,
		below,
	) > (medianRange[1].Value-medianRange[0].Value+s.Reference.Quantiles.getInterdecileRange()/2)/4
	ratio := s.computeSpreadRatio()
	isSpreadDistant := max(ratio, 1/ratio) > constants.ReportedSpreadRatio
	isExtra := alternative >= bayesfactor.ExtraLow && alternative <= bayesfactor.ExtraHigh

	detail, isLocal := s.describeCensoring(alternative)
	switch {
	case isLocal:
	case alternative == bayesfactor.ShiftUp && above > 0, alternative == bayesfactor.ShiftDown && below > 0:
		detail, isMedianDistant = Explanation{}, true
	case alternative == bayesfactor.Wider && ratio > 1, alternative == bayesfactor.Narrower && ratio < 1,
		isSpreadDistant && !isExtra && alternative != bayesfactor.Split:
		detail = s.describeSpread()
	default:
		detail, isLocal = s.describeRange(alternative)
	}
	if !isMedianDistant && detail.Reason != "" {
		return detail
	}
	// A median far outside the references' range comes first, whatever else differs.
	explanation := s.describeLocation()
	if isLocal {
		explanation.Reason += "; " + detail.Reason
	} else if isSpreadDistant {
		explanation.Reason += "; " + s.describeSpread().Reason
	}
	return explanation
}

// computeSpreadRatio returns the subject's interdecile range over the references'. Of that ratio in the
// data's units and on the working scale it takes the one nearer 1, since a shift alone changes one of them.
func (s *Subject) computeSpreadRatio() float64 {
	own, expected := s.Quantiles, &s.Reference.Quantiles
	if own.hasCensoredSpread() || expected.hasCensoredSpread() {
		return 1
	}
	const offset = histogram.Epsilon // keeps the ratio of two zero ranges at 1
	ratio := (s.Histogram.Quantiles.GetSpread() + offset) / (s.Model.Summary.Quantiles.GetSpread() + offset)
	switch unitRatio := own.getInterdecileRange() / expected.getInterdecileRange(); {
	case ratio > 1 && unitRatio > 1:
		return min(ratio, unitRatio)
	case ratio < 1 && unitRatio < 1:
		return max(ratio, unitRatio)
	}
	return 1
}

func (s *Subject) describeLocation() Explanation {
	reason := fmt.Sprintf("sample median %s against %s",
		s.formatQuantile(s.Quantiles[histogram.Median]), s.formatQuantile(s.Reference.Quantiles[histogram.Median]))
	lower, upper := s.formatQuantile(s.Reference.MedianRange[0]), s.formatQuantile(s.Reference.MedianRange[1])
	if lower != upper {
		reason += fmt.Sprintf(" (reference %s to %s)", lower, upper)
	}
	return s.newLocationExplanation(reason)
}

func (s *Subject) describeSpread() Explanation {
	comparison := "wider"
	if s.Quantiles.getInterdecileRange() < s.Reference.Quantiles.getInterdecileRange() {
		comparison = "narrower"
	}
	formatDeciles := func(q *Quantiles) string {
		return s.formatQuantile(q[histogram.LowerDecile]) + " to " + s.formatQuantile(q[histogram.UpperDecile])
	}
	reason := fmt.Sprintf("%s spread: 80%% of values from %s, against %s",
		comparison, formatDeciles(s.Quantiles), formatDeciles(&s.Reference.Quantiles))
	return Explanation{
		reason,
		Spread,
		s.Quantiles[histogram.LowerDecile].Value,
		s.Quantiles[histogram.UpperDecile].Value,
	}
}
