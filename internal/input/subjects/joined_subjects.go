package subjects

import (
	"slices"

	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// detectSplitUnit sets Data.SplitUnitColumn if the current row's subject, whose name joins several fields, shares its
// unit with another subject. The unit is the first field that is named like a subject column, or else the first field.
func (idx *subjectIndex) detectSplitUnit(name string) {
	r, m := idx.reader, idx.mapping
	if len(m.Subject) < 2 || m.Table.HasSeriesLabels || r.data.SplitUnitColumn != "" {
		return
	}
	field := m.Subject[max(slices.IndexFunc(m.Subject, func(f schema.Field) bool {
		return table.MatchNames(table.SubjectNames, f.Name) != nil
	}), 0)]
	unit, _ := idx.getFieldValue(field, "") // it was read without an error when name was joined
	if r.subjectsByUnit == nil {
		r.subjectsByUnit = map[string]string{}
	}
	other, isFound := r.subjectsByUnit[unit]
	if isFound && other != name {
		r.data.SplitUnitColumn = field.Name
	}
	r.subjectsByUnit[unit] = name
}
