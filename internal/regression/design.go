package regression

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tphakala/simd/f64"

	"github.com/dirigo/dirigo/internal/namelist"
)

// MaxCoefficientCount bounds the number of a design's columns.
const MaxCoefficientCount = 200

// minWithinShare is the share of a variable's variance that must lie within units for its effect to be estimated
// there. Below it, as for a donor's age at two visits, the differences within units carry little information.
const minWithinShare = 0.2

// A Row describes one observation.
type Row struct {
	Subject string
	Unit    string            // the independent unit that it belongs to; empty means Subject
	Values  map[string]string // by column; empty means missing
}

func (r Row) getUnit() string { return cmp.Or(r.Unit, r.Subject) }

// A Term is a main effect or an interaction.
type Term struct {
	Name      string
	Variables []int // indexes into Design.Variables
	Columns   []int // indexes into Design.Columns
	IsWithin  bool  // it is estimated and tested within units
}

// A Column is a column of the design matrix, which has one coefficient.
type Column struct {
	Name   string
	Values []float64 // for each row
	term   int       // −1 for the intercept
	bases  []int     // the basis function of each variable of the term
}

// A Design is a formula encoded for a set of observations, with treatment contrasts.
type Design struct {
	// Rows are the indexes of the observations in use, sorted by unit. A response has its rows in this order.
	Rows      []int
	Units     []string
	Variables []*Variable
	Terms     []Term
	Columns   []Column // the first is the intercept
	Warnings  []string

	offsets []int // unit g has the rows from offsets[g] up to offsets[g+1]
}

func formatNames(names []string) string { return namelist.Join(names, 8) }

// NewDesign encodes formula for rows. baselines maps a column to its baseline level, and makes it a factor. Rows
// with a missing value, or with a level that only one unit has, are excluded with a warning.
func NewDesign(formula *Formula, rows []Row, baselines map[string]string) (*Design, error) {
	for _, column := range slices.Sorted(maps.Keys(baselines)) {
		if !slices.Contains(formula.Columns, column) {
			return nil, fmt.Errorf("a baseline is given for %q, which is not in the formula", column)
		}
	}
	d := &Design{Rows: make([]int, len(rows))}
	for i := range rows {
		d.Rows[i] = i
	}
	// A canonical order makes the permutations independent of the order of the input.
	slices.SortStableFunc(d.Rows, func(a, b int) int {
		return cmp.Or(cmp.Compare(rows[a].getUnit(), rows[b].getUnit()), cmp.Compare(rows[a].Subject, rows[b].Subject))
	})
	if err := d.excludeMissingValues(formula, rows); err != nil {
		return nil, err
	}
	for rowCount := -1; rowCount != len(d.Rows); {
		rowCount = len(d.Rows)
		if err := d.buildVariables(formula, rows, baselines); err != nil {
			return nil, err
		}
		if err := d.excludeSingleUnitLevels(); err != nil {
			return nil, err
		}
	}
	if err := d.buildColumns(formula); err != nil {
		return nil, err
	}
	if err := d.checkRank(); err != nil {
		return nil, err
	}
	d.warnOfConfounding()
	return d, nil
}

func (d *Design) buildVariables(formula *Formula, rows []Row, baselines map[string]string) error {
	d.Units, d.offsets, d.Variables = nil, nil, nil
	kept := make([]Row, len(d.Rows))
	for i, index := range d.Rows {
		kept[i] = rows[index]
		if i == 0 || kept[i].getUnit() != kept[i-1].getUnit() {
			d.Units = append(d.Units, kept[i].getUnit())
			d.offsets = append(d.offsets, i)
		}
	}
	d.offsets = append(d.offsets, len(kept))
	if len(d.Units) < 2 {
		return fmt.Errorf("a regression needs at least 2 independent subjects, and there are %d", len(d.Units))
	}
	for k, column := range formula.Columns {
		v, err := newVariable(column, formula.functions[k], kept, baselines)
		if err != nil {
			return err
		}
		if len(v.Levels) > MaxCoefficientCount {
			return fmt.Errorf("%s has %d levels, and the limit is %d", column, len(v.Levels), MaxCoefficientCount)
		}
		var within, total float64
		for index := range v.listBasisNames() {
			values := make([]float64, len(kept))
			for i, x := range v.Values {
				values[i] = v.evaluateBasis(index, x)
			}
			within += f64.SumOfSquares(d.subtractUnitMeans(values))
			total += f64.SumOfSquares(subtractMean(values))
		}
		v.IsWithin = within > minWithinShare*total
		d.Variables = append(d.Variables, v)
	}
	return nil
}

// buildColumns follows R: a factor loses its baseline column in a term if the rest of that term is in the model.
func (d *Design) buildColumns(formula *Formula) error {
	d.Columns = []Column{{Name: "(Intercept)", term: -1}}
	for t, variables := range formula.terms {
		term := Term{Variables: variables}
		columns := []Column{{term: t}}
		spansIntercept := true
		for position, index := range variables {
			v := d.Variables[index]
			term.Name += ":" + v.GetName()
			term.IsWithin = term.IsWithin || v.IsWithin
			rest := slices.Delete(slices.Clone(variables), position, position+1)
			dropsBaseline := !v.isLinear() && (len(rest) == 0 || containsTerm(formula.terms, rest))
			spansIntercept = spansIntercept && !v.isLinear() && !dropsBaseline
			var products []Column
			for basis, name := range v.listBasisNames() {
				if basis == 0 && dropsBaseline {
					continue
				}
				for _, c := range columns {
					bases := append(slices.Clone(c.bases), basis)
					products = append(products, Column{Name: c.Name + ":" + name, term: t, bases: bases})
				}
			}
			columns = products
			if len(d.Columns)+len(columns) > MaxCoefficientCount {
				return fmt.Errorf(
					"with %s the formula has more than %d coefficients",
					term.Name[1:],
					MaxCoefficientCount,
				)
			}
		}
		if spansIntercept {
			columns = columns[1:]
		}
		term.Name = term.Name[1:]
		for _, c := range columns {
			c.Name = strings.TrimPrefix(c.Name, ":")
			term.Columns = append(term.Columns, len(d.Columns))
			d.Columns = append(d.Columns, c)
		}
		d.Terms = append(d.Terms, term)
	}
	for k := range d.Columns {
		d.Columns[k].Values = d.evaluateColumn(d.Columns[k], nil)
	}
	return nil
}

// evaluateColumn computes a column, with the variables whose indexes are keys of fixed set to those values.
func (d *Design) evaluateColumn(c Column, fixed map[int]float64) []float64 {
	values := slices.Repeat([]float64{1}, len(d.Rows))
	for position, basis := range c.bases {
		index := d.Terms[c.term].Variables[position]
		v := d.Variables[index]
		fixedValue, isFixed := fixed[index]
		for i, x := range v.Values {
			if isFixed {
				x = fixedValue
			}
			values[i] *= v.evaluateBasis(basis, x)
		}
	}
	return values
}

// GetUnitRange returns the half-open range of the rows of a unit.
func (d *Design) GetUnitRange(unit int) (start, end int) { return d.offsets[unit], d.offsets[unit+1] }

func (d *Design) computeUnitMeans(values []float64) []float64 {
	means := make([]float64, len(d.Units))
	for g := range means {
		means[g] = f64.Mean(values[d.offsets[g]:d.offsets[g+1]])
	}
	return means
}

func (d *Design) subtractUnitMeans(values []float64) []float64 {
	deviations := make([]float64, len(values))
	for g, mean := range d.computeUnitMeans(values) {
		f64.AddScalar(deviations[d.offsets[g]:d.offsets[g+1]], values[d.offsets[g]:d.offsets[g+1]], -mean)
	}
	return deviations
}

func subtractMean(values []float64) []float64 {
	deviations := make([]float64, len(values))
	f64.AddScalar(deviations, values, -f64.Mean(values))
	return deviations
}
