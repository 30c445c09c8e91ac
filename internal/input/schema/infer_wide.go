package schema

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// inferWideColumns assigns the value columns of a wide table, or of a table with one row per subject.
func (r *Resolver) inferWideColumns(m *Mapping, isSubjectKnown bool) error {
	t := m.Table
	if m.IsWide && !m.HasValueOrBin() {
		m.inferBinColumns()
	}
	r.enableUnits(m, m.listUnassigned(table.Labels))
	labels := m.listUnassigned(table.Labels)
	if !isSubjectKnown && len(labels) > 1 {
		labels = slices.DeleteFunc(
			labels,
			func(column int) bool { return t.CountDistinct(column) < len(t.PreviewRows) },
		)
		if len(labels) != 1 {
			return newSubjectQuestion(t.Name, t.GetColumnNames(m.listUnassigned(table.Labels)))
		}
	}
	if !isSubjectKnown && len(labels) == 1 {
		m.assignSubject(labels[0])
	}
	for _, column := range m.listUnassigned(table.Numbers, table.Labels, table.Empty) {
		kind := t.GetKind(column)
		switch {
		case kind == table.Labels, kind == table.Numbers && table.IsSummaryLabel([]byte(t.Header[column])):
			r.AddWarning("column %s was left out, since it holds labels or a summary; %v says so without this warning",
				t.QuoteColumn(column), option.Ignore)
		case !t.IsRowIndex(column) && (kind == table.Numbers || t.Header[column] != ""):
			m.WideColumns = append(m.WideColumns, column)
		}
	}
	if !m.HasValueOrBin() && !slices.Contains(r.Layout.Ignore, None) {
		if err := m.excludeCovariates(); err != nil {
			return err
		}
	}
	if len(m.WideColumns) == 0 {
		return fmt.Errorf("%s: no column holds numbers; the columns are %s",
			t.Name, raw.FormatList(t.GetColumnNames(t.ListNonEmptyColumns())))
	}
	seen := map[string]int{}
	for _, column := range m.WideColumns {
		if previous, ok := seen[t.GetColumnName(column)]; ok && m.IsWide {
			return fmt.Errorf("%s: columns %d and %d are both called %s; rename one",
				t.Name, previous+1, column+1, t.QuoteColumn(column))
		}
		seen[t.GetColumnName(column)] = column
	}
	return nil
}

// excludeCovariates finds the columns whose name or order sets them apart from most of m.WideColumns. It removes a
// column that differs in both, such as a timestamp, and returns an ambiguity error for the others. Magnitude is no
// evidence, since an outlier differs in that too.
func (m *Mapping) excludeCovariates() error {
	t := m.Table
	findMinority := func(predicate func(column int) bool) []int {
		matches := slices.DeleteFunc(slices.Clone(m.WideColumns), func(column int) bool { return !predicate(column) })
		if 2*len(matches) > len(m.WideColumns) {
			return nil
		}
		return matches
	}
	hasSummaryColumn := slices.ContainsFunc(
		t.Header,
		func(name string) bool { return table.IsSummaryLabel([]byte(name)) },
	)
	named := findMinority(func(column int) bool {
		isNumbered := strings.ContainsAny(t.Header[column], "0123456789")
		return !isNumbered && (!m.IsWide || hasWord(t, column, table.CovariateWords) ||
			hasSummaryColumn && table.IsStatisticLabel([]byte(t.Header[column])))
	})
	if named == nil {
		named = findMinority(func(column int) bool { return hasWord(t, column, table.CovariateWords) })
	}
	ordered := findMinority(func(column int) bool { return isMonotonic(t.GetPreviewNumbers(column)) })
	var doubtful []int
	m.WideColumns = slices.DeleteFunc(m.WideColumns, func(column int) bool {
		_, isNamed := slices.BinarySearch(named, column)
		_, isOrdered := slices.BinarySearch(ordered, column)
		if isNamed != isOrdered {
			doubtful = append(doubtful, column)
		}
		return isNamed && isOrdered
	})
	if doubtful == nil {
		return nil
	}
	list := strings.Join(t.GetColumnNames(doubtful), ",")
	return raw.NewAmbiguousInputError(
		option.Ignore,
		[]string{list, None},
		"%s: %s may describe the rows, as a time or an age does. Add %v if so, or %v if every column holds values",
		t.Name,
		raw.FormatList(t.GetColumnNames(doubtful)),
		option.Ignore.With(raw.QuoteText(list)),
		option.Ignore.With(None),
	)
}

func hasWord(t *table.Table, column int, words []string) bool {
	return slices.ContainsFunc(t.ListWords(column), func(word string) bool { return slices.Contains(words, word) })
}

// isMonotonic reports whether values are sorted in either direction too well for chance: at least 10 are distinct, or
// at least 5 are evenly spaced.
func isMonotonic(values []float64) bool {
	values = slices.Compact(slices.DeleteFunc(values, math.IsNaN))
	var steps []float64
	for i := 1; i < len(values); i++ {
		steps = append(steps, values[i]-values[i-1])
	}
	if len(values) < 5 {
		return false
	}
	minStep, maxStep := slices.Min(steps), slices.Max(steps)
	return (minStep > 0 || maxStep < 0) && (len(values) >= 10 || maxStep-minStep < 0.01*math.Abs(maxStep))
}
