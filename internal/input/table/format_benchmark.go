package table

import (
	"slices"

	"github.com/dirigo/dirigo/internal/input/format/gobench"
	"github.com/dirigo/dirigo/internal/input/format/hdr"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// openGoBenchmarks opens Go benchmark text with one row per result.
func openGoBenchmarks(text *raw.Text, opts Options) (*Table, error) {
	rows, err := gobench.Read(text.Name, text)
	if err != nil {
		return nil, err
	}
	header := slices.Concat([]string{"benchmark"}, rows.Units, rows.Keys)
	t := &Table{Name: text.Name, Format: "Go benchmark text", Source: rows, Header: header}
	if err := t.initializeColumns(opts); err != nil {
		return nil, err
	}
	t.addWarnings(rows.Warnings...)
	for column := 1 + len(rows.Units); column < len(header); column++ {
		t.columnTypes[column].kind = Labels
	}
	return t, nil
}

// openHdrLog opens an HdrHistogram log with one row per bucket. A log with no tags has no label column.
func openHdrLog(text *raw.Text, opts Options) (*Table, error) {
	histograms, err := hdr.ReadLog(text)
	if err != nil {
		return nil, err
	}
	labels := []string{"tag"}
	if len(histograms) == 1 && histograms[0].Labels[0] == "untagged" {
		labels, histograms[0].Labels = nil, nil
	}
	return newHistogramTable(text.Name, "HdrHistogram log", "value", labels, histograms, opts)
}

func openHdrPercentiles(text *raw.Text, opts Options) (*Table, error) {
	histograms, err := hdr.ReadPercentiles(text)
	if err != nil {
		return nil, err
	}
	return newHistogramTable(text.Name, "HdrHistogram percentiles", "value", nil, histograms, opts)
}
