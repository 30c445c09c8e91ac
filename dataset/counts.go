package dataset

import (
	"context"

	"github.com/dirigo/dirigo/internal/input/counts"
	"github.com/dirigo/dirigo/internal/input/table"
)

// CountOptions control ReadCounts. They correspond to the table flags of dirigo simplex fit.
type CountOptions struct {
	TableOptions

	Columns    []string // a wide table's category columns; by default, its numeric columns
	Sample     string   // the column of sample names
	Category   string   // a long table's column of category names
	Count      string   // a long table's column of counts; without one, each row is one observation
	By         []string // columns whose values partition the rows into groups
	Data       string   // "counts" or "frequencies"; by default, integers are counts
	Incomplete string   // for a row with a missing number: "drop" or "zero"; by default, it is an error
	Ignore     []string // columns that have no role
	Transpose  bool     // the samples are in columns, which Columns then names, and the categories in rows
	N          string   // the column of sample sizes, which converts frequencies to counts
	Ploidy     int      // the counts for each unit of N, such as 2 for diploid individuals; by default, inferred
}

// Counts is the result of ReadCounts.
type Counts struct {
	Groups   []CountGroup // in order of first appearance; exactly one unless CountOptions.By is set
	Warnings []string
}

// A CountGroup is a matrix of counts or frequencies, with one row per sample and one column per category.
type CountGroup struct {
	Name                string // the values of the By columns, joined with spaces
	Samples, Categories []string
	Rows                [][]float64
	IsFrequencies       bool // the rows hold frequencies as written, and are not normalized
}

// ReadCounts reads a wide or a long table of counts or frequencies by sample and category.
func ReadCounts(ctx context.Context, path string, opts CountOptions) (*Counts, error) {
	tableOptions, err := opts.buildTableOptions()
	if err != nil {
		return nil, err
	}
	layout := counts.Layout{
		Columns:    opts.Columns,
		Sample:     opts.Sample,
		Category:   opts.Category,
		Count:      opts.Count,
		By:         opts.By,
		Data:       opts.Data,
		Incomplete: opts.Incomplete,
		Ignore:     opts.Ignore,
		Transpose:  opts.Transpose,
		N:          opts.N,
		Ploidy:     opts.Ploidy,
	}
	tableOptions.ExpectedColumns = layout.ListColumnNames()
	t, err := table.OpenTable(ctx, path, tableOptions)
	if err != nil {
		return nil, exportAmbiguity(err)
	}
	defer func() { _ = t.Close() }() // the file is read-only
	contents, err := counts.ReadCounts(t, layout)
	if err != nil {
		return nil, exportAmbiguity(err)
	}
	result := &Counts{Warnings: contents.Warnings}
	for _, g := range contents.Tables {
		result.Groups = append(result.Groups, CountGroup{g.Group, g.Samples, g.Categories, g.Rows, g.IsFrequencies})
	}
	return result, nil
}
