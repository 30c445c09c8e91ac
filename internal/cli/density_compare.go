package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/internal/output/htmlout"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/textout"
	"github.com/dirigo/dirigo/screen"
)

type compareFlags struct {
	app           *app
	input         subjectFlags
	model         modelFlags
	group, by     string
	opts          screen.CompareOptions
	maxIterations int
	quantiles     []float64
	figures       figureFlags
}

func (a *app) newCompareCommand() *cobra.Command {
	f := &compareFlags{app: a, input: subjectFlags{app: a}}
	cmd := &cobra.Command{
		Use:   "compare FILE... --group COL",
		Short: "Say whether two groups of subjects differ, and where",
		Long: formatLongHelp("dirigo density compare times.csv --subject subject --value rt_ms --group language",
			"Tests whether two groups differ in any aspect of their distributions, and gives the difference at\n"+
				"each decile with its interval. The subject is the unit. Each group is also fitted apart, and\n"+
				"subjects simulated from one are measured against the common density of the other."),
		Args: cobra.MinimumNArgs(1),
		RunE: f.runCompare,
	}
	f.input.registerFlags(cmd)
	f.model.registerFlags(cmd)
	f.figures.registerFlags(a, cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.group, "group", "", "the `COL` that says which of two groups a row is in")
	flags.BoolVar(&f.opts.Paired, "paired", false, "each subject has rows in both groups")
	flags.StringVar(&f.by, "by", "", "a separate comparison for each value of `COL`, adjusted together")
	flags.BoolVar(&f.opts.NoDistances, "no-distances", false, "the test and the deciles only, which need no sampling")
	flags.IntVar(
		&f.maxIterations,
		"max-iterations",
		0,
		"the budget `N` of each chain (default: by the size of the data)",
	)
	registerQuantilesFlag(cmd, &f.quantiles)
	cmd.SetUsageFunc(writeGroupedUsage)
	return cmd
}

func (f *compareFlags) runCompare(cmd *cobra.Command, files []string) (err error) {
	a := f.app
	opts := f.opts
	switch {
	case f.group == "":
		return newUsageError("name the column that holds the two groups, with --group")
	case cmd.Flags().Changed("max-iterations") && f.maxIterations < 1:
		return newUsageError("--max-iterations must be 1 or more")
	}
	opts.Options, err = f.model.buildOptions(cmd)
	if err != nil {
		return err
	}
	opts.Quantiles = f.quantiles
	if err := opts.Validate(); err != nil {
		return wrapUsageError(err)
	}
	if err := f.figures.validateFlags(files); err != nil {
		return err
	}
	opts.Seed = a.seed
	opts.Threads = a.threads
	opts.MaxIterations = f.maxIterations
	opts.KeepDraws = f.figures.isRequested()
	opts.NoCurves = !f.figures.isRequested()
	opts.NoDistances = opts.NoDistances || a.csv && !f.figures.isRequested() // the CSV has no distances
	f.input.deadline = opts.Limits.CensorAbove
	f.input.limits = opts.Limits
	splitColumns := []string{f.group}
	if f.by != "" {
		splitColumns = append(splitColumns, f.by)
	}
	if f.input.isPanel() {
		return f.comparePanel(cmd, files, opts)
	}
	data, err := f.input.readSubjects(cmd.Context(), files, splitColumns)
	if err != nil {
		return err
	}
	if err := prepareModelOptions(&opts.Options, data, files); err != nil {
		return err
	}
	request := analysis.ComparisonRequest{
		Value:       data.Value,
		GroupColumn: f.group,
		By:          f.by,
		Options:     opts,
		Warnings:    data.Warnings,
	}
	for _, cohort := range data.Cohorts {
		group := screen.Group{Name: cohort.Values[0], Subjects: cohort.Subjects}
		request.Groups = append(
			request.Groups,
			analysis.StratifiedGroup{Group: group, Stratum: strings.Join(cohort.Values[1:], " ")},
		)
	}
	updateProgress, finishProgress := a.startStageProgress()
	request.Options.Progress = updateProgress
	result, err := analysis.CompareDensities(cmd.Context(), request)
	finishProgress()
	if err != nil {
		return fmt.Errorf("%s: %w", describeFiles(files), f.addFlagHint(err))
	}
	err = f.figures.writeDocument(func(ctx context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewComparisonDocument(ctx, run, result)
	})
	if err != nil {
		return err
	}
	return f.writeOutputs(result)
}

// addFlagHint appends to a comparison's error the flags that resolve it.
func (f *compareFlags) addFlagHint(err error) error {
	countErr, isCountError := errors.AsType[*analysis.GroupCountError](err)
	switch {
	case isCountError && len(countErr.Names) > 2:
		return fmt.Errorf(
			"%w; keep two with --where, as in --where %q --where %q",
			err,
			f.group+"="+countErr.Names[0],
			f.group+"="+countErr.Names[1],
		)
	case isCountError:
		return fmt.Errorf("%w; name a column with two", err)
	case errors.Is(err, screen.ErrSharedSubjects):
		return fmt.Errorf(
			"%w; add --paired, or if the groups merely reuse names, add --subject %s as well",
			err,
			f.group,
		)
	}
	return err
}

func (f *compareFlags) writeOutputs(result analysis.ComparisonResult) error {
	f.app.printWarnings(result.Warnings...)
	if err := writeGatedResult(
		&f.input,
		result,
		textout.WriteComparisons,
		jsonout.WriteComparisons,
		csvout.WriteComparisons,
	); err != nil {
		return err
	}
	for _, fit := range result.Fits {
		if !fit.Diagnostics.Converged {
			return newExitError(
				statusNotConverged,
				"%sthe p-value and the deciles stand, but the fits behind the distances have not converged: %s; raise --max-iterations, or use --no-distances",
				analysis.FormatGroupPrefix(f.by, fit.Group),
				fit.Diagnostics.Shortfall,
			)
		}
	}
	return nil
}
