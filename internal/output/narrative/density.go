// Package narrative composes the sentences that the text and HTML outputs share.
package narrative

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/screen"
)

// NotConvergedHeadline replaces the conclusion of a fit whose sampler has not converged.
const NotConvergedHeadline = "The sampler has not converged, so these figures are not to be relied on."

// SummarizeDensityFit returns the conclusion of a fit. It does not escape the subjects' names.
func SummarizeDensityFit(fit analysis.DensityFit) string {
	sentences := describeSubgroups(fit)
	if !fit.Diagnostics.Converged {
		return strings.Join(append(sentences, NotConvergedHeadline), " ")
	}
	// The subjects' names by verdict, for the references and for the other subjects.
	references, others := map[screen.Verdict][]string{}, map[screen.Verdict][]string{}
	nonEmptyCount := 0
	for i := range fit.Subjects {
		s := &fit.Subjects[i]
		names := others
		if s.Reference {
			names = references
		}
		names[s.Verdict] = append(names[s.Verdict], s.Name)
		if s.N > 0 {
			nonEmptyCount++
		}
	}
	if countTested(others)+len(others[screen.TooLittleData]) == 0 { // the references are the only subjects with data
		others = references
		references = nil
	}
	rate := fmt.Sprintf("at a false discovery rate of %.3g%%", 100*fit.Settings.Level)
	unusual := others[screen.Unusual]
	switch {
	case fit.IsOneLevel():
		sentences = append(sentences, "The density of one sample; there is no other to compare it with.")
	case fit.Settings.NoVerdicts:
		sentences = append(
			sentences,
			fmt.Sprintf(
				"The densities of %s, and their distances to the common one.",
				display.FormatCount(nonEmptyCount, "subject"),
			),
		)
	case len(unusual) > 0:
		sentences = append(
			sentences,
			fmt.Sprintf(
				"Unusual, %s: %d of %s (%s).",
				rate,
				len(unusual),
				display.FormatCount(countTested(others), "subject"),
				display.JoinTruncated(unusual),
			),
		)
	case len(others[screen.TooFewSubjects]) > 0 && len(others[screen.Typical]) == 0:
		sentences = append(sentences, "There are too few subjects to say whether any is unusual.")
	case countTested(others) > 0 && len(fit.Subgroups) > 0:
		sentences = append(
			sentences,
			fmt.Sprintf("No single subject is flagged, of %d tested, %s.", countTested(others), rate),
		)
	case countTested(others) > 0:
		sentences = append(
			sentences,
			fmt.Sprintf("No subject is unusual, of %d tested, %s.", countTested(others), rate),
		)
	}
	unusualReferences := references[screen.Unusual]
	if len(unusualReferences) > 0 {
		sentences = append(
			sentences,
			fmt.Sprintf("Unlike the other references: %s.", display.JoinTruncated(unusualReferences)),
		)
	}
	if len(others[screen.TooFewSubjects]) > 0 && len(others[screen.Typical]) > 0 {
		sentences = append(sentences,
			fmt.Sprintf("Too few comparable references for %s.", display.JoinTruncated(others[screen.TooFewSubjects])))
	}
	lowDataCount := len(others[screen.TooLittleData]) + len(references[screen.TooLittleData])
	if lowDataCount > 0 {
		sentences = append(
			sentences,
			fmt.Sprintf("Too little data to judge %s.", display.FormatCount(lowDataCount, "subject")),
		)
	}
	emptyCount := len(fit.Subjects) - nonEmptyCount
	if emptyCount > 0 {
		sentences = append(sentences, fmt.Sprintf("No data for %s.", display.FormatCount(emptyCount, "subject")))
	}
	return strings.Join(sentences, " ")
}

// describeSubgroups returns a sentence with each subgroup's size and median, or nil if there are no subgroups.
func describeSubgroups(fit analysis.DensityFit) []string {
	if len(fit.Subgroups) == 0 {
		return nil
	}
	noun := "subject"
	if slices.ContainsFunc(fit.Subjects, func(s screen.Subject) bool { return s.Reference }) {
		noun = "reference subject"
	}
	groups := make([]string, len(fit.Subgroups))
	for i, group := range fit.Subgroups {
		groups[i] = fmt.Sprintf(
			"%s with median %s",
			display.FormatCount(len(group.Subjects), "subject"),
			display.FormatNumber(group.Median),
		)
	}
	return []string{fmt.Sprintf("The %ss fall into separate groups: %s.", noun, strings.Join(groups, "; "))}
}

// countTested counts the subjects that have a p-value and enough data.
func countTested(names map[screen.Verdict][]string) int {
	return len(names[screen.Unusual]) + len(names[screen.Typical]) + len(names[screen.TooFewSubjects])
}

// ListFitNotes returns sentences on the excluded and censored values, the model and its convergence.
func ListFitNotes(fit analysis.DensityFit) (notes []string) {
	var valueCount, censoredCount float64
	missing := map[string]int{}
	missingCount := 0
	for i := range fit.Subjects {
		s := &fit.Subjects[i]
		valueCount += s.N
		censoredCount += s.Censored
		for reason, count := range s.Missing() {
			missing[reason] += count
		}
		missingCount += analysis.CountMissing(s)
	}
	if len(missing) > 0 {
		var reasons []string
		for _, reason := range slices.Sorted(maps.Keys(missing)) {
			reasons = append(reasons, fmt.Sprintf("%d %s", missing[reason], display.EscapeControls(reason)))
		}
		notes = append(
			notes,
			fmt.Sprintf(
				"Left out: %s (%s).",
				display.FormatCount(missingCount, "missing value"),
				strings.Join(reasons, ", "),
			),
		)
	}
	if censoredCount > 0 {
		notes = append(
			notes,
			fmt.Sprintf(
				"Censored at a limit: %s of the values (%s%%). A quantile beyond the limit is not known.",
				display.FormatNumber(
					censoredCount,
				),
				display.FormatNumber(display.RoundHalfAway(100*censoredCount/valueCount, 2)),
			),
		)
	}
	if fit.Settings.MinEffect.Size > 0 && !fit.Settings.NoVerdicts {
		notes = append(
			notes,
			fmt.Sprintf("A subject is flagged only if a quantile is at least %v from the references'.",
				fit.Settings.MinEffect),
		)
	}
	if fit.Settings.NoDensities {
		return append(
			notes,
			fmt.Sprintf("Verdicts only, on the %s scale; no density was estimated.", fit.Model.Scale()),
		)
	}
	notes = append(notes, ListSupportNotes(fit)...)
	return append(notes, describeModel(fit.Model.Mixture()), describeConvergence(fit))
}

func describeModel(m *dpmix.Model) string {
	if m.Subjects == 1 {
		return fmt.Sprintf("Model: a one-level mixture on the %s scale.", m.Scale())
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Model: %s, on the %s scale, with the %s distance", m.Kind, m.Scale(), m.Metric)
	for i, c := range []*dpmix.Concentration{m.Alpha0, m.Alpha00} {
		name := []string{"alpha0", "alpha00"}[i]
		if c != nil && c.Lower == c.Upper {
			fmt.Fprintf(&text, "; %s %s", name, display.FormatNumber(display.RoundHalfAway(c.Median, 3)))
		} else if c != nil {
			fmt.Fprintf(&text,
				"; %s %s (%s to %s)",
				name,
				display.FormatNumber(display.RoundHalfAway(c.Median, 2)),
				display.FormatNumber(display.RoundHalfAway(c.Lower, 2)),
				display.FormatNumber(display.RoundHalfAway(c.Upper, 2)),
			)
		} else if i == 0 {
			text.WriteString("; alpha0 is not settled, and no result rests on it")
		}
	}
	return text.String() + "."
}

func describeConvergence(fit analysis.DensityFit) string {
	diagnostics := fit.Diagnostics
	switch {
	case !diagnostics.Converged:
		return "Not converged: " + display.EscapeControls(diagnostics.Shortfall) + "."
	case diagnostics.Iterations == 0:
		return "There was nothing to sample."
	case diagnostics.Tolerated > 0:
		return fmt.Sprintf(
			"Converged in %d iterations: R-hat at most %.3f, ESS at least %.0f (quantities short of the target rule: %d).",
			diagnostics.Iterations,
			diagnostics.MaxRHat,
			diagnostics.MinESS,
			diagnostics.Tolerated,
		)
	default:
		return fmt.Sprintf(
			"Converged in %d iterations: R-hat at most %.3f, ESS at least %.0f.",
			diagnostics.Iterations,
			diagnostics.MaxRHat,
			diagnostics.MinESS,
		)
	}
}
