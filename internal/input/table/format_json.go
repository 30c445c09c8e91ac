package table

import (
	"cmp"
	"slices"

	"github.com/dirigo/dirigo/internal/input/format/json"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// openJSONRows opens JSON Lines or a JSON array. The header is the member names that occur in the preview.
func openJSONRows(text *raw.Text, opts Options) (*Table, error) {
	rows := json.NewReader(text)
	rows.ExpectedColumns = opts.ExpectedColumns
	t := &Table{Name: text.Name, Format: "JSON Lines", Source: rows, Header: []string{}}
	if rows.IsArray {
		t.Format = "JSON, an array of rows"
	}
	opts.Decimal = cmp.Or(opts.Decimal, '.')
	if err := t.readPreview(opts); err != nil {
		return nil, err
	}
	t.Header = rows.FinalizeHeader()
	return t, t.analyzePreview(opts)
}

// IsNumberList reports whether a column holds JSON lists of numbers, which are expanded only if the column is named.
func (t *Table) IsNumberList(column int) bool {
	return t.GetKind(column) == Labels && slices.ContainsFunc(t.PreviewRows,
		func(row raw.Row) bool { return column < len(row.Cells) && string(row.Cells[column]) == json.NumberList })
}
