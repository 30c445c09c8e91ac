package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/input/counts"
)

// compositionFlags are the flags of every command that reads counts or frequencies of categories.
type compositionFlags struct {
	table     tableFlags
	layout    counts.Layout
	genotypes genotypeFlags
}

func (f *compositionFlags) registerFlags(a *app, cmd *cobra.Command) {
	flags := cmd.Flags()
	layout := &f.layout
	flags.StringSliceVar(
		&layout.Columns,
		"columns",
		nil,
		"the `COL,COL,...` of a wide table that are categories (default: its columns of numbers)",
	)
	flags.StringVar(&layout.Sample, "sample", "", "the `COL` that names the samples")
	flags.StringVar(&layout.Category, "category", "", "the `COL` of a long table that names the categories")
	flags.StringVar(
		&layout.Count,
		"count",
		"",
		"the `COL` of a long table's counts or frequencies; without one, each row counts once",
	)
	flags.StringArrayVar(&layout.By, "by", nil, "treat each value of `COL` separately, such as each locus; repeatable")
	flags.StringVar(
		&layout.Data,
		"data",
		"",
		"the `KIND` of numbers: counts or frequencies (default: whole numbers are counts)",
	)
	flags.StringVar(
		&layout.Incomplete,
		"incomplete",
		"",
		"the `RULE` for a row with a missing number: drop it, or take it as zero (default: stop)",
	)
	flags.StringSliceVar(&layout.Ignore, "ignore", nil, "the `COL,COL,...` to leave out")
	flags.BoolVar(&layout.Transpose, "transpose", false, "the samples are in columns, and the categories in rows")
	flags.StringVar(&layout.N, "n", "", "the `COL` of sample sizes, which converts frequencies to counts")
	flags.IntVar(&layout.Ploidy, "ploidy", 0, "the gene copies `K` for each unit of --n (default: found)")
	f.table.app = a
	f.table.registerFlags(cmd)
	f.genotypes.register(cmd)
}

// readCounts returns a table of samples and categories for each group in the file, and warnings.
func (f *compositionFlags) readCounts(ctx context.Context, path string) ([]counts.CategoryTable, []string, error) {
	s, err := f.readSource(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	return s.getCategoryTables(), s.warnings, nil
}
