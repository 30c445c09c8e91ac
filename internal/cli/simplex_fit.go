package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/atomicfile"
	"github.com/dirigo/dirigo/internal/input/counts"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/internal/output/htmlout"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/textout"
	"github.com/dirigo/dirigo/simplex"
)

// maxDefaultInferenceCells is the largest table, in cells, that gets intervals and p-values by default.
const maxDefaultInferenceCells = 10_000

type simplexFitFlags struct {
	app                        *app
	input                      compositionFlags
	alpha, tilt, method, table string
	intervals, noIntervals     bool
	priors                     simplex.HierarchicalOptions
	drawsPath                  string
	figures                    figureFlags
}

func (a *app) newSimplexFitCommand() *cobra.Command {
	f := &simplexFitFlags{app: a}
	cmd := &cobra.Command{
		Use:   "fit FILE",
		Short: "Estimate a tilted Dirichlet from many samples' counts or frequencies",
		Long: formatLongHelp("dirigo simplex fit alleles.csv --columns A,B,O --tilt selection",
			"Reads a row for each sample and a column for each category, a long table, or a Genepop or VCF file.\n"+
				"Frequencies get maximum likelihood. Counts get empirical Bayes, with each sample's shrunken frequencies.\n"+
				"The status says whether the maximum is interior, on a boundary, or only a limit."),
		Args: cobra.ExactArgs(1),
		RunE: f.runFit,
	}
	f.input.registerFlags(a, cmd)
	f.figures.registerFlags(a, cmd)
	flags := cmd.Flags()
	flags.StringVar(
		&f.tilt,
		"tilt",
		"none",
		"the `TILT`: none, selection (1 + S H) or exp-selection (exp(S H)); add :S to hold sigma at S",
	)
	flags.StringVar(
		&f.alpha,
		"alpha",
		"free",
		"numbers to hold `A,A,...`, with free for each one to estimate; or equal",
	)
	flags.StringVar(&f.method, "method", "ml", "the `METHOD`: ml, two-stage (alpha first, then sigma) or hierarchical")
	flags.StringVar(&f.table, "table", "parameters", "which `TABLE` to print as text or CSV: parameters or samples")
	flags.BoolVar(&f.intervals, "intervals", false, "include all intervals and p-values, however large the table")
	flags.BoolVar(&f.noIntervals, "no-intervals", false, "leave out the intervals and p-values")
	flags.Float64Var(
		&f.priors.Total,
		"prior-total",
		0,
		"hierarchical: the prior `MEDIAN` of the sum of alpha (default: the number of categories)",
	)
	flags.Float64Var(
		&f.priors.SigmaSD,
		"prior-sigma-sd",
		0,
		"hierarchical, exp-selection: the prior `SD` of sigma (default: 5 for each category)",
	)
	flags.IntVar(
		&f.priors.MaxIterations,
		"max-iterations",
		0,
		"hierarchical: the budget `N` of each chain (default 20000)",
	)
	flags.StringVar(&f.drawsPath, "draws", "", "hierarchical: write the draws of alpha and sigma to `FILE`, as CSV")
	cmd.MarkFlagsMutuallyExclusive("intervals", "no-intervals")
	return cmd
}

func (f *simplexFitFlags) buildOptions(cmd *cobra.Command) (opts simplex.FitOptions, err error) {
	opts = simplex.FitOptions{
		Seed:       f.app.seed,
		Threads:    f.app.threads,
		TwoStage:   f.method == "two-stage",
		Exhaustive: f.intervals,
	}
	name, _, isSigmaFixed := strings.Cut(strings.ToLower(strings.TrimSpace(f.tilt)), ":")
	text := f.tilt
	opts.FreeSigma = !isSigmaFixed && name != "none"
	if opts.FreeSigma {
		text += ":0"
	}
	switch {
	case !slices.Contains([]string{"none", "selection", "exp-selection"}, name):
		return opts, newUsageError("--tilt %q cannot be fitted; choose none, selection or exp-selection", f.tilt)
	case !slices.Contains([]string{"ml", "two-stage", "hierarchical"}, f.method):
		return opts, newUsageError("--method %q is not ml, two-stage or hierarchical", f.method)
	case f.table != "parameters" && f.table != "samples":
		return opts, newUsageError("--table %q is not parameters or samples", f.table)
	case opts.TwoStage && !opts.FreeSigma:
		return opts, newUsageError(
			"--method two-stage estimates sigma; add --tilt selection or --tilt exp-selection, with no value",
		)
	}
	for _, flag := range []string{"prior-total", "prior-sigma-sd", "max-iterations", "draws"} {
		if cmd.Flags().Changed(flag) && f.method != "hierarchical" {
			return opts, newUsageError("--%s needs --method hierarchical", flag)
		}
	}
	opts.Tilt, err = simplex.ParseTilt(text)
	if err != nil {
		return opts, newUsageError("--tilt: %w", err)
	}
	opts.EqualAlpha = strings.EqualFold(f.alpha, "equal")
	if opts.EqualAlpha || strings.EqualFold(f.alpha, "free") {
		return opts, nil
	}
	for field := range strings.SplitSeq(f.alpha, ",") {
		value := []float64{math.NaN()}
		if !strings.EqualFold(strings.TrimSpace(field), "free") {
			value, err = parseNumberList("--alpha", field)
			if err != nil || value == nil {
				return opts, newUsageError(
					"--alpha: %q is not a number or free; write it like free,1 or 2,0.5,1, or as equal",
					field,
				)
			}
		}
		opts.Alpha = append(opts.Alpha, value...)
	}
	return opts, nil
}

func (f *simplexFitFlags) runFit(cmd *cobra.Command, files []string) error {
	if err := f.figures.validateFlags(append(files, f.input.genotypes.populations), f.drawsPath); err != nil {
		return err
	}
	if f.input.countsPhenotypes() {
		return f.runPhenotypeFit(cmd, files[0])
	}
	opts, err := f.buildOptions(cmd)
	if err != nil {
		return err
	}
	groups, warnings, err := f.input.readCounts(cmd.Context(), files[0])
	if err != nil {
		return err
	}
	result := analysis.SimplexResult{
		Grouped:     len(f.input.layout.By) > 0 || len(groups) > 1,
		SampleTable: f.table == "samples",
		Warnings:    warnings,
	}
	if result.Grouped {
		groups = slices.DeleteFunc(groups, func(g counts.CategoryTable) bool {
			isEmpty := !slices.ContainsFunc(g.Rows, func(row []float64) bool { return slices.Max(row) > 0 })
			if isEmpty {
				result.Warnings = append(
					result.Warnings,
					fmt.Sprintf("group %s has only zeros, and was left out", g.Group),
				)
			}
			return isEmpty
		})
	}
	cellCount := 0
	for _, g := range groups {
		cellCount += len(g.Rows) * len(g.Categories)
	}
	if cellCount == 0 {
		return fmt.Errorf("%s: every number is 0, so there is nothing to fit", files[0])
	}
	withInference := f.intervals || cellCount <= maxDefaultInferenceCells && !f.noIntervals
	if !withInference && !f.noIntervals {
		result.Warnings = append(
			result.Warnings,
			fmt.Sprintf(
				"the table has more than %d cells, so intervals and p-values were left out; add --intervals for them",
				maxDefaultInferenceCells,
			),
		)
	}
	result.Fits, err = f.fitGroups(cmd.Context(), groups, opts, withInference)
	if err != nil {
		return err
	}
	return f.writeOutputs(result)
}

func (f *simplexFitFlags) fitGroups(
	ctx context.Context,
	groups []counts.CategoryTable,
	opts simplex.FitOptions,
	withInference bool,
) ([]analysis.SimplexFit, error) {
	updateProgress, finishProgress := f.app.startProgress("fitting")
	defer finishProgress()
	request := analysis.SimplexRequest{Progress: updateProgress, Options: simplex.AnalysisOptions{
		FitOptions:  opts,
		Inference:   withInference,
		SampleMeans: f.app.json || f.table == "samples" || f.figures.isRequested(),
	}}
	if f.method == "hierarchical" {
		request.Options.Hierarchical = &f.priors
	}
	if f.figures.isRequested() {
		request.PlottedFitCount = htmlout.MaxPlottedFits
	}
	for _, g := range groups {
		request.Groups = append(request.Groups, analysis.SimplexGroup{
			Group: g.Group, Samples: g.Samples, Categories: g.Categories, Rows: g.Rows, Frequencies: g.IsFrequencies})
	}
	fits, err := analysis.FitSimplex(ctx, request)
	groupErr, ok := errors.AsType[*analysis.SimplexGroupError](err)
	if !ok {
		return fits, err
	}
	g := groups[groupErr.Index]
	if cell, ok := errors.AsType[*simplex.CellError](err); ok {
		return nil, fmt.Errorf("%s: %s", g.FormatCellLocation(cell.Row, cell.Column), cell.Problem)
	}
	if g.Group != "" {
		return nil, fmt.Errorf("%s, group %s: %w", g.File, g.Group, err)
	}
	return nil, fmt.Errorf("%s: %w", g.File, err)
}

func (f *simplexFitFlags) writeOutputs(result analysis.SimplexResult) (err error) {
	var shortfall string
	for _, fit := range result.Fits {
		if fit.Intervals != nil && fit.Intervals.Alpha == nil {
			warning := "the intervals for each alpha would be slow, and were left out; add --intervals for them"
			if fit.Group != "" {
				warning = "group " + fit.Group + ": " + warning
			}
			result.Warnings = append(result.Warnings, warning)
		}
		if fit.Hierarchy != nil && !fit.Hierarchy.Converged {
			shortfall = fit.Hierarchy.Shortfall
		}
	}
	if f.drawsPath != "" {
		if err := atomicfile.WriteFile(
			f.drawsPath,
			func(w io.Writer) error { return csvout.WriteSimplexDraws(w, result) },
		); err != nil {
			return err
		}
	}
	err = f.figures.writeDocument(func(ctx context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewSimplexDocument(ctx, run, result)
	})
	if err != nil {
		return err
	}
	f.app.printWarnings(result.Warnings...)
	err = writeResult(f.app, result, textout.WriteSimplexFits, jsonout.WriteSimplexFits, csvout.WriteSimplexFits)
	if err == nil && shortfall != "" {
		return newExitError(statusNotConverged, "not converged: %s; raise --max-iterations", shortfall)
	}
	return err
}
