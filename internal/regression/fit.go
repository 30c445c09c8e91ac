package regression

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
)

// A Fit holds the least-squares estimates for several responses. Each unit has the same weight in the
// between-unit coefficients.
type Fit struct {
	Coefficients [][]float64 // by response, then by column of the design
	Residuals    [][]float64 // by response, then by row; they include the units' own deviations

	design          *Design
	between, within *stratum
}

// Fit regresses each response, which has a value for each of d.Rows, on the design.
func (d *Design) Fit(responses [][]float64) *Fit {
	terms := d.listTerms(nil)
	f := &Fit{design: d, between: d.newStratum(terms, false), within: d.newStratum(terms, true)}
	for _, y := range responses {
		coefficients := make([]float64, len(d.Columns))
		within := f.within.solveLeastSquares(d.subtractUnitMeans(y))
		between := f.between.solveLeastSquares(d.computeAdjustedMeans(y, f.within))
		estimates := slices.Concat(within, between)
		residuals := slices.Clone(y)
		for k, column := range slices.Concat(f.within.columns, f.between.columns) {
			coefficients[column] = estimates[k]
			f64.AddScaled(residuals, -estimates[k], d.Columns[column].Values)
		}
		f.Coefficients = append(f.Coefficients, coefficients)
		f.Residuals = append(f.Residuals, residuals)
	}
	return f
}

// PredictMean returns the mean over the units of each predicted response, with the variables whose indexes are keys
// of fixed set to those values, and the others as observed.
func (f *Fit) PredictMean(fixed map[int]float64) []float64 {
	d := f.design
	means := make([]float64, len(d.Columns))
	for k, c := range d.Columns {
		means[k] = f64.Mean(d.computeUnitMeans(d.evaluateColumn(c, fixed)))
	}
	predictions := make([]float64, len(f.Coefficients))
	for j, coefficients := range f.Coefficients {
		predictions[j] = f64.DotProduct(coefficients, means)
	}
	return predictions
}

// computeRowWeights returns the vector whose product with a response is a column's coefficient. Each stratum's
// least-squares weights come from getWeights, which takes the index of a column in that stratum.
func (f *Fit) computeRowWeights(column int, getWeights func(s *stratum, k int) []float64) (between, within []float64) {
	d := f.design
	k := slices.Index(f.within.columns, column)
	if k >= 0 {
		return make([]float64, len(d.Units)), getWeights(f.within, k)
	}
	// A between-unit coefficient is estimated after the within-unit effects are subtracted, and so depends on them.
	k = slices.Index(f.between.columns, column)
	within = make([]float64, len(d.Rows))
	for j, other := range f.within.columns {
		slopes := f.between.solveLeastSquares(d.computeUnitMeans(d.Columns[other].Values))
		f64.AddScaled(within, -slopes[k], getWeights(f.within, j))
	}
	return getWeights(f.between, k), within
}

// combineBasis returns row k of R⁻¹ times the transpose of basis: with Q as basis, the weights of coefficient k.
func (s *stratum) combineBasis(basis [][]float64, k int) []float64 {
	weights := make([]float64, len(basis[0]))
	for j, q := range basis {
		f64.AddScaled(weights, s.inverse[j][k], q)
	}
	return weights
}

// ComputeWeights returns the weight of each row's response in the coefficient of a column.
func (f *Fit) ComputeWeights(column int) []float64 {
	between, weights := f.computeRowWeights(
		column,
		func(s *stratum, k int) []float64 { return s.combineBasis(s.basis, k) },
	)
	for g, weight := range between {
		unit := weights[f.design.offsets[g]:f.design.offsets[g+1]]
		f64.AddScalar(unit, unit, weight/float64(len(unit)))
	}
	return weights
}

// FitPooled returns the fitted values, by response and then by row, of one least-squares fit to all rows, in which
// each unit has the same total weight. They minimize the total error, which those of [Design.Fit] need not do
// when a within-unit variable also differs between units.
func (d *Design) FitPooled(responses [][]float64) (fitted [][]float64) {
	rootWeights := make([]float64, 0, len(d.Rows))
	for g := range d.Units {
		start, end := d.GetUnitRange(g)
		rootWeights = append(rootWeights, slices.Repeat([]float64{1 / math.Sqrt(float64(end-start))}, end-start)...)
	}
	var basis [][]float64
	for _, c := range d.Columns {
		x := make([]float64, len(d.Rows))
		f64.Mul(x, c.Values, rootWeights)
		projectOut(x, basis)
		projectOut(x, basis)
		norm := math.Sqrt(f64.SumOfSquares(x))
		if norm > rankTolerance*math.Sqrt(f64.SumOfSquares(c.Values)) {
			f64.Scale(x, x, 1/norm)
			basis = append(basis, x)
		}
	}
	for _, y := range responses {
		values := make([]float64, len(y))
		f64.Mul(values, y, rootWeights)
		projectOut(values, basis)
		f64.Div(values, values, rootWeights)
		f64.Sub(values, y, values)
		fitted = append(fitted, values)
	}
	return fitted
}
