package schema

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// A SampleSheet is a table with one row per subject, whose columns are joined to the data.
type SampleSheet struct {
	Name       string
	header     []string
	keyColumn  int
	isKeyFinal bool // findJoinField has chosen keyColumn
	rows       []sheetRow
	rowsByKey  map[string][]int
}

type sheetRow struct {
	number int
	cells  []string
	isUsed bool
}

// ReadSampleSheet reads the file at layout.Samples.
func ReadSampleSheet(ctx context.Context, opts table.Options, layout *Layout) (*SampleSheet, error) {
	sheetOptions := table.Options{
		Stdin:    opts.Stdin,
		Encoding: opts.Encoding,
		ExpectedColumns: slices.DeleteFunc(
			append(layout.ListNamedColumns(), layout.SamplesKey),
			func(name string) bool { return name == "" },
		),
	}
	t, err := table.OpenTable(ctx, layout.Samples, sheetOptions)
	sheetOptions.Sheet = opts.Sheet
	if errors.As(err, new(*raw.AmbiguousInputError)) &&
		sheetOptions.Sheet != "" { // otherwise opts.Sheet applies to the data files
		t, err = table.OpenTable(ctx, layout.Samples, sheetOptions)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = t.Close() }()
	s := &SampleSheet{
		Name:      t.Name,
		header:    t.Header,
		keyColumn: inferKeyColumn(t, layout),
	}
	if layout.SamplesKey != "" {
		s.keyColumn, err = t.FindColumn(layout.SamplesKey)
		if err != nil {
			return nil, err
		}
	}
	for t.Next() {
		if len(s.rows) == raw.MaxSubjects {
			return nil, t.Errorf(-1, "a sample sheet may have %d rows at most, one for each subject", raw.MaxSubjects)
		}
		row := sheetRow{number: t.GetRowNumber()}
		for column := range t.Header {
			row.cells = append(row.cells, t.GetText(column))
		}
		s.rows = append(s.rows, row)
	}
	s.setKeyColumn(s.keyColumn)
	return s, t.Err()
}

// listKeyForms returns the subject names that a key matches. The key of a file may be its name or its path.
func listKeyForms(key string) []string {
	slashPath := strings.ReplaceAll(key, `\`, "/")
	return slices.Compact([]string{key, TrimDataExtensions(slashPath), TrimDataExtensions(path.Base(slashPath))})
}

func (s *SampleSheet) setKeyColumn(column int) {
	s.keyColumn = column
	s.rowsByKey = map[string][]int{}
	for i, row := range s.rows {
		for _, form := range listKeyForms(row.cells[column]) {
			s.rowsByKey[form] = append(s.rowsByKey[form], i)
		}
	}
}

// findJoinField returns the field that joins the sheet when the subject column is in the sheet: the file's name if a
// column of the sheet lists it, or else the only column that the sheet and the table share.
func (s *SampleSheet) findJoinField(t *table.Table, file File, layout *Layout) (*Field, error) {
	fileField := &Field{Name: "file", Source: FromPath}
	if s.rowsByKey[file.Subject] != nil {
		s.isKeyFinal = true
		return fileField, nil
	}
	var sharedColumns []int
	for column, name := range s.header {
		if (s.isKeyFinal || layout.SamplesKey != "") && column != s.keyColumn {
			continue
		}
		if slices.ContainsFunc(s.rows,
			func(row sheetRow) bool { return slices.Contains(listKeyForms(row.cells[column]), file.Subject) }) {
			s.setKeyColumn(column)
			s.isKeyFinal = true
			return fileField, nil
		}
		if len(t.MatchColumns(name)) == 1 {
			sharedColumns = append(sharedColumns, column)
		}
	}
	if len(sharedColumns) != 1 {
		return nil, option.Errorf("%s: the file has no row in %s, which names the subjects; add the row, "+
			"or choose the column that joins them with %v", t.Name, s.Name, option.SamplesKey)
	}
	if !s.isKeyFinal {
		s.setKeyColumn(sharedColumns[0])
		s.isKeyFinal = true
	}
	return &Field{Name: s.GetKeyName(), Column: t.MatchColumns(s.GetKeyName())[0]}, nil
}

// inferKeyColumn returns the column named like the data's subject column, or else one with a conventional name, or
// else the first.
func inferKeyColumn(t *table.Table, layout *Layout) int {
	names := slices.Concat(layout.Subject, table.SubjectNames, table.GenericSubjectNames)
	if layout.Subject == nil && !layout.Wide {
		names = slices.Concat([]string{"file", "filename"}, names)
	}
	for _, name := range names {
		matches := t.MatchColumns(name)
		if matches != nil {
			return matches[0]
		}
	}
	return t.ListNonEmptyColumns()[0]
}

// GetCell returns a subject's value in a column, and marks the subject's rows as used.
func (s *SampleSheet) GetCell(subject string, column int) (string, error) {
	rows := s.rowsByKey[subject]
	if rows == nil {
		var examples []string
		for _, row := range s.rows[:min(5, len(s.rows))] {
			examples = append(examples, row.cells[s.keyColumn])
		}
		return "", option.Errorf(
			"the subject %s has no row in %s, whose column %s begins %s; add the row, or choose the column with %v",
			raw.QuoteText(
				subject,
			),
			s.Name,
			raw.QuoteText(s.header[s.keyColumn]),
			raw.FormatList(examples),
			option.SamplesKey,
		)
	}
	first := &s.rows[rows[0]]
	for _, i := range rows {
		s.rows[i].isUsed = true
		if s.rows[i].cells[column] != first.cells[column] {
			return "", fmt.Errorf("rows %d and %d of %s are both for %s, and differ in %s; keep one",
				first.number, s.rows[i].number, s.Name, raw.QuoteText(subject), raw.QuoteText(s.header[column]))
		}
	}
	return first.cells[column], nil
}

// ListUnusedSubjects returns the subjects that GetCell was never called for, or nil if no row was used.
func (s *SampleSheet) ListUnusedSubjects() (names []string) {
	for _, row := range s.rows {
		if !row.isUsed {
			names = append(names, row.cells[s.keyColumn])
		}
	}
	if len(names) == len(s.rows) {
		return nil
	}
	return names
}

// GetKeyName returns the name of the column that identifies the subjects.
func (s *SampleSheet) GetKeyName() string { return s.header[s.keyColumn] }
