package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/internal/output/htmlout"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/textout"
	"github.com/dirigo/dirigo/popgen"
)

type selectionFlags struct {
	app     *app
	input   compositionFlags
	opts    popgen.SelectionOptions
	level   float64
	noSigma bool
	table   string
	figures figureFlags
}

func (a *app) newSelectionCommand() *cobra.Command {
	f := &selectionFlags{app: a, input: compositionFlags{genotypes: genotypeFlags{assumeGenetic: true}}}
	cmd := &cobra.Command{
		Use:   "selection FILE",
		Short: "Ask whether the allele frequencies at each locus show selection",
		Long: formatLongHelp(
			"dirigo simplex selection islands.gen\ndirigo simplex selection region.vcf.gz --populations panel.tsv",
			"Reads Genepop, VCF, or a table of allele, genotype or phenotype counts. For each locus and sample it gives\n"+
				"the Ewens-Watterson and Slatkin tests. For each locus it gives the posterior of sigma, under exp(sigma H)\n"+
				"and under 1 + sigma H, with a Bayes factor against neutrality.\n\n"+narrative.SelectionInterpretation,
		),
		Args: cobra.ExactArgs(1),
		RunE: f.runSelection,
	}
	f.input.registerFlags(a, cmd)
	f.figures.registerFlags(a, cmd)
	flags := cmd.Flags()
	flags.Float64Var(&f.level, "level", 0.05, "the false discovery rate `Q`")
	flags.StringVar(
		&f.opts.Sample,
		"sigma-for",
		"",
		"give sigma for the sample of this `NAME` (default: pooled over the samples)",
	)
	flags.BoolVar(&f.noSigma, "no-sigma", false, "give only the tests, as for a scan of a genome")
	flags.StringVar(&f.table, "table", "tests", "which `TABLE` --csv prints: tests or loci")
	cmd.MarkFlagsMutuallyExclusive("sigma-for", "no-sigma")
	return cmd
}

func (f *selectionFlags) runSelection(cmd *cobra.Command, files []string) error {
	switch {
	case !(f.level > 0 && f.level < 1):
		return newUsageError("--level must lie between 0 and 1")
	case f.table != "tests" && f.table != "loci":
		return newUsageError("--table %q is not tests or loci", f.table)
	}
	if err := f.figures.validateFlags(append(files, f.input.genotypes.populations)); err != nil {
		return err
	}
	s, err := f.input.readLoci(
		cmd.Context(),
		files[0],
		"the tests need counts, so name the column of sample sizes with --n, "+
			"or fit sigma with 'dirigo simplex fit --tilt exp-selection'",
	)
	if err != nil {
		return err
	}
	updateProgress, finishProgress := f.app.startStageProgress()
	request := analysis.SelectionRequest{Loci: s.loci, Options: f.opts, Level: f.level, Progress: updateProgress}
	request.Options.Seed = f.app.seed
	request.Options.Threads = f.app.threads
	outputShowsSigma := !f.app.csv || f.table == "loci" || f.figures.isRequested()
	request.EstimateSigma = outputShowsSigma && !f.noSigma
	result, err := analysis.AnalyzeSelection(cmd.Context(), request)
	finishProgress()
	if err != nil {
		return fmt.Errorf("%s: %w", s.fileName, err)
	}
	result.Warnings = slices.Concat(s.warnings, narrative.ListSigmaWarnings(result))
	err = f.figures.writeDocument(func(_ context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewSelectionDocument(run, result), nil
	})
	if err != nil {
		return err
	}
	f.app.printWarnings(result.Warnings...)
	writeCSV := csvout.WriteSelectionTests
	if f.table == "loci" {
		writeCSV = csvout.WriteSelectionLoci
	}
	return writeResult(f.app, result, textout.WriteSelection, jsonout.WriteSelection, writeCSV)
}
