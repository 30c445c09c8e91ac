package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/input/format/json"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// FindColumn returns the index of the column with the given name, ignoring case and spacing, or 1-based number. The
// error lists the columns.
func (t *Table) FindColumn(name string) (int, error) {
	matches := t.MatchColumns(name)
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		number := parseColumnNumber(name)
		if 1 <= number && number <= len(t.Header) {
			return number - 1, nil
		}
		return -1, fmt.Errorf(
			"%s: there is no column %s; the columns are %s",
			t.Name,
			raw.QuoteText(name),
			raw.FormatList(t.GetNamesWithAliases(t.ListNonEmptyColumns())),
		)
	}
	return -1, fmt.Errorf("%s: columns %d and %d are both called %s; rename one, or give its number instead",
		t.Name, matches[0]+1, matches[1]+1, raw.QuoteText(name))
}

// MatchNames returns the indexes of name in names. It tries an exact match, then a case-insensitive one, then one
// of the normalized names.
func MatchNames(names []string, name string) (matches []int) {
	for _, normalize := range []func(string) string{strings.TrimSpace, strings.ToLower, raw.FoldName} {
		normalized := normalize(name)
		for i, candidate := range names {
			if normalized != "" && normalize(candidate) == normalized {
				matches = append(matches, i)
			}
		}
		if matches != nil {
			break
		}
	}
	return matches
}

// MatchColumns returns the columns whose header matches name, or else those whose alias does.
func (t *Table) MatchColumns(name string) []int {
	matches := MatchNames(t.Header, name)
	if matches != nil {
		return matches
	}
	return MatchNames(t.Aliases, name)
}

// IsNamedByAlias reports whether the first of names that matches column matches its alias and not its header.
func (t *Table) IsNamedByAlias(column int, names ...string) bool {
	for _, name := range names {
		if slices.Contains(t.MatchColumns(name), column) {
			return MatchNames(t.Header, name) == nil
		}
	}
	return false
}

// GetNamesWithAliases is like GetColumnNames, but appends each column's alias in parentheses.
func (t *Table) GetNamesWithAliases(columns []int) []string {
	names := t.GetColumnNames(columns)
	for i, column := range columns {
		if t.Aliases != nil && t.Aliases[column] != "" && t.Aliases[column] != names[i] {
			names[i] += " (" + t.Aliases[column] + ")"
		}
	}
	return names
}

// parseColumnNumber parses "3" or "column 3", and returns 0 for any other name.
func parseColumnNumber(name string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(raw.FoldName(name), "column"))
	return number
}

// ListNonEmptyColumns returns the columns that have a name, or a value in the preview rows.
func (t *Table) ListNonEmptyColumns() (columns []int) {
	for i, name := range t.Header {
		if name != "" || t.columnTypes[i].kind != Empty {
			columns = append(columns, i)
		}
	}
	return columns
}

// GetColumnName returns a column's header, or "column N" if it is unnamed.
func (t *Table) GetColumnName(column int) string {
	if t.Header[column] == "" {
		return "column " + strconv.Itoa(column+1)
	}
	return t.Header[column]
}

// GetColumnNames returns GetColumnName for each of columns.
func (t *Table) GetColumnNames(columns []int) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = t.GetColumnName(column)
	}
	return names
}

// QuoteColumn returns a column's quoted name for a message, or its 1-based number if it is unnamed.
func (t *Table) QuoteColumn(column int) string {
	name := t.Header[column]
	if name != "" && name != "column "+strconv.Itoa(column+1) {
		return raw.QuoteText(name)
	}
	return strconv.Itoa(column + 1)
}

// FilterByKind returns those of columns that have the given kind.
func (t *Table) FilterByKind(columns []int, kind Kind) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return t.GetKind(column) != kind })
}

// AddEmptyColumn appends a column in which every cell is empty, and reports whether the format allows that. It is
// for a file that lacks a column of the files read with it.
func (t *Table) AddEmptyColumn(name string) bool {
	_, isJSON := t.Source.(*json.Reader)
	if t.headerRow.Number == 0 && !isJSON {
		return false
	}
	t.Header = append(t.Header, name)
	t.columnTypes = append(t.columnTypes, columnType{decimalMark: unknownMark})
	return true
}
