package table

import (
	"io"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/input/format/prometheus"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// histogramSource yields one row per bin: the histogram's labels, then lower, upper and count.
type histogramSource struct {
	histograms               []raw.Histogram
	histogramIndex, binIndex int
	cells                    [][]byte
	rowCount                 int
}

// newHistogramTable returns a table whose last three columns are a histogram of measureName.
func newHistogramTable(
	name, format, measureName string,
	labels []string,
	histograms []raw.Histogram,
	opts Options,
) (*Table, error) {
	t := &Table{Name: name, Format: format, Header: append(slices.Clone(labels), "lower", "upper", "count"),
		Source: &histogramSource{histograms: histograms}, MeasureName: measureName}
	for i, label := range labels {
		if slices.Contains(t.Header[len(labels):], label) {
			t.Header[i] = "label " + label
		}
	}
	opts.Missing = nil
	opts.Decimal = 0
	if err := t.initializeColumns(opts); err != nil {
		return nil, err
	}
	for i := range labels {
		t.columnTypes[i].kind = Labels
	}
	return t, nil
}

// openMetrics opens a family of Prometheus histograms with one row per bucket.
func openMetrics(
	read func(string, raw.Lines, prometheus.Options) (*prometheus.Family, error),
	text *raw.Text,
	opts Options,
) (*Table, error) {
	opts.Metrics.FormatOption = opts.FormatOption
	f, err := read(text.Name, text, opts.Metrics)
	if err != nil {
		return nil, err
	}
	t, err := newHistogramTable(text.Name, f.Format, f.Name, f.Labels, f.Series, opts)
	if err == nil {
		t.HasSeriesLabels = true
		t.Notes = f.Notes
		t.warnings = f.Warnings
	}
	return t, err
}

func (s *histogramSource) Next(r *raw.Row) error {
	for s.histogramIndex < len(s.histograms) && s.binIndex == len(s.histograms[s.histogramIndex].Bins) {
		s.histogramIndex++
		s.binIndex = 0
	}
	if s.histogramIndex == len(s.histograms) {
		return io.EOF
	}
	h := &s.histograms[s.histogramIndex]
	if s.binIndex == 0 {
		s.cells = s.cells[:0]
		for _, label := range h.Labels {
			s.cells = append(s.cells, []byte(label))
		}
	}
	bin := h.Bins[s.binIndex]
	s.binIndex++
	s.rowCount++
	r.Number = s.rowCount
	r.Cells = append(append(r.Cells[:0], s.cells...), nil, nil, nil)
	r.Numbers = r.Numbers[:0]
	for range h.Labels {
		r.Numbers = append(r.Numbers, math.NaN())
	}
	r.Numbers = append(r.Numbers, bin.Lower, bin.Upper, bin.Count)
	return nil
}

// HasVaryingLabel reports whether a label column has several values among the series that pass the filters.
func (t *Table) HasVaryingLabel(column int) bool {
	src, ok := t.Source.(*histogramSource)
	if !ok {
		return false
	}
	var first *string
	for _, h := range src.histograms {
		if column >= len(h.Labels) || slices.ContainsFunc(t.Filters, func(f Filter) bool {
			return f.Column < len(h.Labels) && !f.AcceptsCell([]byte(h.Labels[f.Column]))
		}) {
			continue
		}
		if first == nil {
			first = &h.Labels[column]
		} else if *first != h.Labels[column] {
			return true
		}
	}
	return false
}
