package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// splitUnit splits a cell such as "790 ms" or "3.2 MB/s". The unit is "" if the cell has another form. A unit needs a
// space before it unless it is in unitNames or is a unit of time, since "12a" is a label.
func splitUnit(cell []byte) (number []byte, unit string) {
	prefix := bytes.TrimRightFunc(cell, func(r rune) bool { return unicode.IsLetter(r) || r == '/' || r == '°' })
	number = raw.TrimSpace(prefix)
	if len(prefix) == len(cell) || raw.ClassifyCell(number) != raw.NumberCell {
		return cell, ""
	}
	unit = string(cell[len(prefix):])
	if len(number) == len(prefix) && numeral.GetUnitNanoseconds(unit) == 0 &&
		!slices.Contains(unitNames, strings.ToLower(unit)) {
		return cell, ""
	}
	return number, unit
}

// ListUnits returns the units of a column in the preview rows, or nil unless most of its cells have a unit.
func (t *Table) ListUnits(column int) (units []string) {
	balance := 0 // cells with a unit, minus cells without
	for i := 0; i < len(t.PreviewRows) && balance > -20 && t.GetKind(column) == Labels; i++ {
		cell := t.PreviewRows[i].GetCell(column)
		_, unit := splitUnit(cell)
		if unit != "" {
			balance++
			units = append(units, unit)
		} else if raw.GetMissingReason(cell) == "" {
			balance--
		}
	}
	if balance <= 0 {
		return nil
	}
	slices.Sort(units)
	return slices.Compact(units)
}

// EnableUnits makes ParseNumber read the cells of those columns that have units, and convert them to unit. If unit
// is "", it is the smallest in the preview rows. EnableUnits returns the unit in use, or "" if no column has units.
func (t *Table) EnableUnits(columns []int, unit string) string {
	var units []string
	for _, column := range columns {
		columnUnits := t.ListUnits(column)
		if columnUnits != nil {
			t.columnTypes[column].kind = Numbers
			t.columnTypes[column].hasUnit = true
			units = append(units, columnUnits...)
		}
	}
	if units == nil {
		return ""
	}
	t.unit = unit
	if unit == "" {
		t.unit = slices.MinFunc(
			units,
			func(a, b string) int { return int(numeral.GetUnitNanoseconds(a) - numeral.GetUnitNanoseconds(b)) },
		)
	}
	return t.unit
}

// HasUnit reports whether EnableUnits applied to a column.
func (t *Table) HasUnit(column int) bool { return t.columnTypes[column].hasUnit }

// parseQuantity parses a cell of a column that has units, and converts it to t.unit.
func (t *Table) parseQuantity(column int) (x float64, missing string, err error) {
	cell := t.Current.GetCell(column)
	number, unit := splitUnit(cell)
	x, missing, err = t.parseNumberSlow(column, number)
	if missing == "" && err == nil {
		missing = t.MissingCodes.MatchNumber(x)
	}
	switch {
	case missing != "" || err != nil || unit == t.unit || x == 0:
		return x, missing, err
	case numeral.GetUnitNanoseconds(unit) == 0 || numeral.GetUnitNanoseconds(t.unit) == 0:
		return 0, "", t.Errorf(column, "%s is not in the unit of the other values, %s; export all in one unit",
			raw.QuoteText(cell), raw.QuoteText(t.unit))
	}
	return x * numeral.GetUnitNanoseconds(unit) / numeral.GetUnitNanoseconds(t.unit), "", nil
}
