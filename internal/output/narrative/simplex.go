package narrative

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/mcmc"
	"github.com/dirigo/dirigo/simplex"
)

// DescribeSimplexModel returns the model, the method and the dimensions of the data.
func DescribeSimplexModel(f *analysis.SimplexFit) string {
	method := map[string]string{"two-stage": "two-stage fit (alpha first, then sigma)", "hierarchical": "hierarchical Bayes"}[f.GetMethodName()]
	method = cmp.Or(
		method,
		map[string]string{"counts": "empirical Bayes", "frequencies": "maximum likelihood"}[f.GetDataKind()],
	)
	model := map[string]string{"none": "Dirichlet", "selection": "Dirichlet x (1 + sigma H)", "exp-selection": "Dirichlet x exp(sigma H)"}[f.GetTiltName()]
	return fmt.Sprintf(
		"%s, %s; %s, samples x categories: %d x %d",
		model,
		method,
		f.GetDataKind(),
		len(f.Samples),
		len(f.Categories),
	)
}

// DescribeDiagnostics returns the convergence status, the largest R-hat and the smallest ESS.
func DescribeDiagnostics(d mcmc.Diagnostics) string {
	state := "NOT CONVERGED"
	if d.Converged {
		state = "converged"
	}
	return fmt.Sprintf(
		"%s: R-hat at most %s, effective sample size at least %s",
		state,
		display.FormatNumber(d.MaxRHat),
		display.FormatNumber(math.Round(d.MinESS)),
	)
}

// ListSimplexNotes returns sentences on the status of a fit and on the evidence for sigma.
func ListSimplexNotes(f *analysis.SimplexFit) []string {
	return slices.Concat(describeStatus(f), describeSigma(f))
}

func describeStatus(f *analysis.SimplexFit) []string {
	if f.Hierarchy != nil {
		return []string{
			"The estimates are posterior medians, with 95% credible intervals.",
			DescribeDiagnostics(f.Hierarchy.Diagnostics),
		}
	}
	lines := []string{"status: " + string(f.Fit.Status)}
	likelihoodLabel := "log-likelihood"
	if f.Fit.Note != "" {
		lines[0] += " (" + f.Fit.Note + ")"
	}
	if f.Fit.Status == simplex.NoFiniteEstimate {
		likelihoodLabel = "supremum of the log-likelihood"
	}
	lines = append(lines, fmt.Sprintf("%s: %.8g", likelihoodLabel, f.Fit.LogLik))
	if f.Intervals != nil && !math.IsNaN(f.Intervals.Total.Lower) {
		lines = append(lines, "lower and upper bound 95% intervals.")
	}
	return lines
}

func describeSigma(f *analysis.SimplexFit) (lines []string) {
	switch {
	case !f.Options.FreeSigma:
	case !f.Fit.SigmaIdentified && f.Hierarchy != nil:
		lines = append(lines, "sigma is not identified: its posterior is mostly its prior.")
	case !f.Fit.SigmaIdentified:
		lines = append(
			lines,
			"sigma is not identified: these data cannot settle its value, so they are no evidence of its size or sign.",
		)
	}
	gain := f.Gain
	if gain != nil {
		source := fmt.Sprintf("%d simulations", gain.Replicates)
		if gain.Replicates == 0 {
			source = "chi-square"
		}
		lines = append(
			lines,
			fmt.Sprintf(
				"gain in log-likelihood over the plain Dirichlet: %.3g, p = %.2g (%s)",
				gain.LogLik,
				gain.PValue,
				source,
			),
		)
	}
	return lines
}
