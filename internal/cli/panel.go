package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/atomicfile"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/textout"
	"github.com/dirigo/dirigo/panel"
)

// labelLimits is the label of a saved panel that holds its limits as JSON. Values beyond them are not missing-value codes.
const labelLimits = "limits"

// readPanel reads a panel with one group per value of the column by, or one group if by is empty.
func (f *subjectFlags) readPanel(
	ctx context.Context,
	files []string,
	model *dpmix.Options,
	by string,
	keep ...string,
) (*subjects.Data, analysis.PanelDataset, error) {
	var splitColumns []string
	if by != "" {
		splitColumns = []string{by}
	}
	data, err := f.readData(ctx, files, splitColumns, keep...)
	if err == nil {
		err = prepareModelOptions(model, data, files)
	}
	if err != nil {
		return nil, analysis.PanelDataset{}, err
	}
	dataset := analysis.PanelDataset{Channels: data.Panel.Channels, By: by, Warnings: data.Warnings}
	for i, cohort := range data.Cohorts {
		group := panel.Group{Subjects: data.Panel.Subjects[i]}
		if by != "" {
			group.Name = cohort.Values[0]
		}
		dataset.Groups = append(dataset.Groups, group)
	}
	return data, dataset, nil
}

// reduceGCTarget keeps the peak memory of a large panel near the size of its samples, and not twice it. Collections
// are cheap, since samples contain no pointers. It returns a function that restores the target.
func reduceGCTarget(dataset analysis.PanelDataset) (restore func()) {
	const minValueCount, percent = 20_000_000, 25
	valueCount := 0
	for _, group := range dataset.Groups {
		for _, s := range group.Subjects {
			valueCount += s.Events.GetCount() * len(dataset.Channels)
		}
	}
	if valueCount < minValueCount {
		return func() {}
	}
	previous := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(previous) }
}

func (f *screenFlags) validatePanelFlags(cmd *cobra.Command) error {
	if f.by != "" && f.figures.isRequested() {
		return newUsageError(
			"the figures show one panel, and %s divides the subjects; select one group with --where",
			f.by,
		)
	}
	return checkPanelFlags(cmd)
}

func (f *densityFitFlags) fitPanel(
	cmd *cobra.Command,
	files []string,
	opts panel.Options,
	reference referenceRule,
) error {
	if err := f.validatePanelFlags(cmd); err != nil {
		return err
	}
	data, dataset, err := f.input.readPanel(
		cmd.Context(),
		files,
		&opts.Options,
		f.by,
		f.listAttributes(reference)...)
	if err != nil {
		return err
	}
	dataset.Warnings = append(dataset.Warnings, f.findSplitUnits(data)...)
	for i, cohort := range data.Cohorts {
		opts.Reference, err = reference.newPredicate(cohort.Subjects)
		if err != nil {
			return fmt.Errorf("%s%w", analysis.FormatGroupPrefix(f.by, dataset.Groups[i].Name), err)
		}
		dataset.Warnings = append(dataset.Warnings, reference.findCaseMismatches(cohort.Subjects)...)
	}
	defer reduceGCTarget(dataset)()
	updateProgress, finishProgress := f.app.startStageProgress()
	opts.Progress = updateProgress
	result, err := analysis.FitPanels(cmd.Context(), dataset, opts)
	finishProgress()
	if err != nil {
		return fmt.Errorf("%s: %w", describeFiles(files), err)
	}
	f.app.printCovariates(result.Panels[0].Model.GetCovariates())
	if f.modelPath != "" && shouldSaveModel(cmd, checkPanelConvergence(result) == nil, &result.Warnings) {
		if err := f.savePanels(cmd, result, data.Subject, opts.Limits); err != nil {
			return err
		}
	}
	return f.writePanelOutputs(result)
}

func (f *densityFitFlags) savePanels(
	cmd *cobra.Command,
	result analysis.PanelResult,
	subjectColumn string,
	limits density.Limits,
) error {
	encodedLimits, err := json.Marshal(limits)
	if err != nil {
		return err
	}
	var models []*panel.Model
	for _, fit := range result.Panels {
		labels := map[string]string{labelSubject: subjectColumn, labelLimits: string(encodedLimits)}
		saveInputFlags(cmd, labels)
		if f.by != "" {
			labels[labelBy], labels[labelGroup] = f.by, fit.Group
		}
		fit.Model.Labels = labels
		models = append(models, fit.Model)
	}
	return atomicfile.WriteFile(f.modelPath, func(w io.Writer) error { return panel.Save(w, models...) })
}

// checkPanelConvergence returns the exit error of the first channel whose sampler has not converged.
func checkPanelConvergence(result analysis.PanelResult) error {
	for _, fit := range result.Panels {
		for c, channelFit := range fit.Fits {
			if !channelFit.Diagnostics.Converged {
				return newExitError(
					statusNotConverged,
					"%s%s: not converged: %s; raise --max-iterations, or use --no-densities",
					analysis.FormatGroupPrefix(result.By, fit.Group),
					fit.Channels[c],
					channelFit.Diagnostics.Shortfall,
				)
			}
		}
	}
	return nil
}

// writePanelOutputs writes every output, and returns a non-zero exit status as an error.
func (f *screenFlags) writePanelOutputs(result analysis.PanelResult) error {
	f.app.printWarnings(result.Warnings...)
	if err := f.figures.writePanel(result); err != nil {
		return err
	}
	if err := writeGatedResult(
		&f.input,
		result,
		textout.WritePanels,
		jsonout.WritePanels,
		csvout.WritePanels,
	); err != nil {
		return err
	}
	if f.failOnUnusual { // the verdicts hold whether or not the samplers have converged
		verdicts := analysis.DensityResult{By: result.By}
		for _, fit := range result.Panels {
			verdicts.Fits = append(verdicts.Fits, fit.GetVerdicts())
		}
		if err := checkFailOnUnusual(verdicts); err != nil {
			return err
		}
	}
	return checkPanelConvergence(result)
}

func (f *compareFlags) comparePanel(cmd *cobra.Command, files []string, opts panel.CompareOptions) error {
	if err := checkPanelFlags(cmd, "by", "direction", "min-effect", "adjust", "unit"); err != nil {
		return err
	}
	_, dataset, err := f.input.readPanel(cmd.Context(), files, &opts.Options, f.group)
	if err != nil {
		return err
	}
	opts.NoDistances = opts.NoDistances || !f.app.json // the text and the report have no distances
	defer reduceGCTarget(dataset)()
	updateProgress, finishProgress := f.app.startStageProgress()
	opts.Progress = updateProgress
	result, err := analysis.ComparePanels(cmd.Context(), dataset, opts)
	finishProgress()
	if err != nil {
		return fmt.Errorf("%s: %w", describeFiles(files), f.addFlagHint(err))
	}
	f.app.printWarnings(result.Warnings...)
	if err := f.figures.writePanelComparison(result); err != nil {
		return err
	}
	err = writeGatedResult(
		&f.input,
		result,
		textout.WritePanelComparison,
		jsonout.WritePanelComparison,
		csvout.WritePanelComparison,
	)
	if err != nil {
		return err
	}
	for c, marginal := range result.Marginals {
		if !marginal.Diagnostics.Converged {
			return newExitError(
				statusNotConverged,
				"%s: the p-values stand, but the fits behind the distances have not "+
					"converged: %s; raise --max-iterations, or use --no-distances",
				result.Channels[c],
				marginal.Diagnostics.Shortfall,
			)
		}
	}
	return nil
}
