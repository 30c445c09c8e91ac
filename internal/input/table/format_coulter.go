package table

import (
	"github.com/dirigo/dirigo/internal/input/format/coulter"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// openCoulter opens a Coulter counter's size histogram as a table with one row per bin.
func openCoulter(read func(*raw.Text) (*coulter.Histogram, error), text *raw.Text, opts Options) (*Table, error) {
	histogram, err := read(text)
	if err != nil {
		return nil, err
	}
	t, err := newHistogramTable(
		text.Name,
		histogram.Format,
		"diameter_um",
		nil,
		[]raw.Histogram{{Bins: histogram.Bins}},
		opts,
	)
	if err != nil {
		return nil, err
	}
	t.Window = &histogram.Window
	t.Notes = append(t.Notes, histogram.Notes...)
	t.addWarnings(histogram.Warnings...)
	return t, nil
}
