package polynomial

import (
	"math"
	"math/big"
	"slices"

	"github.com/dirigo/dirigo/internal/formula"
	"github.com/dirigo/dirigo/internal/numeric/special"
)

// An Evaluator is a polynomial with its coefficients rounded to float64.
type Evaluator struct {
	coefficients []float64
	terms        []formula.Monomial
}

// NewEvaluator rounds the coefficients of terms.
func NewEvaluator(terms []formula.Monomial) Evaluator {
	sum := Evaluator{make([]float64, len(terms)), terms}
	for k, term := range terms {
		sum.coefficients[k] = convertToFloat(term.Coefficient)
	}
	return sum
}

// EvaluateAt returns the value at p, and the sum of the absolute values of the terms.
func (s Evaluator) EvaluateAt(p []float64) (value, magnitude float64) {
	for k, product := range s.coefficients {
		for _, f := range s.terms[k].Factors {
			product *= math.Pow(p[f.Index], f.Power)
		}
		value += product
		magnitude += math.Abs(product)
	}
	return value, magnitude
}

func convertToFloat(x *big.Float) float64 {
	f, _ := x.Float64()
	return f
}

// ComputeBigLog returns log x, and -Inf unless x is positive.
func ComputeBigLog(x *big.Float) float64 {
	f := convertToFloat(x)
	if x.Sign() <= 0 || f > 1e-300 && f < 1e300 {
		return math.Log(max(f, 0))
	}
	var mantissa big.Float
	exponent := x.MantExp(&mantissa)
	return math.Log(convertToFloat(&mantissa)) + float64(exponent)*math.Ln2
}

// HasNegativeCoefficient reports whether any of terms has a negative coefficient.
func HasNegativeCoefficient(terms []formula.Monomial) bool {
	return slices.ContainsFunc(terms, func(term formula.Monomial) bool { return term.Coefficient.Sign() < 0 })
}

func addBig(x, y *big.Float) *big.Float { return new(big.Float).Add(x, y) }

func subtractBig(x, y *big.Float) *big.Float { return new(big.Float).Sub(x, y) }

func multiplyBig(x, y *big.Float) *big.Float { return new(big.Float).Mul(x, y) }

func divideBig(x, y *big.Float) *big.Float { return new(big.Float).Quo(x, y) }

// computeRisingFactorial returns Γ(x+k)/Γ(x), in full precision when k is an integer up to 256.
func computeRisingFactorial(x *big.Float, k float64) *big.Float {
	if k != math.Trunc(k) || k > 256 {
		logValue, _, _ := special.LogRisingFactorial(convertToFloat(x), k)
		exponent := math.Floor(logValue / math.Ln2)
		return new(big.Float).SetMantExp(formula.NewBigFloat(math.Exp(logValue-exponent*math.Ln2)), int(exponent))
	}
	product := formula.NewBigFloat(1)
	factor := new(big.Float).Copy(x)
	one := formula.NewBigFloat(1)
	for range int(k) {
		product.Mul(product, factor)
		factor.Add(factor, one)
	}
	return product
}
