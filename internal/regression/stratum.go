package regression

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
)

// rankTolerance is the relative norm below which a residual counts as 0.
const rankTolerance = 1e-9

// A stratum is one of the two least-squares problems into which a design splits, as in a split-plot analysis of
// variance: the units' means, or the rows' deviations from those means.
type stratum struct {
	columns []int       // indexes into Design.Columns
	offsets []int       // of each unit's rows
	basis   [][]float64 // Q of the QR decomposition, by column
	inverse [][]float64 // R⁻¹ by column: basis[k] = Σ_j inverse[k][j] × column j
	aliased int         // the first column that the earlier ones span, or −1
}

// projectOut subtracts from x its projection on an orthonormal basis.
func projectOut(x []float64, basis [][]float64) {
	for _, q := range basis {
		f64.AddScaled(x, -f64.DotProduct(q, x), q)
	}
}

// projectToStratum returns the units' means of values, or the deviations from them.
func (d *Design) projectToStratum(values []float64, isWithin bool) []float64 {
	if isWithin {
		return d.subtractUnitMeans(values)
	}
	return d.computeUnitMeans(values)
}

// newStratum decomposes the columns that the given terms have in a stratum, in their order, by Gram–Schmidt with
// reorthogonalization. The between stratum starts with the intercept.
func (d *Design) newStratum(terms []int, isWithin bool) *stratum {
	s := &stratum{offsets: d.offsets, aliased: -1}
	if !isWithin {
		s.columns = []int{0}
		s.offsets = make([]int, len(d.offsets))
		for g := range s.offsets {
			s.offsets[g] = g
		}
	}
	for _, t := range terms {
		if d.Terms[t].IsWithin == isWithin {
			s.columns = append(s.columns, d.Terms[t].Columns...)
		}
	}
	for k, column := range s.columns {
		x := d.projectToStratum(d.Columns[column].Values, isWithin)
		combination := make([]float64, len(s.columns))
		combination[k] = 1
		for range 2 {
			for j, q := range s.basis {
				product := f64.DotProduct(q, x)
				f64.AddScaled(x, -product, q)
				f64.AddScaled(combination, -product, s.inverse[j])
			}
		}
		norm := math.Sqrt(f64.SumOfSquares(x))
		if norm <= rankTolerance*math.Sqrt(f64.SumOfSquares(d.Columns[column].Values)) {
			s.aliased = column
			return s
		}
		f64.Scale(x, x, 1/norm)
		f64.Scale(combination, combination, 1/norm)
		s.basis = append(s.basis, x)
		s.inverse = append(s.inverse, combination)
	}
	return s
}

// solveLeastSquares returns the coefficients of y on the stratum's columns.
func (s *stratum) solveLeastSquares(y []float64) []float64 {
	coefficients := make([]float64, len(s.columns))
	residuals := slices.Clone(y)
	for k, q := range s.basis {
		product := f64.DotProduct(q, residuals)
		f64.AddScaled(residuals, -product, q)
		f64.AddScaled(coefficients, product, s.inverse[k])
	}
	return coefficients
}

// computeAdjustedMeans returns the units' means of y after the within stratum's effects are subtracted.
func (d *Design) computeAdjustedMeans(y []float64, within *stratum) []float64 {
	coefficients := within.solveLeastSquares(d.subtractUnitMeans(y))
	adjusted := slices.Clone(y)
	for k, column := range within.columns {
		f64.AddScaled(adjusted, -coefficients[k], d.Columns[column].Values)
	}
	return d.computeUnitMeans(adjusted)
}

// listTerms returns the indexes of the terms that satisfy isIncluded, or of all terms if it is nil.
func (d *Design) listTerms(isIncluded func(t int) bool) (terms []int) {
	for t := range d.Terms {
		if isIncluded == nil || isIncluded(t) {
			terms = append(terms, t)
		}
	}
	return terms
}
