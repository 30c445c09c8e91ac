package subjects

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// The attributes of a subject that is a time window.
const (
	WindowLabelAttribute  = "window"        // its start, as in the subject's name
	WindowStartAttribute  = "window_start"  // its start, as Unix seconds or in the units of a numeric time column
	WindowSeriesAttribute = "window_series" // the rest of the subject's name; empty if there is one series
)

// A windowIndex maps each row to the subject of its time window. It passes the row to a subjectIndex with the window's
// start in the time column, so that the column acts as any other subject column does.
type windowIndex struct {
	*subjectIndex
	column int
	length schema.WindowLength
	start  float64 // of the last row's window
	label  []byte
}

// addWindowColumn makes the time column, if there is one, the last subject column.
func (r *reader) addWindowColumn() {
	if r.layout.Time != "" {
		isExcluded := func(name string) bool { return name == schema.None || name == r.layout.Time }
		r.layout.Subject = append(slices.DeleteFunc(slices.Clone(r.layout.Subject), isExcluded), r.layout.Time)
	}
}

// newEntryFinder returns the function that finds the current row's entry.
func (idx *subjectIndex) newEntryFinder() (func() (*indexEntry, error), error) {
	layout := &idx.reader.layout
	if layout.Time == "" {
		return idx.findEntry, nil
	}
	field := idx.mapping.Subject[len(idx.mapping.Subject)-1]
	if field.Source != schema.FromTable {
		return nil, option.Errorf("%s: %v is not a column of this file", idx.file.Path, option.Time.With(layout.Time))
	}
	length, err := schema.ParseWindowLength(layout.Every)
	return (&windowIndex{subjectIndex: idx, column: field.Column, length: length}).findWindowEntry, err
}

func (w *windowIndex) findWindowEntry() (*indexEntry, error) {
	t := w.mapping.Table
	row := &t.Current
	if row.IsCellEmpty(w.column) {
		return w.findEntry() // an error, unless the row has no value either
	}
	if err := w.updateWindow(t); err != nil {
		return nil, err
	}
	// The row is restored on return, since its source may reuse it.
	if row.IsTyped(w.column) {
		defer func(number float64) { row.Numbers[w.column] = number }(row.Numbers[w.column])
		row.Numbers[w.column] = math.NaN()
	}
	defer func(cell []byte) { row.Cells[w.column] = cell }(row.Cells[w.column])
	row.Cells[w.column] = w.label
	subjectCount := len(w.reader.orderedSubjects)
	entry, err := w.findEntry()
	for _, s := range w.reader.orderedSubjects[subjectCount:] {
		w.setWindowAttributes(s)
	}
	return entry, err
}

// updateWindow sets w.start and w.label from the current row.
func (w *windowIndex) updateWindow(t *table.Table) error {
	if w.length.Duration == 0 {
		x, ok := t.ParseElapsedTime(w.column)
		if !ok {
			return t.Errorf(w.column, "%s is not a number; for dates and times give a unit, as in %v",
				raw.QuoteText(t.GetCell(w.column)), option.Every.With("1h"))
		}
		// The offset keeps a decimal boundary, such as 0.3 for a length of 0.1, in the window that it starts.
		start := math.Floor(x/w.length.Number+1e-9) * w.length.Number
		if w.label == nil || start != w.start {
			w.start, w.label = start, strconv.AppendFloat(nil, start, 'g', 15, 64)
		}
		return nil
	}
	instant, ok := t.ParseTimestamp(w.column)
	if !ok {
		return t.Errorf(w.column, "%s is not an ISO 8601 time, such as 2024-03-01 14:30, or a Unix time; "+
			"for elapsed times give the length in the column's own units, as in %v",
			raw.QuoteText(t.GetCell(w.column)), option.Every.With("60"))
	}
	instant = instant.Truncate(w.length.Duration)
	start := float64(instant.UnixMicro()) / 1e6
	if w.label == nil || start != w.start {
		w.start, w.label = start, instant.AppendFormat(nil, chooseTimeLayout(w.length.Duration))
	}
	return nil
}

// chooseTimeLayout returns the shortest ISO 8601 layout that distinguishes windows of a length.
func chooseTimeLayout(length time.Duration) string {
	switch {
	case length%(24*time.Hour) == 0:
		return time.DateOnly
	case length%time.Minute == 0:
		return "2006-01-02T15:04"
	}
	return "2006-01-02T15:04:05.999999"
}

func (w *windowIndex) setWindowAttributes(s *subjectBuilder) {
	if s.attributes == nil {
		s.attributes = map[string]string{}
	}
	fields := w.mapping.Subject
	s.attributes[WindowLabelAttribute] = string(w.label)
	s.attributes[WindowStartAttribute] = strconv.FormatFloat(w.start, 'f', -1, 64)
	if len(fields) > 1 {
		s.attributes[WindowSeriesAttribute] = strings.TrimSuffix(
			s.name,
			","+fields[len(fields)-1].Name+"="+string(w.label),
		)
	}
}
