package htmlout

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/internal/output/tabular"
)

// addFigures makes the first non-empty figure the overview, and puts the others in a section with the given title.
func (p *Part) addFigures(title string, figures ...figure.Figure) {
	figures = slices.DeleteFunc(figures, func(f figure.Figure) bool { return f.Panels == nil })
	if len(figures) > 0 {
		p.Overview = figures[0]
	}
	if len(figures) > 1 {
		p.Sections = append(p.Sections, Section{Title: title, Figures: figures[1:]})
	}
}

// NewPosteriorDocument returns the report of simplex posterior. result must have PriorQuantiles.
func NewPosteriorDocument(run RunInfo, result *analysis.PosteriorResult) *Document {
	var estimates []string
	for i, mean := range result.Mean[:min(len(result.Mean), 3)] {
		estimates = append(
			estimates,
			fmt.Sprintf(
				"p%d is %s (%s to %s)",
				i+1,
				formatEstimate(mean),
				formatEstimate(result.Lower[i]),
				formatEstimate(result.Upper[i]),
			),
		)
	}
	part := Part{
		Table: &Table{Table: tabular.NewPosteriorTable(result), RowNoun: "categories"},
		Headline: fmt.Sprintf("After %s counts in %d categories, %s.",
			display.FormatNumber(floats.Sum(result.Counts)), len(result.Mean), strings.Join(estimates, ", ")),
	}
	part.Findings = []string{
		"These are posterior means, with 95% intervals.",
		fmt.Sprintf("The log marginal likelihood is %.6g.", result.LogMarginal),
	}
	part.addFigures(
		"By category",
		plots.DrawPriorAndPosterior(result.Prior, result.Posterior, result.Lower, result.Upper, run.Seed),
		plots.DrawIntervals("posterior", [][]float64{result.Lower, result.Median, result.Upper}, result.PriorQuantiles),
	)
	var p methodsParagraph
	p.addSentence(
		"The counts (%s) were taken as multinomial. The prior was %s, which is conjugate.",
		formatNumberList(result.Counts),
		describePrior(result.Alpha, result.Tilt),
	)
	p.addSentence("The method of computing the posterior was: %s.", result.Method)
	if result.StdErrors != nil {
		p.addSentence("The Monte Carlo error of any simulated figure is at most about %.2g.", result.MCError)
	}
	p.addCitations(citationFeng)
	d := &Document{RunInfo: run, Title: "Posterior frequencies", Parts: []Part{part}}
	d.Methods, d.References = p.buildText(run)
	return d
}

// NewDrawsDocument returns the report of simplex sample, whose figures show leadingDraws.
func NewDrawsDocument(run RunInfo, result *analysis.DrawStream, leadingDraws [][]float64) *Document {
	kind := "from a Markov chain, and correlated"
	if result.Independent {
		kind = "exact and independent"
	}
	part := Part{
		Headline: fmt.Sprintf("%d draws of %d frequencies. They are %s.", result.DrawCount, len(result.Alpha), kind),
	}
	quantiles := plots.ComputeCoordinateQuantiles(leadingDraws)
	intervals := plots.DrawIntervals("draws", quantiles, nil)
	intervals.Caption += fmt.Sprintf(" They are those of the first %d draws.", len(leadingDraws))
	part.addFigures("By category", plots.DrawSampledFrequencies(leadingDraws), intervals)
	var p methodsParagraph
	p.addSentence(
		"%d sets of frequencies were drawn from %s. The draws were %s.",
		result.DrawCount,
		describePrior(result.PosteriorAlpha, result.Tilt.String()),
		kind,
	)
	p.addCitations(citationFeng)
	d := &Document{RunInfo: run, Title: "Draws of frequencies", Parts: []Part{part}, Warnings: result.Warnings}
	d.Methods, d.References = p.buildText(run)
	return d
}
