package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/screen"
)

// A ComparisonRequest is the input of [CompareDensities].
type ComparisonRequest struct {
	Value       string // the name of the measured variable
	GroupColumn string // the column that defines the groups
	By          string // the column that defines the strata; empty if there is one comparison
	Baseline    string // the group that the others are compared with; by default the first in alphabetical order
	Groups      []StratifiedGroup
	Options     screen.CompareOptions
	Warnings    []string
}

// A StratifiedGroup is the subjects that share a value of GroupColumn and a value of By.
type StratifiedGroup struct {
	screen.Group
	Stratum string
}

// ComparisonResult is the result of [CompareDensities].
type ComparisonResult struct {
	Value    string // the name of the measured variable
	By       string // the column that defines the strata; empty if there is one comparison
	Fits     []Comparison
	Warnings []string
}

// A Comparison is the result for one value of ComparisonResult.By.
type Comparison struct {
	Group string
	screen.AdjustedComparison
}

// IsSuite reports whether there is a comparison of two samples for each of several strata.
func (r ComparisonResult) IsSuite() bool {
	return r.By != "" && !slices.ContainsFunc(r.Fits, func(c Comparison) bool { return c.Samples == nil })
}

// CountDifferences returns the number of comparisons in which the groups differ.
func (r ComparisonResult) CountDifferences() (count int) {
	for _, c := range r.Fits {
		if c.Differs() {
			count++
		}
	}
	return count
}

// A GroupCountError reports a stratum that has fewer than two named groups, or more than MaxCount.
type GroupCountError struct {
	Column   string
	Names    []string
	MaxCount int
}

// Error implements error.
func (e *GroupCountError) Error() string {
	const maxNames = 12
	return fmt.Sprintf(
		"a comparison needs two groups, and takes at most %d, but %s has %d: %q",
		e.MaxCount,
		e.Column,
		len(e.Names),
		e.Names[:min(len(e.Names), maxNames)],
	)
}

// CompareDensities compares the groups of each stratum with the baseline, and adjusts the p-values
// across the strata. It excludes a group with an empty name.
func CompareDensities(ctx context.Context, request ComparisonRequest) (ComparisonResult, error) {
	var strata []string
	groupsByStratum := map[string][]screen.Group{}
	for _, group := range request.Groups {
		if groupsByStratum[group.Stratum] == nil {
			strata = append(strata, group.Stratum)
		}
		groupsByStratum[group.Stratum] = append(groupsByStratum[group.Stratum], group.Group)
	}
	result := ComparisonResult{Value: request.Value, By: request.By, Warnings: slices.Clone(request.Warnings)}
	strata = result.excludeUnmatchedStrata(strata, groupsByStratum)
	pairs := make([]screen.GroupPair, len(strata))
	for i, stratum := range strata {
		groups, err := request.sortGroups(groupsByStratum[stratum], screen.MaxGroupCount)
		if err != nil {
			return ComparisonResult{}, fmt.Errorf("%s%w", FormatGroupPrefix(request.By, stratum), err)
		}
		pairs[i] = screen.GroupPair{
			Name:   formatGroupLabel(request.By, stratum),
			First:  groups[0],
			Second: groups[1],
			Others: groups[2:],
		}
	}
	request.Options.GroupColumn = request.GroupColumn
	comparisons, err := screen.CompareGroups(ctx, pairs, request.Options)
	if err != nil {
		return ComparisonResult{}, err
	}
	for i, comparison := range comparisons {
		if len(groupsByStratum[strata[i]]) > 2+len(pairs[i].Others) {
			comparison.Warnings = append(
				comparison.Warnings,
				fmt.Sprintf("rows with an empty %s were left out", request.GroupColumn),
			)
		}
		for _, warning := range comparison.Warnings {
			result.Warnings = append(result.Warnings, FormatGroupPrefix(request.By, strata[i])+warning)
		}
		result.Fits = append(result.Fits, Comparison{strata[i], comparison})
	}
	if slices.ContainsFunc(result.Fits, func(c Comparison) bool { return c.Samples != nil }) {
		result.Warnings = append(result.Warnings, "with one sample in each group, the values are the units, "+
			"and the test cannot see variation between runs; to allow for it, give several runs of each group as subjects")
	}
	return result, nil
}

// excludeUnmatchedStrata returns the strata that have several groups, such as the benchmarks that both versions ran,
// and warns of the others. If there is no such stratum, it returns them all.
func (r *ComparisonResult) excludeUnmatchedStrata(strata []string, groups map[string][]screen.Group) []string {
	var matched, unmatched []string
	for _, stratum := range strata {
		if len(groups[stratum]) > 1 {
			matched = append(matched, stratum)
		} else {
			unmatched = append(unmatched, stratum)
		}
	}
	if matched == nil || unmatched == nil {
		return strata
	}
	r.Warnings = append(r.Warnings,
		fmt.Sprintf("left out, with one group only: %s %s", r.By, raw.FormatList(unmatched)))
	return matched
}

// sortGroups returns the groups with non-empty names: the baseline, then the others in case-insensitive order.
func (r *ComparisonRequest) sortGroups(groups []screen.Group, maxCount int) ([]screen.Group, error) {
	named := slices.DeleteFunc(slices.Clone(groups), func(g screen.Group) bool { return g.Name == "" })
	slices.SortFunc(named, func(a, b screen.Group) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	var names []string
	for _, group := range named {
		names = append(names, group.Name)
	}
	if len(named) < 2 || len(named) > maxCount {
		return nil, &GroupCountError{r.GroupColumn, names, maxCount}
	}
	index := slices.Index(names, cmp.Or(r.Baseline, names[0]))
	if index < 0 {
		return nil, fmt.Errorf(
			"the baseline %q is not a group; %s has %s",
			r.Baseline,
			r.GroupColumn,
			raw.FormatList(names),
		)
	}
	return slices.Concat(named[index:index+1], named[:index], named[index+1:]), nil
}
