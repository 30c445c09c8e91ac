package screen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/mcmc"
)

// MaxGroupCount is the largest number of groups in one comparison.
const MaxGroupCount = 100

// CompareSeveral tests whether any of the groups differ, and compares each with the first. For two groups without
// CompareOptions.Covariates or Unit it equals [Compare]. Otherwise it uses [Regress], and fits no densities.
func CompareSeveral(ctx context.Context, groups []Group, opts CompareOptions) (*Comparison, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	hasSeveralSubjects := func(g Group) bool { return len(g.Subjects) > 1 }
	switch {
	case opts.Reference != nil:
		return nil, errors.New("a comparison of groups takes no reference")
	case len(groups) < 2 || len(groups) > MaxGroupCount:
		return nil, fmt.Errorf("a comparison takes 2 to %d groups, and there are %d", MaxGroupCount, len(groups))
	case len(opts.Covariates) > 0 || opts.Unit != "":
	case len(groups) == 2:
		return comparePair(ctx, groups[0], groups[1], opts)
	case !slices.ContainsFunc(groups, hasSeveralSubjects):
		return compareSeveralSamples(ctx, groups, opts)
	}
	return compareByRegression(ctx, groups, opts)
}

// ListContrasts returns the comparison of each group with the first: c.Contrasts, or c itself for two groups.
func (c *Comparison) ListContrasts() []*Comparison {
	if c.Contrasts == nil {
		return []*Comparison{c}
	}
	return c.Contrasts
}

// ListGroups returns the name and the number of subjects of every group, starting with the first.
func (c *Comparison) ListGroups() (names []string, subjectCounts []int) {
	names, subjectCounts = []string{c.Groups[0]}, []int{c.Subjects[0]}
	for _, contrast := range c.ListContrasts() {
		names, subjectCounts = append(names, contrast.Groups[1]), append(subjectCounts, contrast.Subjects[1])
	}
	return names, subjectCounts
}

// ListSampleSizes returns the N and EffectiveN of every group, or nils if Samples is nil.
func (c *Comparison) ListSampleSizes() (n, effectiveN []float64) {
	if c.Samples == nil {
		return nil, nil
	}
	n, effectiveN = []float64{c.Samples.N[0]}, []float64{c.Samples.EffectiveN[0]}
	for _, contrast := range c.ListContrasts() {
		n, effectiveN = append(n, contrast.Samples.N[1]), append(effectiveN, contrast.Samples.EffectiveN[1])
	}
	return n, effectiveN
}

func newComparison(first, second Group, opts CompareOptions) *Comparison {
	return &Comparison{
		Groups:      [2]string{first.Name, second.Name},
		Paired:      opts.Paired,
		Diagnostics: mcmc.Diagnostics{Converged: true, MaxRHat: math.NaN(), MinESS: math.NaN()},
	}
}

// combineContrasts returns the overall comparison. Its p-value is the smallest of the contrasts'.
func combineContrasts(contrasts []*Comparison, opts CompareOptions) *Comparison {
	if len(contrasts) == 1 {
		return contrasts[0]
	}
	c := *contrasts[0]
	c.Contrasts, c.Warnings, c.MeetsCriteria = contrasts, nil, !opts.hasCriteria()
	for _, contrast := range contrasts {
		if contrast.PValue < c.PValue {
			c.PValue, c.Aspect = contrast.PValue, contrast.Aspect
		}
		c.MeetsCriteria = c.MeetsCriteria || contrast.IsRelevant()
		for _, warning := range contrast.Warnings {
			if !slices.Contains(c.Warnings, warning) {
				c.Warnings = append(c.Warnings, warning)
			}
		}
	}
	return &c
}

// compareSeveralSamples compares each group's one sample with the first's, with Bonferroni's adjustment.
func compareSeveralSamples(ctx context.Context, groups []Group, opts CompareOptions) (*Comparison, error) {
	var contrasts []*Comparison
	for _, group := range groups[1:] {
		contrast, err := comparePair(ctx, groups[0], group, opts)
		if err != nil {
			return nil, err
		}
		contrast.PValue = min(contrast.PValue*float64(len(groups)-1), 1)
		contrasts = append(contrasts, contrast)
	}
	return combineContrasts(contrasts, opts), nil
}

var functionTermPattern = regexp.MustCompile(`^(s|factor|numeric)\(.+\)$`)

// getRegressOptions returns the regression on the group and the covariates. Its levels include 0.5.
func (o CompareOptions) getRegressOptions() RegressOptions {
	terms := []string{"factor(`" + o.getGroupColumn() + "`)"}
	for _, covariate := range o.Covariates {
		if !functionTermPattern.MatchString(covariate) {
			covariate = "`" + covariate + "`"
		}
		terms = append(terms, covariate)
	}
	levels := o.GetQuantileLevels()
	if !slices.Contains(levels, 0.5) {
		levels = o.listProfileLevels()
	}
	return RegressOptions{Terms: strings.Join(terms, " + "), Unit: o.Unit, Quantiles: levels, Limits: o.Limits,
		Seed: o.Seed, Threads: o.Threads}
}

func (o CompareOptions) getGroupColumn() string { return cmp.Or(o.GroupColumn, "group") }

// ListAttributes returns the attributes that the comparison reads from each subject.
func (o CompareOptions) ListAttributes() ([]string, error) {
	if len(o.Covariates) == 0 && o.Unit == "" {
		return nil, nil
	}
	if slices.Contains(o.Covariates, o.getGroupColumn()) {
		return nil, fmt.Errorf("%s defines the groups, so it cannot also be a covariate", o.getGroupColumn())
	}
	columns, err := o.getRegressOptions().ListColumns()
	if err != nil {
		return nil, err
	}
	return columns[1:], nil
}

// poolGroups returns the subjects of all the groups, each with its group's name as an attribute.
func poolGroups(groups []Group, opts CompareOptions) (subjects []density.Subject, err error) {
	groupIndices := map[string]int{}
	for g, group := range groups {
		if group.Name == "" ||
			slices.ContainsFunc(groups[:g], func(other Group) bool { return other.Name == group.Name }) {
			return nil, fmt.Errorf("the name %q of group %d is empty or repeated", group.Name, g+1)
		}
		for _, s := range group.Subjects {
			if s.Name != "" && s.Sample.N() > 0 {
				previous, isSeen := groupIndices[s.Name]
				if isSeen && previous != g && !opts.Paired {
					return nil, fmt.Errorf("subject %q is in the groups %q and %q, so %w",
						s.Name, groups[previous].Name, group.Name, ErrSharedSubjects)
				}
				groupIndices[s.Name] = g
			}
			attributes := map[string]string{}
			maps.Copy(attributes, s.Attributes)
			attributes[opts.getGroupColumn()] = group.Name
			s.Attributes = attributes
			subjects = append(subjects, s)
		}
	}
	return subjects, nil
}

// compareByRegression tests the group term of a regression, and converts its coefficients to contrasts.
func compareByRegression(ctx context.Context, groups []Group, opts CompareOptions) (*Comparison, error) {
	subjects, err := poolGroups(groups, opts)
	if err != nil {
		return nil, err
	}
	column := opts.getGroupColumn()
	regressOptions := opts.getRegressOptions()
	regressOptions.Baselines = map[string]string{column: groups[0].Name}
	r, err := Regress(ctx, subjects, regressOptions)
	if err != nil {
		return nil, err
	}
	data, err := (&Regression{Levels: r.Levels}).prepareData(ctx, subjects, regressOptions)
	if err != nil {
		return nil, err
	}
	term := r.Terms[0]
	if opts.Paired && !term.IsWithin {
		return nil, errors.New("a paired comparison needs subjects that have values in several groups")
	}
	summaries := summarizeGroups(r, data, column)
	var contrasts []*Comparison
	for _, group := range groups[1:] {
		index := slices.IndexFunc(
			term.Coefficients,
			func(c Coefficient) bool { return c.Name == column+"="+group.Name },
		)
		if index < 0 {
			return nil, fmt.Errorf("the group %q has no usable subject; exclude it", group.Name)
		}
		c := newComparison(groups[0], group, opts)
		c.PValue, c.Aspect, c.IsRegression, c.Covariates = term.PValue, term.Aspect, true, opts.Covariates
		first, second := summaries[groups[0].Name], summaries[group.Name]
		c.Subjects = [2]int{first.subjectCount, second.subjectCount}
		var differences []QuantileDifference
		for _, level := range opts.listProfileLevels() {
			k := slices.Index(r.Levels, level)
			q := term.Coefficients[index].Quantiles[k]
			d := QuantileDifference{Level: level, Means: [2]float64{first.means[k], second.means[k]},
				Difference: q.Estimate, Lower: q.Lower, Upper: q.Upper,
				Censored: [2]int{first.censoredCounts[k], second.censoredCounts[k]}}
			if d.Censored != [2]int{} {
				d.Difference = d.Means[1] - d.Means[0]
			}
			differences = append(differences, d)
		}
		// The overall test shows a shift of this group only if it is the sole contrast.
		c.setQuantiles(differences, len(groups) == 2 && c.Aspect == locationAspect, opts)
		c.Warnings = r.Warnings
		contrasts = append(contrasts, c)
	}
	return combineContrasts(contrasts, opts), nil
}

// A groupSummary describes one group of a regression, at Regression.Levels.
type groupSummary struct {
	subjectCount   int
	means          []float64 // averaged over the observed covariates
	censoredCounts []int
}

func summarizeGroups(r *Regression, data *regressionData, column string) map[string]*groupSummary {
	summaries := map[string]*groupSummary{}
	for _, prediction := range r.Predictions {
		if prediction.Column == column {
			summaries[prediction.Value] = &groupSummary{
				means:          prediction.Quantiles,
				censoredCounts: make([]int, len(r.Levels)),
			}
		}
	}
	for _, p := range data.profiles {
		summary := summaries[p.Attributes[column]]
		summary.subjectCount++
		for k := range r.Levels {
			if p.quantiles[k].CensoredSide != 0 {
				summary.censoredCounts[k]++
			}
		}
	}
	return summaries
}
