package analysis

import (
	"context"
	"math"
	"slices"

	"github.com/dirigo/dirigo/popgen"
	"github.com/dirigo/dirigo/simplex"
)

// PhenotypeResult holds the allele frequencies inferred from counts of phenotypes, for each group.
type PhenotypeResult struct {
	Fits     []PhenotypeFit
	Grouped  bool
	Tilt     simplex.Tilt // nil for none
	Warnings []string
}

// PhenotypeFit is one group's posterior.
type PhenotypeFit struct {
	Locus   popgen.Locus
	Classes []string // the phenotypes
	*popgen.Hidden
}

// FitPhenotypes samples the posterior of the allele frequencies at each locus. classes[k] names the
// phenotypes of loci[k]. A single value in opts.Alpha is repeated for each allele.
func FitPhenotypes(
	ctx context.Context,
	loci []popgen.Locus,
	classes [][]string,
	opts popgen.HiddenOptions,
) ([]PhenotypeFit, error) {
	fits := make([]PhenotypeFit, len(loci))
	for k, locus := range loci {
		locusOptions := opts
		if len(opts.Alpha) == 1 {
			locusOptions.Alpha = slices.Repeat(opts.Alpha, len(locus.Phenotypes.Alleles()))
		}
		posterior, err := popgen.HiddenFrequencies(ctx, locus, locusOptions)
		if err != nil {
			return nil, err
		}
		fits[k] = PhenotypeFit{locus, classes[k], posterior}
	}
	return fits, nil
}

// FormatTilt returns the tilt in the syntax of [simplex.ParseTilt].
func (h PhenotypeResult) FormatTilt() string {
	if h.Tilt == nil {
		return "none"
	}
	return h.Tilt.String()
}

// CountIndividuals returns the size of sample j.
func (f PhenotypeFit) CountIndividuals(j int) (total int) {
	for _, count := range f.Locus.Counts[j] {
		total += count
	}
	return total
}

// EstimateMLFrequencies returns the maximum-likelihood allele frequencies of sample j, or NaNs if it is empty.
func (f PhenotypeFit) EstimateMLFrequencies(j int) []float64 {
	frequencies, err := f.Locus.Phenotypes.MaximumLikelihood(f.Locus.Counts[j])
	if err != nil {
		return slices.Repeat([]float64{math.NaN()}, len(f.Alpha))
	}
	return frequencies
}
