package dataset

import (
	"context"
	"errors"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/panel"
)

// AllChannels, as the only channel of ReadPanel, selects every numeric column that has no other role, except times
// and event numbers.
const AllChannels = schema.AllChannels

// Panel is the result of ReadPanel.
type Panel struct {
	Channels   []string
	Cohorts    []PanelCohort // in order of first appearance; exactly one unless SubjectOptions.By is set
	Summary    string        // one line: the subjects, the events, the columns used, and what was left out
	GateCounts []GateCount   // one per subject of each cohort; nil without a gate
	Warnings   []string
}

// A PanelCohort is the subjects of the rows that have the same values in the SubjectOptions.By columns.
type PanelCohort struct {
	Values   []string        // one per By column
	Subjects []panel.Subject // in order of first appearance
}

// A GateCount is the number of one subject's events that satisfy Where, and of those that are also in the gate.
type GateCount struct {
	Subject       string
	CohortValues  []string
	Before, After int
}

// ReadPanel reads files, and the files below directories, as subjects with a value in each of channels per row. A row
// with a missing value is excluded. opts.Value, opts.Timeout and the options of wide tables and histograms must be
// unset.
//
// The events of a regular file of one subject are sampled, and a fit reads the file again, so it must not change until
// then. All other events are kept in memory.
func ReadPanel(ctx context.Context, paths, channels []string, opts SubjectOptions) (*Panel, error) {
	if len(channels) == 0 {
		return nil, errors.New("channels is empty; name the channels, or give AllChannels")
	}
	data, err := opts.readData(ctx, paths, channels)
	if err != nil {
		return nil, err
	}
	result := &Panel{
		Channels:   data.Panel.Channels,
		Summary:    data.Summarize(density.Limits{}, nil),
		GateCounts: exportGateCounts(data),
		Warnings:   data.Warnings,
	}
	for i, cohort := range data.Cohorts {
		result.Cohorts = append(result.Cohorts, PanelCohort{cohort.Values, data.Panel.Subjects[i]})
	}
	return result, nil
}

func exportGateCounts(data *subjects.Data) (counts []GateCount) {
	if data.Gate == nil {
		return nil
	}
	for _, count := range data.Gate.Subjects {
		counts = append(counts, GateCount(count))
	}
	return counts
}
