package htmlout

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/output/display"
)

type tableView struct {
	Header []cellView
	Rows   []rowView
}

type rowView struct {
	Number          int
	Flagged, Hidden bool
	Cells           []cellView
}

// FormatCells returns the row's td elements. A grid has too many cells for a template action on each.
func (r rowView) FormatCells() template.HTML {
	var text strings.Builder
	for _, cell := range r.Cells {
		class := cell.Shade
		switch {
		case class != "":
		case cell.Numeric:
			class = "numeric"
		case len(cell.Text) > 60:
			class = "long"
		}
		text.WriteString("<td")
		for _, attribute := range [][2]string{{"class", class}, {"data-value", cell.SortKey}, {"title", cell.Tooltip}} {
			if attribute[1] != "" {
				text.WriteString(" " + attribute[0] + `="` + html.EscapeString(attribute[1]) + `"`)
			}
		}
		text.WriteString(">" + html.EscapeString(cell.Text) + "</td>")
	}
	return template.HTML(text.String())
}

type cellView struct {
	Text    string
	Numeric bool
	SortKey string // the sort key, if it differs from Text
	Shade   string // the CSS classes of a grid's shaded cell
	Tooltip string
}

func newTableView(t *Table) (view tableView) {
	for _, name := range t.Header {
		view.Header = append(view.Header, cellView{Text: display.EscapeControls(name)})
	}
	order := t.RowOrder
	for i := 0; t.RowOrder == nil && i < len(t.Rows); i++ {
		order = append(order, i)
	}
	for k, i := range order {
		row := rowView{Number: i + 1, Flagged: t.IsFlagged != nil && t.IsFlagged(i), Hidden: k >= initialRowCount}
		for j, value := range t.Rows[i] {
			cell := newCellView(value)
			row.Cells = append(row.Cells, cell)
			view.Header[j].Numeric = view.Header[j].Numeric || cell.Numeric
			view.Header[j].Shade = cell.Shade
		}
		view.Rows = append(view.Rows, row)
	}
	for j := len(view.Header) - 1; j > 0; j-- { // delete the empty columns
		if !slices.ContainsFunc(
			view.Rows,
			func(row rowView) bool { return row.Cells[j].Text != "" && row.Cells[j].Text != undefinedText },
		) {
			view.Header = slices.Delete(view.Header, j, j+1)
			for k := range view.Rows {
				view.Rows[k].Cells = slices.Delete(view.Rows[k].Cells, j, j+1)
			}
		}
	}
	return view
}

const undefinedText = "–"

// A roundedNumber is displayed to the given significant digits, and sorted by its full value.
type roundedNumber struct {
	value  float64
	digits int
}

// roundToWidth rounds x to at least three significant digits, and to enough to resolve a tenth of width.
func roundToWidth(x, width float64) roundedNumber {
	ratio := math.Abs(x) / width
	if ratio >= 10 && ratio < 1e12 {
		return roundedNumber{x, 3 + int(math.Log10(ratio))}
	}
	return roundedNumber{x, 3}
}

func newCellView(value any) cellView {
	switch v := value.(type) {
	case nil:
		return cellView{Text: undefinedText}
	case cellView:
		return v
	case int:
		return cellView{Text: strconv.Itoa(v), Numeric: true}
	case float64:
		return newNumberCell(v, display.FormatNumber(v))
	case roundedNumber:
		return newNumberCell(v.value, strconv.FormatFloat(v.value, 'g', v.digits, 64))
	}
	return cellView{Text: display.EscapeControls(fmt.Sprint(value))}
}

func newNumberCell(x float64, text string) cellView {
	if math.IsNaN(x) {
		return cellView{Text: undefinedText, Numeric: true}
	}
	displayed, _ := strconv.ParseFloat(text, 64)
	if math.Abs(displayed) >= 1 && math.Abs(displayed) < 1e15 {
		text = strconv.FormatFloat(displayed, 'f', -1, 64)
	}
	return cellView{Text: text, Numeric: true, SortKey: strconv.FormatFloat(max(-1e308, min(x, 1e308)), 'g', 12, 64)}
}
