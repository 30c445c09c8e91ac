// Package schema determines what each column of a table means: subject, value, bin edge, count or attribute.
// It resolves the names in a Layout, and infers the remaining roles where the table is unambiguous.
package schema

import (
	"slices"

	"github.com/dirigo/dirigo/internal/input/gating"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A Layout names the columns of subjects, values, bins and counts. Unset fields are inferred where the file is
// unambiguous. A name refers to a column, a channel, a label or a sample sheet column, or else to the pseudo-column
// "file", "folder" or "subject".
type Layout struct {
	Subject []string // the columns that identify a subject; None makes each file one subject
	Value   string   // a column, a channel or a metric

	Channels []string     // the columns of a panel, instead of Value; or AllChannels alone
	Gate     *gating.Gate // if set, the events outside it are excluded

	Wide          bool     // each column of numbers is a subject
	RowPerSubject bool     // each row is a subject
	Ignore        []string // columns to exclude from inference; None states that every other column is data

	// A histogram's bins: by both edges, either edge, centers, or by labels such as "10-20".
	Lower, Upper, Center, Bin string
	BinWidth                  float64 // for one edge or centers; 0 to infer it, or WidthFromGaps
	OpenEnds                  bool    // the first and the last of those bins are unbounded
	Count                     string  // of each row's value or bin; None for no such column
	Cumulative                bool    // each count includes those of the bins below it
	Heights                   Heights
	N                         string // each subject's number of values, or a column that holds it

	Samples    string // the path of a sample sheet
	SamplesKey string // its column of subjects

	By         []string // columns whose values divide the rows into cohorts
	Attributes []string // columns that become the subjects' attributes, under these same names

	Timeout     []string // codes for a value beyond the deadline
	CensorAbove *float64

	// The value and subject columns of a saved model. Each is used if the file has that column.
	LikelyValue, LikelySubject string
	Unit                       string // the unit of a saved model, to which cells such as "1.2 s" are converted
}

// None, as a column name, states that there is no such column.
const None = "none"

// WidthFromGaps, as Layout.BinWidth, extends each bin to the next.
const WidthFromGaps = -1

// Heights is the unit of a histogram's heights. The zero value means counts, which must be integers.
type Heights string

// The kinds of height.
const (
	Counts  Heights = "counts"  // even if they have fractions
	Shares  Heights = "shares"  // proportional to the counts
	Density Heights = "density" // proportional to the counts per unit of width
)

// Validate returns an error for invalid or contradictory options.
func (layout *Layout) Validate() error {
	binOptionCount := 0
	for _, name := range []string{layout.Lower + layout.Upper, layout.Center, layout.Bin} {
		if name != "" {
			binOptionCount++
		}
	}
	switch {
	case binOptionCount > 1 || binOptionCount == 1 && layout.Value != "":
		return option.Errorf(
			"choose one of %v, %v and %v, %v, and %v",
			option.Value,
			option.Lower,
			option.Upper,
			option.Center,
			option.Bin,
		)
	case layout.Wide && (layout.Subject != nil || layout.Count != "" || layout.RowPerSubject):
		return option.Errorf(
			"with %v the columns are the subjects, so leave out %v, %v and %v",
			option.Wide,
			option.Subject,
			option.Count,
			option.RowPerSubject,
		)
	case layout.RowPerSubject && (binOptionCount > 0 || layout.Value != "" || layout.Count != ""):
		return option.Errorf(
			"with %v every number in a row is a value, so name no columns of values, bins or counts",
			option.RowPerSubject,
		)
	case !slices.Contains([]Heights{"", Counts, Shares, Density}, layout.Heights):
		return option.Errorf(
			"%v is not counts, shares or density",
			option.Heights.With(raw.QuoteText(string(layout.Heights))),
		)
	case (layout.Heights == Shares || layout.Heights == Density) && layout.N == "":
		return option.Errorf(
			"%v needs %v, the number of values behind each histogram",
			option.Heights.With(string(layout.Heights)),
			option.N,
		)
	case layout.Cumulative && (layout.Heights == Density || layout.Count == None || layout.RowPerSubject):
		return option.Errorf("%v needs a column of counts or shares", option.Cumulative)
	case layout.Timeout != nil && layout.CensorAbove == nil:
		return option.Errorf("%v needs the deadline: add %v", option.Timeout, option.CensorAbove.With("X"))
	case layout.SamplesKey != "" && layout.Samples == "":
		return option.Errorf("%v needs %v", option.SamplesKey, option.Samples)
	}
	return layout.validateEventOptions()
}

// ListNamedColumns returns the column names that the layout specifies.
func (layout *Layout) ListNamedColumns() []string {
	names := slices.Concat(
		layout.Subject,
		layout.By,
		layout.listNamedChannels(),
		layout.Attributes,
		[]string{layout.Value, layout.Lower, layout.Upper, layout.Center, layout.Bin, layout.Count},
	)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || name == None })
}
