package subjects

import (
	"math"
	"runtime/debug"
	"slices"

	"github.com/dirigo/dirigo/internal/input/format/csv"
	"github.com/dirigo/dirigo/internal/input/format/parquet"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// A fastScanner is the fast path for the rows of a long table that have a known subject and a number in plain
// decimal notation. It stops before any other row, which Table.Next then reads.
type fastScanner interface {
	// scanRows continues after the current row, whose entry is last.
	scanRows(idx *subjectIndex, last *indexEntry)
}

// newFastScanner returns the fastScanner for a source, or nil if its format has none.
func newFastScanner(source table.RowSource) fastScanner {
	switch source := source.(type) {
	case *csv.Reader:
		return &csvScanner{reader: source}
	case *parquet.Rows:
		return parquetScanner{source}
	}
	return nil
}

// After lowMemoryRowThreshold rows, the garbage collector runs more often. That is cheap, since samples contain no
// pointers, and keeps peak memory near the size of the samples and not twice it.
const lowMemoryRowThreshold = 5_000_000

func (r *reader) reduceGCTarget() {
	if r.restoreGC == nil {
		previous := debug.SetGCPercent(20)
		r.restoreGC = func() { debug.SetGCPercent(previous) }
	}
}

// startTable selects the columns that have a role, and returns an empty index of the table's subjects.
func (r *reader) startTable(m *schema.Mapping, file schema.File) *subjectIndex {
	t := m.Table
	idx := &subjectIndex{
		reader:        r,
		mapping:       m,
		file:          file,
		keyColumns:    m.ListKeyColumns(),
		pooledColumns: map[int]bool{},
		entries:       map[string]*indexEntry{},
		cache:         make([]*indexEntry, 64),
	}
	t.SelectColumns(
		slices.Concat(
			idx.keyColumns,
			m.WideColumns,
			m.Channels,
			[]int{m.Value, m.Lower, m.Upper, m.Center, m.Bin, m.Count},
		)...)
	if len(m.Subject) == 0 && !m.IsWide && !r.layout.RowPerSubject {
		r.fileMapping = m
	}
	return idx
}

// readRows adds each row's values to its subjects.
func (r *reader) readRows(m *schema.Mapping, file schema.File) error {
	t := m.Table
	idx := r.startTable(m, file)
	isSingleValue := m.Value >= 0 && m.Count < 0 && !m.IsWide
	if r.layout.N != "" && (isSingleValue || !m.HasValueOrBin()) {
		return t.Errorf(
			-1,
			"%v is for a histogram's heights, and this table is read as single values; add %v, or leave %v out",
			option.N,
			option.Count,
			option.N,
		)
	}
	var scanner fastScanner
	if isSingleValue && t.OnRow == nil && r.layout.Gate == nil && !t.HasUnit(m.Value) && !t.HasInterleavedSummaries() {
		scanner = newFastScanner(t.Source)
	}
	for t.Next() {
		entry, err := idx.findEntry()
		switch {
		case err != nil:
		case m.WideColumns != nil && !m.HasValueOrBin():
			err = r.addWideRow(m, entry)
		case !isSingleValue:
			err = r.addBin(m, entry)
		case entry.firstSubject != nil && r.layout.Gate != nil:
			err = r.addGatedValue(t, entry.firstSubject, m.Value)
		case entry.firstSubject != nil:
			err = r.addValue(t, entry.firstSubject, m.Value)
		}
		if err != nil {
			return err
		}
		if t.Current.Number > lowMemoryRowThreshold {
			r.reduceGCTarget()
		}
		if scanner != nil && t.IsPastPreview() {
			scanner.scanRows(idx, entry)
		}
	}
	return t.Err()
}

// addValue adds the row's cell in a column to a subject.
func (r *reader) addValue(t *table.Table, s *subjectBuilder, column int) error {
	x, missing, err := t.ParseNumber(column)
	if err != nil {
		return err
	}
	if missing == "" && t.GetCensoring == nil && s.builder.Add(x) == nil {
		return nil
	}
	return r.addWeightedValue(t, s, column, x, missing, 1)
}

// addWeightedValue adds a value with a count. The value may be exact, missing, a timeout or censored by saturation.
func (r *reader) addWeightedValue(
	t *table.Table,
	s *subjectBuilder,
	column int,
	x float64,
	missing string,
	count float64,
) (err error) {
	censoringSide := 0
	if t.GetCensoring != nil {
		censoringSide = t.GetCensoring(&t.Current, column)
	}
	switch {
	case missing != "" && r.isTimeout(t, column, missing):
		err = s.builder.AddInterval(*r.layout.CensorAbove, math.Inf(1), count)
	case missing != "":
		s.builder.AddMissing(missing, int(math.Round(min(count, 1e15))))
	case math.IsInf(x, 0):
		return t.Errorf(
			column,
			"%s is infinite; correct it, or add %v or %v",
			raw.QuoteText(t.GetCell(column)),
			option.Missing.With(raw.QuoteText(t.GetCell(column))),
			option.Timeout.With(raw.QuoteText(t.GetCell(column))),
		)
	case censoringSide > 0:
		err = s.builder.AddInterval(x, math.Inf(1), count)
	case censoringSide < 0:
		err = s.builder.AddInterval(math.Inf(-1), x, count)
	case count == 1:
		err = s.builder.Add(x)
	default:
		err = s.builder.AddCount(x, count)
	}
	if err != nil {
		return t.Errorf(column, "%w; correct it", err)
	}
	return nil
}

func (r *reader) isTimeout(t *table.Table, column int, missing string) bool {
	return r.timeouts.Names != nil &&
		(slices.Contains(r.timeouts.Names, missing) || r.timeouts.MatchText(t.GetCell(column)) != "")
}

// addWideRow adds a row of a wide table, or a row that is one subject. Trailing empty cells of a column or a row
// are padding, and are not counted as missing.
func (r *reader) addWideRow(m *schema.Mapping, entry *indexEntry) error {
	if entry.lastFilled == nil {
		entry.lastFilled = make([]int, len(entry.subjects))
	}
	entry.rowCount++
	if !m.IsWide {
		entry.lastFilled[0] = 0
	}
	for index, column := range m.WideColumns {
		i := index
		position := entry.rowCount
		if !m.IsWide {
			i = 0
			position = index + 1
		}
		if column >= len(m.Table.Current.Cells) {
			break
		}
		s := entry.subjects[i]
		if s == nil || m.Table.Current.IsCellEmpty(column) {
			continue
		}
		skipped := position - 1 - entry.lastFilled[i]
		if skipped > 0 && r.timeouts.MatchText(nil) == "" {
			s.builder.AddMissing("empty", skipped)
		} else if skipped > 0 {
			if err := s.builder.AddInterval(*r.layout.CensorAbove, math.Inf(1), float64(skipped)); err != nil {
				return m.Table.Errorf(column, "%w", err)
			}
		}
		entry.lastFilled[i] = position
		if err := r.addValue(m.Table, s, column); err != nil {
			return err
		}
	}
	return nil
}
