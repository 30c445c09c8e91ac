package csvout

import (
	"encoding/csv"
	"io"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/memo"
	"github.com/dirigo/dirigo/internal/output/numfmt"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/popgen"
)

// WritePhenotypeFits writes a row for each sample and allele.
func WritePhenotypeFits(w io.Writer, result analysis.PhenotypeResult) error {
	return tabular.NewPhenotypeTable(result).WriteCSV(w)
}

// WriteSelectionTests writes a row for each locus and sample.
func WriteSelectionTests(w io.Writer, result *analysis.SelectionResult) error {
	cells := memo.Wrap(func(t *popgen.Test) (cells []string) {
		for _, x := range tabular.GetTestStatistics(t) {
			cells = append(cells, string(numfmt.AppendCSVNumber(nil, x)))
		}
		return cells
	})
	writer := csv.NewWriter(w)
	escapeSampleName := memo.Wrap(tabular.EscapeCSVCell)
	record := append([]string{"group", "sample"}, tabular.TestColumns[:]...)
	_ = writer.Write(record) // out.Error reports a failure
	for l, locus := range result.Loci {
		record[0] = tabular.EscapeCSVCell(locus.Name)
		for j, t := range result.Tests[l].Tests {
			record[1] = escapeSampleName(locus.Samples[j])
			copy(record[2:], cells(t))
			if err := writer.Write(record); err != nil {
				return err
			}
		}
	}
	writer.Flush()
	return writer.Error()
}

// WriteSelectionLoci writes a row for each locus, with its summary and the posteriors of σ.
func WriteSelectionLoci(w io.Writer, result *analysis.SelectionResult) error {
	t := tabular.Table{
		Header: []string{"group", "samples", "tested", "mean_fnd", "sd_fnd", "negative", "even", "uneven"},
	}
	if result.Evidence != nil {
		t.Header = append(t.Header, "alleles", "effective_samples")
		for _, tilt := range []string{"exp_", "linear_"} {
			for _, name := range []string{"median", "lower", "upper", "p_negative", "log10_bayes_factor", "log10_bayes_factor_min", "log10_bayes_factor_max"} {
				t.Header = append(t.Header, tilt+name)
			}
		}
	}
	for l, locus := range result.Loci {
		tests := result.Tests[l]
		even, uneven := tests.Rejected(result.Level)
		row := []any{
			locus.Name,
			len(locus.Samples),
			tests.Tested,
			tests.MeanFnd,
			tests.SDFnd,
			tests.Negative,
			even,
			uneven,
		}
		if result.Evidence != nil {
			e := result.Evidence[l]
			row = append(row, e.Alleles, e.Effective)
			for _, sigma := range []popgen.Sigma{e.Exponential, e.Linear} {
				minimum, maximum := analysis.GetBayesFactorRange(sigma)
				row = append(
					row,
					sigma.Median,
					sigma.Lower,
					sigma.Upper,
					sigma.Negative,
					sigma.Log10BayesFactor,
					minimum,
					maximum,
				)
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t.WriteCSV(w)
}
