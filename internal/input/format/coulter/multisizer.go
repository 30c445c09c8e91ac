package coulter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/format/csv"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// ReadMultisizer reads a Multisizer export: settings, a header of up to three rows, one row per bin, and a last row
// with only the last edge.
func ReadMultisizer(text *raw.Text) (*Histogram, error) {
	head := text.PeekLines()
	rows := csv.NewReader(text, csv.DetectSeparator(head[max(0, bytes.Index(head, []byte("Bin Diameter"))):]))
	var row raw.Row
	var header []string
	var edges, counts []float64
	edgeColumn, countColumn := -1, -1
	for len(edges) == len(counts) && len(edges) <= maxBinCount {
		err := rows.Next(&row)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		var edge float64
		var isBinRow bool
		if edgeColumn >= 0 {
			edge, isBinRow = parseNumber(row.GetCell(edgeColumn))
		}
		if !isBinRow {
			if edges != nil {
				break
			}
			if header != nil || slices.Contains(row.GetStrings(), "Bin Diameter") {
				header = appendHeaderRow(header, row.GetStrings())
				edgeColumn = findColumn(header, "bindiameterlower")
				countColumn = findColumn(header, "diffnumber")
			}
			continue
		}
		if countColumn < 0 || strings.ContainsAny(header[countColumn], "%/") ||
			strings.Contains(header[countColumn], "per") {
			return nil, fmt.Errorf(
				"%s: there is no column of plain counts; export the listing with Diff. Number, not as a percentage or per mL",
				text.Name,
			)
		}
		edges = append(edges, edge)
		if !row.IsCellEmpty(countColumn) {
			count, ok := parseNumber(row.GetCell(countColumn))
			if !ok {
				return nil, fmt.Errorf(
					"%s, row %d, column %d: %s is not a count; export the file again",
					text.Name,
					row.Number,
					countColumn+1,
					raw.QuoteText(row.GetCell(countColumn)),
				)
			}
			counts = append(counts, count)
		}
	}
	return newHistogram(text.Name, "Coulter Multisizer", "Bin Diameter (Lower) and Diff. Number", edges, counts)
}

// appendHeaderRow appends each normalized cell to its column's name. It keeps at most 100 columns.
func appendHeaderRow(header, cells []string) []string {
	for i, cell := range cells[:min(len(cells), 100)] {
		if i == len(header) {
			header = append(header, "")
		}
		if len(header[i]) < 100 {
			header[i] += raw.FoldName(cell)
		}
	}
	return header
}

func findColumn(header []string, prefix string) int {
	return slices.IndexFunc(header, func(name string) bool { return strings.HasPrefix(name, prefix) })
}
