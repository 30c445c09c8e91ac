package htmlout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/mcmc"
	"github.com/dirigo/dirigo/screen"
)

// NewComparisonDocument returns the report of density compare. The fits in result, if any, need curves and draws.
func NewComparisonDocument(ctx context.Context, run RunInfo, result analysis.ComparisonResult) (*Document, error) {
	value := cmp.Or(result.Value, "the values")
	d := &Document{RunInfo: run, Title: "Two groups' distributions of " + value, Warnings: result.Warnings}
	if result.Fits[0].Contrasts != nil {
		d.Title = "Several groups' distributions of " + value
	}
	var significantGroups []string
	var diagnostics *mcmc.Diagnostics
	for k, c := range result.Fits {
		part := Part{
			Title:    result.By + " = " + c.Group,
			Headline: narrative.SummarizeComparison(c, result.By != ""),
		}
		part.addContrasts(c.Comparison, value, k < MaxPlottedFits)
		if c.Differs() {
			significantGroups = append(significantGroups, c.Group)
		}
		if k < MaxPlottedFits && c.Fits[0] != nil {
			if diagnostics == nil {
				diagnostics = &c.Diagnostics
			}
			diagnostics = new(c.Diagnostics.Join(*diagnostics))
			if err := part.addGroupFigures(
				ctx,
				c.Groups,
				c.Fits,
				plots.Options{Value: result.Value, Seed: run.Seed, Threads: run.Threads},
			); err != nil {
				return nil, err
			}
		}
		d.Parts = append(d.Parts, part)
	}
	d.Headline = fmt.Sprintf(
		"No clear difference in any of %d comparisons, one for each %s.",
		len(result.Fits),
		result.By,
	)
	if significantGroups != nil {
		d.Headline = fmt.Sprintf(
			"The groups differ in %d of %d comparisons, one for each %s: %s.",
			len(significantGroups),
			len(result.Fits),
			result.By,
			display.JoinTruncated(significantGroups),
		)
	}
	if len(result.Fits) > MaxPlottedFits {
		d.Headline += fmt.Sprintf(" The first %d have figures.", MaxPlottedFits)
	}
	if result.IsSuite() {
		d.CrossFitSection = Section{
			Title: "All comparisons",
			Table: &Table{Table: tabular.NewSuiteTable(result), RowNoun: "rows"},
		}
		d.CrossFitSection.truncateTable()
	}
	d.Methods, d.References = describeComparisonMethods(run, result, value, diagnostics)
	return d, nil
}

// addContrasts adds each contrast's table and figures: as the lead section for two groups, and otherwise as sections.
func (p *Part) addContrasts(c *screen.Comparison, value string, isPlotted bool) {
	for k, contrast := range c.ListContrasts() {
		section := Section{Table: newQuantileTable(contrast)}
		if isPlotted {
			section.Figures = []figure.Figure{
				plots.DrawQuantileDifferences(contrast, value),
				plots.DrawGroupQuantiles(contrast, value),
			}
		}
		if c.Contrasts == nil {
			p.LeadSection = section
			return
		}
		section.Title = contrast.Groups[1] + " against " + contrast.Groups[0]
		for i := range section.Figures {
			section.Figures[i].Name = fmt.Sprintf("contrast-%d-%s", k+1, section.Figures[i].Name)
		}
		p.Sections = append(p.Sections, section)
	}
}

func newQuantileTable(c *screen.Comparison) *Table {
	t := &Table{RowNoun: display.GetLevelNoun(c) + "s"}
	t.Header = []string{display.GetLevelNoun(c), c.Groups[0], c.Groups[1], "difference", "lower", "upper"}
	for _, q := range c.Quantiles {
		width := q.Upper - q.Lower
		t.Rows = append(t.Rows, []any{display.FormatLevel(q.Level),
			roundToWidth(q.Means[0], width), roundToWidth(q.Means[1], width), q.Difference, q.Lower, q.Upper})
	}
	return t
}

// addGroupFigures adds the figures and the subject table of two separately fitted groups. If either fit has not
// converged, it adds only the rank plots.
func (p *Part) addGroupFigures(
	ctx context.Context,
	names [2]string,
	results [2]*screen.Result,
	opts plots.Options,
) (err error) {
	var cohorts [2]*plots.Cohort
	diagnosticSection := Section{Title: "Can the fits be trusted?",
		Notes: []string{"The p-value and the quantiles do not rest on these fits."}}
	prefixFigure := func(g int, f figure.Figure) figure.Figure {
		f.Name = fmt.Sprintf("group-%d-%s", g+1, f.Name)
		f.Title = names[g] + ": " + f.Title
		return f
	}
	for g, result := range results {
		cohorts[g], err = plots.NewCohort(ctx, result, opts)
		if err != nil {
			return err
		}
		ranks, err := cohorts[g].DrawRankPlots(ctx)
		if err != nil {
			return err
		}
		for _, note := range listDiagnosticNotes(analysis.DensityFit{Result: result}) {
			diagnosticSection.Notes = append(diagnosticSection.Notes, names[g]+". "+note)
		}
		diagnosticSection.Figures = append(diagnosticSection.Figures, prefixFigure(g, ranks))
	}
	if !results[0].Diagnostics.Converged || !results[1].Diagnostics.Converged {
		p.Sections = []Section{diagnosticSection}
		return nil
	}
	for g, c := range cohorts {
		diagnosticSection.Figures = append(diagnosticSection.Figures, prefixFigure(g, c.DrawMisfits()))
		for pageIndex := range c.CountHistogramPages() {
			p.FileFigures = append(
				p.FileFigures,
				func() figure.Figure { return prefixFigure(g, c.DrawHistograms(pageIndex)) },
			)
		}
	}
	distances, err := plots.DrawCrossDistances(names, cohorts)
	p.Overview = plots.DrawGroupDensities(names, cohorts)
	p.Table = newTwoGroupTable(names, cohorts)
	p.Sections = []Section{
		{Title: "How far apart are the groups?", Figures: []figure.Figure{distances}},
		diagnosticSection,
	}
	return err
}

// newTwoGroupTable lists the first group's subjects, and then the second's.
func newTwoGroupTable(names [2]string, cohorts [2]*plots.Cohort) *Table {
	t := &Table{RowNoun: "subjects"}
	firstGroupSize := len(cohorts[0].Subjects)
	t.Header = []string{"subject", "group", "n", "missing", "censored", "10%", "median", "90%", "distance in its group"}
	for g, c := range cohorts {
		for i := range c.Subjects {
			s := &c.Subjects[i]
			t.Rows = append(
				t.Rows,
				[]any{
					s.Name,
					names[g],
					s.N,
					analysis.CountMissing(s),
					s.Censored,
					roundDecile(s, 1),
					roundDecile(s, 5),
					roundDecile(s, 9),
					roundedNumber{s.Distance, 3},
				},
			)
		}
		for _, i := range slices.Sorted(slices.Values(c.GetPlottedSubjects())) {
			t.DetailRows = append(t.DetailRows, g*firstGroupSize+i)
		}
	}
	t.DrawDetail = func(row int) (figure.Figure, string) {
		g := min(row/firstGroupSize, 1)
		return cohorts[g].DrawSubject(row - g*firstGroupSize), "The reference is its own group, " + names[g] + "."
	}
	return t
}

func describeComparisonMethods(
	run RunInfo,
	result analysis.ComparisonResult,
	value string,
	diagnostics *mcmc.Diagnostics,
) (text string, references []string) {
	var p methodsParagraph
	c := result.Fits[0]
	p.describeComparisonTest(c.Comparison, value)
	if result.By != "" {
		p.addSentence(
			"There was a comparison for each %s, and the p-values were adjusted together (Benjamini and Hochberg 1995).",
			result.By,
		)
		p.addCitations(citationBenjaminiHochberg)
	}
	if diagnostics != nil {
		p.addSentence(
			"For the figures, each group's densities were estimated apart, with the two-level mixture of normals of Tomlinson and Escobar.",
		)
		p.addCitations(citationTomlinsonEscobar)
		p.describeConvergence(*diagnostics)
	}
	return p.buildText(run)
}

func (p *methodsParagraph) describeComparisonTest(c *screen.Comparison, value string) {
	if c.Samples != nil {
		p.addSentence("One sample of %s from each of %s was compared, with the value as the unit, "+
			"so variation between runs was not estimated.", value, narrative.ListComparedGroups(c))
		p.addSentence("The Mann-Whitney test and, in large samples, rank tests of spread and tails were combined " +
			"by a weighted Bonferroni rule, with effective sample sizes for serial dependence.")
		p.addSentence("Each difference of quantiles has a pointwise, distribution-free 95%% interval.")
		if c.Contrasts != nil {
			p.addSentence("Each sample was compared with %s, with Bonferroni's adjustment.", c.Groups[0])
		}
		return
	}
	p.addSentence(
		"The distributions of %s were compared between %s, with the subject as the unit.",
		value,
		narrative.ListComparedGroups(c),
	)
	if c.IsRegression {
		p.addSentence("The subjects' quantile functions were regressed on %s, with a permutation test of the group.",
			strings.Join(append([]string{"the group"}, c.Covariates...), ", "))
		if c.Paired {
			p.addSentence("The group was a within-subject factor.")
		}
		p.addSentence("Each difference from %s has a 95%% band that is simultaneous over the quantiles.", c.Groups[0])
		return
	}
	if c.Paired {
		p.addSentence("Each subject was observed in both, and the analysis was paired.")
	}
	p.addSentence("A permutation test combined t statistics for the location, spread, shape and tails " +
		"of the subjects' own distributions.")
	p.addSentence("At each %[1]s, the groups' means of their subjects' own %[1]ss were compared, "+
		"with a 95%% interval for that %[1]s alone.", display.GetLevelNoun(c))
}
