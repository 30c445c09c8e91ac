package htmlout

import (
	"fmt"
	"strings"

	"github.com/dirigo/dirigo/panel"
	"github.com/dirigo/dirigo/screen"
)

const citationSimes = "Simes RJ (1986). An improved Bonferroni procedure for multiple tests of significance. Biometrika 73, 751–754."

func describePanelMethods(run RunInfo, result *panel.Result) (text string, references []string) {
	var p methodsParagraph
	var eventCount, referenceCount, missingCount int
	for i := range result.Subjects {
		s := &result.Subjects[i]
		eventCount += s.Events.GetCount()
		for _, count := range s.Events.GetMissing() {
			missingCount += count
		}
		if s.Reference {
			referenceCount++
		}
	}
	p.addSentence("The channels %s were analysed jointly (%d events from %d samples).",
		strings.Join(result.Channels, ", "), eventCount, len(result.Subjects))
	if missingCount > 0 {
		p.addSentence("Incomplete events (%d) were left out.", missingCount)
	}
	p.describeJointModel(len(result.Populations))
	if referenceCount > 0 {
		p.addSentence("The model was fitted to the references (%d).", referenceCount)
	} else {
		p.addSentence("The references are the subjects to which the model was fitted.")
	}
	p.addSentence("Every event counted towards its subject's shares. A reference range runs from the 2.5%% to the " +
		"97.5%% point of the shares of the references that were not outlying, or from their minimum to their maximum " +
		"if there were fewer than 40.")
	p.describePanelVerdicts(result.Settings)
	if !result.Settings.NoDensities {
		diagnostics := result.Fits[0].Diagnostics
		for _, fit := range result.Fits[1:] {
			diagnostics = diagnostics.Join(fit.Diagnostics)
		}
		p.addSentence("Each channel's densities were also estimated, with the two-level mixture of normals of " +
			"Tomlinson and Escobar; the shares and verdicts do not depend on them.")
		p.addCitations(citationTomlinsonEscobar)
		if diagnostics.Iterations > 0 {
			p.describeConvergence(diagnostics)
		}
	}
	return p.buildText(run)
}

func (p *methodsParagraph) describeJointModel(populationCount int) {
	p.addSentence("A two-level mixture of multivariate normals, in which each subject has its own weight, mean and "+
		"covariance for each shared component, was fitted by expectation-maximisation. Its components were grouped "+
		"into populations, whose number (%d) was found from the data.", populationCount)
}

func (p *methodsParagraph) describePanelVerdicts(settings screen.VerdictOptions) {
	switch {
	case settings.NoVerdicts:
		return
	case settings.Direction == screen.Higher || settings.Direction == screen.Lower:
		p.addSentence("Each subject's p-value combined the channels' one-sided tests for %s values (Simes 1986); "+
			"the joint model did not contribute to it.", settings.Direction)
		p.addCitations(citationSimes)
	default:
		p.addSentence("Each subject's p-value combined the channels' own tests with statistics of its joint " +
			"distribution, which were calibrated on the references. Each reference was tested against the others.")
	}
	p.describeThresholds(settings)
}

func describePanelComparisonMethods(run RunInfo, c *panel.Comparison) (text string, references []string) {
	var p methodsParagraph
	groups := fmt.Sprintf(
		"%s (%d subjects) and %s (%d)",
		c.Groups[0],
		c.SubjectCounts[0],
		c.Groups[1],
		c.SubjectCounts[1],
	)
	p.addSentence("The channels %s were compared between %s, with the subject as the unit.",
		strings.Join(c.Channels, ", "), groups)
	p.describeJointModel(len(c.Populations))
	test := "Welch's t-test"
	if c.Paired {
		test = "the paired t-test"
	}
	p.addSentence("The fit used both groups, without their labels. The arcsine square roots of each population's "+
		"shares were compared by %s, and each channel's distributions by a permutation test of their location, spread, "+
		"shape and tails.", test)
	p.addSentence("The p-values were adjusted for the number of populations, and separately for the number of " +
		"channels (Benjamini and Hochberg 1995). The overall p-value combined them all (Simes 1986).")
	p.addCitations(citationBenjaminiHochberg, citationSimes)
	return p.buildText(run)
}
