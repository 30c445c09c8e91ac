package outlier

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/outlier/bayesfactor"
	"github.com/dirigo/dirigo/internal/outlier/calibration"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// A version1Stratum holds the references' scores over all alternatives together. Before the sum, each
// alternative's compressed log Bayes factor was divided by its temperature.
type version1Stratum struct {
	MinN         float64                               `json:"from_n"`
	Temperatures [bayesfactor.AlternativeCount]float64 `json:"temperatures"`
	Scores       []float64                             `json:"either"`
}

// migrateVersion1 derives what version 1 lacks. Its frame, ends and model are already decoded.
func (d *Detector) migrateVersion1(text []byte) error {
	var saved struct {
		Strata []version1Stratum `json:"calibration"`
	}
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	// Version 1 kept the references' median and deciles, so those serve as the summaries.
	const normalInterdecileRange = 2.563
	levels := histogram.Levels()
	d.Summaries = [summaryCount]summaryTest{{Levels: []float64{levels[histogram.Median]}, Coefficients: []float64{1}}, {
		Levels:       []float64{levels[histogram.LowerDecile], levels[histogram.UpperDecile]},
		Coefficients: []float64{-1 / normalInterdecileRange, 1 / normalInterdecileRange},
	}}
	if d.Model == nil {
		return nil
	}
	for _, stratum := range saved.Strata {
		d.Strata = append(d.Strata, stratum.convertToStratum())
	}
	d.MedianCount = d.Model.Ceiling / constants.CeilingRatio
	d.migrateReference()
	d.migrateSummaryNulls()
	return nil
}

// convertToStratum gives each family the joint scores. For references that follow the model, these have about the
// distribution of one family's. Where a temperature shows that they depart from it, the scores are
// restored to the most that this family could have had.
func (saved *version1Stratum) convertToStratum() calibration.Stratum {
	var priorSums calibration.PerFamily
	temperatures := calibration.PerFamily{1, 1, 1, 1}
	for alternative := range bayesfactor.AlternativeCount {
		family := getFamily(alternative)
		priorSums[family] += alternative.GetPrior()
		temperatures[family] = max(temperatures[family], saved.Temperatures[alternative])
	}
	stratum := calibration.Stratum{MinN: saved.MinN, GrossScore: constants.GrossScore}
	weights, maxima := slices.Repeat([]float64{1}, len(saved.Scores)), slices.Clone(saved.Scores)
	for family, temperature := range temperatures {
		scores := slices.Clone(saved.Scores)
		for i, score := range scores {
			if temperature > 1 {
				scores[i] = max(score, temperature*(score-math.Log(priorSums[family])))
				maxima[i] = max(maxima[i], scores[i])
			}
		}
		stratum.Families[family] = calibration.NewScoreNull(scores, weights)
	}
	stratum.Maxima = calibration.NewScoreNull(maxima, weights)
	return stratum
}

// migrateReference converts the model's quantiles from the working scale to the data's units.
func (d *Detector) migrateReference() {
	summary, transform := &d.Model.Summary, d.Frame.Transform
	convert := func(z float64) preprocess.Quantile {
		return preprocess.Quantile{
			Value:        transform.ApplyInverse(z),
			CensoredSide: map[int]int{0: -1, 1: 1}[summary.Known.GetSide(z)],
		}
	}
	for level, z := range summary.Quantiles {
		d.Reference.Quantiles[level] = convert(z)
		d.Reference.Deviations[level] = (transform.ApplyInverse(z+summary.Deviations[level]) - transform.ApplyInverse(z-summary.Deviations[level])) / 2
	}
	d.Reference.MedianRange = [2]preprocess.Quantile{convert(summary.MedianRange[0]), convert(summary.MedianRange[1])}
}

// migrateSummaryNulls builds the summary tests from robust estimates, which are about half as efficient
// as a mean and an SD. A positive statistic takes the log scale, which is the more cautious above it.
func (d *Detector) migrateSummaryNulls() {
	summary, count := &d.Model.Summary, float64(d.Model.SubjectCount+1)/2
	isTied := summary.Quantiles[histogram.UpperQuartile]-summary.Quantiles[histogram.LowerQuartile] < histogram.Epsilon
	if count < constants.MinReferenceCount || isTied {
		return
	}
	const normal95Range, medianNoiseRatio = 3.92, 1.25
	location, medianRange := d.Reference.Quantiles[histogram.Median].Value, d.Reference.MedianRange
	locationSD := max(
		d.Reference.Deviations[histogram.Median],
		(medianRange[1].Value-medianRange[0].Value)/normal95Range,
	)
	spread := summary.Quantiles.GetSpread() + constants.SpreadOffset*d.Frame.WithinSubjectSD
	noiseSDs := d.computeNoiseSDs(location, spread)
	locationPower := 1.0
	if medianRange[0].Value > locationSD {
		locationPower = 0
	}
	d.Summaries[LocationIndex].Null = calibration.NewStudentNull(
		location, locationSD, medianNoiseRatio*noiseSDs[LocationIndex], d.MedianCount, locationPower, count)
	spreadSD := math.Hypot(spread*d.Model.GetLogScaleSD(), noiseSDs[SpreadIndex]/math.Sqrt(d.MedianCount))
	d.Summaries[SpreadIndex].Null = calibration.NewStudentNull(
		spread,
		spreadSD,
		noiseSDs[SpreadIndex],
		d.MedianCount,
		0,
		count,
	)
}
