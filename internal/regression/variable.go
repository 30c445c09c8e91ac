package regression

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat"
)

// maxNumericLevelCount is the largest number of distinct numbers with which a column that varies within subjects,
// such as a session number, is a factor.
const maxNumericLevelCount = 6

// A Variable is a column of the formula: a factor, a number or a smooth function of a number.
type Variable struct {
	Column   string
	Levels   []string  // of a factor, with the baseline first; otherwise nil
	Values   []float64 // for each row, the number or the index of the level
	IsWithin bool      // its effect is estimated within units

	knots   []float64
	splines []interp.NaturalCubic // spline k is 1 at knot k and 0 at the others
}

func parseNumber(text string) (float64, bool) {
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// newVariable decides the type of a column from its values in rows.
func newVariable(column, function string, rows []Row, baselines map[string]string) (*Variable, error) {
	v := &Variable{Column: column, Values: make([]float64, len(rows))}
	numbers := map[string]float64{}
	firstValues := map[string]string{}
	var texts []string
	variesWithinSubject := false
	for i, row := range rows {
		text := row.Values[column]
		x, isNumber := parseNumber(text)
		if !isNumber {
			texts = append(texts, text)
		}
		v.Values[i], numbers[text] = x, x
		firstValues[row.Subject] = cmp.Or(firstValues[row.Subject], text)
		variesWithinSubject = variesWithinSubject || firstValues[row.Subject] != text
	}
	if len(numbers) < 2 {
		return nil, fmt.Errorf("%s is %q for every subject, so it has no effect to estimate",
			column, rows[0].Values[column])
	}
	baseline, hasBaseline := baselines[column]
	isNumeric := function == smoothFunction || function == numericFunction
	isMostlyNumeric := function == "" && !hasBaseline && len(numbers) > maxNumericLevelCount+len(texts) &&
		2*len(texts) < len(rows)
	switch {
	case len(texts) > 0 && (isNumeric || isMostlyNumeric):
		return nil, fmt.Errorf("%s has the value %q, which is not a number; correct it, declare it as missing, "+
			"or write factor(%[1]s)", column, texts[0])
	case isNumeric && hasBaseline:
		return nil, fmt.Errorf("%s(%s) is numeric, so it has no baseline level", function, column)
	case function == smoothFunction:
		return v, v.fitSplines(len(firstValues))
	case isNumeric, function == "" && len(texts) == 0 && !hasBaseline &&
		(!variesWithinSubject || len(numbers) > maxNumericLevelCount):
		return v, nil
	}
	v.Levels = slices.SortedFunc(maps.Keys(numbers), func(a, b string) int {
		if len(texts) == 0 && numbers[a] != numbers[b] {
			return cmp.Compare(numbers[a], numbers[b])
		}
		return cmp.Or(cmp.Compare(strings.ToLower(a), strings.ToLower(b)), cmp.Compare(a, b))
	})
	if hasBaseline {
		index := slices.Index(v.Levels, baseline)
		if index < 0 {
			return nil, fmt.Errorf("the baseline %q is not a level of %s, which has %s",
				baseline, column, formatNames(v.Levels))
		}
		v.Levels = slices.Insert(slices.Delete(v.Levels, index, index+1), 0, baseline)
	}
	for index, level := range v.Levels {
		numbers[level] = float64(index)
	}
	for i, row := range rows {
		v.Values[i] = numbers[row.Values[column]]
	}
	return v, nil
}

// fitSplines builds a natural cubic spline basis with Harrell's (2015) knots: 3 to 5, by the number of subjects.
func (v *Variable) fitSplines(subjectCount int) error {
	levels := []float64{0.1, 0.5, 0.9}
	if subjectCount >= 100 {
		levels = []float64{0.05, 0.275, 0.5, 0.725, 0.95}
	} else if subjectCount >= 30 {
		levels = []float64{0.05, 0.35, 0.65, 0.95}
	}
	sorted := slices.Sorted(slices.Values(v.Values))
	for _, values := range [][]float64{sorted, slices.Compact(slices.Clone(sorted))} { // ties can merge knots
		v.knots = nil
		for _, level := range levels {
			v.knots = append(v.knots, stat.Quantile(level, stat.Empirical, values, nil))
		}
		v.knots = slices.Compact(v.knots)
		if len(v.knots) >= 3 {
			break
		}
	}
	if len(v.knots) < 3 {
		return fmt.Errorf("s(%s) needs 3 distinct values; write %[1]s instead", v.Column)
	}
	v.splines = make([]interp.NaturalCubic, len(v.knots))
	for k := range v.splines {
		heights := make([]float64, len(v.knots))
		heights[k] = 1
		if err := v.splines[k].Fit(v.knots, heights); err != nil {
			return fmt.Errorf("s(%s): %w", v.Column, err)
		}
	}
	return nil
}

func (v *Variable) isLinear() bool { return v.Levels == nil && v.knots == nil }

// GetName returns the variable's name in a term.
func (v *Variable) GetName() string {
	if v.knots != nil {
		return "s(" + v.Column + ")"
	}
	return v.Column
}

// listBasisNames names the variable's basis functions. Except for a linear variable, they sum to 1, and omitting
// the first makes the others' coefficients differences from it.
func (v *Variable) listBasisNames() (names []string) {
	if v.isLinear() {
		return []string{v.Column}
	}
	for _, level := range v.Levels {
		names = append(names, v.Column+"="+level)
	}
	for _, knot := range v.knots {
		names = append(names, fmt.Sprintf("%s=%.6g", v.GetName(), knot))
	}
	return names
}

// evaluateBasis returns the basis function of the given index at x. Splines are linear beyond the outer knots.
func (v *Variable) evaluateBasis(index int, x float64) float64 {
	switch {
	case v.isLinear():
		return x
	case v.knots != nil:
		clamped := min(max(x, v.knots[0]), v.knots[len(v.knots)-1])
		return v.splines[index].Predict(clamped) + (x-clamped)*v.splines[index].PredictDerivative(clamped)
	case int(x) == index:
		return 1
	}
	return 0
}
