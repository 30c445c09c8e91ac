package csv

import (
	"bytes"
	"slices"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// NoSeparator is the separator of a table with one column.
const NoSeparator = '\n'

// maxSampleRows is the number of rows from which the separator is detected.
const maxSampleRows = 100

// DetectSeparator returns the separator that splits head into the most rows of equal width.
func DetectSeparator(head []byte) byte {
	lines := splitSampleRows(head, NoSeparator)
	best := byte(NoSeparator)
	bestRowCount := 0
	for _, separator := range []byte{'\t', ';', '|', ',', ' '} {
		if bytes.IndexByte(head, separator) < 0 {
			continue
		}
		rows := splitSampleRows(head, separator)
		width, modalRowCount, splitRowCount := findModalWidth(rows)
		switch {
		case splitRowCount == 0 || 2*splitRowCount < len(rows) && !areLastRowsSplit(rows):
		case separator == ',' && areCommasInNumbers(lines, best):
		case separator == ' ' && (best != NoSeparator || !areSpacesSeparators(rows, width)):
		case modalRowCount > bestRowCount:
			best = separator
			bestRowCount = modalRowCount
		}
	}
	return best
}

// splitSampleRows splits up to maxSampleRows rows, skipping blank rows and comments. A malformed row becomes one
// cell.
func splitSampleRows(head []byte, separator byte) (rows [][][]byte) {
	c := Reader{Separator: separator}
	var r raw.Row
	for cells := 0; len(head) > 0 && len(rows) < maxSampleRows && cells < raw.MaxColumns; cells += len(r.Cells) {
		consumed, err := c.splitRow(head, &r)
		if separator == NoSeparator || consumed == 0 || err != nil && len(r.Cells) < raw.MaxColumns {
			consumed = bytes.IndexByte(head, '\n') + 1
			if len(r.Cells) < raw.MaxColumns {
				r.Cells = append(r.Cells[:0], head[:consumed-1])
			}
		}
		for separator == ' ' && len(r.Cells) > 1 && len(r.Cells[len(r.Cells)-1]) == 0 {
			r.Cells = r.Cells[:len(r.Cells)-1]
		}
		head = head[consumed:]
		if !r.IsBlank() && !r.IsComment() {
			rows = append(rows, slices.Clone(r.Cells))
		}
	}
	// Drop trailing comments, unless every row below the header has their prefix.
	for end := len(rows); end > 1; end-- {
		if !bytes.HasPrefix(rows[end-1][0], []byte("#")) {
			return rows[:end]
		}
	}
	return rows
}

// findModalWidth returns the most frequent row width above 1, the number of rows with that width, and the number of
// rows with more than one cell.
func findModalWidth(rows [][][]byte) (width, modalRowCount, splitRowCount int) {
	counts := map[int]int{}
	for _, cells := range rows {
		if len(cells) > 1 {
			splitRowCount++
			counts[len(cells)]++
			if counts[len(cells)] > modalRowCount {
				width = len(cells)
				modalRowCount = counts[len(cells)]
			}
		}
	}
	return width, modalRowCount, splitRowCount
}

// areLastRowsSplit reports whether the last three rows have several cells, which distinguishes a short table below
// a long title from a single column.
func areLastRowsSplit(rows [][][]byte) bool {
	n := len(rows)
	return n > 2 && len(rows[n-1]) > 1 && len(rows[n-2]) > 1 && len(rows[n-3]) > 1
}

// areCommasInNumbers reports whether commas are decimal or grouping marks and not separators: split at the
// alternative separator, the lines have commas only in numbers.
func areCommasInNumbers(lines [][][]byte, alternative byte) bool {
	for i, line := range slices.Backward(lines) {
		line := raw.TrimSpace(line[0])
		numberCount := 0
		commaCount := 0
		for cell := range bytes.SplitSeq(line, []byte{alternative}) {
			_, form := numeral.ParseLocalized(bytes.Trim(cell, `" `), 0)
			if form != numeral.NotNumeric {
				numberCount++
			} else if bytes.IndexByte(cell, ',') >= 0 {
				commaCount++
			}
		}
		if commaCount > 0 {
			return false
		}
		if numberCount == 0 && raw.GetMissingReason(line) == "" && i < len(lines)-1 {
			return true // the header
		}
	}
	if alternative != NoSeparator {
		return true
	}
	// With no header, "1,5" may be two cells, but not among lines such as "2".
	return slices.ContainsFunc(lines, func(line [][]byte) bool { return bytes.IndexByte(line[0], ',') < 0 })
}

// areSpacesSeparators reports whether blanks separate columns, and not the words of a name or the digit groups of a
// number.
func areSpacesSeparators(rows [][][]byte, width int) bool {
	last := rows[len(rows)-1]
	if width == 2 && !slices.ContainsFunc(rows[len(rows)/2:], func(cells [][]byte) bool {
		return len(cells) > 1 && raw.ClassifyCell(bytes.Join(cells, []byte(" "))) != raw.NumberCell
	}) {
		return false
	}
	isQuantity := len(last) == 2 && raw.ClassifyCell(last[0]) == raw.NumberCell &&
		raw.ClassifyCell(last[1]) == raw.TextCell
	if width == 2 && isQuantity && (len(rows[0]) == 1 || numeral.GetUnitNanoseconds(string(last[1])) > 0) {
		return false // one column of cells such as "790 ms"
	}
	numberCount := len(
		slices.DeleteFunc(slices.Clone(last), func(cell []byte) bool { return raw.ClassifyCell(cell) == raw.TextCell }),
	)
	return len(last) > 1 && numberCount > 0 && (len(rows[0]) == width || len(rows[0]) == width-1 || numberCount > 2)
}
