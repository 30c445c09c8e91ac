package htmlout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/screen"
)

// NewDensityDocument returns the report of density fit or density score. group, if not empty, names the attribute
// by which the figures group the subjects.
func NewDensityDocument(
	ctx context.Context,
	run RunInfo,
	result analysis.DensityResult,
	group string,
) (*Document, error) {
	d := &Document{RunInfo: run, Title: "Densities of " + cmp.Or(result.Value, "the values"), Warnings: result.Warnings}
	var cohorts []*plots.Cohort
	var titles, flaggedGroups, unconvergedGroups, groupsWithSubgroups []string
	isPlotted := selectPlottedFits(result.Fits)
	hasDensities := !result.Fits[0].Settings.NoDensities
	if !hasDensities {
		d.Title = "Verdicts on " + cmp.Or(result.Value, "the values")
	}
	for k, fit := range result.Fits {
		var part Part
		if hasDensities {
			opts := plots.Options{Value: result.Value, Group: group, Seed: run.Seed, Threads: run.Threads}
			c, err := plots.NewCohort(ctx, fit.Result, opts)
			if err != nil {
				return nil, err
			}
			part, err = newDensityPart(ctx, fit, c, isPlotted[k])
			if err != nil {
				return nil, err
			}
			part.Table = newSubjectTable(result, fit, group, c.Ranked, c.DrawSubject)
			cohorts = append(cohorts, c)
		} else {
			part = newVerdictPart(result, fit, group, isPlotted[k])
		}
		part.Title = result.By + " = " + fit.Group
		if isPlotted[k] {
			part.addTimeSection(fit, result.Value)
		} else {
			part.Table.DetailRows = nil
		}
		if len(fit.Subgroups) > 0 {
			groupsWithSubgroups = append(groupsWithSubgroups, fit.Group)
		}
		if len(result.Fits) == 1 && result.By != "" {
			d.Title += ", " + part.Title
		}
		if part.Warning != "" {
			unconvergedGroups = append(unconvergedGroups, fit.Group)
		} else if hasUnusualSubject(fit) {
			flaggedGroups = append(flaggedGroups, fit.Group)
		}
		d.Parts = append(d.Parts, part)
		titles = append(titles, part.Title)
	}
	d.Headline = fmt.Sprintf("%d fits, one for each %s.", len(result.Fits), result.By)
	if groupsWithSubgroups != nil {
		d.Headline += " The subjects fall into separate groups in " + display.JoinTruncated(groupsWithSubgroups) + "."
	}
	if flaggedGroups != nil {
		d.Headline += " Some subjects are unusual in " + display.JoinTruncated(flaggedGroups) + "."
	} else if unconvergedGroups == nil && groupsWithSubgroups == nil && !result.Fits[0].Settings.NoVerdicts {
		d.Headline += " No subject is unusual in any."
	}
	if unconvergedGroups != nil {
		d.Headline += " Not converged: " + display.JoinTruncated(unconvergedGroups) + "."
	} else if hasDensities {
		crossFitFigure := plots.DrawDistancesBetweenFits(titles, cohorts)
		if crossFitFigure.Panels != nil {
			d.CrossFitSection = Section{Title: "Between the fits", Figures: []figure.Figure{crossFitFigure}}
		}
	}
	if len(result.Fits) > MaxPlottedFits {
		d.Headline += fmt.Sprintf(" Only %d have figures, those with unusual subjects first.", MaxPlottedFits)
	}
	if hasDensities {
		d.Methods, d.References = describeDensityMethods(run, result, cohorts)
	} else {
		d.Methods, d.References = describeVerdictMethods(run, result)
	}
	return d, nil
}

func hasUnusualSubject(fit analysis.DensityFit) bool {
	return slices.ContainsFunc(fit.Subjects, func(s screen.Subject) bool { return s.Verdict == screen.Unusual })
}

// selectPlottedFits marks up to MaxPlottedFits fits that get figures, preferring those with unusual subjects.
func selectPlottedFits(fits []analysis.DensityFit) []bool {
	isPlotted := make([]bool, len(fits))
	remainingCount := MaxPlottedFits
	for _, unusual := range []bool{true, false} {
		for k, fit := range fits {
			if remainingCount > 0 && hasUnusualSubject(fit) == unusual {
				isPlotted[k] = true
				remainingCount--
			}
		}
	}
	return isPlotted
}

// A part lists the reasons of at most maxListedFindings subjects, and has figure files for at most maxSubjectFigures.
const maxListedFindings, maxSubjectFigures = 3, 50

// newVerdictPart returns the part of a fit without densities, whose figures show sample deciles.
func newVerdictPart(result analysis.DensityResult, fit analysis.DensityFit, group string, isPlotted bool) Part {
	decilePlots := plots.NewDecilePlots(fit.Result, result.Value)
	part := Part{
		Headline: narrative.SummarizeDensityFit(fit),
		Table:    newSubjectTable(result, fit, group, decilePlots.Ranked, decilePlots.DrawSubject),
		Sections: []Section{{Title: "Can it be trusted?", Notes: listDiagnosticNotes(fit)}},
	}
	if len(decilePlots.Ranked) == 0 || !isPlotted {
		return part
	}
	part.Overview = decilePlots.DrawOverview()
	for k, i := range decilePlots.Ranked[:min(len(decilePlots.Ranked), maxSubjectFigures)] {
		s := &fit.Subjects[i]
		if s.Verdict != screen.Unusual {
			break
		}
		if k < maxListedFindings {
			part.Findings = append(part.Findings, s.Name+": "+s.Reason+".")
		}
		part.FileFigures = append(part.FileFigures, func() figure.Figure { return decilePlots.DrawSubject(i) })
	}
	return part
}

func newDensityPart(ctx context.Context, fit analysis.DensityFit, c *plots.Cohort, isPlotted bool) (Part, error) {
	part := Part{Headline: narrative.SummarizeDensityFit(fit)}
	if !fit.Diagnostics.Converged {
		part.Warning = notConvergedWarning
	}
	diagnosticSection := Section{Title: "Can it be trusted?", Notes: listDiagnosticNotes(fit)}
	if len(c.Ranked) == 0 || !isPlotted {
		part.Sections = []Section{diagnosticSection}
		return part, nil
	}
	for k, i := range c.Ranked[:min(len(c.Ranked), maxSubjectFigures)] {
		s := &fit.Subjects[i]
		if s.Verdict == screen.Unusual && k < maxListedFindings && part.Warning == "" {
			part.Findings = append(part.Findings, s.Name+": "+s.Reason+".")
		}
		if s.Verdict == screen.Unusual || len(c.Ranked) == 1 {
			part.FileFigures = append(part.FileFigures, func() figure.Figure { return c.DrawSubject(i) })
		}
	}
	for pageIndex := range c.CountHistogramPages() {
		part.FileFigures = append(part.FileFigures, func() figure.Figure { return c.DrawHistograms(pageIndex) })
	}
	ranks, err := c.DrawRankPlots(ctx)
	if err != nil {
		return part, err
	}
	diagnosticSection.Figures = []figure.Figure{ranks, c.DrawMisfits(), c.DrawWorstFits()}
	if len(c.Ranked) == 1 {
		diagnosticSection.Figures = []figure.Figure{c.DrawWorstFits(), ranks}
	}
	part.Sections = []Section{diagnosticSection}
	if c.IsSingleSubject() {
		if len(c.Ranked) > 1 {
			part.Overview = c.DrawOverview()
		}
		return part, nil
	}
	subjectMap, err := c.DrawSubjectMap(ctx)
	if err != nil {
		return part, err
	}
	concentrations, err := c.DrawConcentrations()
	part.Overview = c.DrawOverview()
	part.Sections = append(
		part.Sections,
		Section{
			Title: "How far apart are the subjects?",
			Figures: []figure.Figure{
				c.DrawSimulatedDistances(),
				c.DrawFarthestSubjects(),
				c.DrawDistanceECDF(),
				c.DrawDistanceBoxPlots(),
				c.DrawDensitiesByGroup(),
				subjectMap,
			},
		},
		Section{Title: "What alpha0 controls", Figures: []figure.Figure{concentrations, c.DrawStickBreaking()}},
	)
	return part, err
}

// listDiagnosticNotes returns sentences on convergence, excluded values and goodness of fit.
func listDiagnosticNotes(fit analysis.DensityFit) []string {
	notes := narrative.ListFitNotes(fit)
	slices.Reverse(notes)
	var poorFitNames []string
	isComplete := true
	for i := range fit.Subjects {
		s := &fit.Subjects[i]
		isComplete = isComplete && s.Censored == 0 && analysis.CountMissing(s) == 0
		if s.FitsPoorly {
			poorFitNames = append(poorFitNames, s.Name)
		}
	}
	if isComplete {
		notes = append(notes, "No value was left out or censored.")
	}
	if fit.Settings.NoDensities {
		return notes
	}
	if poorFitNames != nil {
		return append(
			notes,
			"The fitted distribution function departs from the values of "+display.JoinTruncated(poorFitNames)+".",
		)
	}
	return append(
		notes,
		"No fitted distribution function departs from its values by both more than 0.02 and more than chance allows.",
	)
}
