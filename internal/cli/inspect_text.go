package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/internal/output/textout"
)

// maxInspectedRows is the maximum number of rows of each table in the text output.
const maxInspectedRows = 40

func (in *inspection) WriteJSON(w io.Writer) error { return jsonout.WriteValue(w, in) }

func (in *inspection) buildMainTable() tabular.Table {
	if len(in.Subjects) > 0 {
		return in.buildSubjectTable(len(in.Subjects))
	}
	return in.buildColumnTable(len(in.Columns))
}

func (in *inspection) WriteText(w io.Writer) error {
	var out strings.Builder
	writeLine := func(format string, args ...any) {
		fmt.Fprintln(&out, display.EscapeControls(fmt.Sprintf(format, args...)))
	}
	writeTable := func(t tabular.Table, totalRows int) {
		out.WriteString("\n")
		_ = t.WriteText(&out)
		if totalRows > len(t.Rows) { // a strings.Builder never fails
			writeLine("and %d more; --json lists them all", totalRows-len(t.Rows))
		}
	}
	if len(in.Files) > 0 {
		writeLine("%s: %s", in.Files[0].File, in.Format)
		for _, note := range in.Files[0].Notes {
			writeLine("  %s", note)
		}
	}
	if len(in.Files) > 1 {
		writeLine("and %s", formatCountWithNoun(float64(len(in.Files)-1), "more file"))
	}
	if len(in.Columns) > 0 {
		writeTable(removeEmptyColumns(in.buildColumnTable(maxInspectedRows)), len(in.Columns))
	}
	if len(in.Subjects) > 0 {
		n := 0.0
		missing := map[string]int{}
		for _, s := range in.Subjects {
			n += float64(s.N)
			for reason, count := range s.Reasons {
				missing[reason] += count
			}
		}
		writeLine("")
		writeLine(
			"%s, with %s in all. Missing: %s.",
			formatCountWithNoun(float64(len(in.Subjects)), "subject"),
			formatCountWithNoun(n, "value"),
			cmp.Or(formatMissingCounts(missing), "none"),
		)
		writeTable(removeEmptyColumns(in.buildSubjectTable(maxInspectedRows)), len(in.Subjects))
		if slices.ContainsFunc(
			in.Subjects,
			func(s inspectedSubject) bool { return s.LowerBoundaryMass != nil || s.UpperBoundaryMass != nil },
		) {
			writeLine(
				"A fit treats a pile as censored. If it is a code, name it with --missing, or with --timeout if it means no response in time.",
			)
		}
	}
	_ = textout.WriteGateCounts(&out, in.gateCounts) // a strings.Builder never fails
	if in.Ambiguity != nil {
		writeLine("")
		writeLine("%s", in.Ambiguity.Message)
		if in.Ambiguity.Flag == "--value" && len(in.Columns) > 0 && !strings.HasPrefix(in.Format, "FCS") &&
			!slices.ContainsFunc(in.Columns, func(c inspectedColumn) bool { return c.Role != "" || c.Min < 0 }) {
			writeLine("If the columns are counts of categories, the command is dirigo simplex fit, with --columns.")
		}
	}
	writeLine("")
	writeLine("Next: %s", in.Next)
	_, err := io.WriteString(w, out.String())
	return err
}

func formatCountWithNoun(n float64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return display.FormatNumber(n) + " " + noun
}

func formatMissingCounts(missing map[string]int) string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(missing)) {
		parts = append(parts, fmt.Sprintf("%s (%d)", reason, missing[reason]))
	}
	return strings.Join(parts, ", ")
}

func (in *inspection) buildColumnTable(maxRows int) tabular.Table {
	t := tabular.Table{
		Header: []string{"column", "alias", "holds", "read as", "n", "missing", "min", "mean", "max", "such as"},
	}
	for _, c := range in.Columns[:min(maxRows, len(in.Columns))] {
		examples := []rune(strings.Join(c.Examples, ", "))
		if len(examples) > 40 {
			examples = append(examples[:37], []rune("...")...)
		}
		t.Rows = append(
			t.Rows,
			[]any{
				c.Name,
				c.Alias,
				c.Kind,
				c.Role,
				c.N,
				c.Missing,
				float64(c.Min),
				float64(c.Mean),
				float64(c.Max),
				string(examples),
			},
		)
	}
	return t
}

func (in *inspection) buildSubjectTable(maxRows int) tabular.Table {
	t := tabular.Table{
		Header: []string{
			"subject",
			"n",
			"missing",
			"censored",
			"min",
			"max",
			"rounding",
			"pile_at_min",
			"pile_at_max",
			"missing_by_reason",
		},
	}
	getCount := func(p *boundaryMass) any {
		if p == nil {
			return nil
		}
		return p.Count
	}
	for _, s := range in.Subjects[:min(maxRows, len(in.Subjects))] {
		t.Rows = append(
			t.Rows,
			[]any{
				s.Subject,
				float64(s.N),
				s.Missing,
				float64(s.Censored),
				float64(s.Min),
				float64(s.Max),
				float64(
					s.Rounding,
				),
				getCount(s.LowerBoundaryMass),
				getCount(s.UpperBoundaryMass),
				formatMissingCounts(s.Reasons),
			},
		)
	}
	return t
}

// removeEmptyColumns removes the columns that are empty in every row.
func removeEmptyColumns(t tabular.Table) tabular.Table {
	for column := len(t.Header) - 1; column > 0; column-- {
		if !slices.ContainsFunc(
			t.Rows,
			func(row []any) bool { return !slices.Contains([]string{"", "<nil>", "NaN"}, fmt.Sprint(row[column])) },
		) {
			t.Header = slices.Delete(t.Header, column, column+1)
			for i := range t.Rows {
				t.Rows[i] = slices.Delete(t.Rows[i], column, column+1)
			}
		}
	}
	return t
}

// buildNextCommand returns the suggested command line: the flags that were set, the inferred ones, and the flag
// that resolves an ambiguity, with a placeholder unless there is only one candidate.
func (in *inspection) buildNextCommand(flags *pflag.FlagSet, files []string) string {
	words := append(strings.Fields(in.command), files...)
	if in.Ambiguity != nil {
		words = append([]string{"inspect"}, files...)
	}
	flags.Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			switch {
			case slices.Contains([]string{"json", "csv", "seed", "threads"}, f.Name):
			case f.Value.Type() == "bool" && value == "true":
				words = append(words, "--"+f.Name)
			case f.Value.Type() != "bool":
				words = append(words, "--"+f.Name, value)
			}
		}
	})
	for _, c := range in.Columns {
		flag := flags.Lookup(c.Role)
		if flag != nil && !flag.Changed && in.Value != nil && !c.implied {
			words = append(words, "--"+c.Role, c.Name)
		}
	}
	if in.Ambiguity != nil {
		words = append(words, in.Ambiguity.Flag)
		flag := flags.Lookup(strings.TrimPrefix(in.Ambiguity.Flag, "--"))
		if len(in.Ambiguity.Candidates) == 1 {
			words = append(words, in.Ambiguity.Candidates[0])
		} else if flag != nil && flag.Value.Type() != "bool" {
			placeholder, _ := pflag.UnquoteUsage(flag)
			words = append(words, placeholder)
		}
	}
	return quoteCommandLine(words)
}
