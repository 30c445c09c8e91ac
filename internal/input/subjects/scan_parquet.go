package subjects

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/input/format/parquet"
	"github.com/dirigo/dirigo/internal/input/table"
)

// parquetScanner is the fastScanner for Parquet files.
type parquetScanner struct{ *parquet.Rows }

// scanRows adds the run of rows that differ from the current row only in their value.
func (s parquetScanner) scanRows(idx *subjectIndex, last *indexEntry) {
	t := idx.mapping.Table
	value := idx.mapping.Value
	if last.firstSubject == nil || slices.Contains(idx.keyColumns, value) ||
		slices.ContainsFunc(t.Filters, func(f table.Filter) bool { return f.Column == value }) {
		return
	}
	assigned := 0
	for _, cell := range s.GetRun(t.Current.Number, value) {
		if t.MissingCodes.Names != nil && t.MissingCodes.MatchNumber(cell.Number) != "" || math.IsNaN(cell.Number) ||
			last.firstSubject.builder.Add(cell.Number) != nil {
			break
		}
		assigned++
	}
	s.SkipRows(assigned)
}
