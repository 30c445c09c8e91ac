package cli

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/panel"
	"github.com/dirigo/dirigo/screen"
)

// isPanelModel reports whether path is a saved panel. For any other file, loadModel reports the errors. A pipe is not
// examined, since it can be read only once.
func isPanelModel(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // opened read-only
	kind, err := panel.ReadKind(file)
	return err == nil && kind == panel.PanelKind
}

func loadPanels(path string) ([]*panel.Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // opened read-only
	models, err := panel.Load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return models, nil
}

// selectPanels returns the model of each group, by the rule of modelFile.findModel.
func selectPanels(path string, models []*panel.Model, groups []panel.Group) ([]*panel.Model, error) {
	labeled := modelFile{path: path}
	for _, model := range models {
		labeled.models = append(labeled.models, &screen.Model{Labels: model.Labels})
	}
	selected := make([]*panel.Model, len(groups))
	for i, group := range groups {
		match, err := labeled.findModel(group.Name)
		if err != nil {
			return nil, err
		}
		selected[i] = models[slices.Index(labeled.models, match)]
	}
	return selected, nil
}

func (f *scoreFlags) scorePanel(cmd *cobra.Command, modelPath string, files []string) error {
	models, err := loadPanels(modelPath)
	if err != nil {
		return err
	}
	labels, channels := models[0].Labels, models[0].GetChannels()
	f.by = cmp.Or(f.by, labels[labelBy])
	if err := f.validatePanelFlags(cmd); err != nil {
		return err
	}
	values := f.input.values
	if values != nil && !slices.Equal(values, []string{schema.AllChannels}) &&
		!slices.Equal(slices.Sorted(slices.Values(values)), slices.Sorted(slices.Values(channels))) {
		return newUsageError("%s has the channels %s; leave out --value", modelPath, strings.Join(channels, ", "))
	}
	if err := restoreInputFlags(cmd, labels); err != nil {
		return fmt.Errorf("%s: %w", modelPath, err)
	}
	var modelOptions dpmix.Options
	if err := json.Unmarshal([]byte(cmp.Or(labels[labelLimits], "{}")), &modelOptions.Limits); err != nil {
		return fmt.Errorf("%s: the model's limits are not valid: %w", modelPath, err)
	}
	f.input.values, f.input.layout.Channels = nil, channels
	f.input.layout.LikelySubject = labels[labelSubject]
	controls, err := parseReference(f.controls)
	if err != nil {
		return err
	}
	attributes := f.listAttributes(controls, models[0].GetCovariates()...)
	data, dataset, err := f.input.readPanel(cmd.Context(), files, &modelOptions, f.by, attributes...)
	if err != nil {
		return err
	}
	models, err = selectPanels(modelPath, models, dataset.Groups)
	if err != nil {
		return err
	}
	opts := panel.ScoreOptions{RunOptions: f.runOptions, VerdictOptions: f.verdictOptions, Design: f.design}
	opts.Controls, err = controls.newControlPredicate(data)
	if err != nil {
		return err
	}
	defer reduceGCTarget(dataset)()
	updateProgress, finishProgress := f.app.startStageProgress()
	opts.Progress = updateProgress
	result, err := analysis.ScorePanels(cmd.Context(), dataset, models, opts)
	finishProgress()
	if err != nil {
		return fmt.Errorf("%s: %w", modelPath, err)
	}
	if f.failOnUnusual && result.Panels[0].Settings.NoVerdicts {
		return fmt.Errorf(
			"%s was fitted with --no-verdicts, and --fail-on-unusual needs verdicts; fit it again",
			modelPath,
		)
	}
	return f.writePanelOutputs(result)
}

func (f *simulateFlags) simulatePanel(cmd *cobra.Command, modelPath string) error {
	if err := checkPanelFlags(cmd, "alpha0"); err != nil {
		return err
	}
	models, err := loadPanels(modelPath)
	if err != nil {
		return err
	}
	record, by := append([]string{"subject"}, models[0].GetChannels()...), models[0].Labels[labelBy]
	if by != "" {
		record = append(record, by)
	}
	for i, name := range record {
		record[i] = tabular.EscapeCSVCell(name)
	}
	writer := csv.NewWriter(f.app.stdout)
	if err := writer.Write(record); err != nil {
		return err
	}
	for i, model := range models {
		if !slices.Equal(model.GetChannels(), models[0].GetChannels()) {
			return fmt.Errorf("%s holds panels with different channels, which cannot share a table", modelPath)
		}
		if by != "" {
			record[len(record)-1] = tabular.EscapeCSVCell(model.Labels[labelGroup])
		}
		opts := panel.SimulateOptions{
			SubjectCount: f.subjectCount,
			EventCount:   f.valueCount,
			Seed:         f.app.seed + uint64(i),
		}
		err := model.Simulate(cmd.Context(), opts, func(subject int, event []float64) error {
			record[0] = "simulated-" + strconv.Itoa(subject+1)
			for c, value := range event {
				record[1+c] = strconv.FormatFloat(value, 'g', 10, 64)
			}
			return writer.Write(record)
		})
		if err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}
