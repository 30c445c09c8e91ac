// Package screen detects subjects with outlying distributions, and explains how they differ. It is the entry
// point for densities.
//
// [Fit] estimates each subject's density and the common one, and tests each subject against the others or
// against a reference set. The fitted [Model] can be saved with [Save], and tests new subjects with
// [Model.Score]. [Compare] tests whether two groups of subjects differ.
package screen

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/namelist"
	"github.com/dirigo/dirigo/internal/outlier"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/mcmc"
)

// Options control a fit. The zero value works.
type Options struct {
	dpmix.Options
	VerdictOptions
	Design Design
}

// ScoreOptions control scoring. The zero value works, and keeps the model's level, direction,
// minimum count and minimum effect.
type ScoreOptions struct {
	dpmix.RunOptions
	VerdictOptions
	// Design.Covariates are the model's, and may be left empty. Design.Unit groups replicates of the controls.
	Design Design
	// Controls selects the control samples, which anchor the batches that the model's covariates lack.
	Controls func(density.Subject) bool
}

// A Model is a fitted population, against which new subjects can be scored. It holds no subject's
// values or name, and is safe for concurrent use.
type Model struct {
	// Labels are saved with the model and not interpreted by this package. They distinguish the models in one
	// file.
	Labels map[string]string

	mixture      *dpmix.Model             // nil when it was fitted without densities
	preprocessor *preprocess.Preprocessor // shared with mixture and detector
	detector     *outlier.Detector        // nil when it was fitted without verdicts
	settings     VerdictOptions
}

// Mixture returns the fitted mixture, which describes the fit and simulates new subjects. It is nil
// for a model that was fitted with NoDensities.
func (m *Model) Mixture() *dpmix.Model { return m.mixture }

// Scale returns the working scale of the fit.
func (m *Model) Scale() density.Scale {
	if m.preprocessor == nil {
		return ""
	}
	return m.preprocessor.Transform.Scale
}

// Limits returns the limits with which the model was fitted, and with which it scores.
func (m *Model) Limits() density.Limits {
	if m.preprocessor == nil {
		return density.Limits{}
	}
	return m.preprocessor.Limits
}

// A Result holds the subjects' densities and verdicts. With Settings.NoDensities, Grid and Common are
// nil, and Diagnostics.Converged is true.
type Result struct {
	Model    *Model
	Grid     []float64 // increasing, in the data's units; fine and wide enough for the trapezoid rule
	Common   []float64 // the mean of the fitted subjects' densities
	Subjects []Subject // in the order given
	// QuantileLevels are the levels of each subject's Quantiles.
	QuantileLevels []float64
	// Subgroups lists the separate groups into which the fitted subjects fall, largest first. It is
	// empty if they form one group.
	Subgroups []Subgroup
	// Settings are the options of the verdicts, with defaults applied.
	Settings VerdictOptions
	// Diagnostics report whether the sampler converged. If not, the estimates are unreliable.
	Diagnostics mcmc.Diagnostics
	Draws       *dpmix.Draws // only with KeepDraws
	Warnings    []string
}

// A Subject holds one subject's estimate and finding. Undefined fields are NaN or empty.
type Subject struct {
	density.Subject
	dpmix.Estimate
	Finding
	Reference bool
}

// Missing returns the number of the subject's excluded values, by reason.
func (s *Subject) Missing() map[string]int {
	missing := s.Sample.Missing()
	if s.Outside > 0 {
		if missing == nil {
			missing = map[string]int{}
		}
		missing["outside the window"] += int(s.Outside + 0.5)
	}
	return missing
}

// Fit estimates the subjects' densities and tests them. With Options.Reference, the references are fitted and
// each is tested against the other references, and the other subjects are scored against them. Without it, all
// are fitted and each is tested against the rest.
func Fit(ctx context.Context, subjects []density.Subject, opts Options) (*Result, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if opts.Reference != nil && !slices.ContainsFunc(subjects, opts.Reference) {
		return nil, errors.New("no subject is a reference")
	}
	references, err := preprocessReferences(subjects, opts)
	if err != nil {
		return nil, err
	}
	model := &Model{preprocessor: references.preprocessor, settings: opts.applyDefaults(VerdictOptions{})}
	fit, err := model.fitEstimates(ctx, subjects, references, opts)
	if err != nil {
		return nil, err
	}
	result := model.newResult(fit, subjects, model.settings)
	var fitted, scored []*Subject
	for i := range result.Subjects {
		s := &result.Subjects[i]
		s.Reference = opts.Reference != nil && opts.Reference(s.Subject)
		if s.Reference || opts.Reference == nil {
			fitted = append(fitted, s)
		} else {
			scored = append(scored, s)
		}
	}
	if len(opts.Design.GetColumns()) > 0 {
		return result, result.fitDesign(ctx, opts)
	}
	if !opts.NoVerdicts {
		if err := result.fitDetector(ctx, fitted, references, opts.Threads); err != nil {
			return nil, err
		}
	}
	return result, result.testSubjects(ctx, scored, opts.Threads)
}

// Validate returns an error for options that are invalid regardless of the data.
func (o Options) Validate() error {
	return errors.Join(o.Options.Validate(), o.validateVerdictOptions(), o.Design.validateColumns(o.NoVerdicts))
}

// Score estimates new subjects' densities and tests them against the model. A subject's PValue does not depend
// on the other scored subjects; only QValue and Verdict do, and the PValue of a subject in a batch that
// opts.Controls anchor.
func (m *Model) Score(ctx context.Context, subjects []density.Subject, opts ScoreOptions) (*Result, error) {
	if m == nil || m.preprocessor == nil {
		return nil, errNotFitted
	}
	fitOptions := Options{dpmix.Options{RunOptions: opts.RunOptions}, opts.VerdictOptions, opts.Design}
	if err := errors.Join(fitOptions.Validate(), m.validateScoreDesign(opts)); err != nil {
		return nil, err
	}
	fit, err := m.scoreEstimates(ctx, subjects, opts)
	if err != nil {
		return nil, err
	}
	result := m.newResult(fit, subjects, opts.applyDefaults(m.settings))
	if m.mixture == nil && !opts.NoDensities {
		result.Settings.NoDensities = true
		result.Warnings = append(result.Warnings, "the model was fitted without densities, so it gives verdicts only")
	}
	if m.detector == nil && !opts.NoVerdicts {
		result.Settings.NoVerdicts = true
		result.Warnings = append(result.Warnings, "the model was fitted without verdicts, so it gives none")
	}
	if m.GetCovariates() != nil && !opts.NoVerdicts {
		return result, result.scoreDesign(ctx, opts)
	}
	scored := make([]*Subject, len(subjects))
	for i := range scored {
		scored[i] = &result.Subjects[i]
	}
	return result, result.testSubjects(ctx, scored, opts.Threads)
}

var errNotFitted = errors.New("the model has not been fitted")

func (m *Model) newResult(fit *dpmix.Result, subjects []density.Subject, settings VerdictOptions) *Result {
	r := &Result{
		Model:       m,
		Grid:        fit.Grid,
		Common:      fit.Common,
		Settings:    settings,
		Diagnostics: fit.Diagnostics,
		Draws:       fit.Draws,
	}
	r.Subjects = make([]Subject, len(subjects))
	r.QuantileLevels = fit.QuantileLevels
	var poorFits []string
	for i, s := range subjects {
		r.Subjects[i] = (Subject{Subject: s, Estimate: fit.Subjects[i], Finding: newEmptyFinding()})
		if fit.Subjects[i].FitsPoorly {
			poorFits = append(poorFits, fmt.Sprintf("%s (by %.2f)", s.Name, fit.Subjects[i].Misfit))
		}
	}
	if len(poorFits) > 0 {
		r.Warnings = append(
			r.Warnings,
			"the fitted distribution function departs from the values of "+formatNameList(poorFits),
		)
	}
	return r
}

// formatNameList joins the first 5 names, and counts the rest.
func formatNameList(names []string) string {
	return namelist.Join(names, 5)
}

// fitDetector fits the model's outlier detector to the fitted subjects, and tests each against the others.
func (r *Result) fitDetector(ctx context.Context, fitted []*Subject, references *referenceSet, threads int) error {
	opts := outlier.Options{Threads: threads, Criteria: r.Settings.getCriteria()}
	detector, cohort, err := outlier.Fit(ctx, references.subjects, references.preprocessor, references.data, opts)
	if err != nil {
		return err
	}
	r.Model.detector = detector
	r.recordCohort(cohort, fitted)
	return nil
}

// recordCohort sets the findings and the subgroups of the subjects that cohort indexes.
func (r *Result) recordCohort(cohort *outlier.Cohort, fitted []*Subject) {
	for i, result := range cohort.Results {
		fitted[i].Finding = newFinding(result)
	}
	for _, group := range cohort.Subgroups {
		subgroup := Subgroup{Median: group.Median}
		for _, i := range group.Indices {
			subgroup.Subjects = append(subgroup.Subjects, fitted[i].Name)
		}
		r.Subgroups = append(r.Subgroups, subgroup)
	}
}

// testSubjects tests the scored subjects, and then assigns every subject's verdict.
func (r *Result) testSubjects(ctx context.Context, scored []*Subject, threads int) error {
	if r.Settings.NoVerdicts {
		return nil
	}
	err := parallel.RunTasks(ctx, threads, len(scored), func(_, i int) error {
		scored[i].Finding = newFinding(r.Model.detector.Test(scored[i].Sample, r.Settings.getCriteria()))
		return nil
	})
	Adjust(r)
	inconclusiveCount := 0
	for i := range r.Subjects {
		if r.Subjects[i].inconclusive {
			inconclusiveCount++
		}
	}
	switch {
	case slices.ContainsFunc(scored, func(s *Subject) bool { return s.inconclusive }):
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"no subject can be called typical until %d references have %d values or more",
			constants.MinReferenceCount,
			constants.MinValueCount,
		))
	case len(scored) == 0 && inconclusiveCount > 1:
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"among only %d subjects none can be called typical; give %d or more, or judge them against references",
			inconclusiveCount,
			constants.MinPeerCount,
		))
	}
	return err
}
