package regression

import (
	"fmt"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"
)

// minConfoundingCorrelation is the canonical correlation with the other main effects from which a term is
// reported as confounded. It inflates the variance of the term's estimate 2.8 times.
const minConfoundingCorrelation = 0.8

func (d *Design) addWarning(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

func (d *Design) excludeMissingValues(formula *Formula, rows []Row) error {
	for _, column := range formula.Columns {
		var subjects []string
		d.Rows = slices.DeleteFunc(d.Rows, func(i int) bool {
			isMissing := rows[i].Values[column] == ""
			if isMissing {
				subjects = append(subjects, rows[i].Subject)
			}
			return isMissing
		})
		switch {
		case len(subjects) == 0:
		case len(d.Rows) == 0:
			return fmt.Errorf("no subject has a value of %s and of the columns before it in the formula", column)
		default:
			d.addWarning("left out where %s is missing: %s", column, formatNames(slices.Compact(subjects)))
		}
	}
	return nil
}

// excludeSingleUnitLevels excludes the rows of the first factor's levels that only one unit has. Such a row is
// fitted exactly, so it has no residual from which to estimate its variance, and it does not affect other terms.
func (d *Design) excludeSingleUnitLevels() error {
	for _, v := range d.Variables {
		if v.Levels == nil {
			continue
		}
		units := make([][]string, len(v.Levels))
		for g, unit := range d.Units {
			for _, x := range v.Values[d.offsets[g]:d.offsets[g+1]] {
				if len(units[int(x)]) < 2 && !slices.Contains(units[int(x)], unit) {
					units[int(x)] = append(units[int(x)], unit)
				}
			}
		}
		var descriptions []string
		for index, level := range v.Levels {
			if len(units[index]) == 1 {
				descriptions = append(descriptions, fmt.Sprintf("%s=%s (%s)", v.Column, level, units[index][0]))
			}
		}
		if len(descriptions) == 0 {
			continue
		}
		if len(v.Levels)-len(descriptions) < 2 {
			return fmt.Errorf("%s needs 2 levels with at least 2 subjects each, and these have one subject: %s",
				v.Column, formatNames(descriptions))
		}
		d.addWarning("left out, as a level with one subject has no estimable variance: %s", formatNames(descriptions))
		var kept []int
		for i, x := range v.Values {
			if len(units[int(x)]) > 1 {
				kept = append(kept, d.Rows[i])
			}
		}
		d.Rows = kept
		return nil
	}
	return nil
}

// checkRank returns an error if a coefficient is not identified, or a stratum has no residual degrees of freedom.
func (d *Design) checkRank() error {
	for _, isWithin := range []bool{false, true} {
		s := d.newStratum(d.listTerms(nil), isWithin)
		if !isWithin && len(s.columns) >= len(d.Units) {
			return fmt.Errorf("the formula has %d between-subject coefficients, and needs more independent subjects "+
				"than that, but there are %d; remove a term", len(s.columns), len(d.Units))
		}
		if isWithin && len(s.columns) > 0 && len(s.columns) >= len(d.Rows)-len(d.Units) {
			return fmt.Errorf("the formula has %d within-subject coefficients, and only %d repeated observations; "+
				"remove a term", len(s.columns), len(d.Rows)-len(d.Units))
		}
		if s.aliased >= 0 {
			return d.describeAliasing(s, isWithin)
		}
	}
	return nil
}

// describeAliasing names the terms whose columns span the aliased column of s.
func (d *Design) describeAliasing(s *stratum, isWithin bool) error {
	aliased := d.Columns[s.aliased]
	x := d.projectToStratum(aliased.Values, isWithin)
	coefficients := s.solveLeastSquares(x)
	var others []string
	for k, column := range s.columns[:len(s.basis)] {
		c := d.Columns[column]
		norm := math.Abs(coefficients[k]) * math.Sqrt(f64.SumOfSquares(d.projectToStratum(c.Values, isWithin)))
		if c.term >= 0 && c.term != aliased.term && norm > 1e-6*math.Sqrt(f64.SumOfSquares(x)) {
			others = append(others, d.Terms[c.term].Name)
		}
	}
	term := d.Terms[aliased.term]
	switch {
	case len(others) == 0:
		return fmt.Errorf(
			"the data do not determine the coefficient %s; remove the term %s, or merge or exclude levels",
			aliased.Name,
			term.Name,
		)
	case len(term.Variables) > 1:
		return fmt.Errorf("%s is collinear with %s, as when a combination of levels has no subject; remove the term %s",
			aliased.Name, formatNames(slices.Compact(others)), term.Name)
	}
	return fmt.Errorf("%s is collinear (completely confounded) with %s, so their effects cannot be separated; "+
		"remove one of them", term.Name, formatNames(slices.Compact(others)))
}

// computeCanonicalCorrelation returns the largest correlation between a combination of a term's columns and a
// combination of the other terms' columns.
func (d *Design) computeCanonicalCorrelation(t int, others []int) float64 {
	isWithin := d.Terms[t].IsWithin
	own := d.newStratum([]int{t}, isWithin).basis
	own = own[len(own)-len(d.Terms[t].Columns):]
	basis := d.newStratum(others, isWithin).basis
	products := mat.NewDense(len(own), len(basis), nil)
	products.Apply(func(j, k int, _ float64) float64 { return f64.DotProduct(own[j], basis[k]) }, products)
	var svd mat.SVD
	if !svd.Factorize(products, mat.SVDNone) {
		return 0
	}
	return svd.Values(nil)[0]
}

func (d *Design) warnOfConfounding() {
	reported := map[[2]int]bool{}
	for t, term := range d.Terms {
		others := d.listTerms(func(o int) bool {
			return o != t && len(d.Terms[o].Variables) == 1 && d.Terms[o].IsWithin == term.IsWithin
		})
		if len(term.Variables) > 1 || len(others) == 0 {
			continue
		}
		correlation := d.computeCanonicalCorrelation(t, others)
		if correlation < minConfoundingCorrelation {
			continue
		}
		pairwise := make([]float64, len(others))
		for k, other := range others {
			pairwise[k] = d.computeCanonicalCorrelation(t, []int{other})
		}
		closest := others[f64.MaxIdx(pairwise)]
		if !reported[[2]int{closest, t}] {
			d.addWarning("%s is confounded with %s (correlation %.2f with the other terms), so the test of each, "+
				"given the other, has little power", term.Name, d.Terms[closest].Name, correlation)
		}
		reported[[2]int{t, closest}] = true
	}
}
