package counts

import (
	"regexp"
	"slices"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// OptionTranspose states that the samples are in columns and the categories in rows.
const OptionTranspose option.Name = "Transpose"

// Patterns of folded names that state what a row or a column is.
var (
	categoryPattern = regexp.MustCompile(
		`^#?(allele|(geno|pheno|haplo)type|category|otu|asv|feature|tax(a|on|onomy)|clade|species|genus|gene)s?(id|name|\d+)?$`,
	)
	samplePattern = regexp.MustCompile(`^(sample|site|pop|population|plot|subject)\d+$`)
)

// checkOrientation returns an error if the names suggest that the categories are in rows.
func (r *countsReader) checkOrientation(numericColumns, labels []int) error {
	t := r.table
	if r.layout.Transpose || r.sampleColumn >= 0 || len(labels) == 0 || len(numericColumns) < 2 {
		return nil
	}
	column := r.findMostDistinct(labels)
	if matchName(categoryPattern, t.Header[column]) || matchName(categoryPattern, t.GetPreviewCells(column)[0]) ||
		matchName(samplePattern, t.Header[numericColumns[len(numericColumns)-1]]) {
		r.valueColumns = numericColumns
		return r.newOrientationError(column, "the names suggest")
	}
	return nil
}

func matchName(pattern *regexp.Regexp, name string) bool {
	return pattern.MatchString(raw.FoldName(name))
}

func (r *countsReader) findMostDistinct(columns []int) int {
	return slices.MaxFunc(columns, func(a, b int) int { return r.table.CountDistinct(a) - r.table.CountDistinct(b) })
}

// checkMargins returns an error if a wide table's column totals are equal to within 1% and its row totals are not,
// as when the columns are frequencies or rarefied counts.
func (r *countsReader) checkMargins() error {
	rows := r.groups[0].Rows
	if r.categoryColumn >= 0 || r.sampleColumn < 0 || r.layout.Sample != "" || r.layout.Columns != nil ||
		len(rows) < 3 {
		return nil
	}
	rowTotals, columnTotals := make([]float64, len(rows)), make([]float64, len(r.valueColumns))
	for j, row := range rows {
		for i, x := range row {
			rowTotals[j] += x
			columnTotals[i] += x
		}
	}
	tolerance := 0.01
	if r.fractionErr == nil { // counts have no rounding error
		tolerance = 0
	}
	if slices.Max(columnTotals) <= (1+tolerance)*slices.Min(columnTotals) &&
		slices.Max(rowTotals) > 1.2*slices.Min(rowTotals) {
		return r.newOrientationError(r.sampleColumn, "every column has the same total")
	}
	return nil
}

func (r *countsReader) newOrientationError(column int, reason string) error {
	return raw.NewAmbiguousInputError(OptionTranspose, nil,
		"%s: the categories may be in rows, as %s; add %v if the columns %s are samples, or %v if the rows are",
		r.table.Name, reason, OptionTranspose, r.formatColumns(r.valueColumns),
		option.Sample.With(r.table.QuoteColumn(column)))
}

// resolveTransposedColumns finds the column of category names. The value columns are then samples.
func (r *countsReader) resolveTransposedColumns(unassigned []int) error {
	t := r.table
	labels := t.FilterByKind(unassigned, table.Labels)
	index := slices.IndexFunc(unassigned, func(column int) bool {
		return matchName(categoryPattern, t.Header[column]) || column == 0 && t.Header[0] == ""
	})
	switch {
	case r.categoryColumn >= 0:
	case index >= 0:
		r.categoryColumn = unassigned[index]
	case len(labels) == 1:
		r.categoryColumn = labels[0]
	default:
		candidates := t.GetColumnNames(unassigned)
		return raw.NewAmbiguousInputError(
			option.Category,
			candidates,
			"%s: name the column of category names with %v, from %s",
			t.Name,
			option.Category,
			raw.FormatList(candidates),
		)
	}
	if r.valueColumns != nil {
		return nil
	}
	unassigned = slices.DeleteFunc(unassigned, func(column int) bool { return column == r.categoryColumn })
	return r.inferCategoryColumns(t.FilterByKind(unassigned, table.Numbers), t.FilterByKind(unassigned, table.Labels))
}

// addTransposedRow adds one category's value in every sample. A repeated category is summed only if Layout.Category
// is set, since it may belong to another locus.
func (r *countsReader) addTransposedRow(g *groupBuilder, values []float64) error {
	if g.Rows == nil {
		g.Samples = r.table.GetColumnNames(r.valueColumns)
		g.Rows = make([][]float64, len(values))
	}
	category := r.table.GetText(r.categoryColumn)
	i, seen := g.categoryIndexes[category]
	switch {
	case category == "":
		return r.table.Errorf(r.categoryColumn, "the name is missing; fill it in")
	case seen && r.layout.Category == "":
		return r.table.Errorf(r.categoryColumn, "%s is repeated; separate the loci with %v, or sum the rows with %v",
			raw.QuoteText(category), option.By, option.Category.With(r.table.QuoteColumn(r.categoryColumn)))
	case !seen:
		i = len(g.Categories)
		g.categoryIndexes[category] = i
		g.Categories = append(g.Categories, category)
		r.cellCount += len(values)
	}
	for k, x := range values {
		g.Rows[k] = padWithZeros(g.Rows[k], i+1)
		g.Rows[k][i] += x
	}
	return nil
}

var pairSuffixPattern = regexp.MustCompile(`(?i)[._ -]?[12ab]$`)

// checkAlleleNames returns an error if the numbers may be individuals' allele names, in two columns for each locus or
// two rows for each individual. Homozygotes make the two numbers of a pair equal far more often than counts are.
func (r *countsReader) checkAlleleNames(columns, labels []int) error {
	t := r.table
	if r.layout.Data != "" || r.layout.Transpose {
		return nil
	}
	var pairedColumnCount, pairCount, tieCount int
	addPair := func(a, b float64) {
		if a > 0 && b > 0 {
			pairCount++
			if a == b {
				tieCount++
			}
		}
	}
	for k := len(columns) - 2; k >= 0; k -= 2 {
		first, second := t.Header[columns[k]], t.Header[columns[k+1]]
		stem := pairSuffixPattern.ReplaceAllString(first, "")
		if stem == "" || second != "" && second != first && stem != pairSuffixPattern.ReplaceAllString(second, "") {
			break
		}
		pairedColumnCount += 2
		firstValues := t.GetPreviewNumbers(columns[k])
		for j, x := range t.GetPreviewNumbers(columns[k+1]) {
			addPair(firstValues[j], x)
		}
	}
	if pairedColumnCount == 0 && len(labels) > 0 && hasPairedRows(t.GetPreviewCells(r.findMostDistinct(labels))) {
		for _, column := range columns {
			values := t.GetPreviewNumbers(column)
			for j := 1; j < len(values); j += 2 {
				addPair(values[j-1], values[j])
			}
		}
	}
	if tieCount < 2 || 8*tieCount < pairCount || pairedColumnCount > 0 && pairedColumnCount < len(columns)-2 {
		return nil
	}
	return raw.NewAmbiguousInputError(option.Data, []string{"counts"},
		"%s: the numbers may be allele names, two for each individual's genotype; convert the file to Genepop, or to "+
			"the columns population, locus and genotype (as in 120/124); if they are counts, add %v",
		t.Name, option.Data.With("counts"))
}

func hasPairedRows(names []string) bool {
	for j := 1; j < len(names); j++ {
		if (names[j] == names[j-1]) != (j%2 == 1) {
			return false
		}
	}
	return len(names) >= 4
}
