package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/internal/output/htmlout"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/textout"
	"github.com/dirigo/dirigo/popgen"
	"github.com/dirigo/dirigo/simplex"
)

// countsPhenotypes reports whether the table counts phenotypes, whose alleles are latent.
func (f *compositionFlags) countsPhenotypes() bool {
	return f.genotypes.dominance != "" && (f.layout.Data != "frequencies" || f.layout.N != "")
}

func (f *simplexFitFlags) buildPhenotypeOptions(cmd *cobra.Command) (opts popgen.HiddenOptions, err error) {
	opts.Options = popgen.Options{Seed: f.app.seed, Threads: f.app.threads}
	for _, flag := range []string{"method", "prior-total", "prior-sigma-sd", "draws"} {
		if cmd.Flags().Changed(flag) && (flag != "method" || f.method != "hierarchical") {
			return opts, newUsageError(
				"--%s does not apply to counts of phenotypes, which get the posterior of their allele frequencies",
				flag,
			)
		}
	}
	opts.MaxIterations = f.priors.MaxIterations
	tilt := strings.ToLower(strings.TrimSpace(f.tilt))
	switch tilt {
	case "none":
	case "selection", "exp-selection":
		return opts, newUsageError(
			"with --dominance, give sigma, such as --tilt %s:-1; to estimate it, run 'dirigo simplex selection'",
			tilt,
		)
	default:
		opts.Tilt, err = simplex.ParseTilt(f.tilt)
		if err != nil {
			return opts, newUsageError("--tilt: %w", err)
		}
	}
	if !strings.EqualFold(f.alpha, "free") {
		opts.Alpha, err = parseNumberList("--alpha", f.alpha)
	}
	return opts, err
}

// runPhenotypeFit runs simplex fit on counts of phenotypes.
func (f *simplexFitFlags) runPhenotypeFit(cmd *cobra.Command, path string) error {
	opts, err := f.buildPhenotypeOptions(cmd)
	if err != nil {
		return err
	}
	s, err := f.input.readLoci(
		cmd.Context(),
		path,
		"give counts of individuals, or add --data frequencies to fit the allele frequencies that they suggest",
	)
	if err != nil {
		return err
	}
	out := analysis.PhenotypeResult{
		Grouped:  len(f.input.layout.By) > 0 || len(s.loci) > 1,
		Tilt:     opts.Tilt,
		Warnings: s.warnings,
	}
	classes := make([][]string, len(s.loci))
	for k := range classes {
		classes[k] = s.contents.Tables[k].Categories
	}
	var stopProgress func()
	opts.Progress, stopProgress = f.app.startProgress("sampling")
	out.Fits, err = analysis.FitPhenotypes(cmd.Context(), s.loci, classes, opts)
	stopProgress()
	if err != nil {
		return fmt.Errorf("%s: %w", s.fileName, err)
	}
	err = f.figures.writeDocument(func(_ context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewPhenotypeDocument(run, out), nil
	})
	if err != nil {
		return err
	}
	f.app.printWarnings(out.Warnings...)
	err = writeResult(f.app, out, textout.WritePhenotypeFits, jsonout.WritePhenotypeFits, csvout.WritePhenotypeFits)
	for _, fit := range out.Fits {
		if err == nil && !fit.Converged {
			return newExitError(statusNotConverged, "not converged: %s; raise --max-iterations", fit.Shortfall)
		}
	}
	return err
}
