package htmlout

import (
	"cmp"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/internal/output/tabular"
)

const (
	citationPetersenMuller = "Petersen A, Müller HG (2019). Fréchet regression for random objects with Euclidean predictors. Annals of Statistics 47, 691–719."
	citationWinkler        = "Winkler AM, Ridgway GR, Webster MA, Smith SM, Nichols TE (2014). Permutation inference for the general linear model. NeuroImage 92, 381–397."
	citationBellMcCaffrey  = "Bell RM, McCaffrey DF (2002). Bias reduction in standard errors for linear regression with multi-stage samples. Survey Methodology 28, 169–181."
)

// NewRegressionDocument returns the report of density regress.
func NewRegressionDocument(run RunInfo, result analysis.RegressionResult) *Document {
	r := result.Regression
	value := cmp.Or(result.Value, "the values")
	effects := Section{Title: "Each term's effect"}
	for index := range r.Terms[:min(len(r.Terms), MaxPlottedFits)] {
		effects.Figures = append(
			effects.Figures,
			plots.DrawTermEffects(r, index, value),
			plots.DrawTermTrend(r, index, value),
		)
	}
	coefficients := Section{
		Title: "Coefficients",
		Notes: []string{narrative.CoefficientNote, narrative.InteractionNote},
		Table: &Table{Table: tabular.NewCoefficientTable(r), RowNoun: "coefficients"},
	}
	coefficients.truncateTable()
	part := Part{
		Headline:    narrative.SummarizeRegression(result),
		LeadSection: Section{Table: &Table{Table: tabular.NewTermTable(r), RowNoun: "terms"}},
		Sections: []Section{
			effects,
			{Title: "Predicted densities", Figures: plots.DrawPredictedDensities(r, value)},
			coefficients,
		},
	}
	if len(r.Reliabilities) > 0 {
		part.Sections = append(part.Sections, Section{
			Title: "Retest reliability",
			Notes: []string{"The intraclass correlation, ICC(2,1), of the subjects' own effects between two sessions."},
			Table: &Table{Table: tabular.NewReliabilityTable(r), RowNoun: "effects"},
		})
	}
	var methods methodsParagraph
	methods.addSentence("Each subject's quantile function of %s was regressed on %s (Petersen and Müller 2019), "+
		"with %d independent units.", value, result.Formula, r.Units)
	methods.addSentence(
		"Each term was tested, given the terms that do not contain it, by %d permutations of the units, or "+
			"sign flips for a within-subject term, of a studentized statistic (Winkler et al. 2014).",
		r.Permutations,
	)
	methods.addSentence("The 95%% bands are simultaneous over the quantiles, with cluster-robust standard errors " +
		"(Bell and McCaffrey 2002).")
	methods.addCitations(citationPetersenMuller, citationWinkler, citationBellMcCaffrey)
	d := &Document{
		RunInfo:  run,
		Title:    "Regression of the distribution of " + value,
		Parts:    []Part{part},
		Warnings: r.Warnings,
	}
	d.Methods, d.References = methods.buildText(run)
	return d
}
