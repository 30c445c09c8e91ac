package screen

import (
	"context"
	"fmt"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// A GroupError is the error of one group in [FitGroups], [ScoreGroups] or [CompareGroups].
type GroupError struct {
	Index int // of the group or pair in the argument
	Name  string
	Err   error
}

// Error returns the message of Err, prefixed by Name if that is not empty.
func (e *GroupError) Error() string {
	if e.Name == "" {
		return e.Err.Error()
	}
	return e.Name + ": " + e.Err.Error()
}

// Unwrap returns Err.
func (e *GroupError) Unwrap() error { return e.Err }

// FitGroups calls [Fit] on each group, such as each channel, and then adjusts the p-values of all
// the fits together with [Adjust]. Each stage passed to opts.Progress is prefixed by the group's name.
// The error of a fit is a [*GroupError].
func FitGroups(ctx context.Context, groups []Group, opts Options) ([]*Result, error) {
	results := make([]*Result, len(groups))
	for i, group := range groups {
		groupOptions := opts
		groupOptions.Progress = prefixProgressStages(group.Name, opts.Progress)
		result, err := Fit(ctx, group.Subjects, groupOptions)
		if err != nil {
			return nil, &GroupError{i, group.Name, err}
		}
		results[i] = result
	}
	Adjust(results...)
	return results, nil
}

// ScoreGroups scores groups[i] against models[i] with [Model.Score], and then adjusts the p-values of
// all the groups together with [Adjust]. It reports progress and errors as [FitGroups] does.
func ScoreGroups(ctx context.Context, models []*Model, groups []Group, opts ScoreOptions) ([]*Result, error) {
	if len(models) != len(groups) {
		return nil, fmt.Errorf("got %d models for %d groups; pass one model for each group", len(models), len(groups))
	}
	results := make([]*Result, len(groups))
	for i, group := range groups {
		groupOptions := opts
		groupOptions.Progress = prefixProgressStages(group.Name, opts.Progress)
		result, err := models[i].Score(ctx, group.Subjects, groupOptions)
		if err != nil {
			return nil, &GroupError{i, group.Name, err}
		}
		results[i] = result
	}
	Adjust(results...)
	return results, nil
}

// A GroupPair is the two groups of one comparison in [CompareGroups].
type GroupPair struct {
	Name          string
	First, Second Group
	Others        []Group // further groups to compare with First
}

// An AdjustedComparison is one of several comparisons that were tested together.
type AdjustedComparison struct {
	*Comparison
	QValue float64 // PValue after the Benjamini-Hochberg adjustment across the comparisons
}

// CompareGroups calls [CompareSeveral] on each pair, and adjusts the p-values for the number of pairs.
// It reports progress and errors as [FitGroups] does.
func CompareGroups(ctx context.Context, pairs []GroupPair, opts CompareOptions) ([]AdjustedComparison, error) {
	comparisons := make([]AdjustedComparison, len(pairs))
	pValues := make([]float64, len(pairs))
	for i, pair := range pairs {
		pairOptions := opts
		pairOptions.Progress = prefixProgressStages(pair.Name, opts.Progress)
		comparison, err := CompareSeveral(ctx, append([]Group{pair.First, pair.Second}, pair.Others...), pairOptions)
		if err != nil {
			return nil, &GroupError{i, pair.Name, err}
		}
		comparisons[i].Comparison = comparison
		pValues[i] = comparison.PValue
	}
	for i, qValue := range special.AdjustBenjaminiHochberg(pValues) {
		comparisons[i].QValue = qValue
	}
	return comparisons, nil
}

// prefixProgressStages returns a progress callback that prefixes each stage with a non-empty name.
func prefixProgressStages(name string, progress func(string, int, int)) func(string, int, int) {
	if progress == nil || name == "" {
		return progress
	}
	return func(stage string, done, expected int) { progress(name+": "+stage, done, expected) }
}
