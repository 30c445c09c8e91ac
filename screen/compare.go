package screen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/mcmc"
)

// A Group is a named set of subjects.
type Group struct {
	Name     string
	Subjects []density.Subject
}

// CompareOptions control a comparison. The zero value works.
type CompareOptions struct {
	// The limits, scale, quantile levels, seed and threads apply throughout; the other options apply only to
	// Comparison.Fits. Reference must be nil.
	dpmix.Options
	Paired      bool // subjects of the same name in the two groups are one subject
	NoDistances bool // fit nothing, and leave Comparison.Distances empty
	// Direction and MinEffect determine Comparison.MeetsCriteria, and do not change the p-value. Higher means that
	// the second group is above the first, and a relative effect is a fraction of the first group's quantile.
	Direction Direction
	MinEffect Effect
	// Covariates are attributes to adjust for, each a name or one of the terms s(NAME) and factor(NAME) of
	// RegressOptions.Terms. Subjects that share the attribute Unit are replicates, and count once.
	Covariates  []string
	Unit        string
	GroupColumn string // what messages call the grouping; default "group"
}

// Validate returns an error if an option is invalid.
func (o CompareOptions) Validate() error {
	_, err := o.ListAttributes()
	return cmp.Or(
		err,
		o.Options.Validate(),
		VerdictOptions{Direction: o.Direction, MinEffect: o.MinEffect}.validateVerdictOptions(),
	)
}

// A Comparison reports whether groups of subjects differ, and where. With more than two groups, Groups, Subjects,
// Samples and Quantiles are those of the first of Contrasts.
type Comparison struct {
	Groups   [2]string
	Subjects [2]int // how many of each were compared
	Paired   bool
	Samples  *SampleSizes // nil unless each group is one sample
	// PValue is the p-value of the hypothesis that the groups do not differ in any aspect. Aspect
	// names the one that differs most significantly, such as "spread".
	PValue    float64
	Aspect    string
	Quantiles []QuantileDifference // at CompareOptions.Quantiles; default 0.1, 0.2, … 0.9
	// MeetsCriteria reports whether one of Quantiles differs in CompareOptions.Direction by MinEffect or more. It is
	// true if neither option is set.
	MeetsCriteria bool
	// Contrasts compare each other group with the first, if there are more than two. Their PValue is that of the
	// overall test or, for single samples, their own after Bonferroni's adjustment.
	Contrasts []*Comparison
	// IsRegression reports that the result comes from [Regress]: its means are adjusted for Covariates, and its
	// intervals are simultaneous over the levels.
	IsRegression bool
	Covariates   []string
	// Fits are the groups fitted separately, without verdicts, or nils. Distances is computed from them, and
	// has an entry for each group if both converged.
	Fits        [2]*Result
	Distances   []GroupDistances
	Diagnostics mcmc.Diagnostics
	Warnings    []string
}

// A QuantileDifference compares the groups' means of their subjects' own quantiles.
//
// Where a subject's quantile lies beyond a censoring limit, its group's mean and the difference are
// NaN. The interval still holds, but is infinite on the side that the limit hides.
type QuantileDifference struct {
	Level        float64
	Means        [2]float64
	Difference   float64 // Means[1] − Means[0]
	Lower, Upper float64 // its 95% confidence interval; pointwise unless Comparison.IsRegression
	Censored     [2]int  // how many subjects' quantiles lie beyond a limit
}

// ErrSharedSubjects is wrapped by the error for a subject in both groups of an unpaired comparison.
var ErrSharedSubjects = errors.New("the groups are not independent")

// Compare tests whether two groups differ. The subject is the sampling unit: the test rests on between-subject
// variation, whatever the number of values. Subjects with fewer than 5 values are excluded.
//
// If each group is one sample, the values are the units instead, and nothing is fitted: see [SampleSizes].
func Compare(ctx context.Context, first, second Group, opts CompareOptions) (*Comparison, error) {
	return CompareSeveral(ctx, []Group{first, second}, opts)
}

// comparePair compares two groups without covariates.
func comparePair(ctx context.Context, first, second Group, opts CompareOptions) (*Comparison, error) {
	c := newComparison(first, second, opts)
	profiles, err := newProfiles(
		ctx,
		slices.Concat(first.Subjects, second.Subjects),
		getSubsampleSize(first, second),
		opts,
	)
	if constant, isConstant := errors.AsType[*preprocess.ConstantError](err); isConstant && !opts.Paired {
		profiles, err = newConstantProfiles(first, second, constant)
	}
	if err != nil {
		return nil, err
	}
	groups := [2][]*profile{profiles[:len(first.Subjects)], profiles[len(first.Subjects):]}
	samples, areSingleSamples := findSingleSamples(groups)
	if areSingleSamples && !opts.Paired {
		if err := c.compareSamples(samples, opts); err != nil {
			return nil, err
		}
		return c, nil
	}
	groups, err = c.matchSubjects(groups)
	if err != nil {
		return nil, err
	}
	if err := c.runPermutationTest(ctx, groups, opts); err != nil {
		return nil, err
	}
	var differences []QuantileDifference
	for k, level := range opts.listProfileLevels() {
		differences = append(differences, compareQuantile(groups, k, level, opts.Paired))
	}
	c.setQuantiles(differences, c.Aspect == locationAspect, opts)
	if !opts.NoDistances {
		if err := c.fitSeparately(ctx, groups, opts.Options); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// matchSubjects sorts each group by name, and excludes subjects that have too few values or, if c.Paired, no
// pair.
func (c *Comparison) matchSubjects(groups [2][]*profile) (kept [2][]*profile, err error) {
	var tooFewValues, unpaired []string
	var usable [2]map[string]bool
	inFirst := map[string]bool{}
	for g, group := range groups {
		slices.SortStableFunc(group, func(a, b *profile) int { return cmp.Compare(a.Name, b.Name) })
		usable[g] = map[string]bool{}
		for _, p := range group {
			if g == 0 && p.n > 0 {
				inFirst[p.Name] = true
			}
			switch {
			case !c.Paired && g == 1 && p.n > 0 && p.Name != "" && inFirst[p.Name]:
				return kept, fmt.Errorf("subject %q is in both groups, so %w", p.Name, ErrSharedSubjects)
			case p.n < constants.MinValueCount:
				tooFewValues = append(tooFewValues, fmt.Sprintf("%s in %s", p.Name, c.Groups[g]))
			case c.Paired && usable[g][p.Name]:
				return kept, fmt.Errorf("%q has two subjects named %q, so they cannot be paired", c.Groups[g], p.Name)
			default:
				usable[g][p.Name] = true
				kept[g] = append(kept[g], p)
			}
		}
	}
	for g := range kept {
		kept[g] = slices.DeleteFunc(kept[g], func(p *profile) bool {
			isUnpaired := c.Paired && !usable[1-g][p.Name]
			if isUnpaired {
				unpaired = append(unpaired, p.Name)
			}
			return isUnpaired
		})
		c.Subjects[g] = len(kept[g])
		switch {
		case len(kept[g]) >= 2:
		case c.Paired:
			return kept, fmt.Errorf(
				"a paired comparison needs 2 subjects with %d values or more in both groups, and there are %d",
				constants.MinValueCount,
				len(kept[g]),
			)
		default:
			return kept, fmt.Errorf(
				"a comparison needs 2 subjects with %d values or more in each group, and %q has %d",
				constants.MinValueCount,
				c.Groups[g],
				len(kept[g]),
			)
		}
	}
	if len(tooFewValues) > 0 {
		c.Warnings = append(
			c.Warnings,
			fmt.Sprintf(
				"left out, with fewer than %d values: %s",
				constants.MinValueCount,
				formatNameList(tooFewValues),
			),
		)
	}
	if len(unpaired) > 0 {
		c.Warnings = append(c.Warnings, "left out, with values in one group only: "+formatNameList(unpaired))
	}
	return kept, nil
}
