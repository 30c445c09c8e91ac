package screen

import (
	"context"
	"errors"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier"
	"github.com/dirigo/dirigo/internal/parallel"
)

// A Resemblance classifies a subject among several reference models.
type Resemblance struct {
	// Best is the index of the likeliest model among those in which the subject is not unusual. It
	// is -1 when the subject is unusual in all, or has too few values.
	Best int
	// LogFactor is the natural log of the Bayes factor for Best against the likeliest other model.
	LogFactor float64
	// For each model: its posterior probability, under a uniform prior over the models; and the subject's
	// two-sided p-value in it.
	Probabilities, PValues []float64
}

// Resemble compares each subject with two or more models. A subject counts as unusual in a model
// when its p-value there is at most the level.
func Resemble(
	ctx context.Context,
	models []*Model,
	subjects []density.Subject,
	opts ScoreOptions,
) ([]Resemblance, error) {
	if len(models) < 2 || slices.ContainsFunc(models, func(m *Model) bool { return m == nil || m.detector == nil }) {
		return nil, errors.New("a comparison needs two or more models, each fitted with verdicts")
	}
	if slices.ContainsFunc(models, func(m *Model) bool { return m.GetCovariates() != nil }) {
		return nil, errors.New("models that were fitted with covariates cannot be compared; score against each in turn")
	}
	if err := opts.validateVerdictOptions(); err != nil {
		return nil, err
	}
	detectors := make([]*outlier.Detector, len(models))
	out := make([]Resemblance, len(subjects))
	for k, m := range models {
		detectors[k] = m.detector
	}
	level := opts.applyDefaults(models[0].settings).Level
	return out, parallel.RunTasks(ctx, opts.Threads, len(subjects), func(_, i int) error {
		r := outlier.Resemble(subjects[i].Sample, detectors, level)
		out[i] = Resemblance(r)
		return nil
	})
}
