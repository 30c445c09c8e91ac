package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// The limits of the preview, and of the search for a header in it.
const (
	MaxPreviewRows  = 1000
	maxPreviewCells = 100_000
	maxPreviewBytes = 4 << 20
	maxTitleRows    = 100
)

// initializeColumns reads the preview rows, finds the header unless the format supplies one, and infers the column
// types.
func (t *Table) initializeColumns(opts Options) error {
	if err := t.readPreview(opts); err != nil {
		return err
	}
	return t.analyzePreview(opts)
}

func (t *Table) readPreview(opts Options) error {
	var r raw.Row
	for cellCount, byteCount := 0, 0; len(t.PreviewRows) < MaxPreviewRows && (len(t.PreviewRows) < 4 || cellCount < maxPreviewCells && byteCount < maxPreviewBytes); {
		t.sourceErr = t.Source.Next(&r)
		if t.sourceErr != nil {
			break
		}
		if t.Header != nil || r.Number >= opts.HeaderRow && !r.IsBlank() {
			t.PreviewRows = append(t.PreviewRows, t.arena.cloneRow(&r))
			cellCount += len(r.Cells)
			for _, cell := range r.Cells {
				byteCount += len(cell)
			}
		}
	}
	if t.sourceErr != nil && !errors.Is(t.sourceErr, io.EOF) {
		return t.sourceErr
	}
	return nil
}

func (t *Table) analyzePreview(opts Options) error {
	t.FormatOption = opts.FormatOption
	t.MissingCodes = NewCodeSet(opts.Missing)
	if len(t.PreviewRows) > 0 && t.Header == nil {
		if err := t.extractHeader(opts); err != nil {
			return err
		}
	}
	if len(t.Header) == 0 {
		return raw.NoRowsError{
			Reason: fmt.Errorf("%s: there are no rows to read; check that this is the file you meant", t.Name),
		}
	}
	if len(t.PreviewRows) == 0 {
		return raw.NoRowsError{
			Reason: fmt.Errorf(
				"%s: there is a header but no rows of data; check that this is the file you meant",
				t.Name,
			),
		}
	}
	t.pendingRows = t.PreviewRows
	if !t.ExceedsPreview() && (t.headerRow.Number > 0 || t.separator != 0) {
		t.PreviewRows = trimFooter(t.PreviewRows)
	}
	t.inferColumnTypes(opts.Decimal)
	t.buildNonDataIndex()
	return t.setFilters(opts.Where)
}

// A rowArena allocates copies of rows from large blocks.
type rowArena struct {
	cells [][]byte
	text  []byte
}

func (s *rowArena) cloneRow(r *raw.Row) raw.Row {
	if cap(s.cells)-len(s.cells) < len(r.Cells) {
		s.cells = make([][]byte, 0, max(len(r.Cells), 256))
	}
	first := len(s.cells)
	for _, cell := range r.Cells {
		if cap(s.text)-len(s.text) < len(cell) {
			s.text = make([]byte, 0, max(len(cell), 2048))
		}
		s.text = append(s.text, cell...)
		s.cells = append(s.cells, s.text[len(s.text)-len(cell):])
	}
	return raw.Row{Number: r.Number, Cells: slices.Clip(s.cells[first:]), Numbers: slices.Clone(r.Numbers)}
}

// GetPreviewCells returns a column's cells in the preview rows, before filtering.
func (t *Table) GetPreviewCells(column int) []string {
	cells := make([]string, len(t.PreviewRows))
	for i := range t.PreviewRows {
		cells[i] = raw.NormalizeLabel(t.PreviewRows[i].GetCell(column))
	}
	return cells
}

// GetPreviewNumbers parses a column in up to 200 preview rows. A cell that is not a number gives NaN.
func (t *Table) GetPreviewNumbers(column int) []float64 {
	return t.parsePreviewNumbers(column, min(len(t.PreviewRows), 200))
}

// GetPreviewValues parses a column in all the preview rows. A missing value, or a row that fails a filter, gives NaN.
func (t *Table) GetPreviewValues(column int) []float64 {
	values := t.parsePreviewNumbers(column, len(t.PreviewRows))
	for i, x := range values {
		if t.MissingCodes.MatchNumber(x) != "" || !t.passesFilters(&t.PreviewRows[i]) {
			values[i] = math.NaN()
		}
	}
	return values
}

func (t *Table) parsePreviewNumbers(column, rowCount int) []float64 {
	numbers := make([]float64, rowCount)
	for i := range numbers {
		row := &t.PreviewRows[i]
		x, ok := numeral.ParsePlain(row.GetCell(column), '.')
		if row.IsTyped(column) {
			x = row.Numbers[column]
		} else if !ok {
			var form numeral.Form
			x, form = numeral.ParseLocalized(row.GetCell(column), t.columnTypes[column].decimalMark)
			if form == numeral.NotNumeric {
				x = math.NaN()
			}
		}
		numbers[i] = x
	}
	return numbers
}

// IsRowIndex reports whether a column is a row or trial index: it has such a name, or it starts at 0 or 1 and
// increases by 1 in at least 80% of the preview rows.
func (t *Table) IsRowIndex(column int) bool {
	if t.HasName(column, IndexNames) {
		return true
	}
	incrementCount, previous := 0, 0
	for i := range t.PreviewRows {
		cell := t.PreviewRows[i].GetCell(column)
		number, err := strconv.Atoi(string(cell))
		if err != nil && i > 0 && (len(cell) == 0 || IsStatisticLabel(cell)) {
			continue
		}
		if err != nil || i == 0 && number != 0 && number != 1 {
			return false
		}
		if i > 0 && number == previous+1 {
			incrementCount++
		}
		previous = number
	}
	return (len(t.PreviewRows) >= 8 || t.Header[column] == "") && 5*incrementCount >= 4*(len(t.PreviewRows)-1)
}

// CountDistinct returns the number of distinct values of a column in the preview rows.
func (t *Table) CountDistinct(column int) int {
	return len(slices.Compact(slices.Sorted(slices.Values(t.GetPreviewCells(column)))))
}

// ExceedsPreview reports whether the source may have rows beyond the preview.
func (t *Table) ExceedsPreview() bool { return t.sourceErr == nil }

// IsPastPreview reports whether the next row comes directly from Source, which a caller may then read itself.
func (t *Table) IsPastPreview() bool { return len(t.pendingRows) == 0 && t.sourceErr == nil }
