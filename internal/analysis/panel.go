package analysis

import (
	"context"
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/panel"
	"github.com/dirigo/dirigo/screen"
)

// GateCounts are the numbers of events before and after a gate.
type GateCounts struct {
	Population string
	Subjects   []GateCount
}

// A GateCount is one subject's numbers of events. Group is empty unless the subjects are divided into groups.
type GateCount struct {
	Subject, Group string
	Before, After  int
}

// A PanelDataset is subjects with several channels, partitioned into groups that are analyzed separately.
type PanelDataset struct {
	Channels []string
	By       string // the column that defines the groups; empty if there is one group
	Groups   []panel.Group
	Warnings []string
}

// PanelResult is the result of [FitPanels] or [ScorePanels].
type PanelResult struct {
	By       string // the column that defines the groups; empty if there is one panel
	Panels   []PanelFit
	Warnings []string
}

// A PanelFit is the result for one value of PanelResult.By.
type PanelFit struct {
	Group string
	*panel.Result
}

// FitPanels fits each group, and adjusts the p-values across the groups.
func FitPanels(ctx context.Context, data PanelDataset, opts panel.Options) (PanelResult, error) {
	return data.analyzeGroups(func(i int) (*panel.Result, error) {
		return panel.Fit(ctx, data.Channels, data.Groups[i].Subjects, opts)
	})
}

// ScorePanels scores each group against the model at its index, and adjusts the p-values across the groups.
func ScorePanels(
	ctx context.Context,
	data PanelDataset,
	models []*panel.Model,
	opts panel.ScoreOptions,
) (PanelResult, error) {
	return data.analyzeGroups(func(i int) (*panel.Result, error) {
		return models[i].Score(ctx, data.Groups[i].Subjects, opts)
	})
}

func (d PanelDataset) analyzeGroups(analyzeGroup func(index int) (*panel.Result, error)) (PanelResult, error) {
	result := PanelResult{By: d.By, Warnings: slices.Clone(d.Warnings)}
	var fits []*panel.Result
	for i, group := range d.Groups {
		prefix := FormatGroupPrefix(d.By, group.Name)
		fit, err := analyzeGroup(i)
		if err != nil {
			return PanelResult{}, fmt.Errorf("%s%w", prefix, err)
		}
		fits, result.Panels = append(fits, fit), append(result.Panels, PanelFit{group.Name, fit})
		for _, warning := range fit.Warnings {
			result.Warnings = append(result.Warnings, prefix+warning)
		}
	}
	if len(fits) > 1 {
		panel.Adjust(fits...)
	}
	return result, nil
}

// GetChannelFits returns the one-channel results, with each channel as a group.
func (fit PanelFit) GetChannelFits() DensityResult {
	result := DensityResult{By: "channel"}
	for c, channel := range fit.Channels {
		result.Fits = append(result.Fits, DensityFit{Group: channel, Result: fit.Fits[c]})
	}
	return result
}

// GetVerdicts returns the panel's verdicts in the form of a one-channel fit with no densities or quantiles.
func (fit PanelFit) GetVerdicts() DensityFit {
	verdicts := &screen.Result{Settings: fit.Settings, Subjects: make([]screen.Subject, len(fit.Subjects))}
	verdicts.Settings.NoDensities, verdicts.Diagnostics.Converged = true, true
	for i, s := range fit.Subjects {
		subject := &verdicts.Subjects[i]
		subject.Name, subject.N, subject.Reference = s.Name, float64(s.Events.GetCount()), s.Reference
		subject.Finding = screen.Finding{PValue: s.PValue, QValue: s.QValue, Verdict: s.Verdict, Reason: s.Reason}
	}
	return DensityFit{Group: fit.Group, Result: verdicts}
}

// CountIncompleteEvents returns the number of a subject's events that were excluded for a missing value.
func CountIncompleteEvents(subject panel.Subject) (total int) {
	for _, count := range subject.Events.GetMissing() {
		total += count
	}
	return total
}

// ComparePanels compares the two groups of data in alphabetical order. It excludes a group with an empty name. The
// result's warnings include those of data.
func ComparePanels(ctx context.Context, data PanelDataset, opts panel.CompareOptions) (*panel.Comparison, error) {
	names, groups := make([]screen.Group, len(data.Groups)), map[string]panel.Group{}
	for i, group := range data.Groups {
		names[i].Name, groups[group.Name] = group.Name, group
	}
	first, second, err := selectGroupPair(data.By, names)
	if err != nil {
		return nil, err
	}
	comparison, err := panel.Compare(ctx, data.Channels, groups[first.Name], groups[second.Name], opts)
	if err != nil {
		return nil, err
	}
	comparison.Warnings = slices.Concat(data.Warnings, comparison.Warnings)
	if len(data.Groups) > 2 {
		comparison.Warnings = append(comparison.Warnings, fmt.Sprintf("rows with an empty %s were left out", data.By))
	}
	return comparison, nil
}

// GetChannelComparisons returns a panel's one-channel comparisons, with each channel as a stratum.
func GetChannelComparisons(comparison *panel.Comparison) ComparisonResult {
	result := ComparisonResult{By: "channel"}
	for c, channel := range comparison.Channels {
		result.Fits = append(result.Fits, Comparison{channel, comparison.Marginals[c]})
	}
	return result
}
