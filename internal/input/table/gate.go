package table

import (
	"context"
	"fmt"
	"math"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/gating"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// ReadGate returns the gate with the given id or name in a Gating-ML file, or nil if both arguments are empty.
func ReadGate(ctx context.Context, path, population string) (*gating.Gate, error) {
	if path == "" && population != "" {
		return nil, option.Errorf("%v needs %v", option.Population, option.Gates)
	}
	if path == "" {
		return nil, nil
	}
	f, err := OpenFile(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // opened read-only
	file, err := gating.Parse(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	if population == "" {
		var ids []string
		for _, gate := range file.ListGates() {
			ids = append(ids, gate.ID)
		}
		return nil, raw.NewAmbiguousInputError(option.Population, ids,
			"%s: which gate is meant? Add %v with one of %s", f.Name, option.Population, raw.FormatList(ids))
	}
	gate, err := file.SelectGate(population)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return gate, nil
}

// SetGate binds a gate, which may be nil, to the table's columns for IsInGate. Call it before SelectColumns. An FCS
// file must have been opened with fcs.Options.KeepScaleValues.
func (t *Table) SetGate(gate *gating.Gate) (err error) {
	if gate == nil {
		return nil
	}
	if t.MeasureName != "" {
		return option.Errorf("%s holds histograms, and %v needs a row per event", t.Name, option.Gates)
	}
	var spillover *gating.Spillover
	events, isFCS := t.Source.(*fcs.Events)
	if isFCS && gate.UsesFileCompensation() {
		channels, matrix, err := events.GetSpillover()
		if err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		if channels != nil {
			spillover = &gating.Spillover{Channels: channels, Matrix: matrix}
		}
	}
	t.gate, err = gate.Bind(t.Header, t.Aliases, spillover)
	if err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	t.gateColumns, t.gateEvent = t.gate.ListChannels(), make([]float64, len(t.Header))
	return nil
}

// IsInGate reports whether the current row is in the gate, and true if there is none. A missing cell is an undefined
// coordinate.
func (t *Table) IsInGate() (bool, error) {
	if t.gate == nil {
		return true, nil
	}
	events, isFCS := t.Source.(*fcs.Events)
	if isFCS {
		return t.gate.ContainsEvent(events.GetScaleValues(&t.Current)), nil
	}
	for _, column := range t.gateColumns {
		x, missing, err := t.ParseNumber(column)
		if err != nil {
			return false, err
		}
		if missing != "" {
			x = math.NaN()
		}
		t.gateEvent[column] = x
	}
	return t.gate.ContainsEvent(t.gateEvent), nil
}
