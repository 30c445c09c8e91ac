package tabular

import (
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/screen"
)

// NewSuiteTable returns a row for each contrast and level. Of the default deciles, it has only the median.
func NewSuiteTable(result analysis.ComparisonResult) Table {
	groups := result.Fits[0].Groups
	hasMixedGroups := slices.ContainsFunc(result.Fits,
		func(c analysis.Comparison) bool { return c.Groups != groups || c.Contrasts != nil })
	if hasMixedGroups {
		groups = [2]string{"baseline", "other"}
	}
	t := Table{Header: []string{result.By, "quantile", groups[0], groups[1], "change", "p", "q", "differs in"}}
	for _, c := range result.Fits {
		for _, contrast := range c.ListContrasts() {
			name, aspect := c.Group, ""
			if hasMixedGroups {
				name += fmt.Sprintf(" (%s, %s)", contrast.Groups[0], contrast.Groups[1])
			}
			if c.Differs() && contrast.IsRelevant() {
				aspect = contrast.Aspect
			}
			for _, q := range contrast.Quantiles {
				if display.GetLevelNoun(contrast) != "decile" || q.Level == 0.5 {
					t.Rows = append(
						t.Rows,
						[]any{name, display.FormatLevel(q.Level), q.Means[0], q.Means[1], formatChange(q),
							display.RoundHalfAway(contrast.PValue, 2), display.RoundHalfAway(c.QValue, 2), aspect},
					)
				}
			}
		}
	}
	return t
}

// formatChange returns the difference as a percentage of a positive baseline, and otherwise in the data's units.
func formatChange(q screen.QuantileDifference) any {
	if q.Means[0] > 0 && !math.IsNaN(q.Difference) {
		return fmt.Sprintf("%+.1f%%", 100*q.Difference/q.Means[0])
	}
	return q.Difference
}
