package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/atomicfile"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/textout"
	"github.com/dirigo/dirigo/screen"
)

func (a *app) newDensityCommand() *cobra.Command {
	cmd := newParentCommand("density", "Estimate many subjects' densities, and say who is unusual",
		a.newDensityFitCommand(), a.newScoreCommand(), a.newCompareCommand(), a.newRegressCommand(),
		a.newSimulateCommand())
	cmd.Long = formatLongHelp("dirigo density fit times.csv --subject subject --value rt_ms", cmd.Short+".")
	return cmd
}

// screenFlags are the flags that density fit and density score share.
type screenFlags struct {
	app            *app
	input          subjectFlags
	by, drawsPath  string
	minEffect      string
	runOptions     dpmix.RunOptions
	verdictOptions screen.VerdictOptions
	design         screen.Design
	failOnUnusual  bool
	figures        densityFigureFlags
}

func (f *screenFlags) registerFlags(cmd *cobra.Command) {
	f.input.app = f.app
	f.input.registerFlags(cmd)
	f.figures.registerFlags(f.app, cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.by, "by", "", "a separate fit for each value of `COL`, adjusted together")
	flags.Float64Var(&f.verdictOptions.Level, "level", 0, "the false discovery rate `Q` (default 0.05)")
	flags.StringVar(
		(*string)(&f.verdictOptions.Direction),
		"direction",
		"",
		"judge only departures to one `SIDE`: higher or lower (default either)",
	)
	flags.BoolVar(&f.verdictOptions.NoVerdicts, "no-verdicts", false, "densities and distances only")
	flags.BoolVar(&f.failOnUnusual, "fail-on-unusual", false,
		"exit with status 4 if a subject is unusual or has too little data, or the subjects form separate groups")
	flags.BoolVar(
		&f.verdictOptions.NoDensities,
		"no-densities",
		false,
		"verdicts and sample quantiles only, with no sampler",
	)
	flags.IntVar(&f.verdictOptions.MinCount, "min-count", 0,
		"a subject with fewer than `N` values has too little data, unless it is flagged (default: by the references)")
	flags.StringVar(&f.minEffect, "min-effect", "",
		"flag only a subject with a quantile `SIZE` from the references': 5%, or 20 in the data's units")
	registerDesignFlags(cmd, &f.design)
	flags.BoolVar(&f.runOptions.Independent, "independent", false,
		"take the values as independent, and do not widen the bands for serial dependence")
	registerQuantilesFlag(cmd, &f.runOptions.Quantiles)
	flags.IntVar(
		&f.runOptions.MaxIterations,
		"max-iterations",
		0,
		"the budget `N` of each chain (default: by the size of the data)",
	)
	flags.StringVar(&f.drawsPath, "draws", "", "write the kept draws to `FILE` as CSV")
	flags.Float64SliceVar(&f.runOptions.At, "at", nil, "the points `X,X,...` at which --draws holds each density")
	flags.Lookup("at").DefValue = "" // hides the default [] in the help
	cmd.MarkFlagsMutuallyExclusive("no-verdicts", "fail-on-unusual")
}

func registerQuantilesFlag(cmd *cobra.Command, levels *[]float64) {
	cmd.Flags().
		Float64SliceVar(levels, "quantiles", nil, "the quantile `LEVELS`, as in 0.5,0.95,0.99 (default: deciles)")
	cmd.Flags().Lookup("quantiles").DefValue = "" // hides the default [] in the help
}

// densityOnlyFlags are the flags that have no meaning with --no-densities.
var densityOnlyFlags = []string{
	"no-verdicts", "draws", "at", "max-iterations", "model", "distance", "alpha0", "alpha00", "prior", "frequentist",
	"bounds", "distances",
}

// validateFlags validates the flags, and derives the run options from them.
func (f *screenFlags) validateFlags(cmd *cobra.Command) error {
	f.runOptions.Seed = f.app.seed
	f.runOptions.Threads = f.app.threads
	f.runOptions.Thorough = f.drawsPath != ""
	f.runOptions.KeepDraws = f.drawsPath != "" || f.figures.isRequested()
	f.runOptions.NoCurves = f.app.csv && !f.figures.isRequested()
	flags := cmd.Flags()
	for _, name := range densityOnlyFlags {
		if f.verdictOptions.NoDensities && flags.Changed(name) {
			return newUsageError("--%s needs the sampler, which --no-densities skips; remove one of them", name)
		}
	}
	if flags.Changed("min-effect") {
		effect, err := screen.ParseEffect(f.minEffect)
		if err != nil {
			return newUsageError("--min-effect: %w", err)
		}
		// The zero Effect would keep a saved model's minimum; 0% overrides it.
		f.verdictOptions.MinEffect = screen.Effect{Size: effect.Size, Relative: effect.Relative || effect.Size == 0}
	}
	switch {
	case flags.Changed("min-count") && f.verdictOptions.MinCount < 1:
		return newUsageError("--min-count must be 1 or more")
	case flags.Changed("level") && f.verdictOptions.Level == 0:
		return newUsageError("--level must be between 0 and 1")
	case flags.Changed("max-iterations") && f.runOptions.MaxIterations < 1:
		return newUsageError("--max-iterations must be 1 or more")
	case f.runOptions.At != nil && f.drawsPath == "":
		return newUsageError("--at chooses columns of --draws; name a file with --draws")
	}
	return wrapUsageError(
		screen.Options{RunOptions: f.runOptions, VerdictOptions: f.verdictOptions, Design: f.design}.Validate(),
	)
}

func (f *screenFlags) getSplitColumns() []string {
	if f.by == "" {
		return nil
	}
	return []string{f.by}
}

// newDataset returns the cohorts of data as the groups of --by.
func (f *screenFlags) newDataset(data *subjects.Data) analysis.Dataset {
	dataset := analysis.Dataset{Value: data.Value, By: f.by, Warnings: data.Warnings}
	for _, cohort := range data.Cohorts {
		dataset.Groups = append(
			dataset.Groups,
			screen.Group{Name: strings.Join(cohort.Values, " "), Subjects: cohort.Subjects},
		)
	}
	return dataset
}

// writeOutputs writes every output, and returns a non-zero exit status as an error.
func (f *screenFlags) writeOutputs(result analysis.DensityResult) error {
	f.app.printWarnings(result.Warnings...)
	if f.drawsPath != "" {
		if err := atomicfile.WriteFile(
			f.drawsPath,
			func(w io.Writer) error { return csvout.WriteDensityDraws(w, result) },
		); err != nil {
			return err
		}
	}
	if err := f.figures.writeDensities(result); err != nil {
		return err
	}
	if err := writeGatedResult(
		&f.input,
		result,
		textout.WriteDensities,
		jsonout.WriteDensities,
		csvout.WriteDensities,
	); err != nil {
		return err
	}
	if f.failOnUnusual { // the verdicts hold whether or not the sampler has converged
		if err := checkFailOnUnusual(result); err != nil {
			return err
		}
	}
	for _, fit := range result.Fits {
		if !fit.Diagnostics.Converged {
			return newExitError(
				statusNotConverged,
				"%snot converged: %s; raise --max-iterations, or use --no-densities for the verdicts alone",
				analysis.FormatGroupPrefix(f.by, fit.Group),
				fit.Diagnostics.Shortfall,
			)
		}
	}
	return nil
}

// checkFailOnUnusual returns the error of --fail-on-unusual, or nil if the fits pass.
func checkFailOnUnusual(result analysis.DensityResult) error {
	var failures []error
	failedCount, unjudgedCount := 0, 0
	for _, fit := range result.Fits {
		if len(fit.Subgroups) > 0 {
			failures = append(failures, fmt.Errorf("%sthe fitted subjects fall into %d separate groups",
				analysis.FormatGroupPrefix(result.By, fit.Group), len(fit.Subgroups)))
		}
		for i := range fit.Subjects {
			switch fit.Subjects[i].Verdict {
			case screen.Unusual, screen.NoData, screen.TooLittleData:
				failedCount++
			case screen.TooFewSubjects:
				unjudgedCount++
			}
		}
	}
	if failedCount > 0 {
		failures = append(
			failures,
			fmt.Errorf("subjects that are unusual, or have too little data or none: %d", failedCount),
		)
	}
	if len(failures) > 0 {
		return newExitError(statusUnusual, "%w", errors.Join(failures...))
	}
	if unjudgedCount > 0 {
		return errors.New("--fail-on-unusual cannot pass subjects that have too few others to be judged against; " +
			"give more subjects, or references with their covariates")
	}
	return nil
}
