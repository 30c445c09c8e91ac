package csvout

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/numfmt"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/mcmc"
)

// WriteSimplexFits writes the table of parameters or of samples.
func WriteSimplexFits(w io.Writer, result analysis.SimplexResult) error {
	return tabular.NewSimplexTable(result).WriteCSV(w)
}

// WritePosterior writes a row for each category.
func WritePosterior(w io.Writer, result *analysis.PosteriorResult) error {
	return tabular.NewPosteriorTable(result).WriteCSV(w)
}

// WriteSimplexDraws writes the hierarchical draws in the format of the R package posterior, with a column for
// the group if there are groups.
func WriteSimplexDraws(w io.Writer, result analysis.SimplexResult) error {
	t := tabular.Table{Header: []string{".chain", ".iteration", "sigma"}}
	maxCategoryCount := 0
	for _, f := range result.Fits {
		maxCategoryCount = max(maxCategoryCount, len(f.Categories))
	}
	for i := range maxCategoryCount {
		t.Header = append(t.Header, fmt.Sprintf("alpha[%d]", i+1))
	}
	if result.Grouped {
		t.Header = append(t.Header, "group")
	}
	for _, f := range result.Fits {
		if f.Hierarchy == nil {
			continue
		}
		drawsPerChain := len(f.Hierarchy.Alpha) / mcmc.Chains
		for result, alpha := range f.Hierarchy.Alpha {
			row := make([]any, maxCategoryCount+4)
			row[0], row[1], row[2], row[maxCategoryCount+3] = result/drawsPerChain+1, result%drawsPerChain+1, f.Hierarchy.Sigma[result], f.Group
			for i, a := range alpha {
				row[3+i] = a
			}
			t.Rows = append(t.Rows, row[:len(t.Header)])
		}
	}
	return t.WriteCSV(w)
}

// WriteDrawStream writes a row for each draw, in constant memory.
func WriteDrawStream(ctx context.Context, w io.Writer, stream *analysis.DrawStream) error {
	format := numfmt.RowFormat{
		Prefix:       strings.Join(stream.Columns, ",") + "\n",
		Separator:    "\n",
		Suffix:       "\n",
		AppendNumber: numfmt.AppendCSVNumber,
	}
	return format.WriteRows(ctx, w, stream.DrawCount, stream.GetNextDraw)
}
