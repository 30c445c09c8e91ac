package panel

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/joint/evidence"
	"github.com/dirigo/dirigo/internal/outlier"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/covariate"
	"github.com/dirigo/dirigo/screen"
)

// GetCovariates returns the covariates with which the model was fitted, as [screen.Model.GetCovariates] does.
func (m *Model) GetCovariates() []string {
	if m == nil || len(m.marginals) == 0 {
		return nil
	}
	return m.marginals[0].GetCovariates()
}

// An alignment maps one channel of one subject to the references' average covariates.
type alignment struct {
	expectation    *screen.Expectation
	floor, ceiling float64 // the subject's own point masses at its limits, or ±∞
}

// convertValue returns the value x of a column at the references' average covariates. A subject's own point mass goes
// to the channel's, since a gain moves it.
func (e *Events) convertValue(column int, c *channel, x float64) float64 {
	if e.alignments == nil {
		return x
	}
	a := &e.alignments[column]
	switch {
	case c.Floor > -density.MaxValue && (x <= a.floor || x == c.Floor):
		return c.Floor
	case c.Ceiling < density.MaxValue && (x >= a.ceiling || x == c.Ceiling):
		return c.Ceiling
	}
	return a.expectation.ConvertToBaseline(x)
}

// alignSubjects returns the subjects with events that the joint model reads through each channel's adjustment.
func alignSubjects(channels []string, subjects []Subject, fits []*screen.Result) []Subject {
	aligned := slices.Clone(subjects)
	for i, s := range subjects {
		if s.Events == nil || s.Events.alignments == nil && fits[0].Subjects[i].Expected == nil {
			continue
		}
		events := *s.Events
		events.alignments = slices.Repeat(
			[]alignment{{floor: math.Inf(-1), ceiling: math.Inf(1)}},
			len(events.channels),
		)
		for c, name := range channels {
			marginal, a := &fits[c].Subjects[i], &events.alignments[slices.Index(events.channels, name)]
			if marginal.Expected == nil {
				continue
			}
			findings := density.Survey([]density.Subject{marginal.Subject})[0]
			a.expectation = marginal.Expected
			if findings.Below.Count > 0 {
				a.floor = findings.Below.Value
			}
			if findings.Above.Count > 0 {
				a.ceiling = findings.Above.Value
			}
		}
		aligned[i].Events = &events
	}
	return aligned
}

// findCaveat returns why the references do not cover the subject at index in some channel, or "". isTestable is false
// if a channel has no prediction for it.
func findCaveat(fits []*screen.Result, index int) (caveat string, isTestable bool) {
	for _, fit := range fits {
		s := &fit.Subjects[index]
		if s.Expected.GetCaveat() != "" && math.IsNaN(s.PValue) {
			return s.Expected.Caveat, false
		}
		caveat = cmp.Or(caveat, s.Expected.GetCaveat())
	}
	return caveat, true
}

// selectRepresentatives clears isReference for the subjects that are not testable, and for all but one replicate of
// each unit. That is the one with the least hash, which varies as any single replicate does. It returns the
// representative of each subject's unit, or −1.
func selectRepresentatives(subjects []Subject, fits []*screen.Result, unitColumn string, isReference []bool) []int {
	selected, hashes := map[string]int{}, make([]uint64, len(subjects))
	for i, s := range subjects {
		_, isTestable := findCaveat(fits, i)
		isReference[i] = isReference[i] && isTestable && s.Events.GetCount() >= constants.MinValueCount
		unit := s.Attributes[unitColumn]
		if !isReference[i] || unitColumn == "" || covariate.IsMissing(unit) {
			continue
		}
		hashes[i] = hashValues(s.Events.sample)
		other, isFound := selected[unit]
		if !isFound || hashes[i] < hashes[other] {
			selected[unit] = i
		}
	}
	representatives := slices.Repeat([]int{-1}, len(subjects))
	for i, s := range subjects {
		representative, isFound := selected[s.Attributes[unitColumn]]
		if isFound {
			representatives[i], isReference[i] = representative, representative == i
		}
	}
	return representatives
}

// testReplicates tests each replicate of a reference against a rule that was fitted without that reference's fold.
// The references are at indices, in the order in which folds were assigned.
func (r *run) testReplicates(ctx context.Context, indices, representatives []int) error {
	const maxFoldCount = 16
	foldCount, folds := min(len(indices), maxFoldCount), map[int]int{}
	for j, i := range indices {
		folds[i] = j % foldCount
	}
	rules := make([]*evidence.Rule, foldCount)
	for i, representative := range representatives {
		if representative < 0 || representative == i || r.features[i] == nil {
			continue
		}
		fold := folds[representative]
		if rules[fold] == nil && foldCount > 1 {
			var others []*evidence.Features
			for _, other := range indices {
				if folds[other] != fold {
					others = append(others, r.features[other])
				}
			}
			var err error
			rules[fold], _, err = evidence.FitRule(ctx, r.Model.measurer, others)
			if err != nil {
				return err
			}
		}
		r.Subjects[i].test, r.isFitted[i] = evidence.Result{PValue: 1}, true
		if rules[fold] != nil {
			r.Subjects[i].test = rules[fold].Test(r.features[i])
		}
	}
	return nil
}

// widenForFewUnits applies [outlier.WidenPValue] to a subject's joint test, if the model was fitted with units.
func (r *run) widenForFewUnits(index int) {
	otherCount := r.Model.unitCount
	if otherCount == 0 {
		return
	}
	if r.isFitted[index] {
		otherCount--
	}
	test := &r.Subjects[index].test
	test.PValue, _ = outlier.WidenPValue(test.PValue, otherCount)
}
