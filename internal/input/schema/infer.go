package schema

import (
	"cmp"
	"slices"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// inferRoles assigns the roles that the layout leaves unset, or returns an ambiguity error.
func (r *Resolver) inferRoles(m *Mapping, file File) error {
	layout := &r.Layout
	t := m.Table
	isSubjectKnown := layout.Subject != nil || m.IsWide
	if !isSubjectKnown {
		isSubjectKnown = m.assignLikelySubject(layout.LikelySubject) || m.inferSubjectByName(file, layout) ||
			!t.HasSeriesLabels && layout.LikelySubject == None
	}
	if layout.Channels != nil {
		return r.inferPanelRoles(m, file, isSubjectKnown)
	}
	if !m.HasValueOrBin() && !layout.RowPerSubject && layout.Gate == nil {
		m.inferBinColumns()
	}
	if m.IsWide || layout.RowPerSubject {
		return r.inferWideColumns(m, isSubjectKnown)
	}
	likelyMatches := t.MatchColumns(layout.LikelyValue)
	if !m.HasValueOrBin() && len(likelyMatches) == 1 && !m.assigned[likelyMatches[0]] {
		m.assignColumn(&m.Value, likelyMatches[0])
	}
	if m.Count < 0 && layout.Count != None && t.Aliases == nil && layout.Gate == nil {
		if err := r.inferCountColumn(m); err != nil {
			return err
		}
	}
	if !m.HasValueOrBin() {
		if err := r.inferValueColumn(m, isSubjectKnown); err != nil {
			return err
		}
	}
	if m.Value >= 0 {
		r.enableUnits(m, []int{m.Value})
	}
	if !isSubjectKnown {
		return r.inferSubjectByContent(m)
	}
	return nil
}

// enableUnits reads the cells of columns that have units, such as "790 ms", in one unit for all files.
func (r *Resolver) enableUnits(m *Mapping, columns []int) {
	r.Unit = cmp.Or(m.Table.EnableUnits(columns, cmp.Or(r.Unit, r.Layout.Unit)), r.Unit)
}

// listUnassigned returns the columns of the given kinds that have no role.
func (m *Mapping) listUnassigned(kinds ...table.Kind) (columns []int) {
	for i := range m.Table.Header {
		if !m.assigned[i] && slices.Contains(kinds, m.Table.GetKind(i)) {
			columns = append(columns, i)
		}
	}
	return columns
}

// listNumericCandidates returns the unassigned numeric columns, excluding row indexes unless only they remain.
func (m *Mapping) listNumericCandidates() []int {
	columns := m.listUnassigned(table.Numbers)
	rest := slices.DeleteFunc(slices.Clone(columns), m.Table.IsRowIndex)
	if len(rest) > 0 {
		return rest
	}
	return columns
}

func (m *Mapping) filterByName(columns []int, names []string) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return !m.Table.HasName(column, names) })
}

// inferBinColumns assigns columns named like lower and upper edges, or like centers, or one column of labels such
// as "10-20".
func (m *Mapping) inferBinColumns() {
	filterByWord := func(words []string) []int {
		return slices.DeleteFunc(m.listUnassigned(table.Numbers), func(column int) bool {
			return table.RemoveWord(m.Table.Header[column], words) == m.Table.Header[column]
		})
	}
	lower := filterByWord(table.LowerWords)
	upper := filterByWord(table.UpperWords)
	center := filterByWord(table.CenterWords)
	inclusiveEdges := m.filterByName(m.listUnassigned(table.Numbers), []string{"le"})
	hasCounts := m.IsWide || m.Count >= 0 ||
		slices.ContainsFunc(m.listUnassigned(table.Numbers), m.HasCumulativeName) ||
		len(m.filterByName(m.listUnassigned(table.Numbers), slices.Concat(table.CountNames, table.HeightNames))) > 0
	labeled := slices.DeleteFunc(m.listUnassigned(table.Labels), func(column int) bool {
		return slices.ContainsFunc(m.Table.GetPreviewCells(column), func(cell string) bool {
			_, _, ok := ParseBinLabel(cell, 0)
			return !ok
		})
	})
	switch {
	case len(lower) == 1 && len(upper) == 1 && lower[0] != upper[0] && (hasCounts || len(m.listNumericCandidates()) <= 2):
		m.assignColumn(&m.Lower, lower[0])
		m.assignColumn(&m.Upper, upper[0])
	case len(center) == 1 && hasCounts:
		m.assignColumn(&m.Center, center[0])
	case len(inclusiveEdges) == 1 && m.IsWide:
		m.assignColumn(&m.Value, inclusiveEdges[0])
	case len(labeled) == 1 && hasCounts && (m.IsWide || len(m.listNumericCandidates()) <= 1):
		m.assignColumn(&m.Bin, labeled[0])
	}
}

func (r *Resolver) inferValueColumn(m *Mapping, isSubjectKnown bool) error {
	t := m.Table
	candidates := m.listNumericCandidates()
	for _, column := range m.listUnassigned(table.Labels) {
		if t.IsNumberList(column) || t.ListUnits(column) != nil && (len(candidates) == 0 || !mayGroupRows(t, column)) {
			candidates = append(candidates, column)
		}
	}
	if r.inferredValue != "" && len(candidates) < 2 { // every file must have the same value column
		column, err := t.FindColumn(r.inferredValue)
		if err == nil {
			m.assignColumn(&m.Value, column)
		}
		return err
	}
	nameMatches := m.filterByName(m.listUnassigned(table.Numbers, table.Labels, table.Empty), table.ValueNames)
	if len(nameMatches) == 1 {
		candidates = nameMatches
	}
	if len(candidates) == 0 { // use the only remaining column, so that the error locates an invalid cell
		candidates = m.listUnassigned(table.Empty)
		if len(candidates) != 1 || t.Header[candidates[0]] == "" {
			candidates = m.listUnassigned(table.Labels)
		}
		if len(candidates) != 1 {
			return raw.NewAmbiguousInputError(
				option.Value,
				t.GetColumnNames(t.ListNonEmptyColumns()),
				"%s: no column holds plain numbers; the columns are %s, and row %d has %s. "+
					"If the table was misread, see %v and %v",
				t.Name,
				raw.FormatList(t.GetColumnNames(t.ListNonEmptyColumns())),
				t.PreviewRows[0].Number,
				raw.FormatList(t.PreviewRows[0].GetStrings()),
				option.Separator,
				option.HeaderRow,
			)
		}
	}
	if len(candidates) > 1 || t.IsNumberList(candidates[0]) ||
		r.inferredValue != "" && !slices.Contains(t.MatchColumns(r.inferredValue), candidates[0]) {
		noun := "column"
		wideHint := option.Errorf("")
		if t.Aliases != nil {
			noun = "channel"
		} else if !isSubjectKnown {
			wideHint = option.Errorf("; or add %v if each is a subject, or %v", option.Wide, option.RowPerSubject)
		}
		return raw.NewAmbiguousInputError(
			option.Value,
			t.GetColumnNames(candidates),
			"%s: which %s holds the values? Add %v with one of %s%v",
			t.Name,
			noun,
			option.Value,
			raw.FormatList(t.GetNamesWithAliases(candidates)),
			wideHint,
		)
	}
	m.assignColumn(&m.Value, candidates[0])
	r.inferredValue = t.GetColumnName(m.Value)
	return nil
}
