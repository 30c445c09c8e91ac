package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/table"
)

// A referenceRule holds the conditions of --reference, by column. A subject is a reference if, in every
// column, it matches one of the = conditions and all of the != conditions.
type referenceRule map[string][]table.Condition

func parseReference(texts []string) (referenceRule, error) {
	rule := referenceRule{}
	for _, text := range texts {
		condition, err := table.ParseCondition(text)
		if err != nil {
			return nil, newUsageError("--reference %w", err)
		}
		rule[condition.Column] = append(rule[condition.Column], condition)
	}
	return rule, nil
}

// newPredicate returns the predicate for a reference, or an error if it matches none of subjects.
func (r referenceRule) newPredicate(subjects []density.Subject) (func(density.Subject) bool, error) {
	if len(r) == 0 {
		return nil, nil
	}
	isReference := func(s density.Subject) bool {
		for column, conditions := range r {
			if !table.SatisfiesConditions(s.Attributes[column], conditions) {
				return false
			}
		}
		return true
	}
	if slices.ContainsFunc(subjects, isReference) {
		return isReference, nil
	}
	var valueDescriptions []string
	for _, column := range slices.Sorted(maps.Keys(r)) {
		values := map[string]bool{}
		for _, s := range subjects {
			values[s.Attributes[column]] = true
		}
		valueDescriptions = append(
			valueDescriptions,
			fmt.Sprintf("%s has %q", column, slices.Sorted(maps.Keys(values))[:min(len(values), 12)]),
		)
	}
	return nil, fmt.Errorf("no subject matches --reference; %s", strings.Join(valueDescriptions, "; "))
}

// findCaseMismatches returns a warning for the first subject that would be a reference if matching ignored case.
func (r referenceRule) findCaseMismatches(subjects []density.Subject) []string {
	for _, column := range slices.Sorted(maps.Keys(r)) {
		for _, s := range subjects {
			value := s.Attributes[column]
			matchesIgnoringCase := func(c table.Condition) bool { return !c.Not && strings.EqualFold(c.Value, value) }
			if slices.ContainsFunc(r[column], matchesIgnoringCase) && !table.SatisfiesConditions(value, r[column]) {
				return []string{
					fmt.Sprintf(
						"%s is not a reference, since its %s is spelled %q; to make it one, add --reference %q",
						s.Name,
						column,
						value,
						column+"="+value,
					),
				}
			}
		}
	}
	return nil
}
