package htmlout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/mcmc"
)

// The works that the methods paragraphs cite.
const (
	citationTomlinsonEscobar  = "Tomlinson G, Escobar M. Analysis of Densities."
	citationEscobarWest       = "Escobar MD, West M (1995). Bayesian density estimation and inference using mixtures. Journal of the American Statistical Association 90, 577–588."
	citationVehtari           = "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner PC (2021). Rank-normalization, folding, and localization: an improved R-hat for assessing convergence of MCMC. Bayesian Analysis 16, 667–718."
	citationBenjaminiHochberg = "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, 289–300."
	citationEwens             = "Ewens WJ (1972). The sampling theory of selectively neutral alleles. Theoretical Population Biology 3, 87–112."
	citationWatterson         = "Watterson GA (1978). The homozygosity test of neutrality. Genetics 88, 405–417."
	citationSlatkin           = "Slatkin M (1994). An exact test for neutrality based on the Ewens sampling distribution. Genetical Research 64, 71–74."
	citationSlatkinCorrection = "Slatkin M (1996). A correction to the exact test based on the Ewens sampling distribution. Genetical Research 68, 259–260."
	citationFeng              = "Feng X. A Class of Conjugate Priors Defined on the Unit Simplex."
)

// A methodsParagraph accumulates sentences and their citations.
type methodsParagraph struct {
	sentences, references []string
}

func (p *methodsParagraph) addSentence(format string, args ...any) {
	p.sentences = append(p.sentences, fmt.Sprintf(format, args...))
}

func (p *methodsParagraph) addCitations(citations ...string) {
	p.references = append(p.references, citations...)
}

func (p *methodsParagraph) buildText(run RunInfo) (text string, references []string) {
	p.addSentence("The analysis used Dirigo %s, with seed %d.", run.Version, run.Seed)
	slices.Sort(p.references)
	return strings.Join(p.sentences, " "), slices.Compact(p.references)
}

func (p *methodsParagraph) describeConvergence(d mcmc.Diagnostics) {
	p.addCitations(citationVehtari)
	if !d.Converged {
		p.addSentence("The %d Markov chains did NOT converge (%s).", mcmc.Chains, d.Shortfall)
		return
	}
	p.addSentence(
		"The %d Markov chains ran for up to %d iterations each; the largest rank-normalised R-hat was %.3f and the smallest bulk effective sample size %.0f (Vehtari et al. 2021).",
		mcmc.Chains,
		d.Iterations,
		d.MaxRHat,
		d.MinESS,
	)
	if d.Tolerated > 0 {
		p.addSentence(
			"Of the quantities monitored, %d met only the minimum rule of an R-hat below 1.05 and an effective sample size above 100.",
			d.Tolerated,
		)
	}
}
