package outlier

import (
	"errors"
	"fmt"
	"math"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/covariate"
	"github.com/dirigo/dirigo/internal/outlier/explain"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// An adjustment gives each subject a working scale of its own, shifted and stretched so that references with its
// covariates lie where references with average covariates lie on Baseline. The rest of the test is unchanged.
type adjustment struct {
	Regression *covariate.Model         `json:"regression"`
	Baseline   *preprocess.Preprocessor `json:"baseline"`
	// The references' median location and spread, on the detector's Frame without its compression of the tails.
	Location float64 `json:"location"`
	Spread   float64 `json:"spread"`
}

// An Alignment relates one subject's values to the baseline.
type Alignment struct {
	covariate.Prediction
	// Medians are the 2.5%, 50% and 97.5% points of the medians of references with the subject's covariates. They are
	// NaN until the subject is tested.
	Medians [3]float64

	baseline preprocess.Transform
	expected preprocess.Transform // removes the predicted location and spread
	// frame also scales the subject's residuals to the references' SDs, so that an uncertain prediction raises no
	// false alarms.
	frame *preprocess.Preprocessor
}

// ConvertToBaseline returns the value that corresponds to x at the references' average covariates.
func (a *Alignment) ConvertToBaseline(x float64) float64 {
	return clampValue(a.baseline.ApplyInverse(a.frame.Transform.ApplyForward(x)))
}

func clampValue(x float64) float64 { return max(-density.MaxValue, min(x, density.MaxValue)) }

// GetCovariates returns the terms for which the detector adjusts.
func (d *Detector) GetCovariates() []covariate.Term {
	if d.Adjustment == nil {
		return nil
	}
	return d.Adjustment.Regression.Terms
}

// getBaselineFrame returns the frame of the model, the summaries and the reference quantiles.
func (d *Detector) getBaselineFrame() *preprocess.Preprocessor {
	if d.Adjustment == nil {
		return d.Frame
	}
	return d.Adjustment.Baseline
}

// newSampleFrame returns a copy of frame that censors the sample's own lower pile, since a gain moves a pile.
func newSampleFrame(frame *preprocess.Preprocessor, sample *density.Sample) *preprocess.Preprocessor {
	own := *frame
	pile := density.Survey([]density.Subject{{Sample: sample}})[0].Below
	if frame.PileBelow != nil && pile.Count > 0 {
		own.PileBelow = &pile.Value
	}
	return &own
}

// newRow returns a subject's row of the regression, with its location and log spread not yet centered.
func (d *Detector) newRow(member Member, data *preprocess.Data) covariate.Row {
	row := covariate.Row{Attributes: member.Attributes, Unit: member.Unit, Noises: [...]float64{1, 1}}
	if !hasEnoughValues(data) {
		return row
	}
	const stretch = 1e9 // keeps every value within the part of the working scale that is not compressed
	wide := d.Frame.Transform
	wide.Spread *= stretch
	getQuantile := func(level float64) float64 {
		return stretch * wide.ApplyForward(clampValue(d.Frame.Transform.ApplyInverse(data.ComputeQuantile(level))))
	}
	spread := max(
		d.Summaries[SpreadIndex].computeStatistic(getQuantile),
		0,
	) + constants.SpreadOffset*d.Frame.WithinSubjectSD
	n := min(data.N, constants.MaxSaturation)
	row.Responses = [...]float64{d.Summaries[LocationIndex].computeStatistic(getQuantile), math.Log(spread)}
	locationNoise := constants.LocationNoise * d.Frame.WithinSubjectSD
	row.Noises[covariate.Location] = locationNoise * locationNoise / n
	row.Noises[covariate.LogSpread] = constants.SpreadNoise * constants.SpreadNoise / n
	row.IsReference = member.IsReference && math.Abs(row.Responses[0]+row.Responses[1]) < math.Inf(1)
	return row
}

func (a *adjustment) centerRows(rows []covariate.Row) {
	for i := range rows {
		rows[i].Responses[covariate.Location] -= a.Location
		rows[i].Responses[covariate.LogSpread] -= math.Log(a.Spread)
	}
}

// fitAdjustment sets d.Adjustment from the references among rows, and returns every row's prediction.
func (d *Detector) fitAdjustment(terms []string, rows []covariate.Row) ([]covariate.Prediction, error) {
	var locations, logSpreads []float64
	for _, row := range rows {
		if row.IsReference {
			locations = append(locations, row.Responses[covariate.Location])
			logSpreads = append(logSpreads, row.Responses[covariate.LogSpread])
		}
	}
	if len(locations) == 0 {
		return nil, fmt.Errorf("no reference has the %d values that an adjustment needs", constants.MinValueCount)
	}
	a := &adjustment{
		Location: preprocess.ComputeUpperMedian(locations),
		Spread:   math.Exp(preprocess.ComputeUpperMedian(logSpreads)),
	}
	a.centerRows(rows)
	regression, predictions, err := covariate.Fit(terms, rows)
	if err != nil {
		return nil, err
	}
	// The baseline is standardized by the pooled SD that remains after the adjustment.
	baseline := *d.Frame
	pooledSD := min(math.Hypot(max(a.Spread, baseline.WithinSubjectSD), regression.GetLocationSD()), 1)
	baseline.Transform.Center += a.Location * baseline.Transform.Spread
	baseline.Transform.Spread *= pooledSD
	baseline.WithinSubjectSD /= pooledSD
	a.Regression, a.Baseline, d.Adjustment = regression, &baseline, a
	return predictions, nil
}

// newAlignment returns the alignment of a sample with a centered row.
func (d *Detector) newAlignment(sample *density.Sample, row covariate.Row, prediction covariate.Prediction) *Alignment {
	baseline := d.Adjustment.Baseline
	a := &Alignment{Prediction: prediction, baseline: baseline.Transform, expected: baseline.Transform, frame: baseline}
	a.Medians = [3]float64{math.NaN(), math.NaN(), math.NaN()}
	if !prediction.IsDefined {
		return a
	}
	newTransform := func(location, logSpread float64) preprocess.Transform {
		t := baseline.Transform
		t.Center, t.Spread = t.Center+location*d.Frame.Transform.Spread, t.Spread*math.Exp(logSpread)
		return t
	}
	getResidual := func(k int) float64 { return (row.Responses[k] - prediction.Means[k]) / prediction.SDRatios[k] }
	logSpread := row.Responses[covariate.LogSpread] - getResidual(covariate.LogSpread)
	location := row.Responses[covariate.Location] - getResidual(covariate.Location)*math.Exp(logSpread)
	if !(math.Abs(location)+math.Exp(math.Abs(logSpread)) < density.MaxValue) {
		location, logSpread = prediction.Means[covariate.Location], prediction.Means[covariate.LogSpread]
	}
	a.expected = newTransform(prediction.Means[covariate.Location], prediction.Means[covariate.LogSpread])
	a.frame = newSampleFrame(baseline, sample)
	a.frame.Transform = newTransform(location, logSpread)
	return a
}

// convertReference returns the reference quantiles at the subject's covariates.
func (a *Alignment) convertReference(baseline explain.Reference) *explain.Reference {
	convertValue := func(x float64) float64 { return clampValue(a.expected.ApplyInverse(a.baseline.ApplyForward(x))) }
	reference := baseline
	for level, q := range baseline.Quantiles {
		reference.Quantiles[level].Value = convertValue(q.Value)
		deviation := baseline.Deviations[level]
		reference.Deviations[level] = (convertValue(q.Value+deviation) - convertValue(q.Value-deviation)) / 2
	}
	median := a.baseline.ApplyForward(baseline.Quantiles[histogram.Median].Value)
	widening := a.SDRatios[covariate.Location] / math.Exp(a.Means[covariate.LogSpread])
	for side, q := range baseline.MedianRange {
		z := a.baseline.ApplyForward(q.Value)
		if !math.IsInf(median, 0) {
			z = median + widening*(z-median)
		}
		reference.MedianRange[side].Value = clampValue(a.expected.ApplyInverse(z))
	}
	return &reference
}

func (a *adjustment) restoreModel() error {
	if a.Baseline == nil || a.Baseline.Validate() != nil || a.Spread <= 0 {
		return errors.New("baseline or spread is missing or out of range")
	}
	return a.Regression.Restore()
}
