package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/internal/input/table"
)

// None, as a column name in SubjectOptions.Subject or SubjectOptions.Count, states that there is no such column.
// In Ignore, it states that every column of a wide table is data; in Missing, that no other number is a code.
const None = schema.None

// BinWidthFromGaps, as SubjectOptions.BinWidth, extends each bin to the next.
const BinWidthFromGaps = schema.WidthFromGaps

// SubjectOptions control ReadSubjects. They correspond to the input flags of dirigo density fit.
type SubjectOptions struct {
	TableOptions

	Subject []string // the columns or labels that identify a subject; None makes each file one subject
	Value   string   // the column, FCS channel or Prometheus histogram that holds the values
	// Time names a column of ISO 8601 or Unix times. Its windows of length Every, such as "1h", are the subjects, or
	// divide each Subject. For a column of elapsed times, Every is a number in its units.
	Time, Every string

	Wide          bool     // each numeric column is a subject
	RowPerSubject bool     // each row is a subject
	Ignore        []string // columns to exclude from inference
	By            []string // columns whose values partition the rows into cohorts
	Attributes    []string // columns to copy to each subject's Attributes
	// Covariates are the columns of a regression, from screen.RegressOptions.ListColumns. They become attributes, a
	// subject has a sample for each combination of their values, and a histogram of shares needs no N.
	Covariates []string

	// The columns of a histogram's bins: both edges, either edge, the centers, or labels such as "10-20".
	Lower, Upper, Center, Bin string

	BinWidth   float64 // for bins given by one edge or their centers; 0 infers it
	OpenEnds   bool    // the first and the last of those bins are unbounded
	Count      string  // the column of counts or heights
	Cumulative bool    // each count includes those of the bins below it
	Heights    string  // "counts", "shares" or "density"
	N          string  // the number of values behind each histogram's heights, or a column that holds it

	Timeout     []string // codes for no response by CensorAbove
	CensorAbove *float64 // the deadline for Timeout; set it in the fit's limits too

	Samples    string // the path of a sample sheet, with one row per subject; other options may name its columns
	SamplesKey string // the sample sheet's column of subject names

	// An FCS file's spillover matrix is applied if it has one.
	Compensate    bool   // fail if an FCS file has no spillover matrix
	Uncompensated bool   // leave the matrix unapplied
	Spillover     string // the path of a matrix to apply instead
	DataSet       int    // an FCS file's 1-based data set, or AllDataSets
	StoredValues  bool   // return an FCS file's values as stored, with no gain or log scale

	Gates      string // the path of a Gating-ML 2.0 file
	Population string // the id or name of the gate in it whose events are kept

	Window     time.Duration // the range of the rate() that produced a Prometheus result
	MetricType string        // of a Prometheus range result: "counter", "increase" or "gauge"
}

// Subjects is the result of ReadSubjects.
type Subjects struct {
	Cohorts   []Cohort // in order of first appearance; exactly one unless SubjectOptions.By is set
	ValueName string   // the name of the measured quantity
	Unit      string   // the unit of the values, if their cells state it, as in "790 ms"
	Summary   string   // one line: the subjects, the values, the columns used, and what was left out

	// Limits holds the truncation that the instrument declares, if any. Pass it to the fit.
	Limits     density.Limits
	GateCounts []GateCount // one per subject of each cohort; nil without a gate
	Warnings   []string
}

// A Cohort is the subjects of the rows that have the same values in the SubjectOptions.By columns.
type Cohort struct {
	Values   []string          // one per By column
	Subjects []density.Subject // in order of first appearance
}

// ReadSubjects reads files, and the files below directories, as subjects. Rows are streamed, so memory use grows
// with the number of subjects and not of rows. A value that looks like a missing-value code, such as -1 among
// reaction times, is an error, unless Missing lists it or None.
func ReadSubjects(ctx context.Context, paths []string, opts SubjectOptions) (*Subjects, error) {
	data, err := opts.readData(ctx, paths, nil)
	if err != nil {
		return nil, err
	}
	result := &Subjects{
		ValueName:  data.Value,
		Unit:       data.Unit,
		Warnings:   data.Warnings,
		GateCounts: exportGateCounts(data),
	}
	data.SetDefaultTruncation(&result.Limits)
	result.Summary = data.Summarize(result.Limits, nil)
	for _, cohort := range data.Cohorts {
		result.Cohorts = append(result.Cohorts, Cohort(cohort))
	}
	return result, nil
}

// readData reads one value column, or a panel if channels is not nil.
func (o *SubjectOptions) readData(ctx context.Context, paths, channels []string) (*subjects.Data, error) {
	if err := o.validateOptions(len(paths)); err != nil {
		return nil, err
	}
	tableOptions, err := o.buildTableOptions()
	if err != nil {
		return nil, err
	}
	if err := o.applyFormatOptions(ctx, &tableOptions); err != nil {
		return nil, err
	}
	tableOptions.Metrics.Window = o.Window
	layout := o.buildLayout()
	layout.Channels = channels
	layout.Gate, err = table.ReadGate(ctx, o.Gates, o.Population)
	if err != nil {
		return nil, exportAmbiguity(err)
	}
	data, err := subjects.ReadSubjects(ctx, paths, tableOptions, layout)
	if err != nil {
		return nil, exportAmbiguity(err)
	}
	if err := data.CheckMissingCodes(density.Auto, density.Limits{CensorAbove: o.CensorAbove}, nil); err != nil {
		return nil, &AmbiguousInputError{Option: "Missing", Message: err.Error()}
	}
	return data, nil
}

// validateOptions checks the options that the layout does not.
func (o *SubjectOptions) validateOptions(pathCount int) error {
	switch {
	case pathCount == 0:
		return errors.New("paths is empty; give at least one file or directory")
	case o.Window < 0:
		return fmt.Errorf("option Window is %v; it must be positive", o.Window)
	case o.BinWidth < 0 && o.BinWidth != BinWidthFromGaps, math.IsNaN(o.BinWidth), math.IsInf(o.BinWidth, 0):
		return fmt.Errorf("option BinWidth is %g; it must be positive and finite, or BinWidthFromGaps", o.BinWidth)
	}
	return nil
}

func (o *SubjectOptions) buildLayout() schema.Layout {
	return schema.Layout{
		Time:          o.Time,
		Every:         o.Every,
		Subject:       o.Subject,
		Value:         o.Value,
		Wide:          o.Wide,
		RowPerSubject: o.RowPerSubject,
		Ignore:        o.Ignore,
		By:            o.By,
		Attributes:    o.Attributes,
		Covariates:    o.Covariates,
		Lower:         o.Lower,
		Upper:         o.Upper,
		Center:        o.Center,
		Bin:           o.Bin,
		BinWidth:      o.BinWidth,
		OpenEnds:      o.OpenEnds,
		Count:         o.Count,
		Cumulative:    o.Cumulative,
		Heights:       schema.Heights(o.Heights),
		N:             o.N,
		Timeout:       o.Timeout,
		CensorAbove:   o.CensorAbove,
		Samples:       o.Samples,
		SamplesKey:    o.SamplesKey,
	}
}
