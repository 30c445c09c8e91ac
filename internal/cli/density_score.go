package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/screen"
)

type scoreFlags struct {
	screenFlags
	versusPaths []string
	controls    []string
}

func (a *app) newScoreCommand() *cobra.Command {
	f := &scoreFlags{app: a}
	cmd := &cobra.Command{
		Use:   "score MODEL FILE...",
		Short: "Judge new subjects against a saved reference",
		Long: formatLongHelp("dirigo density score healthy.dirigo today.csv --subject tube --value volume",
			"Judges new subjects against a model that density fit --save wrote, without a refit.\n"+
				"The scale, the limits, the level, the direction and the minimums come from the model.\n"+
				"A subject's p_value does not depend on who else is scored."),
		Args: cobra.MinimumNArgs(2),
		RunE: f.runScore,
	}
	f.registerFlags(cmd)
	cmd.Flags().
		StringArrayVar(&f.versusPaths, "versus", nil, "another saved `MODEL`; say which each subject resembles most; repeatable")
	cmd.Flags().StringArrayVar(&f.controls, "reference", nil,
		"subjects with `COL=VALUE` are control samples, which anchor a new batch of --adjust; repeatable")
	cmd.SetUsageFunc(writeGroupedUsage)
	return cmd
}

// A modelFile holds the fitted models of one saved file.
type modelFile struct {
	path   string
	models []*screen.Model
}

func loadModel(path string) (modelFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return modelFile{}, err
	}
	defer func() { _ = file.Close() }() // a read-only file loses no data on close
	fits, err := screen.Load(file)
	if err != nil {
		return modelFile{}, fmt.Errorf("%s: %w", path, err)
	}
	return modelFile{path, fits}, nil
}

// findModel returns the model of a group. A file with one model that was fitted without --by matches every group.
func (m modelFile) findModel(group string) (*screen.Model, error) {
	var groups []string
	for _, fit := range m.models {
		groups = append(groups, fit.Labels[labelGroup])
	}
	index := slices.Index(groups, group)
	if index < 0 {
		index = slices.IndexFunc(groups, func(name string) bool { return strings.EqualFold(name, group) })
	}
	if index >= 0 || len(m.models) == 1 && (m.models[0].Labels[labelBy] == "" || group == "") {
		return m.models[max(index, 0)], nil
	}
	return nil, fmt.Errorf("%s has no fit for %s %q; it has %q", m.path, m.models[0].Labels[labelBy], group, groups)
}

func (f *scoreFlags) runScore(cmd *cobra.Command, args []string) error {
	if err := f.validateFlags(cmd); err != nil {
		return err
	}
	if err := f.figures.validateFlags(slices.Concat(args, f.versusPaths), f.drawsPath); err != nil {
		return err
	}
	paths := append([]string{args[0]}, f.versusPaths...)
	files := args[1:]
	modelFiles := make([]modelFile, len(paths))
	for i, path := range paths {
		var err error
		modelFiles[i], err = loadModel(path)
		if err != nil && i == 0 && isPanelModel(path) {
			return f.scorePanel(cmd, path, files)
		}
		if err != nil {
			return err
		}
	}
	primaryModel := modelFiles[0].models[0]
	f.by = cmp.Or(f.by, primaryModel.Labels[labelBy])
	f.input.deadline = primaryModel.Limits().CensorAbove
	if err := restoreInputFlags(cmd, primaryModel.Labels); err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	f.input.limits = primaryModel.Limits()
	f.input.layout.Unit = primaryModel.Labels[labelUnit]
	f.input.layout.LikelyValue = primaryModel.Labels[labelValue]
	f.input.layout.LikelySubject = primaryModel.Labels[labelSubject]
	controls, err := parseReference(f.controls)
	if err != nil {
		return err
	}
	attributes := f.figures.addGroupColumn(f.listAttributes(controls, primaryModel.GetCovariates()...)...)
	data, err := f.input.readSubjects(cmd.Context(), files, f.getSplitColumns(), attributes...)
	if err != nil {
		return err
	}
	if err := prepareModelOptions(&dpmix.Options{Limits: primaryModel.Limits()}, data, files); err != nil {
		return err
	}
	request := analysis.ScoreRequest{Dataset: f.newDataset(data), ModelNames: paths,
		Options: screen.ScoreOptions{RunOptions: f.runOptions, VerdictOptions: f.verdictOptions, Design: f.design}}
	request.Options.Controls, err = controls.newControlPredicate(data)
	if err != nil {
		return err
	}
	fittedValue := primaryModel.Labels[labelValue]
	if fittedValue != "" && !strings.EqualFold(fittedValue, data.Value) {
		request.Warnings = append(
			request.Warnings,
			fmt.Sprintf("the model was fitted to %q, and these values are %q", fittedValue, data.Value),
		)
	}
	for _, cohort := range request.Groups {
		models := make([]*screen.Model, len(modelFiles))
		for i, file := range modelFiles {
			models[i], err = file.findModel(cohort.Name)
			if err != nil {
				return err
			}
		}
		if f.drawsPath != "" && models[0].Mixture() == nil {
			return fmt.Errorf(
				"%s was fitted with --no-densities, so it has no draws for --draws; fit it again",
				args[0],
			)
		}
		request.Models = append(request.Models, models)
	}
	updateProgress, finishProgress := f.app.startStageProgress()
	request.Options.Progress = updateProgress
	result, err := analysis.ScoreDensities(cmd.Context(), request)
	finishProgress()
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	for _, fit := range result.Fits {
		if f.failOnUnusual && fit.Settings.NoVerdicts {
			return fmt.Errorf(
				"%s was fitted with --no-verdicts, and --fail-on-unusual needs verdicts; fit it again",
				args[0],
			)
		}
	}
	return f.writeOutputs(result)
}
