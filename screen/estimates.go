package screen

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/mcmc"
)

// ErrConstantReferences is wrapped by the error of a fit in which no fitted subject's values vary.
var ErrConstantReferences = errors.New("the references are constant")

// A referenceSet holds the subjects to fit, preprocessed once for the mixture and the outlier detector.
type referenceSet struct {
	subjects     []density.Subject
	data         []*preprocess.Data // of each subject, on the working scale
	preprocessor *preprocess.Preprocessor
}

// preprocessReferences preprocesses the subjects that opts.Reference selects, or all if it is nil.
func preprocessReferences(subjects []density.Subject, opts Options) (*referenceSet, error) {
	var references []density.Subject
	for _, s := range subjects {
		if opts.Reference == nil || opts.Reference(s) {
			references = append(references, s)
		}
	}
	if preprocess.AreConstant(references) {
		return nil, fmt.Errorf("%w: each subject to fit has only one distinct value; "+
			"check which columns identify the subjects and the values", ErrConstantReferences)
	}
	preprocessor, data, err := preprocess.New(references, opts.Scale, opts.Limits)
	if _, ok := errors.AsType[*preprocess.ConstantError](err); ok {
		return nil, fmt.Errorf("%w: %w", ErrConstantReferences, err)
	}
	if err != nil {
		return nil, err
	}
	return &referenceSet{subjects: references, data: data, preprocessor: preprocessor}, nil
}

// fitEstimates returns each subject's estimate, and sets the model's mixture unless opts.NoDensities is set.
func (m *Model) fitEstimates(
	ctx context.Context,
	subjects []density.Subject,
	references *referenceSet,
	opts Options,
) (*dpmix.Result, error) {
	if opts.NoDensities {
		return m.summarizeSamples(ctx, subjects, opts.RunOptions)
	}
	fit, err := dpmix.FitPreprocessed(ctx, subjects, references.preprocessor, references.data, opts.Options)
	if err != nil {
		return nil, err
	}
	m.mixture = fit.Model
	return fit, nil
}

// scoreEstimates returns each new subject's estimate.
func (m *Model) scoreEstimates(
	ctx context.Context, subjects []density.Subject, opts ScoreOptions,
) (*dpmix.Result, error) {
	switch {
	case opts.NoDensities && m.detector == nil:
		return nil, errors.New("the model was fitted without verdicts, so it cannot score without densities")
	case opts.NoVerdicts && m.mixture == nil:
		return nil, errors.New("the model was fitted without densities, so it cannot score without verdicts")
	case opts.NoDensities || m.mixture == nil:
		return m.summarizeSamples(ctx, subjects, opts.RunOptions)
	}
	return m.mixture.Score(ctx, subjects, opts.RunOptions)
}

// summarizeSamples returns estimates that hold only counts and sample quantiles.
func (m *Model) summarizeSamples(
	ctx context.Context, subjects []density.Subject, opts dpmix.RunOptions,
) (*dpmix.Result, error) {
	nan := math.NaN()
	levelCount := len(opts.GetQuantileLevels())
	result := &dpmix.Result{Subjects: make([]dpmix.Estimate, len(subjects)), QuantileLevels: opts.GetQuantileLevels(),
		Diagnostics: mcmc.Diagnostics{Converged: true, MaxRHat: nan, MinESS: nan}}
	levels := slices.Concat(result.QuantileLevels, dpmix.RunOptions{}.GetQuantileLevels())
	return result, parallel.RunTasks(ctx, opts.Threads, len(subjects), func(_, i int) error {
		data := m.preprocessor.ReadValues(subjects[i].Sample)
		estimate := &result.Subjects[i]
		*estimate = dpmix.Estimate{N: data.N, Censored: data.CensoredCount, Outside: data.TruncatedCount,
			EffectiveN: opts.GetEffectiveN(subjects[i].Sample, data.N), Distance: nan, PDistance: nan, Misfit: nan}
		if len(data.Intervals) > 0 {
			quantiles := make([]float64, len(levels))
			for k, quantile := range data.ComputeSampleQuantiles(levels) {
				quantiles[k] = quantile.Value
				if quantile.CensoredSide != 0 {
					quantiles[k] = nan
				}
			}
			estimate.Quantiles = quantiles[:levelCount:levelCount]
			estimate.Deciles = quantiles[levelCount:]
		}
		return nil
	})
}
