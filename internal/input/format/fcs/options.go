package fcs

import (
	"fmt"
	"strconv"

	"github.com/dirigo/dirigo/internal/input/option"
)

// The options that errors refer to.
const (
	OptionDataSet       option.Name = "DataSet"
	optionCompensate    option.Name = "Compensate"
	optionUncompensated option.Name = "Uncompensated"
	optionSpillover     option.Name = "Spillover"
	optionStored        option.Name = "StoredValues"
)

// AllDataSets, as Options.DataSet, selects every data set.
const AllDataSets = -1

// Options select a data set and the transformation of its values. The zero value gives scale values, after $PnE and
// $PnG, compensated if the file has a spillover matrix.
type Options struct {
	Compensate    bool   // fail if there is no spillover matrix
	Uncompensated bool   // leave the spillover matrix unapplied
	Spillover     string // a matrix in the syntax of $SPILLOVER, which replaces the file's
	Stored        bool   // no gain, log scale or compensation

	// KeepScaleValues adds each event's uncompensated scale values to its row, for Events.GetScaleValues.
	KeepScaleValues bool

	DataSet       int      // 1-based, or AllDataSets; 0 if unspecified
	OpenedDataSet *DataSet // if set, it is read instead of a path
}

// Validate returns an error for invalid or contradictory options.
func (o *Options) Validate() error {
	const format = "%v and %v are mutually exclusive"
	switch {
	case o.Stored && o.Compensate:
		return option.Errorf(format, optionCompensate, optionStored)
	case o.Stored && o.Spillover != "":
		return option.Errorf(format, optionSpillover, optionStored)
	case o.Uncompensated && o.Compensate:
		return option.Errorf(format, optionCompensate, optionUncompensated)
	case o.Uncompensated && o.Spillover != "":
		return option.Errorf(format, optionSpillover, optionUncompensated)
	case o.DataSet < AllDataSets:
		return option.Errorf("%v is %d; it must be positive, or AllDataSets", OptionDataSet, o.DataSet)
	}
	return nil
}

// SavedOptions are the FCS options that a model stores in its labels.
type SavedOptions struct {
	Compensate         *bool // nil applies a file's matrix if it has one
	Spillover, DataSet string
}

// The label keys, which are part of the saved model format.
const (
	compensateLabel = "--compensate"
	spilloverLabel  = "--spillover"
	dataSetLabel    = "--data-set"
)

// AddToLabels stores the options that are set in a model's labels.
func (o *SavedOptions) AddToLabels(labels map[string]string) {
	if o.Compensate != nil {
		labels[compensateLabel] = strconv.FormatBool(*o.Compensate)
	}
	for key, value := range map[string]string{spilloverLabel: o.Spillover, dataSetLabel: o.DataSet} {
		if value != "" {
			labels[key] = value
		}
	}
}

// ParseSavedOptions returns the options that AddToLabels stored.
func ParseSavedOptions(labels map[string]string) (SavedOptions, error) {
	saved := SavedOptions{Spillover: labels[spilloverLabel], DataSet: labels[dataSetLabel]}
	switch labels[compensateLabel] {
	case "":
	case "true", "false":
		saved.Compensate = new(labels[compensateLabel] == "true")
	default:
		return saved, fmt.Errorf("the model's %s is not true or false", compensateLabel)
	}
	return saved, nil
}
