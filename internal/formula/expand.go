package formula

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
)

// PrecisionBits is the number of bits in a coefficient. Terms of opposite sign can cancel by nine
// digits for each power when the counts are near a billion.
const PrecisionBits = 512

// Limits on an expansion. A formula that exceeds one is treated as not polynomial.
const (
	maxProducts = 300_000
	maxTerms    = 20_000
	maxDegree   = 10_000
)

// A Factor is a power of one coordinate, counted from 0.
type Factor struct {
	Index int
	Power float64
}

// A Monomial is a coefficient times factors, which are in order of their index.
type Monomial struct {
	Coefficient *big.Float
	Factors     []Factor
}

// NewBigFloat returns a finite x at the working precision.
func NewBigFloat(x float64) *big.Float { return new(big.Float).SetPrec(PrecisionBits).SetFloat64(x) }

// ExpandPolynomial expands the formula on m coordinates. It reports false if that is not a polynomial, or exceeds a
// limit.
func (f *Formula) ExpandPolynomial(m int) ([]Monomial, bool) {
	e := expander{coordinateCount: m}
	terms := e.expandNode(f.root)
	return terms, !e.failed
}

type expander struct {
	coordinateCount, productCount int
	failed                        bool
}

func (e *expander) expandNode(n *node) []Monomial {
	if e.failed {
		return nil
	}
	switch n.op {
	case "number":
		return e.expandConstant(n.evaluate(nil))
	case "p":
		return []Monomial{{NewBigFloat(1), []Factor{{n.index, 1}}}}
	case "H":
		terms := make([]Monomial, e.coordinateCount)
		for i := range terms {
			terms[i] = Monomial{NewBigFloat(1), []Factor{{i, 2}}}
		}
		return terms
	case "+":
		return e.collectLikeTerms(append(e.expandNode(n.args[0]), e.expandNode(n.args[1])...))
	case "-":
		return e.collectLikeTerms(
			append(e.expandNode(n.args[0]), e.multiplyPolynomials(e.expandConstant(-1), e.expandNode(n.args[1]))...),
		)
	case "*":
		return e.multiplyPolynomials(e.expandNode(n.args[0]), e.expandNode(n.args[1]))
	case "/":
		if n.args[1].isConstant {
			return e.multiplyPolynomials(e.expandNode(n.args[0]), e.expandConstant(1/n.args[1].evaluate(nil)))
		}
	case "^", "**":
		if n.args[1].isConstant {
			return e.raiseToPower(e.expandNode(n.args[0]), n.args[1].evaluate(nil))
		}
	}
	e.failed = true
	return nil
}

func (e *expander) expandConstant(x float64) []Monomial {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		e.failed = true
		return nil
	}
	return e.collectLikeTerms([]Monomial{{Coefficient: NewBigFloat(x)}})
}

func (e *expander) raiseToPower(base []Monomial, exponent float64) []Monomial {
	if !(exponent >= 0 && exponent <= maxDegree && exponent == math.Trunc(exponent)) {
		e.failed = true
		return nil
	}
	result := e.expandConstant(1)
	for range int(exponent) {
		result = e.multiplyPolynomials(result, base)
	}
	return result
}

func (e *expander) multiplyPolynomials(left, right []Monomial) []Monomial {
	e.productCount += len(left) * len(right)
	if e.productCount > maxProducts || e.failed {
		e.failed = true
		return nil
	}
	var terms []Monomial
	for _, x := range left {
		for _, y := range right {
			factors := CombineFactors(slices.Concat(x.Factors, y.Factors))
			terms = append(terms, Monomial{new(big.Float).Mul(x.Coefficient, y.Coefficient), factors})
			exceedsMaxDegree := slices.ContainsFunc(factors, func(f Factor) bool { return f.Power > maxDegree })
			if exceedsMaxDegree || terms[len(terms)-1].Coefficient.MantExp(nil) > 1<<20 {
				e.failed = true
				return nil
			}
		}
	}
	return e.collectLikeTerms(terms)
}

// CombineFactors sorts factors, adds the powers of each coordinate, and drops powers of 0.
func CombineFactors(factors []Factor) []Factor {
	slices.SortFunc(factors, func(x, y Factor) int { return x.Index - y.Index })
	var combined []Factor
	for _, f := range factors {
		last := len(combined) - 1
		if last >= 0 && combined[last].Index == f.Index {
			combined[last].Power += f.Power
		} else if f.Power != 0 {
			combined = append(combined, f)
		}
	}
	return combined
}

// collectLikeTerms adds like terms, and drops those that cancel.
func (e *expander) collectLikeTerms(terms []Monomial) []Monomial {
	var collected []Monomial
	indexByKey := make(map[string]int, len(terms))
	for _, term := range terms {
		var key []byte
		for _, f := range term.Factors {
			key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(f.Index)), uint64(f.Power))
		}
		if i, ok := indexByKey[string(key)]; ok {
			collected[i].Coefficient = new(big.Float).Add(collected[i].Coefficient, term.Coefficient)
		} else {
			indexByKey[string(key)] = len(collected)
			collected = append(collected, term)
		}
	}
	e.failed = e.failed || len(collected) > maxTerms
	return slices.DeleteFunc(collected, func(term Monomial) bool { return term.Coefficient.Sign() == 0 })
}
