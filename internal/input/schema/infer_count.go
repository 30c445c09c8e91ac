package schema

import (
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// inferCountColumn assigns a count column. Ignoring a histogram's counts and weighting raw values by a covariate
// are both wrong, so a table that could be either gives an ambiguity error.
func (r *Resolver) inferCountColumn(m *Mapping) error {
	t := m.Table
	numericColumns := m.listNumericCandidates()
	nameMatches := m.filterByName(numericColumns, slices.Concat(table.CountNames, table.HeightNames))
	if len(nameMatches) == 0 && (m.Value >= 0 || !m.HasValueOrBin()) {
		if isAssigned, err := r.inferCumulativeColumn(m, numericColumns); isAssigned || err != nil {
			return err
		}
	}
	if len(nameMatches) == 0 { // use an empty count column, so that the error locates the empty cell
		nameMatches = m.filterByName(m.listUnassigned(table.Empty), []string{"count", "counts"})
	}
	if m.HasValueOrBin() && m.Value < 0 {
		if len(nameMatches) == 0 && r.Layout.Cumulative {
			nameMatches = numericColumns
		}
		return m.inferBinCountColumn(numericColumns, nameMatches)
	}
	if len(nameMatches) == 0 {
		return nil
	}
	value, otherCandidates := m.findValueCandidate(excludeColumns(numericColumns, nameMatches...))
	if value < 0 && len(otherCandidates) == 0 {
		// A histogram's channel numbers may increase by 1, like a row index.
		channels := slices.DeleteFunc(
			excludeColumns(m.listUnassigned(table.Numbers), nameMatches...),
			func(column int) bool {
				return t.Header[column] == "" || t.HasName(column, table.IndexNames)
			},
		)
		if len(channels) == 0 {
			return nil
		}
		return raw.NewAmbiguousInputError(
			option.Value,
			t.GetColumnNames(append(channels, nameMatches...)),
			"%s: which column holds the values? Add %v if the table is a histogram, or else %v",
			t.Name,
			option.Value.With(t.QuoteColumn(channels[0])),
			option.Value.With(t.QuoteColumn(nameMatches[0])),
		)
	}
	isOrdered := value >= 0 && isAscending(t, value)
	isOnlyCandidate := len(nameMatches) == 1 && value >= 0 && len(otherCandidates) == 0 &&
		isCountColumn(t, nameMatches[0])
	switch {
	case isOnlyCandidate && (isOrdered || !t.HasName(nameMatches[0], table.FrequencyNames)):
		m.assignColumn(&m.Count, nameMatches[0])
		m.assignColumn(&m.Value, value)
	case isOnlyCandidate,
		isOrdered && slices.ContainsFunc(nameMatches, func(column int) bool {
			return isCountColumn(t, column) || t.HasName(column, table.HeightNames)
		}):
		return raw.NewAmbiguousInputError(
			option.Count,
			append(t.GetColumnNames(nameMatches), None),
			"%s: does column %s say how often each value was seen? Add %v if so, or else %v",
			t.Name,
			t.QuoteColumn(nameMatches[0]),
			option.Count.With(t.QuoteColumn(nameMatches[0])),
			option.Count.With("none"),
		)
	default:
		r.AddWarning(
			"column %s was not used, so each row counts once; if the table is a histogram, add %v",
			t.QuoteColumn(nameMatches[0]),
			option.Count.With(t.QuoteColumn(nameMatches[0])),
		)
	}
	return nil
}

// inferCumulativeColumn looks for a column of integers that rises with sorted values, as cumulative counts do. It
// assigns that column if the layout declares cumulative counts, and otherwise returns an ambiguity error.
func (r *Resolver) inferCumulativeColumn(m *Mapping, numericColumns []int) (isAssigned bool, err error) {
	t := m.Table
	value, candidates := m.findValueCandidate(numericColumns)
	edges := m.filterByName(numericColumns, []string{"le"})
	if value < 0 && len(edges) == 1 {
		value, candidates = edges[0], excludeColumns(numericColumns, edges...)
	}
	if value < 0 || !isAscending(t, value) {
		return false, nil
	}
	values := t.GetPreviewNumbers(value)
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(column int) bool {
		counts := t.GetPreviewNumbers(column)
		riseCount := 0
		for i := 1; i < len(counts); i++ {
			if values[i] > values[i-1] && counts[i] < counts[i-1] {
				return true
			}
			if values[i] > values[i-1] && counts[i] > counts[i-1] {
				riseCount++
			}
		}
		isDeclared := r.Layout.Cumulative || m.HasCumulativeName(column) || m.HasCumulativeName(value)
		return !isIntegerColumn(t, column) || riseCount == 0 || riseCount < MinCumulativeRises && !isDeclared
	})
	if len(candidates) == 1 && r.Layout.Cumulative {
		m.assignColumn(&m.Value, value)
		m.assignColumn(&m.Count, candidates[0])
		return true, nil
	}
	if len(candidates) == 0 {
		return false, nil
	}
	return false, raw.NewAmbiguousInputError(option.Count, append(t.GetColumnNames(candidates), None),
		"%s: column %s rises with the sorted values. Add %v %v if it holds cumulative counts, or else %v",
		t.Name, t.QuoteColumn(candidates[0]), option.Count.With(t.QuoteColumn(candidates[0])), option.Cumulative,
		option.Count.With(None))
}

// MinCumulativeRises is the number of increases, with no decrease, from which counts are suspected to be cumulative.
const MinCumulativeRises = 5

// findValueCandidate returns the value column, or -1 if it is ambiguous, and the other candidates.
func (m *Mapping) findValueCandidate(candidates []int) (value int, otherCandidates []int) {
	nameMatches := m.filterByName(m.listUnassigned(table.Numbers), table.ValueNames)
	switch {
	case m.Value >= 0:
		return m.Value, candidates
	case len(nameMatches) == 1:
		return nameMatches[0], excludeColumns(candidates, nameMatches[0])
	case len(candidates) == 1:
		return candidates[0], nil
	}
	return -1, candidates
}

// inferBinCountColumn assigns the count column when the rows are intervals. Rows can be single observations only if
// they have both edges and are not contiguous.
func (m *Mapping) inferBinCountColumn(numericColumns, nameMatches []int) error {
	t := m.Table
	switch {
	case len(nameMatches) == 1:
		m.assignColumn(&m.Count, nameMatches[0])
	case len(numericColumns) > 0 && (m.Lower < 0 || m.Upper < 0 || len(nameMatches) > 1 || areBinsContiguous(t, m.Lower, m.Upper)):
		return raw.NewAmbiguousInputError(
			option.Count,
			t.GetColumnNames(numericColumns),
			"%s: which column holds the counts? Add %v with one of %s; %v if each is a subject; or %v",
			t.Name,
			option.Count,
			raw.FormatList(t.GetColumnNames(numericColumns)),
			option.Wide,
			option.Count.With("none"),
		)
	}
	return nil
}

// isCountColumn reports whether a column is named like a per-row count. A column named "n" must also vary between
// rows, since it may repeat a subject's total.
func isCountColumn(t *table.Table, column int) bool {
	return t.HasName(column, table.CountNames) &&
		(raw.FoldName(t.Header[column]) != "n" || 3*len(slices.Compact(t.GetPreviewCells(column))) > max(3, len(t.PreviewRows)))
}

// isAscending reports whether a column mostly increases from row to row, as a histogram's values do.
func isAscending(t *table.Table, column int) bool {
	values := t.GetPreviewNumbers(column)
	return holdsForMost(len(values)-1, func(i int) bool { return values[i+1] > values[i] })
}

// areBinsContiguous reports whether most rows' intervals start at the previous row's upper edge.
func areBinsContiguous(t *table.Table, lower, upper int) bool {
	starts := t.GetPreviewNumbers(lower)
	ends := t.GetPreviewNumbers(upper)
	return holdsForMost(len(starts)-1, func(i int) bool { return starts[i+1] == ends[i] })
}

// holdsForMost reports whether predicate holds for at least 70% of i in [0, n). The margin allows for a restart at
// each subject.
func holdsForMost(n int, predicate func(i int) bool) bool {
	trueCount := 0
	for i := range n {
		if predicate(i) {
			trueCount++
		}
	}
	return n > 0 && 10*trueCount >= 7*n
}

func excludeColumns(columns []int, excluded ...int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return slices.Contains(excluded, column) })
}

// HasCumulativeName reports whether a column's name says that it holds cumulative counts or their upper edges.
func (m *Mapping) HasCumulativeName(column int) bool {
	return column >= 0 &&
		(m.Table.HasName(column, []string{"le"}) || strings.HasPrefix(raw.FoldName(m.Table.Header[column]), "cum"))
}
