package outlier

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/outlier/bayesfactor"
	"github.com/dirigo/dirigo/internal/outlier/calibration"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/outlier/mixedmodel"
	"github.com/dirigo/dirigo/internal/parallel"
)

// runForwardSearch fits the mixed model and calibrates its Bayes factors. It starts from the most
// central third of the references, so that the model cannot learn what a minority shares, and then
// alternates fitting with reweighting. The references are sorted by rank.
func (d *Detector) runForwardSearch(ctx context.Context, references []*subject, threads int) error {
	if len(references) == 1 {
		references[0].modelWeight = 1
		d.Model = mixedmodel.Fit(
			[]*histogram.Histogram{references[0].histogram},
			[]float64{1},
			d.getBaselineFrame().WithinSubjectSD,
		)
		d.calibrateScores(nil)
		return nil
	}
	candidates, others := sampleCandidates(references)
	selectCentralSubset(candidates)
	if err := d.fitWeightedModel(ctx, candidates, threads); err != nil {
		return err
	}
	err := parallel.RunTasks(ctx, threads, len(others), func(_, i int) error {
		others[i].heldOutModel = d.Model
		others[i].evidence = bayesfactor.Compute(d.Model, others[i].histogram)
		return nil
	})
	if err == nil {
		d.calibrateScores(references)
	}
	return err
}

// fitWeightedModel iterates the references' weights, and leaves their cross-validated evidence. In a large
// cohort one reference hardly changes the model, so only the last fit is cross-validated.
func (d *Detector) fitWeightedModel(ctx context.Context, references []*subject, threads int) error {
	foldCount := constants.FoldCount
	if len(references) > constants.LargeCohortSize {
		foldCount = 0
	}
	weights := computeTrainingWeights(references)
	for range constants.MaxTrainingRounds {
		if err := d.crossValidate(ctx, references, weights, foldCount, threads); err != nil {
			return err
		}
		reweightByScore(references)
		previous := weights
		weights = computeTrainingWeights(references)
		// The model depends on the weights through sums, so the change is relative to their size.
		tolerance := constants.TrainingWeightTolerance
		if foldCount == 0 {
			tolerance = constants.LargeCohortWeightTolerance
		}
		if floats.Distance(weights, previous, 1) <= tolerance*floats.Sum(weights) {
			break
		}
	}
	if foldCount > 0 {
		return nil
	}
	return d.crossValidate(ctx, references, weights, constants.LargeCohortFoldCount, threads)
}

// sampleCandidates returns a systematic sample of the ranks for fitting the model, and the rest.
func sampleCandidates(references []*subject) (candidates, others []*subject) {
	rankCount := references[len(references)-1].rank + 1
	for _, s := range references {
		if (s.rank*constants.MaxTrainingCount+rankCount/2)%rankCount < constants.MaxTrainingCount {
			candidates = append(candidates, s)
		} else {
			others = append(others, s)
		}
	}
	return candidates, others
}

// computeTrainingWeights returns each reference's least weight in any test. If no reference is
// ordinary in all of them, it returns the model weights.
func computeTrainingWeights(references []*subject) []float64 {
	weights, modelWeights := make([]float64, len(references)), make([]float64, len(references))
	for i, s := range references {
		weights[i], modelWeights[i] = min(s.modelWeight, slices.Min(s.summaryWeights[:])), s.modelWeight
	}
	if floats.Sum(weights) < constants.MinReferenceCount {
		return modelWeights
	}
	return weights
}

// reweightByScore sets each reference's model weight from its highest score, relative to the median
// reference's if that is positive. It is stricter than the calibration, since a model that has learned
// an outlier masks the others like it, and one that has missed an ordinary subject loses little.
func reweightByScore(references []*subject) {
	maxima := make([]float64, len(references))
	for i, s := range references {
		scores := computeScores(s.evidence, Either)
		maxima[i] = slices.Max(scores.Values[:])
	}
	median, _ := histogram.ComputeMedianAndMAD(maxima)
	for i, s := range references {
		s.modelWeight = calibration.ComputeRamp(
			maxima[i]-max(median, 0),
			constants.FullWeightScore,
			constants.ZeroWeightScore,
		)
	}
}

// calibrateScores sets the null distributions of the scores, and the references' parts in them.
func (d *Detector) calibrateScores(references []*subject) {
	scores := make([]calibration.Scores, len(references))
	weights := make([]float64, len(references))
	for i, s := range references {
		scores[i], weights[i] = computeScores(s.evidence, Either), 1
		for index := range summaryCount {
			p := d.Summaries[index].Null.Locate(s.summaries[index], s.summaryWeights[index]).GetPValue()
			weights[i] = min(
				weights[i],
				calibration.ComputeRamp(
					math.Log(p),
					math.Log(constants.FullWeightSummaryPValue),
					math.Log(constants.ZeroWeightSummaryPValue),
				),
			)
		}
	}
	var memberships []calibration.Membership
	d.Strata, memberships = calibration.FitStrata(scores, weights, d.Model.GetEffectiveCount)
	for i, s := range references {
		s.membership = memberships[i]
	}
}

// crossValidate fits the detector's model to the weighted references, and sets each one's evidence
// from a model that was fitted without it. Folds are assigned in turn by rank. With a foldCount of 0,
// all evidence is from the full model.
func (d *Detector) crossValidate(
	ctx context.Context,
	references []*subject,
	weights []float64,
	foldCount, threads int,
) error {
	// Fold 0 holds the references without weight, so its model is the full one.
	folds, distinctCount, lastRank := make([]int, len(references)), 0, -1
	for i, s := range references {
		if weights[i] == 0 || foldCount == 0 {
			continue
		}
		if s.rank != lastRank {
			distinctCount, lastRank = distinctCount+1, s.rank
		}
		folds[i] = 1 + (distinctCount-1)%foldCount
	}
	if distinctCount == 1 { // no fold can be left out
		clear(folds)
	}
	models := make([]*mixedmodel.Model, slices.Max(folds)+1)
	err := parallel.RunTasks(ctx, threads, len(models), func(_, fold int) error {
		var histograms []*histogram.Histogram
		var foldWeights []float64
		for i, s := range references {
			if weights[i] > 0 && (fold == 0 || folds[i] != fold) {
				histograms, foldWeights = append(histograms, s.histogram), append(foldWeights, weights[i])
			}
		}
		models[fold] = mixedmodel.Fit(histograms, foldWeights, d.getBaselineFrame().WithinSubjectSD)
		return nil
	})
	if err != nil {
		return err
	}
	d.Model = models[0]
	return parallel.RunTasks(ctx, threads, len(references), func(_, i int) error {
		references[i].heldOutModel = models[folds[i]]
		references[i].evidence = bayesfactor.Compute(models[folds[i]], references[i].histogram)
		return nil
	})
}
