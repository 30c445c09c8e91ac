package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/input/table"
)

// tableFlags are the flags of every command that reads a table. The app field must be set.
type tableFlags struct {
	app *app

	encoding, sheet, separator, decimal string
	headerRow                           int
	noHeader                            bool
	missing, where                      []string
}

func (f *tableFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(
		&f.where,
		"where",
		nil,
		"keep the rows with `COL=VALUE`, COL!=VALUE, or COL>X (>=, <, <=) for numbers and dates; repeatable",
	)
	flags.StringSliceVar(
		&f.missing,
		"missing",
		nil,
		"`CODES` that mean no value, such as -1,999, beside empty, NA, null and NaN; none if such numbers are real",
	)
	flags.StringVar(
		&f.encoding,
		"encoding",
		"",
		"the `NAME` of the encoding, for text that is neither UTF-8 nor marked as Unicode",
	)
	flags.StringVar(&f.sheet, "sheet", "", "the `NAME` or number of a workbook's sheet")
	flags.StringVar(
		&f.separator,
		"separator",
		"",
		"the `MARK` between cells: comma, semicolon, tab, space, none or a character (default: found)",
	)
	flags.StringVar(&f.decimal, "decimal", "", "the decimal `MARK`: point or comma (default: found)")
	flags.IntVar(&f.headerRow, "header-row", 0, "the `ROW` in which the table starts (default: found)")
	flags.BoolVar(&f.noHeader, "no-header", false, "the table has no header; name its columns by number")
}

// buildOptions converts the flags to table options. expect lists the column names that the caller will look up, which
// helps to find the header; empty names are ignored.
func (f *tableFlags) buildOptions(expect ...string) (table.Options, error) {
	opts := table.Options{Stdin: f.app.stdin, Encoding: f.encoding, Sheet: f.sheet,
		HeaderRow: f.headerRow, NoHeader: f.noHeader, Missing: f.missing, FormatOption: formatFlag}
	for _, name := range expect {
		if name != "" {
			opts.ExpectedColumns = append(opts.ExpectedColumns, name)
		}
	}
	var ok bool
	separators := map[string]byte{
		"":          0,
		"comma":     ',',
		"semicolon": ';',
		"tab":       '\t',
		`\t`:        '\t',
		"space":     ' ',
		"none":      '\n',
	}
	opts.Separator, ok = separators[strings.ToLower(f.separator)]
	if !ok {
		if len(f.separator) != 1 || f.separator == `"` {
			return opts, newUsageError(
				"--separator %q is not comma, semicolon, tab, space, none or one ASCII character",
				f.separator,
			)
		}
		opts.Separator = f.separator[0]
	}
	opts.Decimal, ok = map[string]byte{"": 0, "point": '.', ".": '.', "comma": ',', ",": ','}[strings.ToLower(f.decimal)]
	if !ok {
		return opts, newUsageError("--decimal %q is not point or comma", f.decimal)
	}
	if f.headerRow < 0 {
		return opts, newUsageError("--header-row counts from 1")
	}
	for _, text := range f.where {
		condition, err := table.ParseCondition(text)
		if err != nil {
			return opts, newUsageError("--where %w", err)
		}
		opts.Where = append(opts.Where, condition)
	}
	return opts, nil
}
