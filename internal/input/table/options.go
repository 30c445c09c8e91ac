package table

import (
	"io"
	"slices"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/format/prometheus"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// Options control how a file is parsed. With the zero value, every setting is detected from the file.
type Options struct {
	Stdin    io.Reader // read for the path "-"
	Encoding string    // for text that is not UTF-8 and has no byte-order mark

	Sheet     string      // a workbook's sheet, by name or number
	Separator byte        // the cell delimiter; a space matches any run of blanks
	Decimal   byte        // the decimal mark, '.' or ','
	HeaderRow int         // 1-based
	NoHeader  bool        // the columns are then named by number
	Missing   []string    // missing-value codes, in addition to the standard ones
	Where     []Condition // the rows to keep

	FCS     fcs.Options
	Metrics prometheus.Options

	// DetectGenotypeFormat, if set, returns the genotype format of a text, or "". Opening a genotype file as a table fails
	// with a GenotypeFileError.
	DetectGenotypeFormat func(*raw.Text) string

	// ExpectedColumns lists the column names that the caller will look up. They help to find the header row and the sheet.
	ExpectedColumns []string

	// FormatOption formats the option names in warnings. If it is nil, they appear as Go field names.
	FormatOption option.Formatter
}

// WithFilterColumns returns a copy of opts in which Expect includes the columns of Where.
func (opts Options) WithFilterColumns() Options {
	opts.ExpectedColumns = slices.Clone(opts.ExpectedColumns)
	for _, c := range opts.Where {
		opts.ExpectedColumns = append(opts.ExpectedColumns, c.Column)
	}
	return opts
}
