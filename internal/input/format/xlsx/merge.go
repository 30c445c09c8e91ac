package xlsx

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// A mergedRange is the first column of a merged range of several rows. Only its first cell stores the value.
type mergedRange struct {
	reference         string
	column            int // 0-based
	firstRow, lastRow int
	text              []byte
	number            float64
}

// A mergeIndex repeats the value of each merged range in the rows below its first.
type mergeIndex struct {
	pending         []mergedRange       // sorted by first row
	active          map[int]mergedRange // by column
	repeatedNumbers map[int]string      // by column, the reference of a range whose number was repeated
}

// readMerges decodes the <mergeCell> elements, which follow the rows in a worksheet's XML.
func readMerges(worksheet []byte) (mergeIndex, error) {
	index := mergeIndex{active: map[int]mergedRange{}, repeatedNumbers: map[int]string{}}
	rowsEnd := bytes.LastIndex(worksheet, []byte("sheetData"))
	if rowsEnd < 0 {
		return index, nil
	}
	decoder := xml.NewDecoder(bytes.NewReader(worksheet[rowsEnd:]))
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			slices.SortFunc(index.pending, func(a, b mergedRange) int { return cmp.Compare(a.firstRow, b.firstRow) })
			return index, nil
		}
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "mergeCell" {
			err = index.addRange(getAttribute(&element, "ref"))
		}
		if err != nil {
			return index, err
		}
	}
}

func (m *mergeIndex) addRange(reference string) error {
	first, last, _ := strings.Cut(reference, ":")
	column, firstRow, firstErr := excelize.CellNameToCoordinates(first)
	_, lastRow, lastErr := excelize.CellNameToCoordinates(cmp.Or(last, first))
	if lastRow > firstRow {
		m.pending = append(
			m.pending,
			mergedRange{reference: reference, column: column - 1, firstRow: firstRow, lastRow: lastRow},
		)
	}
	return cmp.Or(firstErr, lastErr)
}

// fillRow fills the row's cells that continue a range, and records the values of the ranges that start in it.
func (m *mergeIndex) fillRow(row *raw.Row) {
	for column, merged := range m.active {
		if merged.lastRow < row.Number {
			delete(m.active, column)
			continue
		}
		setCell(row, column, merged.text, merged.number)
		if !math.IsNaN(merged.number) {
			m.repeatedNumbers[column] = cmp.Or(m.repeatedNumbers[column], merged.reference)
		}
	}
	for ; len(m.pending) > 0 && m.pending[0].firstRow <= row.Number; m.pending = m.pending[1:] {
		merged := m.pending[0]
		if merged.firstRow == row.Number && merged.column < len(row.Cells) {
			merged.text, merged.number = row.Cells[merged.column], row.Numbers[merged.column]
			m.active[merged.column] = merged
		}
	}
}
