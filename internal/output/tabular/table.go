// Package tabular defines the table type and the tables that the text, CSV and HTML outputs share.
package tabular

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/numfmt"
)

// Table is a header and rows of cells. A cell is a string, a bool, an int, a float64 or a
// [FormattedNumber]; nil and NaN mean undefined.
type Table struct {
	Header []string
	Rows   [][]any
}

// A FormattedNumber is a cell that is aligned like a number but is not formatted again.
type FormattedNumber string

// WriteText writes the table in aligned columns, with numbers to four significant digits.
func (t Table) WriteText(w io.Writer) error {
	out := table.NewWriter()
	out.Style().Options = table.OptionsNoBordersAndSeparators
	out.Style().Format.Header = text.FormatDefault
	out.Style().Box.PaddingLeft, out.Style().Box.PaddingRight = "", "  "
	out.SuppressTrailingSpaces()
	header := make(table.Row, len(t.Header))
	columns := make([]table.ColumnConfig, len(t.Header))
	for i, name := range t.Header {
		header[i] = display.EscapeControls(name)
		columns[i].Number = i + 1
	}
	out.AppendHeader(header)
	for _, cells := range t.Rows {
		row := make(table.Row, len(cells))
		for i, cell := range cells {
			switch v := cell.(type) {
			case nil:
				row[i] = "-"
			case float64:
				row[i] = display.FormatNumber(v)
				columns[i].Align = text.AlignRight
				columns[i].AlignHeader = text.AlignRight
			case FormattedNumber:
				row[i] = string(v)
				columns[i].Align = text.AlignRight
				columns[i].AlignHeader = text.AlignRight
			case int:
				row[i] = strconv.Itoa(v)
				columns[i].Align = text.AlignRight
				columns[i].AlignHeader = text.AlignRight
			default:
				row[i] = display.EscapeControls(fmt.Sprint(v))
			}
		}
		out.AppendRow(row)
	}
	out.SetColumnConfigs(columns)
	_, err := fmt.Fprintln(w, out.Render())
	return err
}

// WriteCSV writes the table in full precision. Undefined cells are empty.
func (t Table) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	record := make([]string, len(t.Header))
	for i, name := range t.Header {
		record[i] = EscapeCSVCell(name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for _, cells := range t.Rows {
		for i, cell := range cells {
			switch v := cell.(type) {
			case nil:
				record[i] = ""
			case float64:
				record[i] = string(numfmt.AppendCSVNumber(nil, v))
			case string:
				record[i] = EscapeCSVCell(v)
			default:
				record[i] = fmt.Sprint(v)
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// appendGroup appends the rows of part. If grouped, it prepends a column that holds group.
func (t *Table) appendGroup(part Table, group string, grouped bool) {
	t.Header = part.Header
	if grouped {
		t.Header = append([]string{"group"}, part.Header...)
		for k, row := range part.Rows {
			part.Rows[k] = append([]any{group}, row...)
		}
	}
	t.Rows = append(t.Rows, part.Rows...)
}

// EscapeCSVCell escapes control characters, and prevents formula injection in a spreadsheet: text that would
// start a formula gets a leading apostrophe. A number such as -1 is unchanged.
func EscapeCSVCell(s string) string {
	s = display.EscapeControls(s)
	trimmed := strings.TrimSpace(s)
	if trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		x, err := strconv.ParseFloat(trimmed, 64)
		if err != nil || math.IsInf(x, 0) {
			return "'" + s
		}
	}
	return s
}
