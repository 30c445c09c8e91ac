// Package parquet streams the rows of Parquet files.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"

	"github.com/parquet-go/parquet-go"
)

// maxBatchCells limits the cells decoded in one batch of a wide table.
const maxBatchCells = 100_000

// Rows iterates over a Parquet file's rows. It decodes only the selected columns, one page at a time.
type Rows struct {
	Header, Notes []string

	ctx                   context.Context
	fileName              string
	source                *io.SectionReader
	file                  *parquet.File
	columns               []*columnDecoder // the selected columns
	nextRowGroup          int              // the next row group
	undecodedRowCount     int64            // in the current row group
	batchIndex, batchSize int              // the next row of the batch, and its size
	rowsRead              int              // rows returned or skipped so far
}

// Read reads the schema. fileName is used in messages.
func Read(ctx context.Context, fileName string, file *io.SectionReader) (*Rows, error) {
	s := &Rows{ctx: ctx, fileName: fileName, source: file}
	err := s.runWithRecovery(func() (err error) {
		if err := checkFooter(s.source); err != nil {
			return err
		}
		s.file, err = parquet.OpenFile(
			s.source,
			s.source.Size(),
			parquet.SkipPageIndex(true),
			parquet.SkipBloomFilters(true),
			codecOption,
		)
		if err != nil {
			return err
		}
		schema := s.file.Schema()
		for _, path := range schema.Columns() {
			leaf, _ := schema.Lookup(path...)
			columnName := raw.NormalizeLabel([]byte(strings.ToValidUTF8(strings.Join(path, "."), "\ufffd")))
			if leaf.MaxRepetitionLevel > 0 {
				s.Notes = append(s.Notes, "the column "+raw.QuoteText(columnName)+" holds lists, and cannot be used")
				continue
			}
			s.columns = append(s.columns, newColumnDecoder(len(s.Header), leaf))
			s.Header = append(s.Header, columnName)
		}
		return nil
	})
	if err == nil && len(s.Header) > raw.MaxColumns {
		err = raw.WrapFileError(fileName, raw.ErrTooManyColumns)
	}
	return s, err
}

// runWithRecovery calls run, converts a panic of parquet-go on a corrupt file into an error, and adds the file name.
func (s *Rows) runWithRecovery(run func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if _, ok := errors.AsType[unsupportedError](err); ok {
			err = raw.WrapFileError(s.fileName, err)
		} else if err != nil && !errors.Is(err, s.ctx.Err()) {
			err = fmt.Errorf(
				"%s, row %d: this is not a whole Parquet file (%v); copy or export it again",
				s.fileName,
				s.rowsRead+1,
				err.Error(),
			)
		}
	}()
	return run()
}

// Only restricts decoding to the columns whose entry in selected is true.
func (s *Rows) Only(selected []bool) {
	s.columns = slices.DeleteFunc(s.columns, func(c *columnDecoder) bool { return !selected[c.index] })
}

// Next fills a row, and returns io.EOF after the last.
func (s *Rows) Next(r *raw.Row) error {
	if s.batchIndex == s.batchSize {
		if err := s.runWithRecovery(s.decodeBatch); err != nil {
			return err
		}
		if s.batchSize == 0 {
			return io.EOF
		}
	}
	s.rowsRead++
	r.Number = s.rowsRead
	if len(r.Numbers) != len(s.Header) {
		r.Cells = make([][]byte, len(s.Header))
		r.Numbers = make([]float64, len(s.Header))
	}
	for _, c := range s.columns {
		cell := c.cells[s.batchIndex]
		r.Numbers[c.index] = cell.Number
		if math.IsNaN(cell.Number) {
			r.Cells[c.index] = c.getText(cell)
		}
	}
	s.batchIndex++
	return nil
}

// GetRun returns one column's cells in the following rows of the batch, while all other columns equal
// their values in row. It returns nil unless row is the number of the last row read.
func (s *Rows) GetRun(row, column int) []Cell {
	if s.batchIndex == 0 || row != s.rowsRead {
		return nil
	}
	var values []Cell
	end := s.batchSize
	for _, c := range s.columns {
		if c.index == column {
			values = c.cells
			continue
		}
		previous := c.cells[s.batchIndex-1]
		runEnd := s.batchIndex
		for runEnd < end && c.cells[runEnd].start == previous.start && c.cells[runEnd].end == previous.end &&
			math.Float64bits(c.cells[runEnd].Number) == math.Float64bits(previous.Number) {
			runEnd++
		}
		end = runEnd
	}
	return values[s.batchIndex:end]
}

// SkipRows advances past the first n rows of a run.
func (s *Rows) SkipRows(n int) {
	s.batchIndex += n
	s.rowsRead += n
}

// decodeBatch reads the next batch of rows, which is empty at the end.
func (s *Rows) decodeBatch() error {
	s.batchIndex, s.batchSize = 0, 0
	for groups := s.file.RowGroups(); s.undecodedRowCount <= 0; s.nextRowGroup++ {
		if s.nextRowGroup == len(groups) || len(s.columns) == 0 {
			return nil
		}
		s.undecodedRowCount = groups[s.nextRowGroup].NumRows()
		for _, c := range s.columns {
			if s.undecodedRowCount <= 0 {
				break
			}
			if err := checkPages(
				s.source,
				&s.file.Metadata().RowGroups[s.nextRowGroup].Columns[c.leafIndex].MetaData,
			); err != nil {
				return err
			}
			c.startRowGroup(groups[s.nextRowGroup].ColumnChunks()[c.leafIndex].Pages())
		}
	}
	n := int(min(s.undecodedRowCount, int64(max(16, min(1024, maxBatchCells/len(s.columns))))))
	for _, c := range s.columns {
		if err := c.decodeBatch(n); err != nil {
			return err
		}
	}
	s.batchSize = n
	s.undecodedRowCount -= int64(n)
	return s.ctx.Err()
}
