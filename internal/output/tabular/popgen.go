package tabular

import (
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/popgen"
)

// TestColumns names the statistics of a neutrality test, in CSV and JSON.
var TestColumns = [...]string{
	"n",
	"k",
	"f_observed",
	"f_expected",
	"fnd",
	"p_value",
	"p_slatkin",
	"q_value",
	"q_slatkin",
	"tail_watterson",
	"tail_slatkin",
	"draws",
}

// GetTestStatistics returns the values that TestColumns names.
func GetTestStatistics(t *popgen.Test) [len(TestColumns)]float64 {
	return [...]float64{
		float64(t.N),
		float64(t.K),
		t.FObserved,
		t.FExpected,
		t.Fnd,
		t.Watterson.P,
		t.Slatkin.P,
		t.Watterson.Q,
		t.Slatkin.Q,
		t.Watterson.Tail,
		t.Slatkin.Tail,
		float64(t.Draws),
	}
}

// NewAlleleTable returns a row for each sample and allele of one fit.
func NewAlleleTable(f analysis.PhenotypeFit) Table {
	t := Table{Header: []string{"sample", "individuals", "category", "ml", "mean", "lower", "upper"}}
	for j, name := range f.Locus.Samples {
		individualCount := f.CountIndividuals(j)
		mlFrequencies := f.EstimateMLFrequencies(j)
		for i, allele := range f.Locus.Phenotypes.Alleles() {
			e := f.Frequencies[j][i]
			t.Rows = append(t.Rows, []any{name, individualCount, allele, mlFrequencies[i], e.Value, e.Lower, e.Upper})
		}
	}
	return t
}

// NewPhenotypeTable returns the allele tables of all the groups.
func NewPhenotypeTable(result analysis.PhenotypeResult) (t Table) {
	for _, fit := range result.Fits {
		t.appendGroup(NewAlleleTable(fit), fit.Locus.Name, result.Grouped)
	}
	return t
}
