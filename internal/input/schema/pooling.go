package schema

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/input/table"
)

// This file finds the unused columns across whose levels values must not be pooled: those that name a measure, and
// those that identify subjects within a file.

// An Invariant is an unused column that must have one value per subject.
type Invariant struct {
	Field
	IsIdentifier bool // it may name subjects; otherwise it names measures

	// previewRange is set for a column that is constant in the preview rows: the range of their values.
	previewRange *[2]float64
}

// IsViolatedBy reports whether the column's change, in a row whose value is x, shows that it names measures or subjects.
// For a column that is constant in the preview rows, x must be far from their values.
func (invariant *Invariant) IsViolatedBy(x float64) bool {
	if invariant.previewRange == nil {
		return true
	}
	low, high := invariant.previewRange[0], invariant.previewRange[1]
	return x > high+2*(high-low) || x < low-2*(high-low) || x > 0 && x < low/3
}

// findInvariants sets m.Invariants.
func (r *Resolver) findInvariants(m *Mapping, file File) {
	t := m.Table
	if t.HasSeriesLabels || t.Aliases != nil {
		return
	}
	isFileSubject := r.Layout.Subject == nil && m.Subject == nil && !m.IsWide && !r.Layout.RowPerSubject &&
		r.Layout.LikelySubject != None && !file.IsOnlyFile
	for _, column := range m.listUnassigned(table.Labels, table.Numbers) {
		field := Field{Name: t.GetColumnName(column), Column: column}
		switch {
		case t.GetKind(column) == table.Labels &&
			(hasMeasureName(t, column) || !r.hasResolvedTable && r.separatesValues(m, column)):
			m.Invariants = append(m.Invariants, Invariant{Field: field})
		case isFileSubject && (hasIdentifierName(t, column) || hasManyBlocks(t, column)) && mayGroupRows(t, column):
			m.Invariants = append(m.Invariants, Invariant{Field: field, IsIdentifier: true})
		case isFileSubject:
			r.recordLevels(t, column)
		case m.Value >= 0 && t.ExceedsPreview() && t.GetKind(column) == table.Labels && hasWord(t, m.Value, table.ValueNames) &&
			!isTimestampColumn(t, column) && t.CountDistinct(column) == 1: // a long table may be sorted by measure
			values := slices.DeleteFunc(t.GetPreviewValues(m.Value), math.IsNaN)
			if len(values) > table.MaxPreviewRows/2 && r.Layout.CensorAbove == nil &&
				!slices.Contains(r.Layout.Subject, None) {
				m.Invariants = append(m.Invariants,
					Invariant{Field: field, previewRange: &[2]float64{slices.Min(values), slices.Max(values)}})
			}
		}
	}
	r.hasResolvedTable = true
}

// hasMeasureName reports whether a column's name ends in a word such as "metric", or in "metric name".
func hasMeasureName(t *table.Table, column int) bool {
	words := t.ListWords(column)
	if len(words) > 1 && slices.Contains([]string{"name", "type"}, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return len(words) > 0 && slices.Contains(table.MeasureNames, words[len(words)-1])
}

// separatesValues reports whether a column's levels split the preview's values into two sets with a wide gap between
// them, as different measures do and experimental conditions do not.
func (r *Resolver) separatesValues(m *Mapping, column int) bool {
	const minLevelSize, minSideSize = 3, 5
	t := m.Table
	if m.Value < 0 || isTimestampColumn(t, column) || t.HasName(column, table.SubjectNames) ||
		slices.Contains(r.Layout.Subject, None) {
		return false
	}
	valuesByLevel := map[string][]float64{}
	cells := t.GetPreviewCells(column)
	for i, x := range t.GetPreviewValues(m.Value) {
		if !math.IsNaN(x) && (r.Layout.CensorAbove == nil || x < *r.Layout.CensorAbove) {
			valuesByLevel[cells[i]] = append(valuesByLevel[cells[i]], x)
		}
	}
	levels := slices.SortedFunc(maps.Values(valuesByLevel),
		func(a, b []float64) int { return cmp.Compare(slices.Min(a), slices.Min(b)) })
	values := slices.Sorted(slices.Values(slices.Concat(levels...)))
	if len(values) < minLevelSize*len(levels) {
		return false
	}
	getInterquartileRange := func(sorted []float64) float64 { return sorted[3*len(sorted)/4] - sorted[len(sorted)/4] }
	lowerCount, lowerMax := 0, math.Inf(-1)
	for _, level := range levels {
		upperMin := slices.Min(level)
		if lowerCount >= minSideSize && len(values)-lowerCount >= minSideSize && upperMin > lowerMax {
			spread := max(getInterquartileRange(values[:lowerCount]), getInterquartileRange(values[lowerCount:]))
			if upperMin-lowerMax > spread || lowerMax > 0 && upperMin > 3*lowerMax {
				return true
			}
		}
		lowerCount += len(level)
		lowerMax = max(lowerMax, slices.Max(level))
	}
	return false
}
