package table

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/format/xlsx"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A ValueChecker applies a format's rules for value columns to each of a set of files. The zero value is ready to use.
type ValueChecker struct {
	markers map[string]markerSource // by $PnN
}

type markerSource struct{ marker, fileName string }

// CheckColumns checks the value columns of a table whose rows have been read. Negative indexes are ignored.
func (c *ValueChecker) CheckColumns(t *Table, columns ...int) error {
	for _, column := range columns {
		if column < 0 {
			continue
		}
		switch source := t.Source.(type) {
		case *fcs.Events:
			if err := cmp.Or(source.CheckChannel(column), c.checkMarker(t, column)); err != nil {
				return err
			}
		case *xlsx.Rows:
			reference := source.GetMergedNumber(column)
			if reference != "" {
				return fmt.Errorf("%s: the merged cells %s in column %s hold one value for several rows; unmerge them",
					t.Name, reference, t.QuoteColumn(column))
			}
		}
	}
	return nil
}

// HasMarker reports whether a column is a fluorescence or mass detector whose $PnS names a marker.
func (t *Table) HasMarker(column int) bool {
	if t.Aliases == nil {
		return false
	}
	detector, marker := raw.FoldName(t.Header[column]), raw.FoldName(t.Aliases[column])
	return marker != "" && marker != detector && detector != "time" &&
		!strings.HasPrefix(detector, "fs") && !strings.HasPrefix(detector, "ss")
}

// checkMarker rejects a detector whose $PnS differs from that in an earlier file. An unlabeled detector matches any
// marker, and a scatter detector has none.
func (c *ValueChecker) checkMarker(t *Table, column int) error {
	detector, marker := raw.FoldName(t.Header[column]), t.Aliases[column]
	if !t.HasMarker(column) {
		return nil
	}
	first, seen := c.markers[detector]
	if !seen {
		if c.markers == nil {
			c.markers = map[string]markerSource{}
		}
		c.markers[detector] = markerSource{marker, t.Name}
	} else if raw.FoldName(first.marker) != raw.FoldName(marker) {
		return option.Errorf(
			"%s: the detector %s has the marker ($PnS) %s, and in %s it has %s; give files of one panel, or a marker for %v",
			t.Name,
			t.QuoteColumn(column),
			raw.QuoteText(marker),
			first.fileName,
			raw.QuoteText(first.marker),
			option.Value,
		)
	}
	return nil
}
