// Package analysis runs the computation behind each command: it takes a request and returns a result
// that the output packages only format. It reads no file and parses no flag.
package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/screen"
)

// A Dataset is subjects, partitioned into groups that are analyzed separately.
type Dataset struct {
	Value    string // the name of the measured variable
	By       string // the column that defines the groups; empty if there is one group
	Groups   []screen.Group
	Warnings []string
}

// FormatGroupPrefix returns the prefix "by = group: " of a message about one group, or "" if by is empty.
func FormatGroupPrefix(by, group string) string {
	if by == "" {
		return ""
	}
	return formatGroupLabel(by, group) + ": "
}

func formatGroupLabel(by, group string) string {
	if by == "" {
		return ""
	}
	return by + " = " + group
}

// labelGroups returns the groups under the names that errors and progress stages show.
func (d Dataset) labelGroups() []screen.Group {
	groups := slices.Clone(d.Groups)
	for i := range groups {
		groups[i].Name = formatGroupLabel(d.By, groups[i].Name)
	}
	return groups
}

// DensityResult is the result of [FitDensities] or [ScoreDensities].
type DensityResult struct {
	Value    string // the name of the measured variable
	By       string // the column that defines the groups; empty if there is one fit
	Fits     []DensityFit
	Models   []string // the names of the models that Resemblances index
	Scored   bool     // the subjects were scored against a saved model
	Warnings []string
}

// A DensityFit is the result for one value of DensityResult.By.
type DensityFit struct {
	Group string
	*screen.Result
	Resemblances []screen.Resemblance // one for each subject, or none
}

// FitDensities fits each group, and adjusts the p-values across the fits.
func FitDensities(ctx context.Context, data Dataset, opts screen.Options) (DensityResult, error) {
	fits, err := screen.FitGroups(ctx, data.labelGroups(), opts)
	if err != nil {
		return DensityResult{}, err
	}
	return newDensityResult(data, fits), nil
}

// A ScoreRequest is the input of [ScoreDensities].
type ScoreRequest struct {
	Dataset
	// Models is indexed by group and then like ModelNames. A group is scored against its first model.
	Models     [][]*screen.Model
	ModelNames []string
	Options    screen.ScoreOptions
}

// ScoreDensities scores each group, and adjusts the p-values across the groups. With several models for
// each group, it also finds the model that each subject resembles most.
func ScoreDensities(ctx context.Context, request ScoreRequest) (DensityResult, error) {
	primaryModels := make([]*screen.Model, len(request.Models))
	for i, models := range request.Models {
		primaryModels[i] = models[0]
	}
	opts := request.Options
	fits, err := screen.ScoreGroups(ctx, primaryModels, request.labelGroups(), opts)
	if err != nil {
		return DensityResult{}, err
	}
	result := newDensityResult(request.Dataset, fits)
	result.Scored = true
	if len(request.ModelNames) < 2 {
		return result, nil
	}
	result.Models = request.ModelNames
	opts.Progress = nil
	for i, group := range request.Groups {
		result.Fits[i].Resemblances, err = screen.Resemble(ctx, request.Models[i], group.Subjects, opts)
		if err != nil {
			return DensityResult{}, fmt.Errorf("%s%w", FormatGroupPrefix(request.By, group.Name), err)
		}
	}
	return result, nil
}

func newDensityResult(data Dataset, fits []*screen.Result) DensityResult {
	result := DensityResult{Value: data.Value, By: data.By, Warnings: slices.Clone(data.Warnings)}
	for i, fit := range fits {
		group := data.Groups[i].Name
		result.Fits = append(result.Fits, DensityFit{Group: group, Result: fit})
		for _, warning := range fit.Warnings {
			result.Warnings = append(result.Warnings, FormatGroupPrefix(data.By, group)+warning)
		}
	}
	return result
}

// GetBestModelName returns the name of the model that a subject resembles most, "none" if it resembles
// none, or nil if that is undefined.
func (d DensityResult) GetBestModelName(r screen.Resemblance) any {
	switch {
	case r.Best >= 0:
		return d.Models[r.Best]
	case math.IsNaN(r.Probabilities[0]):
		return nil
	}
	return "none"
}

// IsOneLevel reports whether the fit is the density of one sample, with no population level.
func (fit DensityFit) IsOneLevel() bool {
	return !fit.Settings.NoDensities && fit.Model.Mixture().Subjects == 1
}

// FindCensoringLimits returns the limits, in the data's units, beyond which all the values of the subjects
// at indices are censored. A limit is infinite if there is none. The fit must have densities.
func (fit DensityFit) FindCensoringLimits(indices []int) (lower, upper float64) {
	lower, upper = math.Inf(-1), math.Inf(1)
	if len(indices) == 0 {
		return lower, upper
	}
	preprocessor := fit.Model.Mixture().GetPreprocessor()
	pooled := preprocessor.ReadSample(fit.Subjects[indices[0]].Sample)
	for _, i := range indices[1:] {
		pooled.Intervals = append(pooled.Intervals, preprocessor.ReadSample(fit.Subjects[i].Sample).Intervals...)
	}
	if len(pooled.Intervals) == 0 {
		return lower, upper
	}
	minimum, maximum := pooled.GetFiniteRange()
	for _, interval := range pooled.Intervals {
		if math.IsInf(interval.Lower, 0) && interval.Upper == minimum {
			lower = preprocessor.Transform.ApplyInverse(minimum)
		}
		if math.IsInf(interval.Upper, 0) && interval.Lower == maximum {
			upper = preprocessor.Transform.ApplyInverse(maximum)
		}
	}
	return lower, upper
}

// CountMissing returns the number of a subject's values that were excluded, for any reason.
func CountMissing(subject *screen.Subject) (total int) {
	for _, count := range subject.Missing() {
		total += count
	}
	return total
}

// SimulateValues draws valueCount values of a new subject from a fitted mixture, and passes each to emit.
// streamName selects the random stream. An alpha0 of 0 selects the fitted one.
func SimulateValues(
	model *dpmix.Model,
	seed uint64,
	streamName string,
	alpha0 float64,
	valueCount int,
	emit func(float64) error,
) error {
	rng := random.NewStream(seed, streamName)
	subject, err := model.Simulate(rng, alpha0)
	for i := 0; i < valueCount && err == nil; i++ {
		err = emit(subject.Value(rng))
	}
	return err
}
