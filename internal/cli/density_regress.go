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
	"github.com/dirigo/dirigo/screen"
)

type regressFlags struct {
	app            *app
	input          subjectFlags
	model          modelFlags
	figures        figureFlags
	opts           screen.RegressOptions
	baselines      []string
	subjectEffects bool
}

func (a *app) newRegressCommand() *cobra.Command {
	f := &regressFlags{app: a, input: subjectFlags{app: a}}
	cmd := &cobra.Command{
		Use:   "regress FILE... --terms FORMULA",
		Short: "Say how covariates, groups and conditions change the distribution",
		Long: formatLongHelp(`dirigo density regress times.csv --value rt_ms --terms "age + group * condition"`,
			"Regresses each subject's quantile function on a formula. Gives a p-value for each term, and each\n"+
				"coefficient at each quantile with a simultaneous band. The subject is the unit, and a column that\n"+
				"varies within a subject is a within-subject factor."),
		Args: cobra.MinimumNArgs(1),
		RunE: f.runRegress,
	}
	f.input.registerFlags(cmd)
	f.figures.registerFlags(a, cmd)
	flags := cmd.Flags()
	var modelCommand cobra.Command // a regression fits no mixture, so it takes only the model's limits
	f.model.registerFlags(&modelCommand)
	for _, name := range []string{"censor-below", "censor-above", "truncate"} {
		flags.AddFlag(modelCommand.Flags().Lookup(name))
	}
	flags.StringVar(
		&f.opts.Terms,
		"terms",
		"",
		"the `FORMULA`: columns joined by +, : or *, and s(COL) for a smooth term",
	)
	flags.StringArrayVar(&f.baselines, "baseline", nil,
		"the level that others are compared with, as `COL=VALUE`; repeatable (default: the first alphabetically)")
	flags.StringVar(&f.opts.Unit, "unit", "", "subjects that share a value of `COL` are replicates, and count once")
	flags.StringVar(&f.opts.Session, "session", "",
		"the within-subject `COL` across which retest reliability is measured (default: by its name)")
	flags.IntVar(&f.opts.Permutations, "permutations", 9999, "the number `N` of permutations for each term")
	flags.BoolVar(&f.subjectEffects, "subject-effects", false,
		"with --csv, write each subject's own within-subject effects instead of the coefficients")
	registerQuantilesFlag(cmd, &f.opts.Quantiles)
	cmd.SetUsageFunc(writeGroupedUsage)
	return cmd
}

// buildOptions returns the validated options, without the limits.
func (f *regressFlags) buildOptions() (screen.RegressOptions, error) {
	opts := f.opts
	opts.Seed, opts.Threads, opts.Baselines = f.app.seed, f.app.threads, map[string]string{}
	switch {
	case opts.Terms == "":
		return opts, newUsageError(`give a formula, as in --terms "age + group"`)
	case opts.Permutations < 1:
		return opts, newUsageError("--permutations must be 1 or more")
	case f.subjectEffects && !f.app.csv:
		return opts, newUsageError("--subject-effects selects the table of --csv; add --csv")
	}
	for _, text := range f.baselines {
		column, level, _ := strings.Cut(text, "=")
		if column == "" || level == "" || opts.Baselines[column] != "" {
			return opts, newUsageError("--baseline %q is not COL=VALUE, or repeats a column", text)
		}
		opts.Baselines[column] = level
	}
	return opts, wrapUsageError(opts.Validate())
}

func (f *regressFlags) runRegress(cmd *cobra.Command, files []string) error {
	opts, err := f.buildOptions()
	if err != nil {
		return err
	}
	f.input.layout.Covariates, err = opts.ListColumns()
	if err != nil {
		return wrapUsageError(err)
	}
	model, err := f.model.buildOptions(cmd)
	if err != nil {
		return err
	}
	if err := f.figures.validateFlags(files); err != nil {
		return err
	}
	f.input.deadline, f.input.limits = model.Limits.CensorAbove, model.Limits
	data, err := f.input.readSubjects(cmd.Context(), files, nil)
	if err != nil {
		return err
	}
	if err := prepareModelOptions(&model, data, files); err != nil {
		return err
	}
	opts.Limits = model.Limits
	result, err := analysis.RegressDensities(cmd.Context(), analysis.RegressionRequest{
		Value: data.Value, Subjects: data.Cohorts[0].Subjects, Options: opts, Warnings: data.Warnings,
	})
	if err != nil {
		return fmt.Errorf("%s: %w", describeFiles(files), err)
	}
	writeCSV := csvout.WriteRegression
	if f.subjectEffects {
		if len(result.Effects) == 0 {
			return newUsageError("--subject-effects needs a term that varies within subjects")
		}
		writeCSV = csvout.WriteSubjectEffects
	}
	err = f.figures.writeDocument(func(_ context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewRegressionDocument(run, result), nil
	})
	if err != nil {
		return err
	}
	f.app.printWarnings(result.Warnings...)
	return writeResult(f.app, result, textout.WriteRegression, jsonout.WriteRegression, writeCSV)
}
