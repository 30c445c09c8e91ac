package htmlout

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/simplex"
)

// maxSamples is the largest number of samples that a fit lists and plots, by increasing p-value.
const maxSamples = 2000

// NewSimplexDocument returns the report of simplex fit. The first MaxPlottedFits fits need a Prior and a SigmaProfile.
func NewSimplexDocument(ctx context.Context, run RunInfo, result analysis.SimplexResult) (*Document, error) {
	d := &Document{
		RunInfo:  run,
		Title:    "A fit to frequencies of categories",
		Warnings: result.Warnings,
		Parts:    make([]Part, min(len(result.Fits), MaxPlottedFits)),
	}
	err := parallel.RunTasks(ctx, run.Threads, len(d.Parts), func(_, k int) error {
		d.Parts[k] = newSimplexPart(run, &result.Fits[k])
		return nil
	})
	if len(result.Fits) > 1 {
		result.SampleTable = false
		d.addCrossFitTable(len(result.Fits), tabular.NewSimplexTable(result))
	} else if result.Grouped {
		d.Title += ", " + result.Fits[0].Group
	}
	d.Methods, d.References = describeSimplexMethods(run, result)
	return d, err
}

// addCrossFitTable sets the headline of a document with several fits, and appends the table of all estimates.
func (d *Document) addCrossFitTable(fitCount int, estimates tabular.Table) {
	d.Headline = fmt.Sprintf("%d separate fits.", fitCount)
	if fitCount > len(d.Parts) {
		d.Headline += fmt.Sprintf(" The first %d are shown; choose others with --where.", len(d.Parts))
	}
	d.CrossFitSection = Section{Title: "All the fits", Table: &Table{Table: estimates, RowNoun: "estimates"}}
	d.CrossFitSection.truncateTable()
}

func newSimplexPart(run RunInfo, f *analysis.SimplexFit) Part {
	s := &plots.Samples{
		Names:      f.Samples,
		Categories: f.Categories,
		Means:      f.Means,
		Intervals:  f.SampleIntervals,
		Prior:      f.Prior,
		Seed:       run.Seed,
	}
	var misfits []string
	for k, row := range f.Rows {
		s.Observed = append(s.Observed, floats.ScaleTo(make([]float64, len(row)), 1/floats.Sum(row), row))
		s.Misfit = append(s.Misfit, f.QValues != nil && f.QValues[k] <= analysis.MisfitLevel)
		s.Shown = append(s.Shown, k)
	}
	if f.PValues != nil {
		slices.SortStableFunc(
			s.Shown,
			func(j, k int) int { return cmp.Compare(-f.PValues[k], -f.PValues[j]) },
		) // NaN comes last
	}
	for _, k := range f.FindMisfits() {
		misfits = append(misfits, f.Samples[k])
	}
	part := Part{Title: f.Group, Headline: summarizeSimplexFit(f)}
	if misfits != nil {
		part.Findings = []string{
			"Samples that fit the common prior badly, at a false discovery rate of 5%: " + display.JoinTruncated(
				misfits,
			) + ".",
		}
	}
	estimates := Section{
		Title: "The estimates",
		Notes: append([]string{narrative.DescribeSimplexModel(f)}, narrative.ListSimplexNotes(f)...),
		Table: &Table{Table: tabular.NewParameterStatusTable(f), RowNoun: "parameters"},
	}
	if f.Options.FreeSigma {
		if f.SigmaProfileErr != nil {
			estimates.Notes = append(
				estimates.Notes,
				"There is no profile likelihood of sigma: "+f.SigmaProfileErr.Error()+".",
			)
		}
		estimates.Figures = append(
			estimates.Figures,
			plots.DrawProfileLikelihood(f.SigmaProfile, f.GetTiltName() == "selection"),
		)
	}
	part.addSamples(s, func(k int) []any {
		row := []any{math.NaN(), math.NaN(), math.NaN()}
		if !f.Frequencies {
			row[0] = floats.Sum(f.Rows[k])
		}
		if f.PValues != nil {
			row[1] = roundedNumber{f.PValues[k], 2}
			row[2] = roundedNumber{f.QValues[k], 2}
		}
		return row
	}, "n", "p of misfit", "q")
	part.Sections = slices.Insert(part.Sections, 0, estimates)
	if f.Hierarchy != nil {
		part.Sections = append(
			part.Sections,
			Section{
				Title:   "Can it be trusted?",
				Figures: []figure.Figure{plots.DrawHierarchyRankPlots(f.Hierarchy, f.Categories)},
			},
		)
		if !f.Hierarchy.Converged {
			part.Headline = narrative.NotConvergedHeadline
			part.Findings = nil
			part.Warning = notConvergedWarning
		}
	}
	return part
}

// addSamples adds the figures and the table of samples. getCells returns a sample's cells for columns.
func (p *Part) addSamples(s *plots.Samples, getCells func(k int) []any, columns ...string) {
	const maxCategoryColumns = 10
	s.Shown = s.Shown[:min(len(s.Shown), maxSamples)]
	s.ComputeMeanFrequencies()
	categories := s.Categories
	if len(categories) > maxCategoryColumns {
		categories = nil
	}
	t := &Table{
		RowNoun:    "samples",
		RowOrder:   s.Shown,
		DetailRows: s.Shown,
		IsFlagged:  func(k int) bool { return s.Misfit[k] },
		DrawDetail: func(k int) (figure.Figure, string) { return s.DrawSample(k), "" },
	}
	t.Header = slices.Concat([]string{"sample"}, columns, categories)
	t.Rows = make([][]any, len(s.Names))
	for _, k := range s.Shown {
		t.Rows[k] = append([]any{s.Names[k]}, getCells(k)...)
		for i := range categories {
			t.Rows[k] = append(t.Rows[k], roundedNumber{s.GetEstimate(k, i), 3})
		}
	}
	p.Table = t
	p.Overview = s.DrawOverview()
	if p.Overview.Panels == nil {
		p.Overview = s.DrawStripPlot()
	}
	p.Sections = append(p.Sections, Section{Title: "By category", Figures: []figure.Figure{s.DrawByCategory()}})
}

func summarizeSimplexFit(f *analysis.SimplexFit) string {
	if f.Hierarchy == nil && f.Fit.Status == simplex.NoFiniteEstimate {
		return "There is no finite estimate: " + f.Fit.Note + "."
	}
	text := fmt.Sprintf("The sum of alpha is %s", formatEstimate(floats.Sum(f.Alpha)))
	if f.Intervals != nil {
		text += formatInterval(f.Intervals.Total.Lower, f.Intervals.Total.Upper)
	}
	if f.Theta != nil && !math.IsNaN(f.Theta.Value) {
		text += fmt.Sprintf(", so the samples' differentiation theta is %s", formatEstimate(f.Theta.Value))
	}
	switch {
	case f.Options.FreeSigma && !f.Fit.SigmaIdentified:
		text = "These data cannot settle sigma, and are no evidence of its size or sign. " + text
	case f.Options.FreeSigma && f.Intervals != nil:
		text = fmt.Sprintf(
			"Sigma is %s%s. %s",
			formatEstimate(f.Sigma),
			formatInterval(f.Intervals.Sigma.Lower, f.Intervals.Sigma.Upper),
			text,
		)
	case f.Options.FreeSigma:
		text = fmt.Sprintf("Sigma is %s. %s", formatEstimate(f.Sigma), text)
	}
	if f.Hierarchy == nil && f.Fit.Status == simplex.Boundary {
		text += ". The maximum is on a boundary: " + f.Fit.Note
	}
	return text + "."
}

func describeSimplexMethods(run RunInfo, result analysis.SimplexResult) (text string, references []string) {
	var p methodsParagraph
	f := &result.Fits[0]
	model := "a Dirichlet distribution" + map[string]string{"selection": " tilted by 1 + sigma H", "exp-selection": " tilted by exp(sigma H)"}[f.GetTiltName()]
	if f.IsTilted() {
		model += ", where H is the sum of the squared frequencies (Feng)"
		p.addCitations(citationFeng)
	}
	p.addSentence("Each sample's frequencies were modelled as a draw from %s.", model)
	if !f.Frequencies {
		p.addSentence("Its counts were multinomial.")
	}
	if len(result.Fits) > 1 {
		p.addSentence("Each of %d groups was fitted separately.", len(result.Fits))
	} else {
		p.addSentence("There were %d samples and %d categories.", len(f.Samples), len(f.Categories))
	}
	switch {
	case f.Hierarchy != nil:
		p.addSentence(
			"The parameters were given priors, and are reported as posterior medians with central 95%% intervals.",
		)
		diagnostics := f.Hierarchy.Diagnostics
		for _, other := range result.Fits[1:] {
			if other.Hierarchy != nil {
				diagnostics = diagnostics.Join(other.Hierarchy.Diagnostics)
			}
		}
		p.describeConvergence(diagnostics)
	case f.Options.TwoStage:
		p.addSentence("Alpha was estimated by maximum likelihood without the tilt, and then sigma at that alpha.")
	case !f.Frequencies:
		p.addSentence("The parameters were estimated by maximum marginal likelihood (empirical Bayes).")
	default:
		p.addSentence("The parameters were estimated by maximum likelihood.")
	}
	if f.Hierarchy == nil && f.Intervals != nil {
		p.addSentence("Their 95%% intervals are from the profile likelihood.")
	}
	if f.PValues != nil {
		p.addSentence(
			"Each sample's fit was tested against simulated samples, at a false discovery rate of 5%% (Benjamini and Hochberg 1995).",
		)
		p.addCitations(citationBenjaminiHochberg)
	}
	return p.buildText(run)
}
