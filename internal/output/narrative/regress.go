package narrative

import (
	"fmt"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
)

// SummarizeRegression names the terms that are significant at 5%, and gives R² and the size of the data.
func SummarizeRegression(r analysis.RegressionResult) string {
	var significant []string
	for _, term := range r.Terms {
		if term.PValue <= 0.05 {
			significant = append(significant, term.Name)
		}
	}
	conclusion := "No term has a clear effect"
	if len(significant) > 0 {
		conclusion = "The distribution depends on " + display.JoinTruncated(significant)
	}
	size := display.FormatCount(r.Subjects, "subject")
	if r.Samples > r.Subjects {
		size += ", " + display.FormatCount(r.Samples, "sample")
	}
	if r.Unit != "" {
		size += fmt.Sprintf(", %d values of %s as the units", r.Units, r.Unit)
	}
	return display.EscapeControls(
		fmt.Sprintf("%s at the 5%% level (Wasserstein R² = %.3f; %s).", conclusion, r.RSquared, size),
	)
}

// CoefficientNote explains the table of a regression's coefficients.
const CoefficientNote = "A coefficient is a slope, or a difference from the baseline level, in the data's units. " +
	"Its 95% band holds at all the quantiles at once."

// InteractionNote explains main effects in a formula with an interaction.
const InteractionNote = "With an interaction, a main effect's coefficient is at the other column's baseline or 0, " +
	"and its p-value is for the effect over all subjects and levels."
