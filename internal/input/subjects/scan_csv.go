package subjects

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/dirigo/dirigo/internal/input/format/csv"
	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// The role bits of a column in scanRows.
const (
	roleKey byte = 1 << iota
	roleValue
	roleFilter
	roleFirstColumn // the first cell, which may mark a non-data row
)

// Masks for SWAR (SIMD within a register) tests on eight bytes at once.
const eachByte, highBits = 0x0101010101010101, 0x8080808080808080

// lookaheadBytes is the maximum number of bytes that scanRows reads from the start of a cell without a length
// check.
const lookaheadBytes = 24

// csvScanner is the fastScanner for delimited text.
type csvScanner struct {
	reader      *csv.Reader
	columnRoles []byte   // role bits, by column
	keyCells    [][]byte // the current row's key cells, by column
}

func (c *csvScanner) assignRoles(idx *subjectIndex) {
	t := idx.mapping.Table
	c.columnRoles = make([]byte, len(t.Header))
	c.keyCells = make([][]byte, len(t.Header))
	for _, column := range idx.keyColumns {
		c.columnRoles[column] |= roleKey
	}
	for _, f := range t.Filters {
		c.columnRoles[f.Column] |= roleFilter
	}
	c.columnRoles[idx.mapping.Value] |= roleValue
	if c.columnRoles[0]&roleKey == 0 && c.columnRoles[0] != roleValue {
		c.columnRoles[0] |= roleFirstColumn
	}
}

// scanRows parses rows directly from the text buffer, without splitting them into cells.
func (c *csvScanner) scanRows(idx *subjectIndex, last *indexEntry) {
	reader := c.reader
	t := idx.mapping.Table
	text := reader.Text
	if c.columnRoles == nil {
		c.assignRoles(idx)
	}
	mark := t.GetDecimalMark(idx.mapping.Value)
	roles := c.columnRoles
	if roles[idx.mapping.Value] != roleValue || reader.Separator == ' ' || mark == reader.Separator {
		return
	}
	lines := text.Buffer[:text.LinesEnd]
	separators := uint64(reader.Separator) * eachByte
	// The post statement consumes a row, so a return leaves the current one for Table.Next.
	for i := text.Start; ; text.Start, reader.RowCount = i, reader.RowCount+1 {
		var x float64
		var key []byte
		passesFilters := true
		valueOffset := -1
		for column, role := range roles {
			if i+lookaheadBytes > len(lines) {
				return
			}
			if lines[i] == ' ' {
				i++
			}
			start := i
			isQuoted := lines[i] == '"'
			end := i
			switch {
			case isQuoted:
				start++
				end = findCellEnd(lines, start, '"'*eachByte)
				if end < 0 || lines[end] != '"' {
					return
				}
				i = end + 1
				if role == roleValue {
					var ok bool
					x, ok = numeral.ParsePlain(lines[start:end], mark)
					if !ok {
						return
					}
				}
			case role == roleValue:
				var length int
				x, length = numeral.ScanPlain(lines[i:], mark)
				if length == 0 {
					return
				}
				valueOffset = i
				i += length
			default:
				end = findCellEnd(lines, start, separators)
				if end < 0 || lines[start] == ' ' {
					return
				}
				i = end
			}
			isLastColumn := column == len(roles)-1
			if isLastColumn && lines[i] != '\n' || !isLastColumn && lines[i] != reader.Separator {
				return
			}
			i++
			if role&roleKey != 0 {
				key = lines[start:end]
				if len(idx.keyColumns) > 1 {
					c.keyCells[column] = key
				}
			}
			if role >= roleFilter {
				if role&roleFirstColumn != 0 && end > start && t.MayBeNonDataRow(lines[start:end]) {
					return
				}
				if role&roleFilter != 0 {
					index := slices.IndexFunc(t.Filters, func(f table.Filter) bool { return f.Column == column })
					passesFilters = passesFilters && t.Filters[index].AcceptsCell(raw.TrimSpace(lines[start:end]))
				}
			}
		}
		if !passesFilters {
			t.FilteredRowCount++
			continue
		}
		if len(idx.keyColumns) > 1 {
			key = idx.buildCompoundKey(&raw.Row{Cells: c.keyCells})
		}
		entry := idx.lookupKey(key)
		if entry == nil || t.MissingCodes.Names != nil && t.MissingCodes.MatchNumber(x) != "" ||
			entry.firstSubject != nil && entry.firstSubject.builder.Add(x) != nil {
			return
		}
		switch {
		case entry == last && entry.firstSubject != nil && valueOffset >= 0 && idx.mapping.Value == len(roles)-1:
			i = c.scanSamePrefixRows(t, entry.firstSubject, lines[text.Start:valueOffset], i, mark)
		case len(roles) == 2 && roles[0] == roleKey && t.MissingCodes.Names == nil:
			i, entry = c.scanKeyValueRows(idx, entry, i, mark)
		}
		last = entry
	}
}

// scanSamePrefixRows adds the rows from offset i that consist of prefix and a number, and returns the offset after
// them. It handles most rows of a table sorted by subject.
func (c *csvScanner) scanSamePrefixRows(t *table.Table, s *subjectBuilder, prefix []byte, i int, mark byte) int {
	reader := c.reader
	lines := reader.Text.Buffer[:reader.Text.LinesEnd]
	head := binary.LittleEndian.Uint64(prefix[:8])
	mask := uint64(1)<<(8*min(len(prefix), 8)) - 1
	for ; i+len(prefix)+lookaheadBytes < len(lines); reader.RowCount++ {
		if (binary.LittleEndian.Uint64(lines[i:])^head)&mask != 0 ||
			len(prefix) > 8 && !bytes.HasPrefix(lines[i:], prefix) {
			break
		}
		rest := lines[i+len(prefix):]
		x, length := numeral.ScanPlain(rest, mark)
		if length == 0 || rest[length] != '\n' || t.MissingCodes.Names != nil && t.MissingCodes.MatchNumber(x) != "" ||
			s.builder.Add(x) != nil {
			break
		}
		i += len(prefix) + length + 1
	}
	return i
}

// scanKeyValueRows adds the rows from offset i that consist of a subject and a number, until two consecutive rows
// have the same subject. It returns the offset after them, and the last row's entry.
func (c *csvScanner) scanKeyValueRows(idx *subjectIndex, last *indexEntry, i int, mark byte) (int, *indexEntry) {
	reader := c.reader
	lines := reader.Text.Buffer[:reader.Text.LinesEnd]
	separators := uint64(reader.Separator) * eachByte
	for previous := (*indexEntry)(nil); last != previous; reader.RowCount++ {
		end := findCellEnd(lines, i, separators)
		if end <= i || lines[end] != reader.Separator {
			break
		}
		entry := idx.lookupKey(lines[i:end])
		x, length := numeral.ScanPlain(lines[end+1:], mark)
		if length == 0 || lines[end+1+length] != '\n' || entry == nil || entry.firstSubject == nil || lines[i] == '"' ||
			entry.firstSubject.builder.Add(x) != nil {
			break
		}
		i = end + length + 2
		previous = last
		last = entry
	}
	return i, last
}

// findCellEnd returns the offset of the next newline or pattern byte from i, or -1 within 16 bytes of the end of
// lines.
func findCellEnd(lines []byte, i int, pattern uint64) int {
	for ; i+16 <= len(lines); i += 8 {
		word := binary.LittleEndian.Uint64(lines[i:])
		if found := matchBytes(word, pattern) | matchBytes(word, '\n'*eachByte); found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	return -1
}

// matchBytes sets the high bit of the first byte in which word equals pattern. Later bytes may be false positives.
func matchBytes(word, pattern uint64) uint64 {
	word ^= pattern
	return (word - eachByte) &^ word & highBits
}
