package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/dirigo/dirigo/internal/input/format/xlsx"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// openWorkbook opens the sheet that opts.Sheet gives by name or number, or else the one that selectSheet chooses.
func openWorkbook(f *File, opts Options) (*Table, error) {
	section, err := f.openRandomAccess()
	if err != nil {
		return nil, err
	}
	w, err := xlsx.OpenWorkbook(f.ctx, f.Name, section)
	if err != nil {
		return nil, err
	}
	if opts.Sheet == "" {
		return selectSheet(f.Name, w, opts)
	}
	var names []string
	for _, s := range w.Sheets {
		names = append(names, s.Name)
	}
	matches := MatchNames(names, opts.Sheet)
	if matches != nil {
		return openSheet(w, w.Sheets[matches[0]], opts)
	}
	n, _ := strconv.Atoi(opts.Sheet)
	if 1 <= n && n <= len(names) {
		return openSheet(w, w.Sheets[n-1], opts)
	}
	return nil, fmt.Errorf(
		"%s: there is no sheet %s; the sheets are %s",
		f.Name,
		raw.QuoteText(opts.Sheet),
		raw.FormatList(names),
	)
}

// selectSheet opens the visible sheet with the highest rank. A tie is an ambiguity error.
func selectSheet(name string, w *xlsx.Workbook, opts Options) (*Table, error) {
	var best *Table
	var tiedSheets []string
	var openErr error
	bestRank := -1
	for _, s := range w.Sheets {
		if s.State != "" && s.State != "visible" {
			continue
		}
		t, err := openSheet(w, s, opts)
		if errors.As(err, new(raw.NoRowsError)) {
			openErr = cmp.Or(openErr, err)
			continue
		}
		rank := 1 // an unreadable sheet may still be the intended one
		if err == nil {
			rank = rankSheet(t, opts.ExpectedColumns)
		}
		if rank > bestRank {
			best = t
			openErr = err
			tiedSheets = nil
			bestRank = rank
		}
		if rank == bestRank {
			tiedSheets = append(tiedSheets, s.Name)
		}
	}
	switch {
	case len(tiedSheets) > 1:
		return nil, raw.NewAmbiguousInputError(
			option.Sheet,
			tiedSheets,
			"%s: which sheet holds the data? Add %v with one of %s",
			name,
			option.Sheet,
			raw.FormatList(tiedSheets),
		)
	case best == nil:
		return nil, cmp.Or(openErr, option.Errorf("%s: no sheet is visible; name one with %v", name, option.Sheet))
	}
	return best, nil
}

// rankSheet scores 2 for each expected column that a sheet has, and 1 for having a numeric column.
func rankSheet(t *Table, expect []string) (rank int) {
	if slices.ContainsFunc(t.columnTypes, func(c columnType) bool { return c.kind == Numbers }) {
		rank++
	}
	for _, name := range expect {
		if t.MatchColumns(name) != nil {
			rank += 2
		}
	}
	return rank
}

func openSheet(w *xlsx.Workbook, s xlsx.Sheet, opts Options) (*Table, error) {
	rows, err := w.OpenSheet(s)
	if err != nil {
		return nil, err
	}
	t := &Table{Name: rows.Location, Format: "xlsx, sheet " + raw.QuoteText(s.Name), Source: rows}
	if err := t.initializeColumns(opts); err != nil {
		return nil, err
	}
	return t, nil
}
