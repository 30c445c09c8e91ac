package schema

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// inferSubjectByName assigns the only column that is named like a subject column, and reports whether the subject
// is known.
func (m *Mapping) inferSubjectByName(file File, layout *Layout) bool {
	t := m.Table
	// A column used as a filter or an attribute may still be the subject.
	columns := slices.DeleteFunc(t.ListNonEmptyColumns(), func(column int) bool {
		return t.Aliases != nil || slices.Contains(m.Channels, column) ||
			slices.Contains([]int{m.Value, m.Lower, m.Upper, m.Center, m.Bin, m.Count}, column) ||
			slices.ContainsFunc(m.By, func(f Field) bool { return f.Source == FromTable && f.Column == column })
	})
	nameMatches := m.filterByName(columns, table.SubjectNames)
	if t.HasSeriesLabels {
		nameMatches = m.filterByName(columns, table.HostLabels)
		slices.SortFunc(nameMatches, func(a, b int) int {
			return slices.Index(
				table.HostLabels,
				raw.FoldName(t.Header[a]),
			) - slices.Index(
				table.HostLabels,
				raw.FoldName(t.Header[b]),
			)
		})
		nameMatches = slices.DeleteFunc(nameMatches, func(column int) bool { return !t.HasVaryingLabel(column) })
		nameMatches = nameMatches[:min(1, len(nameMatches))]
	} else if len(nameMatches) == 0 {
		// "id" may be a row index, or a stimulus identifier if there are several files.
		nameMatches = slices.DeleteFunc(m.filterByName(columns, table.GenericSubjectNames), func(column int) bool {
			return !layout.RowPerSubject &&
				(t.CountDistinct(column) == len(t.PreviewRows) || !file.IsOnlyFile && !strings.HasPrefix(raw.FoldName(t.Header[column]), "sample"))
		})
	}
	if len(nameMatches) == 1 {
		m.assignSubject(nameMatches[0])
	} else if len(nameMatches) == 0 {
		for _, name := range table.SubjectNames {
			if _, ok := file.GetAttribute(name); ok {
				m.Subject = []Field{{Name: name, Source: FromPath}}
			}
		}
	}
	return m.Subject != nil
}

// assignLikelySubject assigns the named column if the table has it. It does not apply to metrics, whose labels are
// chosen per file.
func (m *Mapping) assignLikelySubject(name string) bool {
	likelyMatches := m.Table.MatchColumns(name)
	if len(likelyMatches) == 1 && !m.Table.HasSeriesLabels {
		m.assignSubject(likelyMatches[0])
	}
	return m.Subject != nil
}

func (m *Mapping) assignSubject(column int) {
	m.Subject = append(m.Subject, Field{Name: m.Table.GetColumnName(column), Column: column})
	m.assigned[column] = true
}

// inferSubjectByContent chooses the subject column from the preview values, when the names do not determine it.
func (r *Resolver) inferSubjectByContent(m *Mapping) error {
	t := m.Table
	nameMatches := m.filterByName(m.listUnassigned(table.Numbers, table.Labels), table.SubjectNames)
	if t.Aliases != nil || r.FileCount > 1 && (t.HasSeriesLabels || len(nameMatches) == 0) {
		return nil // each file is a subject
	}
	if t.HasSeriesLabels {
		for _, column := range m.listUnassigned(table.Numbers, table.Labels, table.Empty) {
			if t.HasVaryingLabel(column) {
				m.assignSubject(column)
			}
		}
		return nil
	}
	// The candidates are the label and integer columns that have repeated values.
	var candidates []int
	for _, column := range m.listUnassigned(table.Numbers, table.Labels) {
		if hasMeasureName(t, column) && t.GetKind(column) == table.Labels && len(m.listUnassigned(table.Labels)) > 1 {
			continue
		}
		distinctCount := t.CountDistinct(column)
		hasMoreRows := t.ExceedsPreview()
		switch {
		case t.GetKind(column) == table.Labels && (distinctCount > 1 || hasMoreRows) && (distinctCount < len(t.PreviewRows) || hasMoreRows && !isTimestampColumn(t, column)),
			t.GetKind(column) == table.Numbers && isIntegerColumn(t, column) && !t.IsRowIndex(column) && (distinctCount > 1 || hasMoreRows) &&
				2*distinctCount <= len(t.PreviewRows),
			slices.Contains(nameMatches, column):
			candidates = append(candidates, column)
		}
	}
	if len(candidates) == 0 && len(m.Attributes) == 1 &&
		m.Attributes[0].Source == FromTable { // the attribute selects reference subjects by name
		candidates = []int{m.Attributes[0].Column}
	}
	if len(candidates) == 1 && t.GetKind(candidates[0]) == table.Labels &&
		t.CountDistinct(candidates[0]) < len(t.PreviewRows) &&
		bytes.Count(t.PreviewRows[0].GetCell(candidates[0]), []byte(":")) < 2 { // exclude times of day
		m.assignSubject(candidates[0])
	} else if len(candidates) > 0 {
		return newSubjectQuestion(t.Name, t.GetColumnNames(candidates))
	}
	return nil
}

func isIntegerColumn(t *table.Table, column int) bool {
	return !slices.ContainsFunc(
		t.GetPreviewCells(column),
		func(cell string) bool { return strings.Trim(cell, "0123456789") != "" },
	)
}

// isTimestampColumn reports whether a column's first cell looks like a date or a time of day.
func isTimestampColumn(t *table.Table, column int) bool {
	cell := string(t.PreviewRows[0].GetCell(column))
	return strings.ContainsAny(cell, ":-/") && strings.Trim(cell, "0123456789:-/.+TZ ") == ""
}
