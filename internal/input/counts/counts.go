// Package counts reads compositions: wide or long tables of counts or frequencies, by sample and category.
package counts

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// MaxCells is the maximum of samples × categories, summed over all groups.
const MaxCells = 100_000_000

// A Layout names the columns of samples, categories and counts. Unset fields are inferred.
type Layout struct {
	Columns         []string // a wide table's categories; by default, its columns of numbers
	Sample          string
	Category, Count string   // a long table's; without a count, each row is one observation
	By              []string // columns whose values divide the rows into groups
	Data            string   // "counts" or "frequencies"; by default, inferred from the numbers
	Incomplete      string   // for a row with a missing number: "drop", "zero", or by default an error
	Ignore          []string // columns that have no role
	Transpose       bool     // the samples are in columns, which Columns then names, and the categories in rows
	N               string   // the column of sample sizes, which converts frequencies to counts
	Ploidy          int      // the counts for each unit of N; by default, inferred

	// AreAlleles, if set, reports whether the categories are alleles, whose ploidy has no default.
	AreAlleles func(categories []string) bool
}

// ListColumnNames returns the names of the columns that have a role or are ignored.
func (layout *Layout) ListColumnNames() []string {
	names := slices.Concat(
		layout.Columns,
		layout.By,
		layout.Ignore,
		[]string{layout.Sample, layout.Category, layout.Count, layout.N},
	)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Validate returns an error for invalid or contradictory options.
func (layout *Layout) Validate() error {
	switch {
	case !slices.Contains([]string{"", "counts", "frequencies"}, layout.Data):
		return option.Errorf("%v %q is not counts or frequencies", option.Data, layout.Data)
	case !slices.Contains([]string{"", "drop", "zero"}, layout.Incomplete):
		return option.Errorf("%v %q is not drop or zero", option.Incomplete, layout.Incomplete)
	case layout.Transpose && (layout.Sample != "" || layout.Count != "" || layout.N != "" || layout.Incomplete == "drop"):
		return option.Errorf("%v takes each column as a sample; leave out %v, %v, %v and %v", OptionTranspose,
			option.Sample, option.Count, option.N, option.Incomplete.With("drop"))
	case layout.N != "" && layout.Data == "counts":
		return option.Errorf("%v is the sample size of frequencies; leave out %v", option.N, option.Data.With("counts"))
	case layout.Ploidy < 0 || layout.Ploidy > 0 && layout.N == "":
		return option.Errorf("%v must be positive, and needs %v", OptionPloidy, option.N)
	case layout.Category != "" && layout.Columns != nil && !layout.Transpose:
		return option.Errorf(
			"%v is for a wide table and %v for a long one; give only one",
			option.Columns,
			option.Category,
		)
	case layout.Count != "" && layout.Category == "":
		return option.Errorf("%v is for a long table, which also needs %v", option.Count, option.Category)
	}
	return nil
}

// A CategoryTable is one group's counts or frequencies: a row for each sample, and a column for each category.
type CategoryTable struct {
	Group               string
	Samples, Categories []string
	Rows                [][]float64
	IsFrequencies       bool

	File       string
	RowNumbers []int // each sample's row in a wide table; nil for other layouts
}

// FormatCellLocation returns a cell's location in the file, for a message.
func (c *CategoryTable) FormatCellLocation(sample, category int) string {
	if c.RowNumbers != nil {
		return fmt.Sprintf(
			"%s, row %d, column %s",
			c.File,
			c.RowNumbers[sample],
			raw.QuoteText([]byte(c.Categories[category])),
		)
	}
	return fmt.Sprintf("%s, category %s", c.formatSampleLocation(sample), raw.QuoteText([]byte(c.Categories[category])))
}

func (c *CategoryTable) formatSampleLocation(sample int) string {
	if c.RowNumbers != nil {
		return fmt.Sprintf("%s, row %d", c.File, c.RowNumbers[sample])
	}
	if c.Group != "" {
		return fmt.Sprintf(
			"%s, group %s, sample %s",
			c.File,
			raw.QuoteText([]byte(c.Group)),
			raw.QuoteText([]byte(c.Samples[sample])),
		)
	}
	return fmt.Sprintf("%s, sample %s", c.File, raw.QuoteText([]byte(c.Samples[sample])))
}

// countsReader accumulates a table's rows into groups.
type countsReader struct {
	table  *table.Table
	layout Layout

	groupColumns, valueColumns   []int // valueColumns are a wide table's categories, or a long table's count
	sampleColumn, categoryColumn int
	sizeColumn, ploidy           int
	isMothur                     bool  // the table is mothur's, whose whole numbers are counts
	unusedNumericColumns         []int // a long table's numeric columns, if none is its count
	hasPercentSigns              bool  // the numbers are written with %

	groups          []*groupBuilder
	groupsByKey     map[string]*groupBuilder
	cellCount       int
	droppedRowCount int
	fractionErr     error // locates the first non-integer
	warnings        []string
}

type groupBuilder struct {
	CategoryTable
	sampleIndexes, categoryIndexes map[string]int
	sampleSizes                    []float64
}

// A Result is the contents of a table.
type Result struct {
	Tables   []CategoryTable // the groups, in order of first appearance
	Summary  string          // the columns that were used and left out
	Warnings []string
}

// ReadCounts reads a wide or a long table as groups, in order of first appearance.
func ReadCounts(t *table.Table, layout Layout) (*Result, error) {
	r := &countsReader{table: t, layout: layout, groupsByKey: map[string]*groupBuilder{}}
	if err := cmp.Or(layout.Validate(), r.resolveColumns()); err != nil {
		return nil, err
	}
	t.SelectColumns(
		slices.Concat(r.groupColumns, r.valueColumns, []int{r.sampleColumn, r.categoryColumn, r.sizeColumn})...)
	var arena []float64
	for t.Next() {
		if len(arena) < len(r.valueColumns) {
			arena = make([]float64, len(r.valueColumns)+min(r.cellCount, 1<<16))
		}
		values := arena[:len(r.valueColumns):len(r.valueColumns)]
		if r.categoryColumn < 0 {
			arena = arena[len(values):]
		}
		if err := r.addRow(values); err != nil {
			return nil, err
		}
	}
	if err := t.Err(); err != nil {
		return nil, err
	}
	return r.buildTables()
}

func (r *countsReader) addRow(values []float64) error {
	keepRow, err := r.readNumbers(values)
	if err != nil || !keepRow {
		r.droppedRowCount++
		return err
	}
	g := r.getOrAddGroup()
	name := ""
	if r.sampleColumn >= 0 {
		name = r.table.GetText(r.sampleColumn)
	}
	switch {
	case r.layout.Transpose:
		err = r.addTransposedRow(g, values)
	case r.categoryColumn >= 0:
		err = r.addLongRow(g, name, values)
	default:
		g.Samples = append(g.Samples, cmp.Or(name, strconv.Itoa(len(g.Rows)+1)))
		g.Rows = append(g.Rows, values)
		g.RowNumbers = append(g.RowNumbers, r.table.GetRowNumber())
		r.cellCount += len(values)
		err = r.recordSampleSize(g, len(g.Rows)-1)
	}
	if err != nil {
		return err
	}
	if r.cellCount > MaxCells {
		return r.table.Errorf(
			-1,
			"the table has more than %d cells of samples and categories; divide it with %v, or merge rare categories",
			MaxCells,
			option.Where,
		)
	}
	return nil
}

// readNumbers parses the row's value columns into values, and reports whether to keep the row.
func (r *countsReader) readNumbers(values []float64) (bool, error) {
	missingCount := 0
	firstMissing := -1
	for k, column := range r.valueColumns {
		x, reason, err := r.table.ParseNumber(column)
		switch {
		case err != nil:
			return false, err
		case reason != "":
			x = 0
			missingCount++
			if firstMissing < 0 {
				firstMissing = column
			}
		case x < 0 || x > 1<<53:
			return false, r.table.Errorf(
				column,
				"%s is not a count or a frequency; correct it, or if it means \"no value\" add %v",
				raw.QuoteText(r.table.GetCell(column)),
				option.Missing.With(raw.QuoteText(r.table.GetCell(column))),
			)
		case x != math.Trunc(x) && r.fractionErr == nil:
			r.fractionErr = r.table.Errorf(column, "%s is not a whole number", raw.QuoteText(r.table.GetCell(column)))
		}
		values[k] = x
	}
	switch {
	case missingCount == 0 || r.layout.Incomplete == "zero":
		return true, nil
	case r.layout.Incomplete == "drop" || missingCount > 1 && missingCount == len(values):
		return false, nil
	}
	return false, r.table.Errorf(
		firstMissing,
		"the number is missing; add %v if that means 0, or %v to leave out such rows",
		option.Incomplete.With("zero"),
		option.Incomplete.With("drop"),
	)
}

func (r *countsReader) getOrAddGroup() *groupBuilder {
	var key []byte
	for k, column := range r.groupColumns {
		if k > 0 {
			key = append(key, 0)
		}
		key = append(key, r.table.GetText(column)...)
	}
	g := r.groupsByKey[string(key)]
	if g == nil {
		g = &groupBuilder{
			CategoryTable{Group: strings.ReplaceAll(string(key), "\x00", " "), File: r.table.Name},
			map[string]int{},
			map[string]int{},
			nil,
		}
		if r.categoryColumn < 0 {
			g.Categories = r.table.GetColumnNames(r.valueColumns)
		}
		r.groupsByKey[string(key)] = g
		r.groups = append(r.groups, g)
	}
	return g
}

// addLongRow adds a long table's row. The counts of a repeated (sample, category) pair are summed.
func (r *countsReader) addLongRow(g *groupBuilder, sample string, count []float64) error {
	category := r.table.GetText(r.categoryColumn)
	if category == "" || r.sampleColumn >= 0 && sample == "" {
		if r.layout.Incomplete == "drop" {
			r.droppedRowCount++
			return nil
		}
		column := r.sampleColumn
		if category == "" {
			column = r.categoryColumn
		}
		return r.table.Errorf(
			column,
			"the name is missing; fill it in, or add %v to leave out such rows",
			option.Incomplete.With("drop"),
		)
	}
	k, seen := g.sampleIndexes[sample]
	if !seen {
		k = len(g.Rows)
		r.cellCount += len(g.Categories)
		g.sampleIndexes[sample] = k
		g.Samples = append(g.Samples, cmp.Or(sample, "all"))
		g.Rows = append(g.Rows, nil)
	}
	i, seen := g.categoryIndexes[category]
	if !seen {
		i = len(g.Categories)
		r.cellCount += len(g.Rows)
		g.categoryIndexes[category] = i
		g.Categories = append(g.Categories, category)
	}
	g.Rows[k] = padWithZeros(g.Rows[k], i+1)
	if len(count) == 0 {
		g.Rows[k][i]++
	} else {
		g.Rows[k][i] += count[0]
	}
	return r.recordSampleSize(g, k)
}

// hasCountAboveOne reports whether any count exceeds 1.
func (g *groupBuilder) hasCountAboveOne() bool {
	return slices.ContainsFunc(g.Rows, func(row []float64) bool { return slices.Max(row) > 1 })
}

func padWithZeros(row []float64, length int) []float64 {
	return append(row, make([]float64, max(0, length-len(row)))...)
}

func (r *countsReader) buildTables() (*Result, error) {
	if len(r.groups) == 0 || r.cellCount == 0 {
		return nil, fmt.Errorf("%s: there is no row with counts or frequencies", r.table.Name)
	}
	if len(r.unusedNumericColumns) > 0 && !slices.ContainsFunc(r.groups, (*groupBuilder).hasCountAboveOne) {
		return nil, option.Errorf(
			"%s: each category has one row in each sample, so the rows are not observations; name the column of counts with %v, from %s; or add %v if those columns are samples",
			r.table.Name,
			option.Count,
			raw.FormatList(r.table.GetColumnNames(r.unusedNumericColumns)),
			OptionTranspose,
		)
	}
	if r.droppedRowCount > 0 {
		r.warnings = append(
			r.warnings,
			fmt.Sprintf("%s: rows left out for missing cells: %d", r.table.Name, r.droppedRowCount),
		)
	}
	if r.fractionErr != nil && r.layout.Data == "counts" {
		return nil, option.Errorf(
			"%w, so it is not a count; correct it, or use %v",
			r.fractionErr,
			option.Data.With("frequencies"),
		)
	}
	if err := r.checkMargins(); err != nil {
		return nil, err
	}
	hasSizes := r.sizeColumn >= 0
	isFrequencies := hasSizes || r.layout.Data == "frequencies" ||
		r.layout.Data == "" && (r.fractionErr != nil || r.hasPercentSigns)
	tables := make([]CategoryTable, len(r.groups))
	allSumTo100 := true
	for n, g := range r.groups {
		for k, row := range g.Rows {
			g.Rows[k] = padWithZeros(row, len(g.Categories))
			sum := 0.0
			for _, x := range row {
				sum += x
			}
			allSumTo100 = allSumTo100 && sum == 100
			if (hasSizes || isFrequencies && r.layout.Data == "") && sum > 0 && math.Abs(sum-1) > 0.05 &&
				math.Abs(sum-100) > 5 {
				return nil, r.newRowSumError(g.formatSampleLocation(k), sum)
			}
		}
		g.IsFrequencies = isFrequencies && !hasSizes
		tables[n] = g.CategoryTable
	}
	if allSumTo100 && !isFrequencies && r.layout.Data == "" && r.valueColumns != nil && !r.isMothur {
		return nil, raw.NewAmbiguousInputError(option.Data, []string{"counts", "frequencies"},
			"%s: every sample sums to 100, so the numbers may be counts or percentages; add %v or %v",
			r.table.Name, option.Data.With("counts"), option.Data.With("frequencies"))
	}
	if hasSizes {
		if err := r.convertToCounts(); err != nil {
			return nil, err
		}
	}
	return &Result{tables, r.describeColumns(), append(r.table.GetWarnings(), r.warnings...)}, nil
}

func (r *countsReader) newRowSumError(sample string, sum float64) error {
	if r.sizeColumn >= 0 {
		return option.Errorf("%s: the numbers sum to %.6g, but %v needs frequencies that sum to about 1 or 100",
			sample, sum, option.N)
	}
	remedy := option.Errorf("add %v to scale each sample to 1", option.Data.With("frequencies"))
	if r.categoryColumn < 0 {
		remedy = option.Errorf(
			"name the categories with %v, from %s; or %w",
			option.Columns,
			raw.FormatList(r.table.GetColumnNames(r.valueColumns)),
			remedy,
		)
	}
	return fmt.Errorf(
		"%s: the numbers sum to %.6g, not to about 1 or 100 as frequencies do; nor are they counts (%w); %w",
		sample,
		sum,
		cmp.Or(r.fractionErr, errors.New("they are written with %")),
		remedy,
	)
}
