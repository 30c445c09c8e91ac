// Package textout formats analysis results for a terminal.
package textout

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/screen"
)

// WriteDensities writes each fit's conclusion, subject table and notes.
func WriteDensities(w io.Writer, result analysis.DensityResult) error {
	for i, fit := range result.Fits {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if result.By != "" {
			fmt.Fprintf(w, "%s = %s\n", display.EscapeControls(result.By), display.EscapeControls(fit.Group))
		}
		fmt.Fprintf(w, "%s\n\n", display.EscapeControls(narrative.SummarizeDensityFit(fit)))
		subjectIndices := selectSubjects(fit)
		if err := newSubjectTable(result, fit, subjectIndices).WriteText(w); err != nil {
			return err
		}
		omittedCount := len(fit.Subjects) - len(subjectIndices)
		if omittedCount > 0 {
			fmt.Fprintf(w, "and %d more, none further out; --csv lists all\n", omittedCount)
		}
		if _, err := fmt.Fprintf(w, "\n%s\n", strings.Join(listFootnotes(fit), "\n")); err != nil {
			return err
		}
	}
	return nil
}

// listFootnotes returns the lines below the subject table.
func listFootnotes(fit analysis.DensityFit) []string {
	notes := []string{describeQuantiles(fit)}
	referenceCount := 0
	for i := range fit.Subjects {
		if fit.Subjects[i].Reference {
			referenceCount++
		}
	}
	if referenceCount > 0 {
		notes = append(
			notes,
			fmt.Sprintf(
				"* One of %s; each is judged against the others.",
				display.FormatCount(referenceCount, "reference"),
			),
		)
	}
	return append(notes, narrative.ListFitNotes(fit)...)
}

// describeQuantiles returns the footnote on the source of the table's quantiles.
func describeQuantiles(fit analysis.DensityFit) string {
	columns := "The quantiles"
	source := "the fitted density"
	if display.AreDeciles(fit.QuantileLevels) {
		columns = "10%, median and 90%"
	}
	if fit.Settings.NoDensities {
		source = "the sample"
	}
	return fmt.Sprintf("%s are those of %s.", columns, source)
}

// selectSubjects returns the indices of the table's rows: all in input order if there are at most maxFullTableRows,
// and otherwise the unusual and empty subjects followed by those with the lowest p-values.
func selectSubjects(fit analysis.DensityFit) []int {
	order := make([]int, len(fit.Subjects))
	priorityCount := 0
	getSortKey := func(i int) float64 {
		s := &fit.Subjects[i]
		switch {
		case s.N == 0:
			return -1
		case s.Verdict == screen.TooLittleData:
			return 2
		case s.Verdict == screen.Unusual:
			return s.PValue - 2
		case fit.Settings.NoVerdicts:
			return 1 / (1 + s.Distance)
		case math.IsNaN(s.PValue):
			return 2
		default:
			return s.PValue
		}
	}
	for i := range order {
		order[i] = i
		if getSortKey(i) < 0 {
			priorityCount++
		}
	}
	if len(order) <= maxFullTableRows {
		return order
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(getSortKey(i), getSortKey(j)) })
	return order[:min(len(order), max(priorityCount+5, maxFullTableRows/2))]
}

func newSubjectTable(result analysis.DensityResult, fit analysis.DensityFit, subjectIndices []int) tabular.Table {
	isOneLevel := fit.IsOneLevel()
	hasDensities := !fit.Settings.NoDensities
	hasVerdicts := !fit.Settings.NoVerdicts && !isOneLevel
	t := tabular.Table{Header: []string{"subject", "n"}}
	var sparklines []string
	if hasDensities {
		var rangeLabel string
		rangeLabel, sparklines = drawSparklines(fit, subjectIndices)
		t.Header = append(t.Header, rangeLabel)
	}
	quantileColumns := tabular.GetQuantileColumns(fit)
	for _, column := range quantileColumns {
		t.Header = append(t.Header, column.Name)
	}
	if hasDensities && !isOneLevel {
		t.Header = append(t.Header, "distance")
	}
	showPDistance := fit.Settings.NoVerdicts && !isOneLevel // the table has one p-value column
	if showPDistance {
		t.Header = append(t.Header, "p_distance")
	}
	if result.Models != nil {
		t.Header = append(t.Header, "resembles", "odds")
	}
	if hasVerdicts {
		t.Header = append(t.Header, "p_value", "q_value", "verdict", "reason")
	}
	for k, i := range subjectIndices {
		s := &fit.Subjects[i]
		row := []any{s.Name, s.N}
		if s.Reference {
			row[0] = s.Name + " *"
		}
		if hasDensities {
			row = append(row, sparklines[k])
		}
		for _, column := range quantileColumns {
			row = append(row, formatQuantile(s, column.GetValue(s)))
		}
		if hasDensities && !isOneLevel {
			row = append(row, display.RoundHalfAway(s.Distance, 3))
		}
		if showPDistance {
			row = append(row, display.RoundHalfAway(s.PDistance, 2))
		}
		if result.Models != nil {
			r := fit.Resemblances[i]
			row = append(row, result.GetBestModelName(r), display.RoundHalfAway(math.Exp(min(r.LogFactor, 700)), 2))
		}
		if hasVerdicts {
			row = append(
				row,
				display.RoundHalfAway(s.PValue, 2),
				display.RoundHalfAway(s.QValue, 2),
				string(s.Verdict),
				tabular.GetTableReason(s),
			)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// formatQuantile formats a quantile x with enough digits to distinguish it from the subject's other quantiles.
func formatQuantile(s *screen.Subject, x float64) any {
	ratio := math.Abs(x) / (tabular.GetDecile(s, 9) - tabular.GetDecile(s, 1))
	if ratio > 10 && ratio < 1e12 {
		return tabular.FormattedNumber(
			strconv.FormatFloat(x, 'g', max(4+int(math.Log10(ratio)), 1+int(min(math.Log10(math.Abs(x)), 14))), 64),
		)
	}
	return x
}
