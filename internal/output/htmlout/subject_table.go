package htmlout

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/screen"
)

// roundDecile returns a subject's quantile at k/10, rounded by roundQuantile.
func roundDecile(s *screen.Subject, k int) roundedNumber {
	return roundQuantile(s, tabular.GetDecile(s, k))
}

// roundQuantile rounds a subject's quantile x to enough digits to show the subject's spread.
func roundQuantile(s *screen.Subject, x float64) roundedNumber {
	return roundToWidth(x, tabular.GetDecile(s, 9)-tabular.GetDecile(s, 1))
}

// A subjectColumn is omitted unless isNeeded is true for some subject.
type subjectColumn struct {
	name     string
	isNeeded func(s *screen.Subject) bool
	getCell  func(i int, s *screen.Subject) any
}

func listSubjectColumns(result analysis.DensityResult, fit analysis.DensityFit, group string) []subjectColumn {
	type subject = *screen.Subject
	isAlwaysNeeded := func(subject) bool { return true }
	hasDistance := func(s subject) bool { return !math.IsNaN(s.PDistance) }
	hasVerdict := func(subject) bool { return !fit.Settings.NoVerdicts && !fit.IsOneLevel() }
	columns := []subjectColumn{
		{"subject", isAlwaysNeeded, func(_ int, s subject) any { return s.Name }},
		{group, func(subject) bool { return group != "" }, func(_ int, s subject) any { return s.Attributes[group] }},
		{"role", func(s subject) bool { return s.Reference }, func(_ int, s subject) any { return getRole(s) }},
		{"verdict", hasVerdict, func(_ int, s subject) any { return string(s.Verdict) }},
		{"p", hasVerdict, func(_ int, s subject) any { return roundedNumber{s.PValue, 2} }},
		{"q", hasVerdict, func(_ int, s subject) any { return roundedNumber{s.QValue, 2} }},
		{"resembles", func(subject) bool { return fit.Resemblances != nil }, func(i int, s subject) any {
			if fit.Resemblances[i].Best < 0 {
				return nil
			}
			return result.GetBestModelName(fit.Resemblances[i])
		}},
		{"n", isAlwaysNeeded, func(_ int, s subject) any { return s.N }},
		{
			"missing",
			func(s subject) bool { return analysis.CountMissing(s) > 0 },
			func(_ int, s subject) any { return analysis.CountMissing(s) },
		},
		{"censored", func(s subject) bool { return s.Censored > 0 }, func(_ int, s subject) any { return s.Censored }},
	}
	for _, quantile := range tabular.GetQuantileColumns(fit) {
		getCell := func(_ int, s subject) any { return roundQuantile(s, quantile.GetValue(s)) }
		columns = append(columns, subjectColumn{quantile.Name, isAlwaysNeeded, getCell})
	}
	return append(columns, []subjectColumn{
		{"reason", hasVerdict, func(_ int, s subject) any { return tabular.GetTableReason(s) }},
		{"location centile", hasVerdict, func(_ int, s subject) any { return roundedNumber{s.Centile.Location, 3} }},
		{"location z", hasVerdict, func(_ int, s subject) any { return roundedNumber{s.Z.Location, 3} }},
		{"spread centile", hasVerdict, func(_ int, s subject) any { return roundedNumber{s.Centile.Spread, 3} }},
		{"spread z", hasVerdict, func(_ int, s subject) any { return roundedNumber{s.Z.Spread, 3} }},
		{"distance", hasDistance, func(_ int, s subject) any { return roundedNumber{s.Distance, 3} }},
		{"p_distance", hasDistance, func(_ int, s subject) any { return roundedNumber{s.PDistance, 2} }},
	}...)
}

func getRole(s *screen.Subject) string {
	if s.Reference {
		return "reference"
	}
	return "scored"
}

// newSubjectTable lists the ranked subjects, whose figures drawSubject returns, and then those without data.
func newSubjectTable(
	result analysis.DensityResult,
	fit analysis.DensityFit,
	group string,
	ranked []int,
	drawSubject func(int) figure.Figure,
) *Table {
	t := &Table{
		RowNoun:    "subjects",
		RowOrder:   slices.Clone(ranked),
		DetailRows: ranked[:min(len(ranked), plots.MaxSubjects)],
	}
	t.Rows = make([][]any, len(fit.Subjects))
	for _, col := range listSubjectColumns(result, fit, group) {
		if slices.ContainsFunc(fit.Subjects, func(s screen.Subject) bool { return col.isNeeded(&s) }) {
			t.Header = append(t.Header, col.name)
			for i := range fit.Subjects {
				t.Rows[i] = append(t.Rows[i], col.getCell(i, &fit.Subjects[i]))
			}
		}
	}
	for i := range fit.Subjects {
		if fit.Subjects[i].Deciles == nil {
			t.RowOrder = append(t.RowOrder, i)
		}
	}
	t.IsFlagged = func(i int) bool { return fit.Subjects[i].Verdict == screen.Unusual }
	t.DrawDetail = func(i int) (figure.Figure, string) {
		s := &fit.Subjects[i]
		if fit.IsOneLevel() {
			return drawSubject(i), ""
		}
		return drawSubject(i), formatFinding(s.Verdict, s.QValue, s.Reason)
	}
	return t
}

// formatFinding returns a sentence with a subject's verdict and its reason, or "" if it has no verdict.
func formatFinding(verdict screen.Verdict, qValue float64, reason string) string {
	if verdict == "" {
		return ""
	}
	text := strings.ToUpper(string(verdict[:1])) + string(verdict[1:])
	if !math.IsNaN(qValue) {
		text += fmt.Sprintf(" (q = %.2g)", qValue)
	}
	return text + ": " + reason + "."
}
