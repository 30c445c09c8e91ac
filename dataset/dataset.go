// Package dataset reads data files as the dirigo command does: CSV and other delimited text, JSON, Excel, Parquet,
// FCS, Coulter and Prometheus, with or without gzip. The format is detected from the contents.
//
// [ReadSubjects] returns the input of the screen and dpmix packages, [ReadPanel] that of the panel package, and
// [ReadCounts] that of the simplex package.
// The zero value of each options struct infers everything from the file. Where a file can be read in several ways,
// the error is an [AmbiguousInputError], which names the option to set.
package dataset

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// TableOptions control how a file is parsed into rows. A column is named by its header, ignoring case and spacing,
// or by its 1-based number.
type TableOptions struct {
	Stdin     io.Reader // read for the path "-"
	Encoding  string    // such as "windows-1252", for text that is not UTF-8 and has no byte-order mark
	Sheet     string    // a workbook's sheet, by name or number
	Separator byte      // the cell delimiter; ' ' matches any run of blanks, and '\n' gives one column
	Decimal   string    // the decimal mark: "point" or "comma"
	HeaderRow int       // the 1-based row in which the table starts
	NoHeader  bool      // the first row is data
	Missing   []string  // missing-value codes, in addition to an empty cell, NA, NaN and null

	// Where keeps the rows that satisfy conditions of the form "COL=VALUE" or "COL!=VALUE", or comparisons
	// with a number or an ISO 8601 date, such as "COL>=X". Equalities on one column are alternatives, and all other
	// conditions must hold.
	Where []string
}

func (o TableOptions) buildTableOptions() (table.Options, error) {
	decimalMark, ok := map[string]byte{"": 0, "point": '.', "comma": ','}[o.Decimal]
	switch {
	case !ok:
		return table.Options{}, fmt.Errorf(`option Decimal is %q; it must be "point" or "comma"`, o.Decimal)
	case o.HeaderRow < 0:
		return table.Options{}, fmt.Errorf("option HeaderRow is %d; rows are numbered from 1", o.HeaderRow)
	case o.Separator == '"' || o.Separator >= 0x80:
		return table.Options{}, fmt.Errorf(
			"option Separator is %q; it must be ASCII, and not a quotation mark",
			o.Separator,
		)
	}
	converted := table.Options{
		Stdin:     o.Stdin,
		Encoding:  o.Encoding,
		Sheet:     o.Sheet,
		Separator: o.Separator,
		Decimal:   decimalMark,
		HeaderRow: o.HeaderRow,
		NoHeader:  o.NoHeader,
		Missing:   o.Missing,
	}
	for _, text := range o.Where {
		condition, err := table.ParseCondition(text)
		if err != nil {
			return table.Options{}, fmt.Errorf("option Where: %w", err)
		}
		converted.Where = append(converted.Where, condition)
	}
	return converted, nil
}

// An AmbiguousInputError reports that a file can be read in several ways. Setting an option resolves it.
type AmbiguousInputError struct {
	Option     string   // the name of the option's field, such as "Value"
	Candidates []string // its plausible values; empty if the file does not suggest any
	Message    string
}

func (e *AmbiguousInputError) Error() string { return e.Message }

// exportAmbiguity converts the readers' ambiguity error to the public type, and returns other errors unchanged.
func exportAmbiguity(err error) error {
	if ambiguity, ok := errors.AsType[*raw.AmbiguousInputError](err); ok {
		return &AmbiguousInputError{string(ambiguity.Option), slices.Clone(ambiguity.Candidates), err.Error()}
	}
	return err
}
