package fcs

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// setScaledChannels makes Next compute the scale values of requested, and of the compensation terms of the selected
// channels, once per event.
func (s *Events) setScaledChannels(requested []int) {
	channels := slices.Clone(requested)
	for _, i := range s.selectedChannels {
		for _, term := range s.channels[i].terms {
			channels = append(channels, term.channel)
		}
	}
	slices.Sort(channels)
	s.scaledChannels = slices.Compact(channels)
}

// prepareRow sizes a row, and returns the storage for its scale values. With Options.KeepScaleValues they follow the
// row's numbers, so that a copy of the row retains them.
func (s *Events) prepareRow(r *raw.Row) []float64 {
	numberCount := len(s.channels)
	if s.opts.KeepScaleValues {
		numberCount *= 2
	}
	if len(r.Numbers) != numberCount {
		r.Cells = make([][]byte, len(s.channels))
		r.Numbers = make([]float64, numberCount)
	}
	if s.opts.KeepScaleValues {
		return s.GetScaleValues(r)
	}
	return s.scaleValues
}

// GetScaleValues returns an event's uncompensated scale values, by channel. It requires Options.KeepScaleValues.
func (s *Events) GetScaleValues(event *raw.Row) []float64 { return event.Numbers[len(s.channels):] }

// GetSpillover returns Options.Spillover, or else the data set's own matrix, whether or not it is applied. channels
// holds the channel index of each row and column. It is nil if there is no matrix, or the matrix names no channel.
func (s *Events) GetSpillover() (channels []int, matrix mat.Matrix, err error) {
	if s.spilloverText == "" {
		return nil, nil, nil
	}
	parsed, err := parseSpillover(s.spilloverText, s.channels)
	switch {
	case err != nil:
		return nil, nil, option.Errorf("%s %w; give a valid matrix with %v", s.spilloverName, err, optionSpillover)
	case slices.Max(parsed.channels) < 0:
		return nil, nil, nil
	case slices.Contains(parsed.channels, -1):
		return nil, nil, option.Errorf("%s names %s, which is not a channel; give a valid matrix with %v",
			s.spilloverName, raw.QuoteText(parsed.names[slices.Index(parsed.channels, -1)]), optionSpillover)
	}
	return parsed.channels, parsed.matrix, nil
}

// IsTime reports whether a channel holds the acquisition time.
func (s *Events) IsTime(channel int) bool { return s.channels[channel].isTime }
