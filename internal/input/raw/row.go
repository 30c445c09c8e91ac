// Package raw provides what all format readers share: decoded text, rows, limits and error types.
package raw

import (
	"bytes"
	"math"
	"strconv"
	"unicode"

	"github.com/dirigo/dirigo/density"
)

// A Row holds cells as text. A format with typed numbers also fills Numbers, with NaN for each
// cell that is text.
type Row struct {
	Number  int // counted from 1, as a spreadsheet shows it
	Cells   [][]byte
	Numbers []float64
}

// IsTyped reports whether a cell is a number that needs no parsing.
func (r *Row) IsTyped(column int) bool {
	return column < len(r.Numbers) && !math.IsNaN(r.Numbers[column])
}

// GetCell returns a cell's trimmed text, or nil if column is beyond the end of the row.
func (r *Row) GetCell(column int) []byte {
	switch {
	case r.IsTyped(column):
		return appendNumber(nil, r.Numbers[column])
	case column >= len(r.Cells):
		return nil
	}
	return TrimSpace(r.Cells[column])
}

// IsCellEmpty reports whether a cell is absent or contains only whitespace.
func (r *Row) IsCellEmpty(column int) bool {
	return !r.IsTyped(column) && (column >= len(r.Cells) || len(TrimSpace(r.Cells[column])) == 0)
}

// IsBlank reports whether every cell is empty.
func (r *Row) IsBlank() bool {
	for i := range r.Cells {
		if !r.IsCellEmpty(i) {
			return false
		}
	}
	return true
}

// IsComment reports whether the row starts with "# ", or is a single cell with a Markdown heading or code fence.
func (r *Row) IsComment() bool {
	first := r.GetCell(0)
	return bytes.HasPrefix(first, []byte("# ")) ||
		len(r.Cells) == 1 && (bytes.HasPrefix(first, []byte("##")) || bytes.HasPrefix(first, []byte("```")))
}

// GetStrings returns the trimmed cells.
func (r *Row) GetStrings() []string {
	cells := make([]string, len(r.Cells))
	for i := range cells {
		cells[i] = string(r.GetCell(i))
	}
	return cells
}

// TrimSpace removes leading and trailing whitespace, including zero-width spaces and byte-order marks.
func TrimSpace(cell []byte) []byte {
	n := len(cell)
	if n == 0 || cell[0]-'!' < 0x7f-'!' && cell[n-1]-'!' < 0x7f-'!' {
		return cell
	}
	return trimUnicodeSpace(cell)
}

func trimUnicodeSpace(cell []byte) []byte {
	return bytes.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

// appendNumber appends x in decimal: an integer with all its digits, and any other number in its shortest form.
func appendNumber(dst []byte, x float64) []byte {
	if x == math.Trunc(x) && math.Abs(x) < 1e18 {
		return strconv.AppendInt(dst, int64(x), 10)
	}
	return strconv.AppendFloat(dst, x, 'g', -1, 64)
}

// A Histogram is the bins of one series from an instrument or a metrics service.
type Histogram struct {
	Labels []string // a value for each of the table's labels
	Bins   []density.Interval
}
