package regression

import (
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
)

// FitEachUnit regresses each unit's responses on the terms that have only within-unit variables. It returns those
// terms' columns after the intercept, and the estimates by unit, column and response; the intercept's estimate is
// the unit's mean. A unit whose rows do not determine them is nil.
//
// If variable is not negative, only the rows at the given level of that factor, and the terms without it, are used.
func (d *Design) FitEachUnit(responses [][]float64, variable, level int) (columns []int, estimates [][][]float64) {
	columns = []int{0}
	for _, term := range d.Terms {
		if !slices.ContainsFunc(term.Variables, func(v int) bool { return v == variable || !d.Variables[v].IsWithin }) {
			columns = append(columns, term.Columns...)
		}
	}
	estimates = make([][][]float64, len(d.Units))
	for g := range d.Units {
		var rows []int
		for i := d.offsets[g]; i < d.offsets[g+1]; i++ {
			if variable < 0 || int(d.Variables[variable].Values[i]) == level {
				rows = append(rows, i)
			}
		}
		if len(rows) >= len(columns) {
			estimates[g] = d.fitRows(responses, rows, columns)
		}
	}
	return columns, estimates
}

// fitRows fits the given columns, of which the first is the intercept, as a design of one unit.
func (d *Design) fitRows(responses [][]float64, rows, columns []int) [][]float64 {
	selectRows := func(values []float64) []float64 {
		selected := make([]float64, len(rows))
		for k, i := range rows {
			selected[k] = values[i]
		}
		return selected
	}
	unit := &Design{Units: []string{""}, offsets: []int{0, len(rows)}, Terms: []Term{{IsWithin: true}}}
	for k, column := range columns[1:] {
		unit.Columns = append(unit.Columns, Column{Values: selectRows(d.Columns[column].Values)})
		unit.Terms[0].Columns = append(unit.Terms[0].Columns, k)
	}
	s := unit.newStratum([]int{0}, true)
	if s.aliased >= 0 {
		return nil
	}
	estimates := make([][]float64, len(columns))
	for _, response := range responses {
		y := selectRows(response)
		slopes := s.solveLeastSquares(subtractMean(y))
		for k, estimate := range slices.Insert(slopes, 0, f64.Mean(y)) {
			estimates[k] = append(estimates[k], estimate)
		}
	}
	return estimates
}

// ComputePartialResiduals returns, for each unit in which an indicator column is 1, the coefficient plus the mean
// residual of those rows, by response. For a within-unit column the residuals are deviations from the mean residual of
// the unit's other rows. It returns nil if the column is not an indicator.
func (f *Fit) ComputePartialResiduals(column int) (partials [][]float64) {
	d := f.design
	indicator := d.Columns[column].Values
	if slices.ContainsFunc(indicator, func(x float64) bool { return x != 0 && x != 1 }) {
		return nil
	}
	isWithin := slices.Contains(f.within.columns, column)
	for g := range d.Units {
		start, end := d.GetUnitRange(g)
		count := f64.Sum(indicator[start:end])
		otherCount := float64(end-start) - count
		if count == 0 || isWithin && otherCount == 0 {
			continue
		}
		partial := make([]float64, len(f.Residuals))
		for j, residuals := range f.Residuals {
			sum := f64.DotProduct(indicator[start:end], residuals[start:end])
			partial[j] = f.Coefficients[j][column] + sum/count
			if isWithin {
				partial[j] -= (f64.Sum(residuals[start:end]) - sum) / otherCount
			}
		}
		partials = append(partials, partial)
	}
	return partials
}

// ComputeTrend returns the units' sorted means of the variable of main effect t and, by response and in that order,
// the term's centered effect and its sum with the unit's mean residual.
func (f *Fit) ComputeTrend(t int) (values []float64, effects, partials [][]float64) {
	d := f.design
	values = d.computeUnitMeans(d.Variables[d.Terms[t].Variables[0]].Values)
	order := make([]int, len(values))
	floats.ArgsortStable(values, order)
	for j, residuals := range f.Residuals {
		sum := make([]float64, len(d.Rows))
		for _, column := range d.Terms[t].Columns {
			f64.AddScaled(sum, f.Coefficients[j][column], d.Columns[column].Values)
		}
		unitEffects, unitResiduals := subtractMean(d.computeUnitMeans(sum)), d.computeUnitMeans(residuals)
		effect, partial := make([]float64, len(order)), make([]float64, len(order))
		for k, g := range order {
			effect[k], partial[k] = unitEffects[g], unitEffects[g]+unitResiduals[g]
		}
		effects, partials = append(effects, effect), append(partials, partial)
	}
	return values, effects, partials
}
