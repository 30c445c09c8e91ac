package table

import (
	"bytes"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// MayBeNonDataRow reports whether a row with this non-empty first cell may be a comment, a repeated header or a
// summary. It is a table lookup with false positives.
func (t *Table) MayBeNonDataRow(first []byte) bool {
	length := min(len(first), 63)
	return t.nonDataLengths[first[0]]>>length&1 != 0 ||
		t.statisticLengths[first[0]]>>length&1 != 0 && (length < 2 || first[1]-'0' > 9) &&
			IsStatisticLabel(raw.TrimSpace(first))
}

// buildNonDataIndex records the first bytes and the lengths of the first cells for which MayBeNonDataRow is true.
func (t *Table) buildNonDataIndex() {
	for c := range t.nonDataLengths {
		// 0xc2, 0xe2, 0xe3 and 0xef are the leading bytes of Unicode spaces.
		if c <= ' ' || c == '#' || c == '`' || c == 0xc2 || c == 0xe2 || c == 0xe3 || c == 0xef {
			t.nonDataLengths[c] = math.MaxUint64
		}
	}
	t.summaryColumn = t.findSummaryColumn()
	t.seenStatistics = map[string]bool{}
	for _, word := range slices.Concat(summaryLabels, statisticLabels) {
		t.statisticLengths[word[0]] |= 3 << len(word) // with or without a colon
		t.statisticLengths[word[0]&^0x20] |= 3 << len(word)
	}
	if len(t.headerRow.Cells) > 0 && len(t.headerRow.Cells[0]) > 0 {
		first := t.headerRow.Cells[0]
		t.nonDataLengths[first[0]] |= 1 << min(len(first), 63)
	}
}

// isDataRow reports false for a blank row, a comment, a repeated header or a summary row. For a row with too
// many cells it also sets t.err.
func (t *Table) isDataRow() bool {
	r := &t.Current
	if t.headerRow.Number == 0 && t.separator == 0 { // a format with a schema has only data rows
		return true
	}
	if r.IsBlank() || t.isRepeatedHeader(r) || t.isCommentRow(r) {
		return false
	}
	for i := len(t.Header); i < len(r.Cells); i++ {
		if !r.IsCellEmpty(i) {
			remedy := "name the column, or quote a cell that holds the separator"
			if t.separator == ',' {
				remedy = "quote any cell that holds a comma, such as a number with a decimal comma"
			}
			t.err = t.Errorf(-1, "there are %d cells, and the header has %d; %s", i+1, len(t.Header), remedy)
			return false
		}
	}
	return !t.skipSummaryRows()
}

// hasCommentPrefix reports whether a cell starts with "#", and is neither a label such as "#12" nor a spreadsheet's
// error value such as "#DIV/0!".
func hasCommentPrefix(cell []byte) bool {
	return len(cell) > 0 && cell[0] == '#' && (len(cell) == 1 || cell[1]-'0' > 9) && raw.GetMissingReason(cell) == "" &&
		!bytes.HasPrefix(cell, []byte("###")) && !bytes.ContainsAny(cell[len(cell)-1:], "!?")
}

// isCommentRow reports whether a row starts like a comment, and does not fit the table's columns.
func (t *Table) isCommentRow(r *raw.Row) bool {
	if r.IsComment() && len(r.Cells) < max(2, len(t.Header)) {
		return true
	}
	if !hasCommentPrefix(r.GetCell(0)) {
		return false
	}
	hasNumber := false
	for column := range t.Header {
		hasNumber = hasNumber || t.GetKind(column) == Numbers && classifyRowCell(r, column) == raw.NumberCell
	}
	isLabel := t.GetKind(0) == Labels && !r.IsComment() && len(r.Cells) == len(t.Header) // such as "#general"
	return !isLabel && (!hasNumber || t.GetKind(0) == Numbers || len(r.Cells) != len(t.Header))
}

func (t *Table) isRepeatedHeader(r *raw.Row) bool {
	for i := range t.headerRow.Cells {
		if !bytes.Equal(r.GetCell(i), t.headerRow.GetCell(i)) {
			return false
		}
	}
	// A data row may equal an all-numeric header.
	return slices.ContainsFunc(
		t.headerRow.Cells,
		func(cell []byte) bool { return raw.ClassifyCell(raw.TrimSpace(cell)) == raw.TextCell },
	)
}
