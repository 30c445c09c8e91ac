package narrative

import (
	"cmp"
	"fmt"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
)

// SelectionInterpretation explains the signs of Fnd and sigma. Its line breaks suit a terminal.
const SelectionInterpretation = `A negative Fnd or sigma means frequencies more even than neutrality predicts, as under balancing selection;
a positive one means that one allele dominates, as under directional selection. Demography mimics both: a bottleneck or
admixture evens the frequencies, and growth skews them. It acts on every locus, so compare with loci believed neutral.`

// SummarizeSelection returns the conclusion of the Ewens-Watterson tests.
func SummarizeSelection(s *analysis.SelectionResult) string {
	var testedCount, evenCount, unevenCount int
	for _, locus := range s.Tests {
		e, u := locus.Rejected(s.Level)
		testedCount += locus.Tested
		evenCount += e
		unevenCount += u
	}
	switch {
	case testedCount == 0:
		return "Nothing could be tested: a sample needs two alleles or more, and two more gene copies than alleles."
	case evenCount+unevenCount == 0:
		return fmt.Sprintf(
			"No departure from neutrality in %s, at a false discovery rate of %g.",
			display.FormatCount(testedCount, "test"),
			s.Level,
		)
	}
	return fmt.Sprintf(
		"Departures from neutrality in %d of %s, at a false discovery rate of %g: %d more even than expected, %d less even.",
		evenCount+unevenCount,
		display.FormatCount(testedCount, "test"),
		s.Level,
		evenCount,
		unevenCount,
	)
}

// ListSigmaWarnings names the loci whose posterior of σ reaches the prior's bound or could not be integrated.
func ListSigmaWarnings(s *analysis.SelectionResult) (warnings []string) {
	var atPriorBound, unresolved []string
	for l, e := range s.Evidence {
		name := cmp.Or(s.Loci[l].Name, "the locus")
		if e.Exponential.AtBound {
			atPriorBound = append(atPriorBound, name)
		}
		if e.Exponential.Unresolved || e.Linear.Unresolved {
			unresolved = append(unresolved, name)
		}
	}
	if atPriorBound != nil {
		warnings = append(
			warnings,
			"the data set no limit to the size of sigma, so its interval ends where the prior does, at "+display.JoinTruncated(
				atPriorBound,
			),
		)
	}
	if unresolved != nil {
		warnings = append(
			warnings,
			"the posterior of sigma is too narrow to integrate, and was left out, at "+display.JoinTruncated(
				unresolved,
			),
		)
	}
	return warnings
}
