package table

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A Condition keeps the rows in which Column equals Value, differs from it if Not is set, or compares with it as
// Operator says. The equalities on one column are alternatives, and all other conditions must hold.
type Condition struct {
	Column, Value string
	Not           bool
	Operator      string // "<", "<=", ">" or ">=", for a number or an ISO 8601 date; "" for equality
}

// ParseCondition parses COL=VALUE, COL!=VALUE, or a comparison such as COL>=X.
func ParseCondition(text string) (Condition, error) {
	index := strings.IndexAny(text, "<>=")
	if index > 0 && text[index] != '=' {
		value := strings.TrimPrefix(text[index+1:], "=")
		c := Condition{
			Column:   strings.TrimSpace(text[:index]),
			Operator: text[index : len(text)-len(value)],
			Value:    strings.TrimSpace(value),
		}
		if parseComparison(c).kind != invalidBound {
			return c, nil
		}
		if !strings.Contains(value, "=") { // otherwise the column's name contains the operator
			return Condition{}, fmt.Errorf(
				"%s compares with neither a number such as 1.5 nor a date such as 2024-03-01",
				raw.QuoteText(text),
			)
		}
		index = len(text) - len(value) + strings.Index(value, "=")
	}
	column, isNegated := strings.CutSuffix(text[:max(index, 0)], "!")
	column = strings.TrimSpace(column)
	if column == "" {
		return Condition{}, fmt.Errorf("%s is not of the form COL=VALUE, COL!=VALUE or COL>X", raw.QuoteText(text))
	}
	return Condition{Column: column, Value: strings.TrimSpace(text[index+1:]), Not: isNegated}, nil
}

// SatisfiesConditions reports whether a cell satisfies the conditions on its column, by the same rules as Options.Where.
func SatisfiesConditions(cell string, conditions []Condition) bool {
	var filters []Filter
	for _, c := range conditions {
		filters = AddFilter(filters, 0, c)
	}
	return len(filters) == 0 || filters[0].AcceptsCell([]byte(cell))
}

// A Filter combines all the conditions on one column.
type Filter struct {
	Column             int
	included, excluded [][]byte
	comparisons        []comparison
	decimalMark        byte
	missingCodes       CodeSet
	invalidCell        string // the first value that a comparison could not parse
	matched            bool
	caseMismatch       string   // a value that was rejected only because of its letter case
	rejectedExamples   []string // some of the column's values, for the message when none matched
}

// AddFilter adds a condition on a column to filters.
func AddFilter(filters []Filter, column int, c Condition) []Filter {
	i := slices.IndexFunc(filters, func(f Filter) bool { return f.Column == column })
	if i < 0 {
		i = len(filters)
		filters = append(filters, Filter{Column: column})
	}
	value := []byte(raw.NormalizeLabel([]byte(c.Value)))
	switch {
	case c.Operator != "":
		filters[i].comparisons = append(filters[i].comparisons, parseComparison(c))
	case c.Not:
		filters[i].excluded = append(filters[i].excluded, value)
	default:
		filters[i].included = append(filters[i].included, value)
	}
	return filters
}

// AddCondition adds a condition on a column to t.Filters.
func (t *Table) AddCondition(column int, c Condition) {
	t.Filters = AddFilter(t.Filters, column, c)
	for i := range t.Filters {
		t.Filters[i].decimalMark = t.GetDecimalMark(t.Filters[i].Column)
		t.Filters[i].missingCodes = t.MissingCodes
	}
}

// satisfiesComparisons reports whether a cell satisfies every comparison. A missing value satisfies none.
func (f *Filter) satisfiesComparisons(cell []byte) bool {
	if raw.GetMissingReason(cell) != "" || f.missingCodes.MatchText(cell) != "" {
		return false
	}
	if f.missingCodes.Names != nil {
		if x, ok := parseCellNumber(cell, f.decimalMark); ok && f.missingCodes.MatchNumber(x) != "" {
			return false
		}
	}
	for i := range f.comparisons {
		isSatisfied, isValid := f.comparisons[i].evaluateCell(cell, f.decimalMark)
		if !isValid && f.invalidCell == "" {
			f.invalidCell = string(cell)
		}
		if !isSatisfied {
			return false
		}
	}
	return true
}

// CheckComparable returns an error if a comparison met a value of another type than its bound.
func (f *Filter) CheckComparable(file, column string) error {
	if f.invalidCell == "" {
		return nil
	}
	return option.Errorf("%s: %v cannot compare %s in column %s; both sides must be unambiguous numbers, or dates "+
		"such as 2024-03-01. Correct it, or exclude it with %v", file, option.Where, raw.QuoteText(f.invalidCell),
		raw.QuoteText(column), option.Where.With(strconv.Quote(column+"!="+f.invalidCell)))
}

// AcceptsCell reports whether a cell satisfies the filter, and records rejected values for diagnostics.
func (f *Filter) AcceptsCell(cell []byte) bool {
	equalsCell := func(value []byte) bool { return isSameValue(cell, value) }
	if (f.included == nil || slices.ContainsFunc(f.included, equalsCell)) &&
		!slices.ContainsFunc(f.excluded, equalsCell) && (f.comparisons == nil || f.satisfiesComparisons(cell)) {
		f.matched = true
		return true
	}
	if f.caseMismatch == "" &&
		slices.ContainsFunc(
			f.included,
			func(value []byte) bool { return len(value) == len(cell) && bytes.EqualFold(value, cell) },
		) {
		f.caseMismatch = string(cell)
	}
	if !f.matched && len(f.rejectedExamples) < 12 && !slices.Contains(f.rejectedExamples, string(cell)) {
		f.rejectedExamples = append(f.rejectedExamples, string(cell))
	}
	return false
}

// isSameValue compares labels as text, ignoring the changes that spreadsheets make on saving: TRUE for true, 1.0
// for 1, and Unicode normalization. It is otherwise case-sensitive, since "a" and "A" may be two alleles.
func isSameValue(cell, value []byte) bool {
	switch {
	case bytes.Equal(cell, value):
		return true
	case len(cell) == len(value):
		return bytes.EqualFold(cell, value) &&
			(bytes.EqualFold(cell, []byte("true")) || bytes.EqualFold(cell, []byte("false")))
	case len(cell) < len(value):
		return false
	case len(cell) == len(value)+2 && bytes.HasPrefix(cell, value) && cell[len(cell)-1] == '0':
		return (cell[len(value)] == '.' || cell[len(value)] == ',') && raw.ClassifyCell(cell) == raw.NumberCell
	}
	return slices.ContainsFunc(cell, func(c byte) bool { return c >= 0x80 }) &&
		raw.NormalizeLabel(cell) == string(value)
}

// CheckMatched returns an error if the filter rejected every value of its column.
func (f *Filter) CheckMatched(file, column string) error {
	if f.matched || f.rejectedExamples == nil {
		return nil
	}
	return option.Errorf(
		"%s: %v leaves nothing in column %s, whose values include %s",
		file,
		option.Where,
		raw.QuoteText(column),
		raw.FormatList(f.rejectedExamples),
	)
}

// GetWarnings returns a warning if the filter rejected a value only because of its letter case.
func (f *Filter) GetWarnings(column string, formatter option.Formatter) []string {
	if f.caseMismatch == "" {
		return nil
	}
	return []string{
		formatter.Sprintf(
			"%v left out %s in column %s; to keep it, add %v",
			option.Where,
			raw.QuoteText(f.caseMismatch),
			raw.QuoteText(column),
			option.Where.With(strconv.Quote(column+"="+f.caseMismatch)),
		),
	}
}

func (t *Table) setFilters(conditions []Condition) error {
	for _, c := range conditions {
		column, err := t.FindColumn(c.Column)
		if err != nil {
			return err
		}
		t.AddCondition(column, c)
	}
	return nil
}

func (t *Table) passesFilters(r *raw.Row) bool {
	for i := range t.Filters {
		if !t.Filters[i].AcceptsCell(r.GetCell(t.Filters[i].Column)) {
			return false
		}
	}
	return true
}

func (t *Table) checkFiltersMatched() error {
	for _, f := range t.Filters {
		if err := f.CheckComparable(t.Name, t.GetColumnName(f.Column)); err != nil {
			return err
		}
	}
	for _, f := range t.Filters {
		if err := f.CheckMatched(t.Name, t.GetColumnName(f.Column)); err != nil {
			return raw.NoRowsError{Reason: err}
		}
	}
	return nil
}
