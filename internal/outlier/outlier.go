// Package outlier tests whether a subject's distribution comes from the references' population.
//
// Six tests are combined into one p-value. Two compare the subject's location and spread with the
// references' (summary.go). Four use Bayes factors against a mixed model of how ordinary subjects vary
// (packages mixedmodel and bayesfactor), one for each family of alternatives. Each test is calibrated
// on the references by itself (package calibration), and package explain words the result. Package
// constants holds every constant of the rule.
//
// Nothing is random: a result depends on the values alone, and not on the subjects' names or order.
package outlier

import (
	"fmt"
	"math"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/bayesfactor"
	"github.com/dirigo/dirigo/internal/outlier/calibration"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/explain"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/outlier/mixedmodel"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// A Direction says which departures count. It is the sign of their differences.
type Direction float64

// The directions.
const (
	Either Direction = 0
	Higher Direction = 1
	Lower  Direction = -1
)

// Criteria say which departures are of interest. The zero value explains none.
type Criteria struct {
	Direction Direction
	// Level is the greatest p-value at which a subject can be flagged, and so needs an explanation.
	Level float64
	// MinEffect is how far some quantile must be from the references': as a fraction of theirs if
	// IsEffectRelative, and otherwise in the data's units.
	MinEffect        float64
	IsEffectRelative bool
}

// A Result is the test of one subject.
type Result struct {
	PValue float64 // NaN for fewer than constants.MinValueCount values
	// Finding describes the chief difference if PValue is at most the level, and otherwise equals
	// Neutral, which claims no difference.
	Finding, Neutral explain.Explanation
	// Z and Centile give the location and then the spread among the references. NaN means undefined.
	Z, Centile     [summaryCount]float64
	BelowMinEffect bool
	// Inconclusive says that there were so few references that even a large difference can have a large
	// PValue. A small PValue still holds.
	Inconclusive bool
	Alignment    *Alignment // nil without covariates
}

// A Detector tests subjects against references. It is safe for concurrent use.
type Detector struct{ parameters }

// parameters are a detector as it is saved. They hold none of the references' values.
type parameters struct {
	Frame *preprocess.Preprocessor `json:"frame"`
	Ends  histogram.Ends           `json:"ends"`
	// The fields below are empty if no reference had enough values.
	Model       *mixedmodel.Model         `json:"model"`
	Strata      calibration.Strata        `json:"strata"`
	Summaries   [summaryCount]summaryTest `json:"summaries"`
	Reference   explain.Reference         `json:"reference"`
	MedianCount float64                   `json:"median_n"`
	Adjustment  *adjustment               `json:"adjustment,omitempty"` // nil without covariates
	UnitCount   int                       `json:"unit_count,omitzero"`  // of the references, if they were grouped into units
}

// GetMedianCount returns the references' median number of values.
func (d *Detector) GetMedianCount() float64 { return d.MedianCount }

// A subject is one sample in the forms that the tests use.
type subject struct {
	sample    *density.Sample
	frame     *preprocess.Preprocessor // the working scale of histogram
	alignment *Alignment               // nil without covariates
	histogram *histogram.Histogram
	quantiles explain.Quantiles
	summaries [summaryCount]calibration.Observation
	evidence  *bayesfactor.Evidence // from a model that was fitted without this subject
	rank      int                   // of a reference in an order that depends on the values alone; equal samples share one
	// A reference's parts in the model and in the null distributions; they are zero for a new subject.
	heldOutModel   *mixedmodel.Model // fitted without it; nil for the only reference
	modelWeight    float64
	membership     calibration.Membership
	summaryWeights [summaryCount]float64
}

func hasEnoughValues(data *preprocess.Data) bool {
	return data.N >= constants.MinValueCount && len(data.Intervals) > 0
}

// newSubject returns a subject without its evidence.
func (d *Detector) newSubject(m *preparedMember) *subject {
	s := &subject{sample: m.Sample, frame: d.Frame, alignment: m.alignment}
	if m.alignment != nil {
		s.frame = m.alignment.frame
	}
	values := s.frame.ReadValues(m.Sample)
	s.histogram, s.quantiles = histogram.New(s.frame, d.Ends, m.data), explain.ComputeQuantiles(values)
	s.summaries = d.computeSummaries(m.data, values)
	return s
}

// getBaselineQuantiles returns the quantiles that the subject would have at the references' average covariates.
func (s *subject) getBaselineQuantiles() *explain.Quantiles {
	quantiles := s.quantiles
	for level := 0; s.alignment != nil && level < len(quantiles); level++ {
		quantiles[level].Value = s.alignment.ConvertToBaseline(quantiles[level].Value)
	}
	return &quantiles
}

// Test tests a new subject against a detector that has no covariates.
func (d *Detector) Test(sample *density.Sample, criteria Criteria) Result {
	member := Member{Subject: density.Subject{Sample: sample}}
	return d.testMember(&preparedMember{Member: member, data: d.Frame.ReadSample(sample)}, nil, criteria)
}

// testMember tests a subject that was not fitted. If replicate is not nil, that reference is left out.
func (d *Detector) testMember(m *preparedMember, replicate *subject, criteria Criteria) Result {
	switch {
	case !hasEnoughValues(m.data):
		return newUntestedResult(m.data)
	case !m.isTestable():
		return newUncoveredResult(m.alignment)
	}
	s := d.newSubject(m)
	if replicate == nil {
		replicate = &subject{summaries: s.summaries, heldOutModel: d.Model} // it has no weight
	}
	if replicate.heldOutModel == nil {
		return newAloneResult(s)
	}
	s.evidence = bayesfactor.Compute(replicate.heldOutModel, s.histogram)
	result := d.testSubject(s, replicate, criteria)
	result.Inconclusive = result.Inconclusive || d.Model.SubjectCount < constants.MinReferenceCount
	return result
}

func newResult(pValue float64, explanation explain.Explanation) Result {
	undefined := [summaryCount]float64{math.NaN(), math.NaN()}
	return Result{PValue: pValue, Finding: explanation, Neutral: explanation, Z: undefined, Centile: undefined}
}

func newUntestedResult(data *preprocess.Data) Result {
	reason := "no values"
	if data.N > 0 {
		reason = fmt.Sprintf("a verdict needs %d values; this has %.3g", constants.MinValueCount, data.N)
	}
	return newResult(math.NaN(), explain.Explanation{Reason: reason, From: math.NaN(), To: math.NaN()})
}

// newAloneResult returns the result of a subject that has no reference.
func newAloneResult(s *subject) Result {
	result := newResult(1, (&explain.Subject{Frame: s.frame, Quantiles: &s.quantiles}).DescribeAlone())
	result.Inconclusive, result.Alignment = true, s.alignment
	return result
}
