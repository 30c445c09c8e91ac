package htmlout

import (
	"slices"
	"strings"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/screen"
)

func describeDensityMethods(
	run RunInfo,
	result analysis.DensityResult,
	cohorts []*plots.Cohort,
) (text string, references []string) {
	var p methodsParagraph
	var scales []string
	var valueCount, censoredCount float64
	var subjectCount, referenceCount, missingCount int
	c := cohorts[0]
	diagnostics := result.Fits[0].Diagnostics
	for k, fit := range result.Fits {
		scale := string(fit.Model.Mixture().Scale())
		if !slices.Contains(scales, scale) {
			scales = append(scales, scale)
		}
		if k > 0 {
			diagnostics = diagnostics.Join(fit.Diagnostics)
		}
		if c.IsSingleSubject() {
			c = cohorts[k]
		}
		for i := range fit.Subjects {
			s := &fit.Subjects[i]
			subjectCount++
			valueCount += s.N
			censoredCount += s.Censored
			missingCount += analysis.CountMissing(s)
			if s.Reference {
				referenceCount++
			}
		}
	}
	model := c.Model.Mixture()
	scale := strings.Join(scales, " or ")
	if c.IsSingleSubject() {
		p.addSentence(
			"The density of %s (%s values) was estimated with a Dirichlet-process mixture of normals on the %s scale (Escobar and West 1995).",
			result.Value,
			display.FormatNumber(valueCount),
			scale,
		)
		p.addCitations(citationEscobarWest)
	} else {
		form := "a finite form of the"
		if model.Kind == dpmix.DP {
			form = "the"
		}
		p.addSentence(
			"The densities of %s (%s values from %d samples) were estimated with %s two-level Dirichlet-process mixture of normals of Tomlinson and Escobar, on the %s scale.",
			result.Value,
			display.FormatNumber(valueCount),
			subjectCount,
			form,
			scale,
		)
		p.addCitations(citationTomlinsonEscobar)
	}
	switch {
	case result.By != "":
		p.addSentence("A separate model was fitted for each %s.", result.By)
	case referenceCount == 0 && len(c.Ranked) != model.Subjects && !c.IsSingleSubject():
		p.addSentence("The model had been fitted to %d reference subjects.", model.Subjects)
	}
	if referenceCount > 0 {
		p.addSentence(
			"The model was fitted to the references (%d), and the other subjects were scored against it.",
			referenceCount,
		)
	}
	if model.Frequentist {
		p.addSentence("The population's parameters were estimated by maximum likelihood.")
	}
	p.describeLimits(model.Limits(), missingCount, censoredCount)
	if result.By == "" {
		for _, note := range narrative.ListSupportNotes(result.Fits[0]) {
			p.addSentence("%s", note)
		}
	}
	if diagnostics.Iterations > 0 {
		p.describeConvergence(diagnostics)
	}
	if !c.IsSingleSubject() {
		p.addSentence(
			"Each subject's %s to the common density was compared with those of subjects simulated from the posterior.",
			c.GetDistanceName(),
		)
		p.describeVerdicts(c.Settings)
	}
	return p.buildText(run)
}

// describeVerdictMethods returns the methods paragraph of a run without densities.
func describeVerdictMethods(run RunInfo, result analysis.DensityResult) (text string, references []string) {
	var p methodsParagraph
	var scales []string
	var valueCount, censoredCount float64
	var subjectCount, referenceCount, missingCount int
	for _, fit := range result.Fits {
		scales = append(scales, string(fit.Model.Scale()))
		subjectCount += len(fit.Subjects)
		for i := range fit.Subjects {
			s := &fit.Subjects[i]
			valueCount += s.N
			censoredCount += s.Censored
			missingCount += analysis.CountMissing(s)
			if s.Reference {
				referenceCount++
			}
		}
	}
	slices.Sort(scales)
	p.addSentence(
		"The distributions of %s (%s values from %d samples) were screened for unusual subjects on the %s scale.",
		result.Value,
		display.FormatNumber(valueCount),
		subjectCount,
		strings.Join(slices.Compact(scales), " or "),
	)
	p.addSentence("No density was estimated, and the quantiles reported are the samples' own.")
	if result.By != "" {
		p.addSentence("Subjects were judged separately for each %s.", result.By)
	}
	switch {
	case result.Scored:
		p.addSentence("The subjects were scored against a saved model of the references.")
	case referenceCount > 0:
		p.addSentence("The other subjects were scored against the references (%d).", referenceCount)
	default:
		p.addSentence("Each subject was judged against the rest.")
	}
	p.describeLimits(result.Fits[0].Model.Limits(), missingCount, censoredCount)
	p.describeVerdicts(result.Fits[0].Settings)
	return p.buildText(run)
}

func (p *methodsParagraph) describeLimits(limits density.Limits, missingCount int, censoredCount float64) {
	for k, limit := range []*float64{limits.TruncateBelow, limits.TruncateAbove} {
		if limit != nil {
			p.addSentence("The distributions were truncated %s %g.", []string{"below", "above"}[k], *limit)
		}
	}
	if missingCount > 0 {
		p.addSentence("Missing values (%d) were left out.", missingCount)
	}
	if censoredCount > 0 {
		p.addSentence("Values at or beyond a limit (%s) were treated as censored.", display.FormatNumber(censoredCount))
	}
}

func (p *methodsParagraph) describeVerdicts(settings screen.VerdictOptions) {
	if settings.NoVerdicts {
		return
	}
	p.addSentence(
		"Each subject's p-value combined robust Student tests of its location and spread with Bayes factors " +
			"for departures in location, spread, shape and either tail. The Bayes factors came from a mixed model of " +
			"normal mixtures, and were calibrated by cross-validation on the fitted subjects.",
	)
	if settings.Direction == screen.Higher || settings.Direction == screen.Lower {
		p.addSentence("Only departures towards %s values counted.", settings.Direction)
	}
	p.describeThresholds(settings)
}

func (p *methodsParagraph) describeThresholds(settings screen.VerdictOptions) {
	p.addSentence(
		"A subject was called unusual at a false discovery rate of %.3g%% (Benjamini and Hochberg 1995).",
		100*settings.Level,
	)
	if settings.MinEffect.Size > 0 {
		p.addSentence("It also had to have a quantile at least %v from the references'.", settings.MinEffect)
	}
	if settings.MinCount > 0 {
		p.addSentence("No subject with fewer than %d values was called typical.", settings.MinCount)
	}
	p.addCitations(citationBenjaminiHochberg)
}
