package table

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// extractHeader finds the header in the preview rows, and removes it and the rows above it.
func (t *Table) extractHeader(opts Options) error {
	if t.separator != ',' && t.separator != 0 && lacksRowNameHeader(t.PreviewRows) {
		t.PreviewRows[0].Cells = slices.Insert(t.PreviewRows[0].Cells, 0, nil)
	}
	detector := newHeaderDetector(trimFooter(t.PreviewRows))
	index := 0
	hasHeader := !opts.NoHeader
	if opts.HeaderRow == 0 {
		var err error
		index, hasHeader, err = detector.findHeader(opts)
		if err != nil {
			return fmt.Errorf("%s, %w", t.Name, err)
		}
	}
	if index > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("the table starts in row %d, under a title", t.PreviewRows[index].Number))
	}
	t.PreviewRows = t.PreviewRows[index:]
	if !hasHeader {
		for _, r := range t.PreviewRows {
			for len(t.Header) < len(r.Cells) {
				t.Header = append(t.Header, "column "+strconv.Itoa(len(t.Header)+1))
			}
		}
		t.Notes = append(t.Notes, "there is no header")
		return nil
	}
	t.headerRow = t.PreviewRows[0]
	t.PreviewRows = t.PreviewRows[1:]
	for i := range t.headerRow.Cells {
		t.Header = append(t.Header, raw.NormalizeLabel(t.headerRow.GetCell(i)))
	}
	if len(t.PreviewRows) > 1 && isUnitsRow(&t.PreviewRows[0]) {
		t.Notes = append(t.Notes, fmt.Sprintf("row %d holds units", t.PreviewRows[0].Number))
		t.PreviewRows = t.PreviewRows[1:]
	}
	for len(t.PreviewRows) > 2 && detector.isHeaderContinuation(t.PreviewRows, NewCodeSet(opts.Missing)) {
		t.addWarnings(fmt.Errorf("%s, row %d: the row has text above every column of numbers, and was left out as "+
			"part of the header", t.Name, t.PreviewRows[0].Number))
		t.PreviewRows = t.PreviewRows[1:]
	}
	return nil
}

// lacksRowNameHeader reports whether the header omits the cell above a column of row names, as R's write.table
// does.
func lacksRowNameHeader(rows []raw.Row) bool {
	width := len(rows[0].Cells)
	return len(rows) > 1 && !rows[0].IsComment() &&
		!slices.ContainsFunc(
			rows[1:],
			func(r raw.Row) bool { return len(r.Cells) != width+1 || r.IsCellEmpty(0) || r.IsCellEmpty(width) },
		) &&
		slices.ContainsFunc(
			rows[1].Cells,
			func(cell []byte) bool { return raw.ClassifyCell(raw.TrimSpace(cell)) == raw.NumberCell },
		)
}

// isUnitsRow reports whether a row contains only units or horizontal rules: "ms", "(um)", "[%]", "---".
func isUnitsRow(r *raw.Row) bool {
	for i := range r.Cells {
		cell := r.GetCell(i)
		isBracketed := len(cell) > 2 && (cell[0] == '(' || cell[0] == '[') &&
			raw.ClassifyCell(cell[1:len(cell)-1]) == raw.TextCell &&
			!bytes.ContainsAny(cell, ",;")
		if !isBracketed && len(bytes.Trim(cell, "-=:")) > 0 && !slices.Contains(unitNames, raw.FoldName(string(cell))) {
			return false
		}
	}
	return true
}

// headerDetector finds the header by comparing the first preview rows with the last ones, which are assumed to be
// data.
type headerDetector struct {
	rows                        []raw.Row
	usedColumns, numericColumns []int
	typicalCellCount            int // the median number of non-empty cells
}

func newHeaderDetector(rows []raw.Row) headerDetector {
	d := headerDetector{rows: rows}
	bodyRows := rows[max(len(rows)/2, len(rows)-100):]
	width := 0
	var nonEmptyCounts []int
	for _, r := range bodyRows {
		width = max(width, len(r.Cells))
		nonEmptyCounts = append(nonEmptyCounts, 0)
		for column := range r.Cells {
			if !r.IsCellEmpty(column) {
				nonEmptyCounts[len(nonEmptyCounts)-1]++
			}
		}
	}
	slices.Sort(nonEmptyCounts)
	for column := range width {
		var classCounts [3]int
		for i := range bodyRows {
			classCounts[classifyRowCell(&bodyRows[i], column)]++
		}
		if classCounts[raw.NumberCell]+classCounts[raw.TextCell] > 0 {
			d.usedColumns = append(d.usedColumns, column)
		}
		if classCounts[raw.NumberCell] > 0 && classCounts[raw.NumberCell] >= classCounts[raw.TextCell] {
			d.numericColumns = append(d.numericColumns, column)
		}
	}
	d.typicalCellCount = max(nonEmptyCounts[(len(nonEmptyCounts)-1)/2], min(2, len(d.usedColumns)))
	return d
}

// A rowClass classifies a row at the start of a file.
type rowClass int

const (
	titleRow           rowClass = iota // too few cells for a header, a comment, or "key: value"
	headerCandidateRow                 // text where the table has numbers
	dataRow
)

func (d *headerDetector) classifyRow(i int) rowClass {
	r := &d.rows[i]
	nonEmptyCount, textCount, numberCount := 0, 0, 0
	for _, column := range d.usedColumns {
		if !r.IsCellEmpty(column) {
			nonEmptyCount++
		}
	}
	for _, column := range d.numericColumns {
		switch classifyRowCell(r, column) {
		case raw.TextCell:
			textCount++
		case raw.NumberCell:
			numberCount++
		}
	}
	hasUnnamedIndex := len(d.usedColumns) > 1 && r.IsCellEmpty(d.usedColumns[0]) &&
		nonEmptyCount == len(d.usedColumns)-1
	switch {
	case r.IsComment() && i+1 < len(d.rows) && (textCount == 0 || r.GetCell(0)[0] != '#' || d.rows[i+1].IsComment() || !d.isNumericRow(i+1)),
		bytes.HasSuffix(r.GetCell(0), []byte(":")):
		return titleRow
	case 3*nonEmptyCount <= 2*d.typicalCellCount && !hasUnnamedIndex && (numberCount == 0 || textCount > 0):
		return titleRow
	case textCount > 0 && numberCount == 0 || len(d.numericColumns) == 0:
		return headerCandidateRow
	}
	return dataRow
}

func (d *headerDetector) isNumericRow(i int) bool {
	return !slices.ContainsFunc(
		d.numericColumns,
		func(column int) bool { return classifyRowCell(&d.rows[i], column) == raw.TextCell },
	)
}

// findHeader returns the index of the table's first row, and whether that row is a header.
func (d *headerDetector) findHeader(opts Options) (index int, hasHeader bool, err error) {
	searchLimit := min(len(d.rows), maxTitleRows)
	index = d.findExpectedHeader(searchLimit, opts.ExpectedColumns)
	lastHeader := d.findHeaderBelowNumbers()
	if lastHeader >= 0 && (index < 0 || slices.ContainsFunc(opts.ExpectedColumns,
		func(name string) bool { return MatchNames(d.rows[lastHeader].GetStrings(), name) != nil })) {
		index = lastHeader
	}
	if index >= 0 && !opts.NoHeader {
		return index, true, nil
	}
	firstDataRow := -1 // the first row of data
	for index = -1; firstDataRow < 0 && index+1 < searchLimit; {
		index++
		if d.classifyRow(index) == dataRow && !d.isMetadata(index, searchLimit) {
			firstDataRow = index
		}
	}
	if opts.NoHeader {
		return max(firstDataRow, 0), false, nil
	}
	if firstDataRow < 0 {
		for i := range searchLimit {
			if d.classifyRow(i) == headerCandidateRow {
				return i, true, nil
			}
		}
		return 0, true, nil
	}
	index = d.findHeaderAbove(firstDataRow)
	if index >= 0 {
		return index, true, nil
	}
	hasHeader, err = d.isNumericHeader(firstDataRow)
	return firstDataRow, hasHeader, err
}

// findExpectedHeader returns the index of the first row with the most expected column names, or -1 if no row has
// any.
func (d *headerDetector) findExpectedHeader(searchLimit int, expect []string) int {
	best := -1
	maxCount := 0
	for i := 0; i < searchLimit && maxCount < len(expect); i++ {
		cells := d.rows[i].GetStrings()
		matchCount := 0
		for _, name := range expect {
			if raw.ClassifyCell([]byte(name)) == raw.TextCell && MatchNames(cells, name) != nil {
				matchCount++
			}
		}
		if matchCount > maxCount && (d.classifyRow(i) != titleRow || matchCount > 1) {
			best = i
			maxCount = matchCount
		}
	}
	return best
}

// isMetadata reports whether a row that looks like data, such as "Run,3", is in a short metadata block that a blank
// row separates from the real header.
func (d *headerDetector) isMetadata(index, searchLimit int) bool {
	for i := index + 1; i < min(searchLimit, index+12); i++ {
		if classifyRowCell(&d.rows[i], 0) != raw.TextCell || bytes.Equal(d.rows[i].GetCell(0), d.rows[i-1].GetCell(0)) {
			return false
		}
		if d.rows[i].Number > d.rows[i-1].Number+1 && d.classifyRow(i) == headerCandidateRow {
			return classifyRowCell(&d.rows[index], 0) == raw.TextCell &&
				!slices.Equal(d.rows[i].GetStrings(), d.rows[0].GetStrings())
		}
	}
	return false
}

// findHeaderAbove returns the index of the header above the first data row, or -1. Among adjacent text rows it
// chooses the last with the most known column names, or else the first, so that the text below it causes an error
// and is not silently dropped.
func (d *headerDetector) findHeaderAbove(firstDataRow int) int {
	best := -1
	maxCount := 0
	isAdjacent := true
	for i := firstDataRow - 1; i >= 0; i-- {
		if best >= 0 && d.rows[i].Number+1 < d.rows[i+1].Number && !isUnitsRow(&d.rows[best]) {
			isAdjacent = false
		}
		if d.classifyRow(i) != headerCandidateRow {
			continue
		}
		knownNameCount := 0
		for _, cell := range d.rows[i].GetStrings() {
			if isKnownColumnName(cell) {
				knownNameCount++
			}
		}
		if isAdjacent && (knownNameCount > maxCount || maxCount == 0) || maxCount == 0 && knownNameCount > 1 {
			best = i
			maxCount = knownNameCount
		}
	}
	return best
}

// isNumericHeader reports whether a first row with numbers in the numeric columns, such as "sample,8,9,9.3", is a
// header. It returns an error if that is ambiguous.
func (d *headerDetector) isNumericHeader(index int) (bool, error) {
	r := &d.rows[index]
	firstCell := r.GetCell(d.usedColumns[0])
	if len(d.usedColumns) > 1 && (len(firstCell) == 0 || isKnownColumnName(string(firstCell))) {
		return true, nil
	}
	if d.countNamesAboveNumbers(index) > 1 {
		return true, nil
	}
	names := map[string]bool{}
	for _, column := range d.usedColumns {
		cell := r.GetCell(column)
		isRepeated := slices.ContainsFunc(
			d.rows[index+1:min(len(d.rows), index+30)],
			func(below raw.Row) bool { return bytes.Equal(below.GetCell(column), cell) },
		)
		isNonInteger := classifyRowCell(r, d.usedColumns[0]) == raw.NumberCell && bytes.ContainsAny(cell, ".,-")
		if len(d.usedColumns) == 1 || names[string(cell)] || isRepeated && classifyRowCell(r, column) == raw.TextCell ||
			isNonInteger {
			return false, nil
		}
		names[string(cell)] = true
	}
	return false, option.Errorf(
		"row %d: the row may be a header of numbers or the first row of data; add %v or %v",
		r.Number,
		option.HeaderRow.With(strconv.Itoa(r.Number)),
		option.NoHeader,
	)
}

// IsHeaderless reports whether the table is delimited text with no header row.
func (t *Table) IsHeaderless() bool { return t.headerRow.Number == 0 && t.separator != 0 }
