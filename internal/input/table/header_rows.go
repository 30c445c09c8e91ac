package table

import (
	"bytes"
	"slices"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// maxHeaderRows is the maximum number of rows in a header.
const maxHeaderRows = 6

// isHeaderContinuation reports whether rows[0] has text in each of several numeric columns, or in every
// column of a table with one numeric column and several others. Text that is a
// missing-value code, or that recurs in its column, is data.
func (d *headerDetector) isHeaderContinuation(rows []raw.Row, missingCodes CodeSet) bool {
	columns := d.numericColumns
	if len(columns) == 1 && len(d.usedColumns) > 2 {
		columns = d.usedColumns
	}
	return len(columns) > 1 && !slices.ContainsFunc(columns, func(column int) bool {
		cell := rows[0].GetCell(column)
		_, unit := splitUnit(cell)
		return classifyRowCell(&rows[0], column) != raw.TextCell || missingCodes.MatchText(cell) != "" || unit != "" ||
			slices.ContainsFunc(rows[1:], func(below raw.Row) bool { return bytes.Equal(below.GetCell(column), cell) })
	})
}

// findHeaderBelowNumbers returns the index of a row of distinct names that ends a header of several rows, one of
// which holds numbers such as column widths or type codes. It returns -1 if there is none.
func (d *headerDetector) findHeaderBelowNumbers() int {
	for i := 2; i < min(len(d.rows)-1, maxHeaderRows); i++ {
		if d.classifyRow(i-1) != dataRow {
			continue
		}
		// The row of numbers is no data row, since it also has numbers above a column of text.
		isAllNumbers := !slices.ContainsFunc(d.usedColumns,
			func(column int) bool { return classifyRowCell(&d.rows[i-1], column) != raw.NumberCell })
		if isAllNumbers && len(d.usedColumns) > len(d.numericColumns) && d.isHeaderContinuation(d.rows[i:], CodeSet{}) {
			return i
		}
		break
	}
	return -1
}

// countNamesAboveNumbers counts the numeric columns in which a row has text, or a percentage such as "50%" above a
// number that is not one.
func (d *headerDetector) countNamesAboveNumbers(index int) (nameCount int) {
	for _, column := range d.numericColumns {
		isPercentage := func(row int) bool { return bytes.HasSuffix(d.rows[row].GetCell(column), []byte("%")) }
		if classifyRowCell(&d.rows[index], column) == raw.TextCell ||
			isPercentage(index) && !isPercentage(len(d.rows)-1) {
			nameCount++
		}
	}
	return nameCount
}
