package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/atomicfile"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/screen"
)

type densityFitFlags struct {
	screenFlags
	model      modelFlags
	references []string
	modelPath  string
	distances  distancesFlag
}

func (a *app) newDensityFitCommand() *cobra.Command {
	f := &densityFitFlags{app: a}
	cmd := &cobra.Command{
		Use:   "fit FILE...",
		Short: "Fit each subject's density, and say which subjects are unusual",
		Long: formatLongHelp("dirigo density fit times.csv --subject subject --value rt_ms --reference group=control",
			"Estimates each subject's density and the common one, and says who is unusual and how.\n"+
				"With --reference, those subjects are fitted and the others are scored against them.\n"+
				"Without it, each subject is judged against the rest."),
		Args: cobra.MinimumNArgs(1),
		RunE: f.runFit,
	}
	f.registerFlags(cmd)
	f.model.registerFlags(cmd)
	cmd.Flags().
		StringArrayVar(&f.references, "reference", nil, "fit the subjects with `COL=VALUE` or COL!=VALUE, and score the others; repeatable")
	cmd.Flags().StringVar(&f.modelPath, "save", "", "write the model to `FILE`, for density score")
	f.distances.registerFlag(cmd)
	cmd.SetUsageFunc(writeGroupedUsage)
	return cmd
}

// The labels with which a model is saved.
const (
	labelValue   = "value"
	labelSubject = "subject"
	labelBy      = "by"
	labelGroup   = "group"
	labelUnit    = "value_unit"
)

func (f *densityFitFlags) runFit(cmd *cobra.Command, files []string) error {
	if err := f.validateFlags(cmd); err != nil {
		return err
	}
	model, err := f.model.buildOptions(cmd)
	if err != nil {
		return err
	}
	opts := screen.Options{Options: model, VerdictOptions: f.verdictOptions, Design: f.design}
	opts.RunOptions = f.runOptions
	opts.NoCurves = opts.NoCurves && f.distances == ""
	f.input.deadline = model.Limits.CensorAbove
	f.input.limits = model.Limits
	reference, err := parseReference(f.references)
	if err != nil {
		return err
	}
	if err := f.figures.validateFlags(files, f.drawsPath, f.modelPath, string(f.distances)); err != nil {
		return err
	}
	if f.input.isPanel() {
		return f.fitPanel(cmd, files, opts, reference)
	}
	data, err := f.input.readSubjects(
		cmd.Context(),
		files,
		f.getSplitColumns(),
		f.figures.addGroupColumn(f.listAttributes(reference)...)...)
	if err != nil {
		return err
	}
	if err := prepareModelOptions(&opts.Options, data, files); err != nil {
		return err
	}
	data.Warnings = append(data.Warnings, f.findSplitUnits(data)...)
	dataset := f.newDataset(data)
	if err := f.distances.checkSubjectCount(dataset); err != nil {
		return err
	}
	for _, group := range dataset.Groups {
		opts.Reference, err = reference.newPredicate(group.Subjects)
		if err != nil {
			return fmt.Errorf("%s%w", analysis.FormatGroupPrefix(f.by, group.Name), err)
		}
		dataset.Warnings = append(dataset.Warnings, reference.findCaseMismatches(group.Subjects)...)
	}
	updateProgress, finishProgress := f.app.startStageProgress()
	opts.Progress = updateProgress
	result, err := analysis.FitDensities(cmd.Context(), dataset, opts)
	finishProgress()
	if err != nil {
		return fmt.Errorf("%s: %w", describeFiles(files), err)
	}
	f.app.printCovariates(result.Fits[0].Model.GetCovariates())
	var models []*screen.Model
	for _, fit := range result.Fits {
		fit.Model.Labels = map[string]string{labelValue: data.Value, labelSubject: data.Subject}
		if data.Unit != "" {
			fit.Model.Labels[labelUnit] = data.Unit
		}
		saveInputFlags(cmd, fit.Model.Labels)
		if f.by != "" {
			fit.Model.Labels[labelBy] = f.by
			fit.Model.Labels[labelGroup] = fit.Group
		}
		models = append(models, fit.Model)
	}
	if f.modelPath != "" {
		isConverged := !slices.ContainsFunc(
			models,
			func(m *screen.Model) bool { return m.Mixture() != nil && !m.Mixture().Converged },
		)
		if shouldSaveModel(cmd, isConverged, &result.Warnings) {
			err := atomicfile.WriteFile(f.modelPath, func(w io.Writer) error { return screen.Save(w, models...) })
			if err != nil {
				return err
			}
		}
	}
	if err := f.distances.writeMatrices(cmd.Context(), result); err != nil {
		return err
	}
	return f.writeOutputs(result)
}

func describeFiles(files []string) string { return subjects.DescribeFiles(files[0], len(files)) }

// shouldSaveModel reports whether to write a model, and adds a warning if it has not converged. A run that
// was cut short by --max-iterations can be repeated with more, so it replaces no earlier model. One that
// used the default budget is saved, since its verdicts do not depend on the sampler.
func shouldSaveModel(cmd *cobra.Command, isConverged bool, warnings *[]string) bool {
	switch {
	case isConverged:
	case cmd.Flags().Changed("max-iterations"):
		*warnings = append(*warnings, "the model was not saved, because it has not converged")
		return false
	default:
		*warnings = append(
			*warnings,
			"the saved model has not converged; its verdicts hold, so score with --no-densities",
		)
	}
	return true
}
