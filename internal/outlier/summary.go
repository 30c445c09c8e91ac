package outlier

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/bayesfactor"
	"github.com/dirigo/dirigo/internal/outlier/calibration"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// The indices of the summary statistics.
const (
	LocationIndex = iota
	SpreadIndex
	summaryCount
)

// A summaryTest compares an L-statistic, Σ coefficient × quantile(level), with the references'.
type summaryTest struct {
	Levels       []float64                `json:"levels"`
	Coefficients []float64                `json:"coefficients"`
	Null         *calibration.StudentNull `json:"null"` // nil if the test is omitted
}

// newSummaryTests returns the tests of a trimmed mean and of a trimmed L-scale, which is scaled to
// estimate a normal's SD.
func newSummaryTests() (tests [summaryCount]summaryTest) {
	location, spread, normalScale := &tests[LocationIndex], &tests[SpreadIndex], 0.0
	for k := range constants.SummaryLevelCount {
		// A level is offset from the round one, so that it does not fall between two values of a sample.
		level := (float64(k) + 0.5001) / constants.SummaryLevelCount
		if min(level, 1-level) > constants.LocationTrim {
			location.Levels, location.Coefficients = append(location.Levels, level), append(location.Coefficients, 1)
		}
		if min(level, 1-level) > constants.SpreadTrim {
			coefficient := float64(2*k + 1 - constants.SummaryLevelCount)
			spread.Levels, spread.Coefficients = append(spread.Levels, level), append(spread.Coefficients, coefficient)
			normalScale += coefficient * distuv.UnitNormal.Quantile(level)
		}
	}
	floats.Scale(1/floats.Sum(location.Coefficients), location.Coefficients)
	floats.Scale(1/normalScale, spread.Coefficients)
	return tests
}

func (test *summaryTest) computeStatistic(getQuantile func(level float64) float64) (sum float64) {
	for k, level := range test.Levels {
		sum += test.Coefficients[k] * getQuantile(level)
	}
	return sum
}

// computeSummaries returns the location in the data's units, and the spread on the working scale. data
// is the sample on the working scale, and values the sample in the data's units.
func (d *Detector) computeSummaries(data, values *preprocess.Data) [summaryCount]calibration.Observation {
	frame := d.getBaselineFrame()
	location := frame.Transform.ApplyInverse(d.Summaries[LocationIndex].computeStatistic(data.ComputeQuantile))
	if frame.Transform.Scale == density.Log && preprocess.GetMidpoint(values.Intervals[0]) < 0 {
		// The log scale censors a new subject's negative values, but the location must follow them.
		location += d.Summaries[LocationIndex].computeStatistic(
			func(level float64) float64 { return min(values.ComputeQuantile(level), 0) },
		)
	}
	spread := max(
		d.Summaries[SpreadIndex].computeStatistic(data.ComputeQuantile),
		0,
	) + constants.SpreadOffset*frame.WithinSubjectSD
	n := min(data.N, constants.MaxSaturation)
	return [summaryCount]calibration.Observation{
		{Value: max(-density.MaxValue, min(location, density.MaxValue)), N: n},
		{Value: spread, N: n},
	}
}

// computeNoiseSDs returns the standard errors, times √n, of the summaries of a subject with the given
// location and spread.
func (d *Detector) computeNoiseSDs(location, spread float64) [summaryCount]float64 {
	frame := d.getBaselineFrame()
	const minSD = 1 / density.MaxValue // its square does not underflow
	locationSD := constants.LocationNoise * spread / frame.Transform.ComputeJacobian(
		max(location, frame.Transform.ApplyInverse(-histogram.Unbounded)),
	)
	if !(locationSD < density.MaxValue) {
		locationSD = density.MaxValue
	}
	return [summaryCount]float64{max(locationSD, minSD), constants.SpreadNoise * spread}
}

// collectSummaries returns one summary of every subject.
func collectSummaries(subjects []*subject, index int) (observations []calibration.Observation, values []float64) {
	for _, s := range subjects {
		observations, values = append(observations, s.summaries[index]), append(values, s.summaries[index].Value)
	}
	return observations, values
}

// fitSummaryTests sets the null distributions of the summary tests, and the references' weights in them.
func (d *Detector) fitSummaryTests(references []*subject) {
	tiedCount := 0.0
	for _, s := range references {
		s.summaryWeights = [summaryCount]float64{1, 1}
		if s.histogram.Quantiles[histogram.UpperQuartile]-s.histogram.Quantiles[histogram.LowerQuartile] < histogram.Epsilon {
			tiedCount++
		}
	}
	if len(references) < constants.MinReferenceCount || tiedCount >= constants.MaxTiedShare*float64(len(references)) {
		return
	}
	var medians [summaryCount]float64
	for index := range summaryCount {
		_, values := collectSummaries(references, index)
		medians[index], _ = histogram.ComputeMedianAndMAD(values)
	}
	for index, noiseSD := range d.computeNoiseSDs(medians[LocationIndex], medians[SpreadIndex]) {
		observations, _ := collectSummaries(references, index)
		null, weights := calibration.FitStudentNull(observations, noiseSD)
		if null.Validate() != nil { // the sums overflowed
			continue
		}
		d.Summaries[index].Null = null
		for i, s := range references {
			s.summaryWeights[index] = weights[i]
		}
	}
}

// getSummaryPValue returns a summary test's p-value in a direction. A change of spread counts on the
// side where it moves an outer decile.
func getSummaryPValue(
	index int,
	position calibration.Position,
	evidence *bayesfactor.Evidence,
	direction Direction,
) float64 {
	switch {
	case index == LocationIndex && direction == Higher:
		return position.PUpper
	case index == LocationIndex && direction == Lower:
		return position.PLower
	case index == SpreadIndex && !direction.includesAlternative(evidence, bayesfactor.Wider):
		return 1
	}
	return position.GetPValue()
}

// getSummaryAlternative returns the alternative that a summary statistic's position points to.
func getSummaryAlternative(index int, position calibration.Position) bayesfactor.Alternative {
	alternatives := [summaryCount][2]bayesfactor.Alternative{
		{bayesfactor.ShiftDown, bayesfactor.ShiftUp}, {bayesfactor.Narrower, bayesfactor.Wider},
	}
	if position.Z > 0 {
		return alternatives[index][1]
	}
	return alternatives[index][0]
}

func (test *summaryTest) validateParameters() error {
	isInvalidLevel := func(level float64) bool { return level <= 0 || level >= 1 }
	isInvalidCoefficient := func(coefficient float64) bool { return math.Abs(coefficient) > 1 }
	if len(test.Levels) == 0 || len(test.Levels) != len(test.Coefficients) ||
		slices.ContainsFunc(
			test.Levels,
			isInvalidLevel,
		) || slices.ContainsFunc(test.Coefficients, isInvalidCoefficient) {
		return errors.New("levels or coefficients has the wrong length or is out of range")
	}
	return test.Null.Validate()
}
