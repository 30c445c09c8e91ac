// Package table opens a file of any supported format as a header and a stream of rows. It detects the format, the
// header row and each column's type, and applies row filters. The packages under format decode one format each.
// Every error names the file and the location in it.
package table

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/format/parquet"
	"github.com/dirigo/dirigo/internal/input/gating"
	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A Table is a header and a stream of rows, from a file of any tabular format. Title rows, blank rows and rows that
// fail Options.Where are skipped. Column indexes start at 0.
//
//	for t.Next() {
//		x, missing, err := t.Number(column)
//		...
//	}
//	if err := t.Err(); err != nil {
type Table struct {
	Name   string   // the file name, for messages
	Format string   // a description, such as "CSV with semicolons"
	Header []string // trimmed; "" for an unnamed column
	Notes  []string // what was detected about the file

	Metadata

	Source       RowSource
	Current      raw.Row   // the row that Next last yielded
	PreviewRows  []raw.Row // the first data rows, unfiltered; Next also yields them
	MissingCodes CodeSet
	Filters      []Filter
	OnRow        func(*Table) // if set, Next calls it for each row that it yields
	FormatOption option.Formatter

	FilteredRowCount, SummaryRowCount int // the rows skipped so far

	gate             *gating.Filter // nil unless SetGate was called
	gateColumns      []int
	gateEvent        []float64
	unit             string // see EnableUnits
	closeFile        func() error
	separator        byte // 0 unless the format is delimited text
	arena            rowArena
	pendingRows      []raw.Row // rows read from Source and not yet yielded
	sourceErr        error     // the error, or io.EOF, that Source returned during read-ahead
	headerRow        raw.Row
	columnTypes      []columnType
	summaryColumn    int             // see findSummaryColumn
	seenStatistics   map[string]bool // the labels such as "Total" that were read as data
	statisticLengths [256]uint64     // like nonDataLengths, for IsStatisticLabel
	nonDataLengths   [256]uint64     // by first byte, a bit set of the first-cell lengths that isDataRow must check
	warnings         []string
	err              error
}

// A RowSource yields a table's rows, and io.EOF after the last. It may reuse a row's memory.
type RowSource interface {
	Next(r *raw.Row) error
}

// Metadata is what an instrument or metrics format declares about its columns. It is zero for a plain table.
type Metadata struct {
	Aliases          []string                         // each column's alternative name, such as an FCS marker
	GetCensoring     func(r *raw.Row, column int) int // +1 or -1 if the value is at the top or the bottom of its range
	GetColumnWarning func(column int) string          // a warning for a user who selects the column, or ""
	Keywords         map[string]string                // an FCS file's TEXT segment, by upper-case keyword
	MeasureName      string                           // if set, the last columns are its histogram: lower, upper, count
	HasSeriesLabels  bool                             // the other columns are Prometheus labels
	Window           *[2]float64                      // the range outside which values cannot be observed
}

// Next moves to the next row. It returns false at the end, or on an error that Err then reports.
func (t *Table) Next() bool {
	for t.err == nil {
		t.err = t.readRow(&t.Current)
		if t.err != nil {
			break
		}
		cells := t.Current.Cells
		isRegularRow := len(cells) == len(t.Header) && t.summaryColumn == 0 &&
			(len(cells[0]) > 0 && !t.MayBeNonDataRow(cells[0]) || t.Current.IsTyped(0))
		if !isRegularRow && !t.isDataRow() {
			continue
		}
		if t.Filters != nil && !t.passesFilters(&t.Current) {
			t.FilteredRowCount++
			continue
		}
		if t.OnRow != nil {
			t.OnRow(t)
		}
		return true
	}
	if errors.Is(t.err, io.EOF) {
		if err := t.checkFiltersMatched(); err != nil {
			t.err = err
		}
	}
	return false
}

func (t *Table) readRow(r *raw.Row) error {
	if len(t.pendingRows) > 0 {
		r.Number = t.pendingRows[0].Number
		r.Cells = append(r.Cells[:0], t.pendingRows[0].Cells...)
		r.Numbers = append(r.Numbers[:0], t.pendingRows[0].Numbers...)
		t.pendingRows = t.pendingRows[1:]
		return nil
	}
	if t.sourceErr != nil {
		return t.sourceErr
	}
	return t.Source.Next(r)
}

// Err returns the error that ended the rows, if any.
func (t *Table) Err() error {
	if errors.Is(t.err, io.EOF) {
		return nil
	}
	return t.err
}

// GetWarnings returns the table's warnings. Call it after the last row is read.
func (t *Table) GetWarnings() []string {
	warnings := slices.Clone(t.warnings)
	for _, f := range t.Filters {
		warnings = append(warnings, f.GetWarnings(t.GetColumnName(f.Column), t.FormatOption)...)
	}
	return warnings
}

// Close closes the file.
func (t *Table) Close() error { return t.closeFile() }

// GetRowNumber returns the current row's 1-based number in the file.
func (t *Table) GetRowNumber() int { return t.Current.Number }

// GetCell returns a cell's trimmed text. It is valid until the next call of Next.
func (t *Table) GetCell(column int) []byte { return t.Current.GetCell(column) }

// GetText returns a cell as a normalized string, with no numeric conversion: "007" stays "007".
func (t *Table) GetText(column int) string { return raw.NormalizeLabel(t.Current.GetCell(column)) }

// ParseNumber returns a cell's number, which may be infinite but is never NaN. For a missing cell it
// returns the reason instead, such as "empty", "NA" or one of Options.Missing.
func (t *Table) ParseNumber(column int) (x float64, missing string, err error) {
	if t.columnTypes[column].hasUnit {
		return t.parseQuantity(column)
	}
	ok := false
	if t.Current.IsTyped(column) {
		x = t.Current.Numbers[column]
		ok = true
	} else if column < len(t.Current.Cells) {
		x, ok = numeral.ParsePlain(t.Current.Cells[column], t.columnTypes[column].decimalMark)
	}
	if !ok {
		x, missing, err = t.parseNumberSlow(column, t.Current.GetCell(column))
		if missing != "" || err != nil {
			return 0, missing, err
		}
	}
	if t.MissingCodes.Names != nil {
		missing = t.MissingCodes.MatchNumber(x)
	}
	return x, missing, nil
}

// Errorf returns an error that names the file, the row and, unless it is negative, the column.
func (t *Table) Errorf(column int, format string, args ...any) error {
	position := fmt.Sprintf("%s, row %d", t.Name, t.Current.Number)
	if column >= 0 {
		position += ", column " + t.QuoteColumn(column)
	}
	return fmt.Errorf("%s: %w", position, option.Errorf(format, args...))
}

// SelectColumns declares that no other columns will be read, so that a columnar format can skip them. Negative
// indexes are ignored. Call it before Next.
func (t *Table) SelectColumns(columns ...int) {
	if t.OnRow != nil { // the callback may read any column
		return
	}
	selected := make([]bool, len(t.Header))
	for _, column := range columns {
		if column >= 0 {
			selected[column] = true
		}
	}
	for _, f := range t.Filters {
		selected[f.Column] = true
	}
	switch source := t.Source.(type) {
	case *fcs.Events:
		source.Only(selected, t.gateColumns)
	case *parquet.Rows:
		for _, column := range t.gateColumns {
			selected[column] = true
		}
		source.Only(selected)
	}
}

// addWarnings records a format reader's warnings, with their options formatted for the caller.
func (t *Table) addWarnings(warnings ...error) {
	for _, warning := range warnings {
		t.warnings = append(t.warnings, option.Format(warning, t.FormatOption))
	}
}
