package subjects

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// An Inspection describes how a set of files is parsed.
type Inspection struct {
	Files     []FileInfo
	Columns   []ColumnInfo // of the first file
	Data      *Data        // nil if Ambiguity is set
	Ambiguity *raw.AmbiguousInputError
	Content   Content
	Gate      *GateCounts // nil without Layout.Gate, or if an ambiguity other than the value column prevents counting
}

// Content is the inferred type of a file's data.
type Content int

// The kinds of content. Only Values are read as subjects.
const (
	Values      Content = iota
	Composition         // counts or frequencies of categories
	Alleles             // genotypes, or counts of alleles
)

// FileInfo describes a file's detected format.
type FileInfo struct {
	Name, Format string
	Notes        []string
}

// ColumnInfo describes a column or a channel, over all the rows that were kept.
type ColumnInfo struct {
	Name, Alias, Role        string
	Implied                  bool // the format determines the role
	Kind                     table.Kind
	ValueCount, MissingCount int
	Min, Max, Mean           float64  // NaN unless it holds numbers
	Examples                 []string // its first few values, if it holds labels
}

// Inspect reads files as ReadSubjects does, and describes them. It reports an ambiguity in the result, not as an
// error.
func Inspect(ctx context.Context, paths []string, opts table.Options, layout schema.Layout) (*Inspection, error) {
	inspection := &Inspection{}
	r := &reader{opts: opts, layout: layout, inspection: inspection}
	data, err := r.readFiles(ctx, paths)
	inspection.Data, inspection.Gate = data, r.data.Gate
	if ambiguity, ok := errors.AsType[*raw.AmbiguousInputError](err); ok {
		inspection.Ambiguity = new(*ambiguity)
		inspection.Ambiguity.Err = err // includes the context that callers added
		if ambiguity.Option == option.Value && layout.Gate != nil && len(ambiguity.Candidates) > 0 {
			layout.Value = ambiguity.Candidates[0]
			inspection.Gate = countGatedEvents(ctx, paths, opts, layout)
		}
		if ambiguity.FileName != "" {
			inspection.Files = append(inspection.Files, FileInfo{Name: ambiguity.FileName, Format: ambiguity.Format})
		}
		return inspection, nil
	}
	if genotypeErr, ok := errors.AsType[table.GenotypeFileError](err); ok {
		inspection.Files = append(inspection.Files, FileInfo{Name: genotypeErr.FileName, Format: genotypeErr.Format})
		inspection.Content = Alleles
		return inspection, nil
	}
	return inspection, err
}

// countGatedEvents returns the gate's counts, which do not depend on the value column.
// It returns nil if the files cannot be read again; the caller reports the ambiguity that must be resolved first.
func countGatedEvents(ctx context.Context, paths []string, opts table.Options, layout schema.Layout) *GateCounts {
	if slices.Contains(paths, "-") {
		return nil
	}
	data, err := ReadSubjects(ctx, paths, opts, layout)
	if err != nil {
		return nil
	}
	return data.Gate
}

// addTable records a table's format, and its columns if profile is not nil. err is the error from reading the
// table; addTable returns it unless a later row fails.
func (inspection *Inspection) addTable(t *table.Table, m *schema.Mapping, profile *tableProfile, err error) error {
	inspection.Files = append(inspection.Files, FileInfo{t.Name, t.Format, t.Notes})
	if profile == nil || err != nil && !errors.As(err, new(*raw.AmbiguousInputError)) {
		return err
	}
	for t.Next() { // profile the rows that remain after an ambiguity error
	}
	roles := m.ListRoles()
	for _, column := range t.ListNonEmptyColumns() {
		info := profile.columns[column]
		info.Name = t.GetColumnName(column)
		info.Role = roles[column]
		info.Kind = t.GetKind(column)
		info.MissingCount = profile.rowCount - info.ValueCount
		info.Implied = t.MeasureName != "" && column >= len(t.Header)-3
		if t.Aliases != nil && t.Aliases[column] != info.Name {
			info.Alias = t.Aliases[column]
		}
		info.Mean /= float64(info.ValueCount)
		if info.Min > info.Max {
			info.Min = math.NaN()
			info.Max = math.NaN()
			info.Mean = math.NaN()
		}
		inspection.Columns = append(inspection.Columns, info)
	}
	isPlainTable := t.MeasureName == "" && t.Aliases == nil
	switch {
	case isPlainTable && t.MatchColumns("allele") != nil:
		inspection.Content = Alleles
	case isPlainTable && err != nil && areRowsCompositions(t):
		inspection.Content = Composition
	}
	if t.Err() != nil {
		return t.Err()
	}
	return err
}

// areRowsCompositions reports whether the first k > 1 numeric columns, for some k, sum to 1 or 100 in over 90% of
// the preview rows.
func areRowsCompositions(t *table.Table) bool {
	sums := make([]float64, len(t.PreviewRows))
	for column := range t.Header {
		if t.GetKind(column) != table.Numbers || t.IsRowIndex(column) {
			continue
		}
		unitSumCount := 0
		for i := range sums {
			x, _ := numeral.ParseLocalized(t.PreviewRows[i].GetCell(column), t.GetDecimalMark(column))
			sums[i] += x
			if x < sums[i] && (math.Abs(sums[i]-1) < 0.02 || math.Abs(sums[i]-100) < 2) {
				unitSumCount++
			}
		}
		if 10*unitSumCount > 9*len(sums) {
			return true
		}
	}
	return false
}

// A tableProfile accumulates summary statistics of every column.
type tableProfile struct {
	columns  []ColumnInfo
	rowCount int
}

func newTableProfile(t *table.Table) *tableProfile {
	return &tableProfile{columns: slices.Repeat([]ColumnInfo{{Min: math.Inf(1), Max: math.Inf(-1)}}, len(t.Header))}
}

func (p *tableProfile) addRow(t *table.Table) {
	isInside, _ := t.IsInGate() // reading the row reports the error
	if !isInside {
		return
	}
	p.rowCount++
	for column := range min(len(p.columns), len(t.Current.Cells)) {
		info := &p.columns[column]
		if t.GetKind(column) == table.Labels {
			cell := t.GetCell(column)
			if len(cell) == 0 {
				continue
			}
			info.ValueCount++
			if len(info.Examples) < 4 && info.ValueCount < 100_000 && !slices.Contains(info.Examples, string(cell)) {
				info.Examples = append(info.Examples, string(cell))
			}
			continue
		}
		x, missing, err := t.ParseNumber(column)
		if missing == "" && err == nil {
			info.ValueCount++
			info.Min = min(info.Min, x)
			info.Max = max(info.Max, x)
			info.Mean += x // addTable divides by ValueCount
		}
	}
}
