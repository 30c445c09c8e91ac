package simplex

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/dirigo/dirigo/internal/formula"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/polynomial"
)

// maxPower is the largest exponent in [Powers] and [Polynomial].
const maxPower = 1e6

// Powers returns the tilt g = p₁^r₁ + ... + pₘ^rₘ, for real exponents r ≥ 0.
func Powers(r ...float64) Tilt {
	t := &polynomialTilt{text: "powers:" + formatNumbers(r...), categoryCount: len(r)}
	for i, power := range r {
		t.addTerm(1, []formula.Factor{{Index: i, Power: power}})
	}
	return t
}

// A Term is Coef·∏ pᵢ^Powers[i]. It has a power for each coordinate.
type Term struct {
	Coef   float64
	Powers []float64
}

// Polynomial returns the tilt that is a sum of terms. Coefficients may be negative if the sum
// never is. Powers must not be negative, and may be fractions if no coefficient is negative.
func Polynomial(terms ...Term) Tilt {
	t := &polynomialTilt{}
	var texts []string
	for k, term := range terms {
		if k > 0 && len(term.Powers) != t.categoryCount {
			t.err = fmt.Errorf(
				"term %d of the polynomial has %d powers, and the one before has %d",
				k+1,
				len(term.Powers),
				t.categoryCount,
			)
		}
		var text strings.Builder
		text.WriteString(formatNumbers(term.Coef))
		factors := []formula.Factor(nil)
		for i, power := range term.Powers {
			if power != 0 {
				fmt.Fprintf(&text, "*p%d^%g", i+1, power)
				factors = append(factors, formula.Factor{Index: i, Power: power})
			}
		}
		t.categoryCount = len(term.Powers)
		texts = append(texts, text.String())
		t.addTerm(term.Coef, factors)
	}
	t.text = "formula:" + strings.Join(texts, " + ")
	return t
}

type polynomialTilt struct {
	text               string
	categoryCount      int // the number of coordinates
	terms              []formula.Monomial
	hasFractionalPower bool
	err                error
}

func (t *polynomialTilt) addTerm(coefficient float64, factors []formula.Factor) {
	for _, f := range factors {
		if !(f.Power >= 0 && f.Power <= maxPower) {
			t.err = fmt.Errorf("the tilt has the power %g; powers must be from 0 to %g", f.Power, maxPower)
		}
		t.hasFractionalPower = t.hasFractionalPower || f.Power != math.Trunc(f.Power)
	}
	if math.IsNaN(coefficient) || math.IsInf(coefficient, 0) {
		t.err = fmt.Errorf("the tilt has the coefficient %g; it must be finite", coefficient)
	} else if coefficient != 0 {
		t.terms = append(
			t.terms,
			formula.Monomial{Coefficient: formula.NewBigFloat(coefficient), Factors: formula.CombineFactors(factors)},
		)
	}
}

func (t *polynomialTilt) String() string { return t.text }

func (t *polynomialTilt) validateParameters(m int) error {
	switch {
	case t.err != nil:
		return t.err
	case len(t.terms) == 0:
		return fmt.Errorf("%w: it has no terms", tilted.ErrZeroTilt)
	case t.categoryCount != m:
		return fmt.Errorf("the tilt has %d powers for %d categories; give one for each", t.categoryCount, m)
	case !polynomial.HasNegativeCoefficient(t.terms):
		return nil
	case t.hasFractionalPower:
		return errors.New(
			"a polynomial with negative coefficients needs whole powers; write it as a formula to simulate it",
		)
	}
	sum := polynomial.NewEvaluator(t.terms)
	return checkNonnegative(m, func(p []float64) float64 {
		value, size := sum.EvaluateAt(p)
		return value + 1e-13*size
	})
}

func (t *polynomialTilt) evaluateLog(p []float64) float64 {
	if polynomial.HasNegativeCoefficient(t.terms) {
		value, _ := polynomial.NewEvaluator(t.terms).EvaluateAt(p)
		return math.Log(max(value, 0))
	}
	sum := math.Inf(-1)
	for _, term := range t.terms {
		product := polynomial.ComputeBigLog(term.Coefficient)
		for _, f := range term.Factors {
			product += f.Power * math.Log(p[f.Index])
		}
		sum = special.LogAddExp(sum, product)
	}
	return sum
}

func (t *polynomialTilt) newBackend(f face) (tilted.Backend, error) {
	return polynomial.NewMixture(f.freeAlpha, f.freeIndices, t.terms)
}
