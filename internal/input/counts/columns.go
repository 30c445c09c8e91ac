package counts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/internal/namelist"
)

// identifierWords are the final words of column names that suggest a sample covariate and not a category.
var identifierWords = []string{
	"id",
	"survey",
	"study",
	"year",
	"date",
	"day",
	"week",
	"month",
	"time",
	"sample",
	"site",
	"station",
	"plot",
	"batch",
	"replicate",
	"rep",
	"run",
	"code",
	"number",
	"no",
	"nr",
	"index",
	"population",
	"pop",
	"group",
	"locus",
	"region",
	"district",
	"age",
	"depth",
	"dose",
	"size",
	"total",
	"sum",
	"lat",
	"latitude",
	"lon",
	"longitude",
	"generation",
	"cohort",
	"wave",
}

// resolveColumns assigns each column its role.
func (r *countsReader) resolveColumns() error {
	t := r.table
	layout := &r.layout
	r.applyMothurLayout()
	var assigned []int
	var err error
	assignColumn := func(name string) int {
		if name == "" || err != nil {
			return -1
		}
		var column int
		column, err = t.FindColumn(name)
		if err == nil && slices.Contains(assigned, column) {
			err = fmt.Errorf("%s: column %s is named twice; give each column one part", t.Name, t.QuoteColumn(column))
		}
		assigned = append(assigned, column)
		return column
	}
	r.sampleColumn = assignColumn(layout.Sample)
	r.categoryColumn = assignColumn(layout.Category)
	r.sizeColumn = assignColumn(layout.N)
	for _, name := range layout.Ignore {
		assignColumn(name)
	}
	for _, name := range layout.By {
		r.groupColumns = append(r.groupColumns, assignColumn(name))
	}
	for _, name := range append(slices.Clone(layout.Columns), layout.Count) {
		if name != "" {
			r.valueColumns = append(r.valueColumns, assignColumn(name))
		}
	}
	if err != nil {
		return err
	}
	unassigned := slices.DeleteFunc(t.ListNonEmptyColumns(), func(column int) bool {
		return slices.Contains(assigned, column) ||
			slices.ContainsFunc(t.Filters, func(f table.Filter) bool { return f.Column == column })
	})
	switch {
	case layout.Transpose:
		err = r.resolveTransposedColumns(unassigned)
	case r.categoryColumn >= 0:
		r.resolveLongColumns(unassigned)
	default:
		err = r.resolveWideColumns(unassigned)
	}
	r.hasPercentSigns = err == nil && len(r.valueColumns) > 0 &&
		slices.ContainsFunc(
			t.GetPreviewCells(r.valueColumns[0]),
			func(cell string) bool { return strings.HasSuffix(cell, "%") },
		)
	return err
}

// applyMothurLayout completes the layout of mothur's shared file: label, Group, numOtus and a column for each OTU.
// Each label is a separate clustering.
func (r *countsReader) applyMothurLayout() {
	header := r.table.Header
	r.isMothur = len(header) > 3 && header[0] == "label" && header[1] == "Group" && strings.HasPrefix(header[2], "num")
	if !r.isMothur {
		return
	}
	names := r.layout.ListColumnNames()
	isUnassigned := func(column int) bool { return table.MatchNames(names, header[column]) == nil }
	if isUnassigned(0) {
		r.layout.By = append(slices.Clone(r.layout.By), header[0])
	}
	if isUnassigned(1) && r.layout.Sample == "" {
		r.layout.Sample = header[1]
	}
	if isUnassigned(2) {
		r.layout.Ignore = append(slices.Clone(r.layout.Ignore), header[2])
	}
}

// describeColumns lists the columns by role, and those that are left out.
func (r *countsReader) describeColumns() string {
	var parts []string
	isUsed := map[int]bool{}
	addPart := func(role string, columns ...int) {
		if len(columns) > 0 && columns[0] >= 0 {
			parts = append(parts, role+" "+r.formatColumns(columns))
		}
		for _, column := range columns {
			isUsed[column] = true
		}
	}
	addPart("numbers from", r.valueColumns...)
	addPart("samples named by", r.sampleColumn)
	addPart("categories named by", r.categoryColumn)
	addPart("grouped by", r.groupColumns...)
	addPart(fmt.Sprintf("sample sizes %d x", r.ploidy), r.sizeColumn)
	for _, filter := range r.table.Filters {
		if !isUsed[filter.Column] {
			addPart("rows filtered by", filter.Column)
		}
	}
	addPart(
		"left out:",
		slices.DeleteFunc(r.table.ListNonEmptyColumns(), func(column int) bool { return isUsed[column] })...)
	return strings.Join(parts, "; ")
}

// resolveLongColumns uses a column named like a count even if Count is unset, since ignoring it would count each
// row once.
func (r *countsReader) resolveLongColumns(unassigned []int) {
	t := r.table
	if r.valueColumns == nil {
		numericColumns := t.FilterByKind(unassigned, table.Numbers)
		nameMatches := slices.DeleteFunc(
			slices.Clone(numericColumns),
			func(column int) bool { return !t.HasName(column, table.CountNames, table.HeightNames) },
		)
		if len(nameMatches) == 1 {
			r.valueColumns = nameMatches
		} else {
			r.unusedNumericColumns = numericColumns
		}
	}
	labels := t.FilterByKind(unassigned, table.Labels)
	if r.sampleColumn < 0 && len(labels) > 0 {
		r.warnings = append(
			r.warnings,
			r.table.FormatOption.Sprintf(
				"%s: the rows were pooled as one sample; if one of %s names samples, give it to %v",
				t.Name,
				raw.FormatList(t.GetColumnNames(labels)),
				option.Sample,
			),
		)
	}
}

func (r *countsReader) resolveWideColumns(unassigned []int) error {
	t := r.table
	numericColumns := t.FilterByKind(unassigned, table.Numbers)
	names := t.FilterByKind(unassigned, table.Labels)
	// R and pandas write the row names in a first column that has no name.
	if len(numericColumns) > 1 && numericColumns[0] == 0 && t.Header[0] == "" && t.Header[numericColumns[1]] != "" {
		numericColumns = numericColumns[1:]
		names = append(names, 0)
	}
	if r.valueColumns == nil {
		if err := cmp.Or(
			r.checkAlleleNames(numericColumns, names),
			r.checkOrientation(numericColumns, names),
		); err != nil {
			return err
		}
		if err := r.inferCategoryColumns(numericColumns, names); err != nil {
			return err
		}
		for _, column := range t.FilterByKind(unassigned, table.Empty) {
			r.warnings = append(
				r.warnings,
				fmt.Sprintf(
					"%s: column %s is empty in the first rows, and was left out",
					t.Name,
					t.QuoteColumn(column),
				),
			)
		}
	} else {
		names = append(names, slices.DeleteFunc(numericColumns, func(column int) bool {
			return !t.HasName(column, table.GenericSubjectNames, []string{"survey", "study"})
		})...)
	}
	if len(r.valueColumns) < 2 {
		return option.Errorf(
			"%s: a composition needs at least 2 categories; give %v two names or more",
			t.Name,
			option.Columns,
		)
	}
	if r.sampleColumn < 0 && len(names) > 0 { // use the column with the most distinct names
		r.sampleColumn = r.findMostDistinct(names)
	}
	return nil
}

func (r *countsReader) inferCategoryColumns(numericColumns, labels []int) error {
	t := r.table
	countIndex := slices.IndexFunc(
		numericColumns,
		func(column int) bool { return t.HasName(column, []string{"count", "counts", "frequency", "freq"}) },
	)
	if len(numericColumns) < 2 || countIndex >= 0 && len(numericColumns) < 4 {
		return option.Errorf(
			"%s: it does not have a column of numbers for each category; for a long table add %v, %v and %v, "+
				"and otherwise %v; the columns are %s",
			t.Name,
			option.Sample,
			option.Category,
			option.Count,
			option.Columns,
			raw.FormatList(t.GetColumnNames(t.ListNonEmptyColumns())),
		)
	}
	previews := make([][]float64, len(numericColumns))
	for k, column := range numericColumns {
		previews[k] = t.GetPreviewNumbers(column)
	}
	for k, column := range numericColumns {
		reason := explainNonCategory(t, column, k, previews)
		if k == 0 &&
			slices.ContainsFunc(labels, func(label int) bool { return column < label && label < numericColumns[1] }) {
			reason = "a column of text separates it from the other numbers"
		}
		if reason != "" {
			rest := t.GetColumnNames(slices.Delete(slices.Clone(numericColumns), k, k+1))
			return raw.NewAmbiguousInputError(
				option.Columns,
				t.GetColumnNames(numericColumns),
				"%s: column %s may not hold counts or frequencies, as %s; add %v, or name those that do with %v, such as %v",
				t.Name,
				t.QuoteColumn(column),
				reason,
				option.Ignore.With(t.QuoteColumn(column)),
				option.Columns,
				option.Columns.With(strings.Join(rest[:min(len(rest), 12)], ",")),
			)
		}
	}
	for _, column := range labels { // a text column among the categories may hold mistyped or zero-padded numbers
		if column > numericColumns[0] &&
			slices.ContainsFunc(
				t.GetPreviewCells(column),
				func(cell string) bool { return raw.ClassifyCell([]byte(cell)) == raw.NumberCell },
			) {
			return raw.NewAmbiguousInputError(
				option.Columns,
				t.GetColumnNames(numericColumns),
				"%s: column %s holds both numbers and text; name the categories with %v",
				t.Name,
				t.QuoteColumn(column),
				option.Columns,
			)
		}
	}
	r.valueColumns = numericColumns
	return nil
}

// explainNonCategory returns why column, the k-th numeric column, may not be a category, or "". previews holds each
// numeric column's first values.
func explainNonCategory(t *table.Table, column, k int, previews [][]float64) string {
	name := t.Header[column]
	values := previews[k]
	words := strings.FieldsFunc(
		strings.ToLower(name),
		func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) },
	)
	if _, err := strconv.Atoi(raw.FoldName(name)); err != nil && len(words) > 0 &&
		(t.HasName(column, table.SubjectNames, table.GenericSubjectNames, table.IndexNames) || name == "n" && len(previews) < 14 ||
			slices.Contains(identifierWords, words[len(words)-1]) && raw.FoldName(name) != "no" || strings.HasSuffix(name, "ID") && len(name) > 2) {
		return "its name suggests"
	}
	areYears := func(x []float64) bool {
		return allSatisfy(x, func(_ int, v float64) bool { return v >= 1800 && v <= 2100 && v == math.Trunc(v) })
	}
	areIntegers := allSatisfy(values, func(_ int, v float64) bool { return v == math.Trunc(v) })
	switch {
	case areIntegers && len(values) >= 4 && allSatisfy(values, func(i int, v float64) bool { return i == 0 || v == values[i-1]+1 }),
		areIntegers && len(values) >= 8 && k == 0 && len(previews) > 2 &&
			allSatisfy(values, func(i int, v float64) bool { return i == 0 || v > values[i-1] }):
		return "its numbers rise from row to row like an identifier's"
	case len(values) >= 2 && areYears(values) && !areYears(previews[(k+1)%len(previews)]):
		return "its numbers look like years"
	case len(values) >= 3 && len(previews) > 2 && (k == 0 || k == len(previews)-1) && allSatisfy(values, func(i int, v float64) bool {
		sum := 0.0
		for _, other := range previews {
			sum += other[i]
		}
		return math.Abs(sum-2*v) <= 1e-6*v
	}):
		return "it is the total of the others"
	case len(values) >= 4 && len(previews) > 2 && k == 0 && values[0] > 0 && slices.Min(values) == slices.Max(values) &&
		slices.Min(previews[1]) < slices.Max(previews[1]):
		return "it is constant"
	}
	return ""
}

func allSatisfy(values []float64, predicate func(i int, v float64) bool) bool {
	for i, v := range values {
		if !predicate(i, v) {
			return false
		}
	}
	return true
}

// formatColumns quotes the first names of columns, and counts the others.
func (r *countsReader) formatColumns(columns []int) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = raw.QuoteText(r.table.GetColumnName(column))
	}
	return namelist.Join(names, 6)
}
