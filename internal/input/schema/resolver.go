package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// A Resolver applies a Layout to each table of a set of files, and infers what the Layout leaves unset.
type Resolver struct {
	Layout      Layout
	Where       []table.Condition
	SampleSheet *SampleSheet // nil if there is none
	FileCount   int
	AddWarning  func(format string, args ...any) // the arguments may include option names

	// Filters collects, by field name, the filters on fields that are not table columns. It must not be nil.
	Filters map[string]*table.Filter

	Channels []string // the names of a panel's channels, which the first table determines
	Unit     string   // the unit of the values, if their cells state it

	levelSets        map[string]*levelSet // by column name
	hasResolvedTable bool
	firstPanelTable  string // the name of the table that determined Channels
	inferredValue    string // the value column inferred for the first file, which later files must have
}

// resolveField looks name up in the table's columns, then the sample sheet's, then the pseudo-columns.
func (r *Resolver) resolveField(m *Mapping, file File, name string) (Field, error) {
	t := m.Table
	if t.MatchColumns(name) == nil {
		if r.SampleSheet != nil {
			matches := table.MatchNames(r.SampleSheet.header, name)
			if matches != nil {
				return Field{Name: name, Source: FromSheet, Column: matches[0]}, nil
			}
		}
		if _, ok := file.GetAttribute(name); ok {
			return Field{Name: name, Source: FromPath}, nil
		}
		if raw.FoldName(name) == "subject" && !slices.Contains(r.Layout.Subject, name) {
			return Field{Name: name, Source: FromSubject}, nil
		}
		// A standard keyword may be absent from some files, and is then missing.
		if t.Keywords[strings.ToUpper(name)] != "" || t.Keywords != nil && strings.HasPrefix(name, "$") {
			return Field{Name: name, Source: FromKeyword}, nil
		}
	}
	column, err := t.FindColumn(name)
	if err != nil {
		if r.SampleSheet != nil {
			err = fmt.Errorf(
				"%w, and those of %s are %s",
				err,
				r.SampleSheet.Name,
				raw.FormatList(r.SampleSheet.header),
			)
		}
		return Field{}, err
	}
	m.assigned[column] = true
	return Field{Name: name, Column: column}, nil
}

func (r *Resolver) resolveFields(m *Mapping, file File, names []string) (fields []Field, err error) {
	for _, name := range names {
		f, err := r.resolveField(m, file, name)
		if err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// ResolveColumns resolves the names in the layout, and infers the remaining roles. If inference fails, it returns
// the partial mapping with the error.
func (r *Resolver) ResolveColumns(t *table.Table, file File) (m *Mapping, err error) {
	layout := &r.Layout
	lacksValueColumn := r.addAbsentColumns(t, file)
	m = &Mapping{
		Table:            t,
		IsWide:           layout.Wide,
		LacksValueColumn: lacksValueColumn,
		assigned:         make([]bool, len(t.Header)),
	}
	m.By, err = r.resolveFields(m, file, layout.By)
	if err != nil {
		return nil, err
	}
	if err := r.resolveFilters(m, file); err != nil {
		return nil, err
	}
	m.Subject, err = r.resolveFields(m, file, splitSubjectColumns(t, layout.Subject))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(m.Subject, func(f Field) bool { return f.Source == FromSheet }) {
		m.SheetKey, err = r.SampleSheet.findJoinField(t, file, layout)
		if err != nil {
			return nil, err
		}
		if m.SheetKey.Source == FromTable {
			m.assigned[m.SheetKey.Column] = true
		}
	}
	m.Attributes, err = r.resolveFields(m, file, layout.Attributes)
	if err != nil {
		return nil, err
	}
	ignored := slices.DeleteFunc(slices.Clone(layout.Ignore), func(name string) bool { return name == None })
	if _, err := r.resolveFields(m, file, ignored); err != nil {
		return nil, err
	}
	if layout.N != "" && raw.ClassifyCell([]byte(layout.N)) != raw.NumberCell {
		n, err := r.resolveField(m, file, layout.N)
		if err != nil {
			return nil, err
		}
		m.SampleSize = &n
	}
	if err := m.resolveNamedColumns(layout); err != nil {
		return nil, err
	}
	if err := r.resolveNamedChannels(m, file); err != nil {
		return nil, err
	}
	if err := r.inferRoles(m, file); err != nil {
		return m, err
	}
	r.findInvariants(m, file)
	m.HasHeights = m.Count >= 0 && t.HasName(m.Count, table.HeightNames)
	hasCounts := m.Count >= 0 || m.IsWide
	if !layout.Cumulative && layout.Heights == "" && hasCounts && m.Value >= 0 && t.HasName(m.Value, []string{"le"}) {
		return m, raw.NewAmbiguousInputError(option.Cumulative, nil,
			"%s: column %s suggests that the counts are cumulative. Add %v if so, or else %v",
			t.Name, t.QuoteColumn(m.Value), option.Cumulative, option.Upper.With(t.QuoteColumn(m.Value)))
	}
	if !layout.Cumulative {
		return m, nil
	}
	if t.MeasureName != "" || !m.HasValueOrBin() || !hasCounts {
		return m, option.Errorf("%s: %v needs a table of bins and counts; name them with %v and %v, or leave it out",
			t.Name, option.Cumulative, option.Upper, option.Count)
	}
	if m.Value >= 0 && (layout.Value == "" || m.HasCumulativeName(m.Value)) { // a row counts the values up to an edge
		m.Upper, m.Value = m.Value, -1
	}
	return m, nil
}

// addAbsentColumns reports whether one of several files lacks the value column, as the log of an aborted session does.
// It then adds the columns that the options name and the file lacks, as empty ones.
func (r *Resolver) addAbsentColumns(t *table.Table, file File) bool {
	value := r.Layout.Value
	if value == "" && !slices.ContainsFunc(t.FilterByKind(t.ListNonEmptyColumns(), table.Numbers),
		func(column int) bool { return !t.HasName(column, table.SubjectNames, table.IndexNames) }) {
		value = r.inferredValue // no other column could hold the values
	}
	if file.IsOnlyFile || value == "" || raw.ClassifyCell([]byte(value)) == raw.NumberCell ||
		t.MatchColumns(value) != nil || !t.AddEmptyColumn(value) {
		return false
	}
	names := slices.Concat(splitSubjectColumns(t, r.Layout.Subject), r.Layout.By, r.Layout.Attributes, r.Layout.Ignore)
	for _, c := range r.Where {
		names = append(names, c.Column)
	}
	for _, name := range names {
		if _, err := r.resolveField(&Mapping{Table: t, assigned: make([]bool, len(t.Header))}, file, name); err != nil {
			t.AddEmptyColumn(name)
		}
	}
	return true
}

// splitSubjectColumns splits each entry of Layout.Subject at commas, unless the whole entry is a column name.
func splitSubjectColumns(t *table.Table, entries []string) (names []string) {
	for _, name := range entries {
		if t.MatchColumns(name) != nil {
			names = append(names, name)
		} else if name != None {
			names = append(names, strings.Split(name, ",")...)
		}
	}
	return names
}

func (r *Resolver) resolveFilters(m *Mapping, file File) error {
	for _, c := range r.Where {
		f, err := r.resolveField(m, file, c.Column)
		if err != nil {
			return err
		}
		if f.Source == FromTable {
			m.Table.AddCondition(f.Column, c)
			m.Conditions = append(m.Conditions, ColumnCondition{f.Column, c})
		} else {
			m.ExternalFilters = append(m.ExternalFilters, ExternalFilter{f, r.getExternalFilter(c.Column)})
		}
	}
	return nil
}

// getExternalFilter returns the combined filter for the conditions on name. All files share it.
func (r *Resolver) getExternalFilter(name string) *table.Filter {
	if r.Filters[name] == nil {
		var filters []table.Filter
		for _, c := range r.Where {
			if c.Column == name {
				filters = table.AddFilter(filters, 0, c)
			}
		}
		r.Filters[name] = &filters[0]
	}
	return r.Filters[name]
}

// resolveNamedColumns assigns the value, bin and count columns that the layout or the format specifies.
func (m *Mapping) resolveNamedColumns(layout *Layout) (err error) {
	t := m.Table
	roles := []*int{&m.Value, &m.Lower, &m.Upper, &m.Center, &m.Bin, &m.Count}
	for i, name := range []string{layout.Value, layout.Lower, layout.Upper, layout.Center, layout.Bin, layout.Count} {
		*roles[i] = -1
		if name == "" || t.MeasureName != "" || name == None && t.MatchColumns(name) == nil {
			continue
		}
		*roles[i], err = t.FindColumn(name)
		if err != nil {
			return err
		}
		m.assigned[*roles[i]] = true
	}
	if t.MeasureName != "" {
		last := len(t.Header) - 1
		m.assignColumn(&m.Lower, last-2)
		m.assignColumn(&m.Upper, last-1)
		m.assignColumn(&m.Count, last)
	}
	return nil
}
