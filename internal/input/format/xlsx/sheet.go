package xlsx

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// Rows iterates over a worksheet's rows. A number keeps every stored digit, whatever its format displays.
//
// It decodes the worksheet's XML itself, in one pass: excelize's row iterator omits each cell's type and style,
// and its other accessors parse the whole worksheet again.
type Rows struct {
	Location string // the file name and the sheet name, for messages

	workbook  *Workbook
	decoder   *xml.Decoder
	merges    mergeIndex
	depth     int // of the open XML elements
	rowNumber int
	cell      storedCell

	gridCellCount, storedCellCount int
}

// A storedCell is a <c> element.
type storedCell struct {
	column     int // 1-based
	styleIndex int
	cellType   string
	value      []byte

	inValue, inPhonetic bool
}

// Next fills row with the next non-empty row, and returns io.EOF after the last.
func (r *Rows) Next(row *raw.Row) error {
	row.Cells = row.Cells[:0]
	row.Numbers = row.Numbers[:0]
	if err := r.workbook.runWithRecovery(func() error { return r.readRow(row) }); err != nil {
		return err
	}
	if len(row.Cells) == 0 {
		return io.EOF
	}
	return nil
}

// readRow appends the cells of the next non-empty row, if there is one.
func (r *Rows) readRow(row *raw.Row) error {
	for {
		token, err := r.decoder.RawToken()
		if errors.Is(err, io.EOF) {
			if r.depth != 0 {
				return io.ErrUnexpectedEOF
			}
			return nil
		}
		switch token := token.(type) {
		case xml.StartElement:
			r.depth++
			err = r.startElement(&token)
		case xml.CharData:
			if r.cell.inValue {
				r.cell.value = append(r.cell.value, token...)
			}
		case xml.EndElement:
			r.depth--
			r.cell.inValue = false
			switch token.Name.Local {
			case "rPh":
				r.cell.inPhonetic = false
			case "c":
				err = r.addCell(row)
			case "row":
				if len(row.Cells) > 0 {
					return r.finishRow(row)
				}
			}
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", r.rowNumber, err)
		}
	}
}

func (r *Rows) startElement(element *xml.StartElement) (err error) {
	switch element.Name.Local {
	case "row":
		r.rowNumber++
		r.cell.column = 0
		number := getAttribute(element, "r")
		if number != "" {
			r.rowNumber, err = strconv.Atoi(number)
		}
	case "c":
		r.cell = storedCell{column: r.cell.column + 1, cellType: getAttribute(element, "t"), value: r.cell.value[:0]}
		r.cell.styleIndex, _ = strconv.Atoi(cmp.Or(getAttribute(element, "s"), "0"))
		reference := getAttribute(element, "r")
		if reference != "" {
			r.cell.column, _, err = excelize.CellNameToCoordinates(reference)
		}
	case "rPh":
		r.cell.inPhonetic = true
	case "v", "t":
		r.cell.inValue = !r.cell.inPhonetic
	}
	return err
}

func getAttribute(element *xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

func (r *Rows) addCell(row *raw.Row) error {
	if len(r.cell.value) == 0 {
		return nil
	}
	if r.cell.column > excelize.MaxColumns {
		return excelize.ErrColumnNumber
	}
	text, number, err := r.workbook.convertCell(&r.cell)
	r.storedCellCount++
	setCell(row, r.cell.column-1, bytes.Clone(text), number)
	return err
}

// setCell sets a 0-based column, padding the row with empty cells.
func setCell(row *raw.Row, column int, text []byte, number float64) {
	for len(row.Cells) <= column {
		row.Cells = append(row.Cells, nil)
		row.Numbers = append(row.Numbers, math.NaN())
	}
	row.Cells[column], row.Numbers[column] = text, number
}

func (r *Rows) finishRow(row *raw.Row) error {
	row.Number = r.rowNumber
	r.merges.fillRow(row)
	r.gridCellCount += len(row.Cells)
	if r.gridCellCount > baseGridCells+gridCellsPerStoredCell*r.storedCellCount {
		return errSparseGrid
	}
	return r.workbook.ctx.Err()
}

// GetMergedNumber returns the reference of a merged range whose number was repeated in a 0-based column, or "".
func (r *Rows) GetMergedNumber(column int) string { return r.merges.repeatedNumbers[column] }
