package htmlout

import (
	"fmt"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/simplex"
)

// NewPhenotypeDocument returns the report of simplex fit for counts of phenotypes.
func NewPhenotypeDocument(run RunInfo, result analysis.PhenotypeResult) *Document {
	d := &Document{RunInfo: run, Title: "Allele frequencies from phenotypes", Warnings: result.Warnings}
	diagnostics := result.Fits[0].Diagnostics
	for k, f := range result.Fits {
		if k > 0 {
			diagnostics = diagnostics.Join(f.Diagnostics)
		}
		if k < MaxPlottedFits {
			d.Parts = append(d.Parts, newPhenotypePart(run, f))
		}
	}
	if len(result.Fits) > 1 {
		d.addCrossFitTable(len(result.Fits), tabular.NewPhenotypeTable(result))
	}
	var p methodsParagraph
	p.addSentence(
		"Allele frequencies were inferred from counts of phenotypes, assuming Hardy-Weinberg proportions within each sample and summing over the hidden genotypes.",
	)
	f := result.Fits[0]
	if f.Learned {
		p.addSentence("The samples' frequencies shared a Dirichlet prior, whose parameters were learned from them.")
	} else {
		p.addCitations(citationFeng)
		p.addSentence("Each sample's prior was %s.", describePrior(f.Alpha, result.FormatTilt()))
	}
	p.describeConvergence(diagnostics)
	d.Methods, d.References = p.buildText(run)
	return d
}

func newPhenotypePart(run RunInfo, f analysis.PhenotypeFit) Part {
	alleles := f.Locus.Phenotypes.Alleles()
	s := &plots.Samples{
		Names:      f.Locus.Samples,
		Categories: alleles,
		Misfit:     make([]bool, len(f.Locus.Samples)),
		Seed:       run.Seed,
	}
	for j, estimates := range f.Frequencies {
		means := make([]float64, len(alleles))
		intervals := make([]simplex.Interval, len(alleles))
		for i, e := range estimates {
			means[i] = e.Value
			intervals[i] = simplex.Interval{Lower: e.Lower, Upper: e.Upper}
		}
		s.Observed = append(s.Observed, f.EstimateMLFrequencies(j))
		s.Means = append(s.Means, means)
		s.Intervals = append(s.Intervals, intervals)
		s.Shown = append(s.Shown, j)
	}
	part := Part{
		Title: f.Locus.Name,
		Headline: fmt.Sprintf(
			"The frequencies of %s in each of %d samples.",
			display.JoinTruncated(alleles),
			len(s.Names),
		),
		Findings: []string{
			"An observed frequency here is the sample's own maximum-likelihood estimate, since its genotypes are hidden.",
		},
	}
	if f.Learned {
		part.Headline += fmt.Sprintf(
			" Their differentiation theta is %s%s.",
			formatEstimate(f.Theta.Value),
			formatInterval(f.Theta.Lower, f.Theta.Upper),
		)
	}
	if !f.Converged {
		part.Headline = narrative.NotConvergedHeadline
		part.Warning = notConvergedWarning
	}
	part.addSamples(s, func(j int) []any { return []any{f.CountIndividuals(j)} }, "individuals")
	return part
}
