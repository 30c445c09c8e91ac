package analysis

import (
	"context"

	"github.com/dirigo/dirigo/popgen"
)

// A SelectionRequest is the input of [AnalyzeSelection].
type SelectionRequest struct {
	Loci          []popgen.Locus
	Options       popgen.SelectionOptions // its Progress is ignored
	Level         float64                 // the false discovery rate
	EstimateSigma bool
	Progress      func(stage string, done, expected int) // may be nil
}

// SelectionResult holds the neutrality tests and the posterior of σ at each locus.
type SelectionResult struct {
	Loci     []popgen.Locus
	Tests    []popgen.LocusTests // one for each locus
	Evidence []popgen.Evidence   // one for each locus; nil when σ was not asked for
	SigmaFor string              // the one sample that the evidence is for; "" when it is pooled
	Level    float64             // the false discovery rate
	Warnings []string
}

// AnalyzeSelection runs the Ewens-Watterson and Slatkin tests, and estimates σ if that is requested.
func AnalyzeSelection(ctx context.Context, request SelectionRequest) (*SelectionResult, error) {
	opts := request.Options
	result := &SelectionResult{Loci: request.Loci, SigmaFor: opts.Sample, Level: request.Level}
	var err error
	if request.EstimateSigma {
		opts.Progress = bindStage(request.Progress, "sigma")
		result.Evidence, err = popgen.Selection(ctx, request.Loci, opts)
		if err != nil {
			return nil, err
		}
	}
	opts.Progress = bindStage(request.Progress, "tests")
	result.Tests, err = popgen.Neutrality(ctx, request.Loci, opts.Options)
	return result, err
}

func bindStage(progress func(stage string, done, expected int), stage string) func(done, expected int) {
	if progress == nil {
		return nil
	}
	return func(done, expected int) { progress(stage, done, expected) }
}

// GetBayesFactorRange returns the range of the log10 Bayes factor over all the priors.
func GetBayesFactorRange(s popgen.Sigma) (minimum, maximum float64) {
	minimum, maximum = s.Log10BayesFactor, s.Log10BayesFactor
	for _, x := range s.Sensitivity {
		minimum, maximum = min(minimum, x), max(maximum, x)
	}
	return minimum, maximum
}
