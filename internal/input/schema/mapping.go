package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// A Mapping assigns roles to one table's columns. The column index of an unassigned role is -1.
type Mapping struct {
	Table *table.Table

	Subject                                 []Field // empty when the file, a column or a row is the subject
	Value, Lower, Upper, Center, Bin, Count int
	WideColumns                             []int             // the columns of a wide table, or of a row per subject
	Channels                                []int             // the columns of a panel, in the order of Resolver.Channels
	Conditions                              []ColumnCondition // those that were added to Table
	HasHeights                              bool              // the count column has a name such as "percent"
	IsWide                                  bool
	By, Attributes                          []Field
	SampleSize                              *Field
	SheetKey                                *Field // what joins the sample sheet, if the sheet names the subjects
	Invariants                              []Invariant
	LacksValueColumn                        bool // the value column is absent from this file, and is read as empty
	ExternalFilters                         []ExternalFilter
	assigned                                []bool // whether each column has a role
}

// A Field is a name resolved to the source of its values.
type Field struct {
	Name   string
	Source FieldSource
	Column int // the index in the table or the sample sheet
}

// A FieldSource is where a Field's values come from.
type FieldSource int

// The field sources.
const (
	FromTable FieldSource = iota
	FromSheet
	FromPath
	FromSubject
	FromKeyword
)

// A ColumnCondition is a condition on a table column.
type ColumnCondition struct {
	Column    int
	Condition table.Condition
}

// An ExternalFilter is a filter on a field that is not a table column.
type ExternalFilter struct {
	Field
	*table.Filter
}

func (m *Mapping) assignColumn(role *int, column int) {
	*role = column
	m.assigned[column] = true
}

// HasValueOrBin reports whether a value column or a bin column is assigned.
func (m *Mapping) HasValueOrBin() bool { return max(m.Value, m.Lower, m.Upper, m.Center, m.Bin) >= 0 }

// ListKeyColumns returns the table columns that determine a row's subject, cohort and attributes.
func (m *Mapping) ListKeyColumns() (columns []int) {
	fields := slices.Concat(m.Subject, m.By, m.Attributes)
	for _, invariant := range m.Invariants {
		fields = append(fields, invariant.Field)
	}
	for _, f := range []*Field{m.SampleSize, m.SheetKey} {
		if f != nil {
			fields = append(fields, *f)
		}
	}
	for _, f := range fields {
		if f.Source == FromTable && !slices.Contains(columns, f.Column) {
			columns = append(columns, f.Column)
		}
	}
	return columns
}

// GetSubjectColumnName returns the name of the single subject column, None if the file is one subject, and ""
// otherwise.
func (m *Mapping) GetSubjectColumnName(layout *Layout) string {
	switch {
	case len(m.Subject) == 1 && m.Subject[0].Source == FromTable:
		return m.Table.Header[m.Subject[0].Column]
	case len(m.Subject) == 0 && !m.IsWide && !layout.RowPerSubject:
		return None
	}
	return ""
}

// GetMeasureName returns the name of the measured quantity. A channel selected by its alias keeps the alias, since
// a marker may move to another detector between files.
func (m *Mapping) GetMeasureName(layout *Layout) string {
	column := max(m.Value, m.Center, m.Bin)
	switch {
	case m.Table.MeasureName != "":
		return m.Table.MeasureName
	case column >= 0 && m.Table.IsHeaderless():
	case column >= 0 && m.Table.IsNamedByAlias(column, layout.LikelyValue, layout.Value):
		return m.Table.Aliases[column]
	case column >= 0:
		return m.Table.GetColumnName(column)
	case m.Lower >= 0:
		name := table.RemoveWord(m.Table.Header[m.Lower], table.LowerWords)
		if name != "" {
			return name
		}
	}
	return "value"
}

// ListRoles returns each column's role, such as "subject" or "value", or "" if it has none.
func (m *Mapping) ListRoles() []string {
	roles := make([]string, len(m.Table.Header))
	wideRole := "values"
	if m.IsWide {
		wideRole = "a subject"
	}
	for _, column := range m.WideColumns {
		roles[column] = wideRole
	}
	for _, column := range m.Channels {
		roles[column] = "channel"
	}
	for role, fields := range map[string][]Field{"subject": m.Subject, "group": m.By} {
		for _, f := range fields {
			if f.Source == FromTable && roles[f.Column] != "subject" {
				roles[f.Column] = role
			}
		}
	}
	for i, column := range []int{m.Value, m.Lower, m.Upper, m.Center, m.Bin, m.Count} {
		if column >= 0 {
			roles[column] = []string{"value", "lower", "upper", "centre", "bin", "count"}[i]
		}
	}
	return roles
}

// DescribeRoles names the source of the subjects and of the values, as in `subject "id", value "rt"`.
func (m *Mapping) DescribeRoles(layout *Layout) string {
	var parts []string
	for _, f := range m.Subject {
		parts = append(parts, "subject "+raw.QuoteText(f.Name))
	}
	switch {
	case m.IsWide:
		parts = []string{"a subject per column"}
	case parts == nil && layout.RowPerSubject:
		parts = []string{"a subject per row"}
	case parts == nil:
		parts = []string{"a subject per file"}
	}
	if m.Table.MeasureName != "" {
		return strings.Join(append(parts, "histogram "+raw.QuoteText(m.Table.MeasureName)), ", ")
	}
	for column, role := range m.ListRoles() {
		if !slices.Contains([]string{"", "subject", "a subject", "values", "channel"}, role) {
			parts = append(parts, role+" "+m.Table.QuoteColumn(column))
		}
	}
	if m.Channels != nil {
		parts = append(parts, "channels "+raw.FormatList(m.Table.GetNamesWithAliases(m.Channels)))
	}
	if layout.RowPerSubject {
		parts = append(parts, "values in "+strconv.Itoa(len(m.WideColumns))+" columns")
	}
	return strings.Join(parts, ", ")
}

// ListUnusedColumns returns the names of the columns that have no role, and that no option refers to.
func (m *Mapping) ListUnusedColumns() []string {
	roles := m.ListRoles()
	return m.Table.GetColumnNames(slices.DeleteFunc(m.Table.ListNonEmptyColumns(),
		func(column int) bool { return roles[column] != "" || m.assigned[column] }))
}
