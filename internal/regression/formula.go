// Package regression fits linear models with a vector response to units that may be observed several times.
//
// [Parse] reads a formula, [NewDesign] encodes it, [Design.Fit] estimates the coefficients with simultaneous bands,
// and [Design.TestTerm] gives a permutation p-value. The package does not interpret the response's columns.
// docs/regression.md describes the method.
package regression

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxTermCount bounds the expansion of a formula, which is exponential in its length.
const maxTermCount = 128

// The functions that a formula can apply to a column.
const (
	smoothFunction  = "s"
	factorFunction  = "factor"
	numericFunction = "numeric"
)

// A Formula is the right side of a model formula.
type Formula struct {
	Columns   []string // in order of first appearance
	functions []string // the function applied to each column, or ""
	terms     [][]int  // each is a sorted set of indexes into Columns; main effects come first
}

// Parse reads a formula of column names, +, :, *, parentheses, s(COL), factor(COL) and numeric(COL). A name in
// backquotes may contain any of those characters.
func Parse(text string) (*Formula, error) {
	p := &parser{rest: strings.TrimPrefix(strings.TrimSpace(text), "~")}
	terms, err := p.parseSum()
	if err == nil && strings.TrimSpace(p.rest) != "" {
		err = fmt.Errorf("expected +, : or * at %q", p.rest)
	}
	if err != nil {
		return nil, fmt.Errorf("formula %q: %w", text, err)
	}
	slices.SortStableFunc(terms, func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
	p.formula.terms = terms
	return &p.formula, nil
}

type parser struct {
	rest    string
	formula Formula
}

func (p *parser) consumeToken(token string) (isFound bool) {
	p.rest, isFound = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return isFound
}

// parseChain parses operands separated by operator, and combines them from the left.
func (p *parser) parseChain(
	operator string,
	parseOperand func() ([][]int, error),
	combine func(a, b [][]int) [][]int,
) ([][]int, error) {
	terms, err := parseOperand()
	for err == nil && p.consumeToken(operator) {
		var right [][]int
		right, err = parseOperand()
		terms = combine(terms, right)
		if len(terms) > maxTermCount {
			return nil, fmt.Errorf("it expands to more than %d terms", maxTermCount)
		}
	}
	return terms, err
}

func (p *parser) parseSum() ([][]int, error) { return p.parseChain("+", p.parseCrossing, uniteTerms) }

func (p *parser) parseCrossing() ([][]int, error) {
	return p.parseChain("*", p.parseInteraction, func(a, b [][]int) [][]int {
		return uniteTerms(uniteTerms(a, b), multiplyTerms(a, b))
	})
}

func (p *parser) parseInteraction() ([][]int, error) {
	return p.parseChain(":", p.parseOperand, multiplyTerms)
}

func (p *parser) parseOperand() ([][]int, error) {
	if p.consumeToken("(") {
		terms, err := p.parseSum()
		if err == nil && !p.consumeToken(")") {
			err = errors.New("a closing parenthesis is missing")
		}
		return terms, err
	}
	column, err := p.parseName()
	if err != nil {
		return nil, err
	}
	function := ""
	if p.consumeToken("(") {
		function = column
		if !slices.Contains([]string{smoothFunction, factorFunction, numericFunction}, function) {
			return nil, fmt.Errorf("%q is not one of the functions s, factor and numeric; "+
				"put a column name that has parentheses in backquotes", function)
		}
		column, err = p.parseName()
		if err != nil || !p.consumeToken(")") {
			return nil, fmt.Errorf("%s() takes one column name", function)
		}
	}
	f := &p.formula
	index := slices.Index(f.Columns, column)
	if index < 0 {
		index = len(f.Columns)
		f.Columns = append(f.Columns, column)
		f.functions = append(f.functions, function)
	}
	if f.functions[index] != function {
		return nil, fmt.Errorf("column %q is used in two forms; write it the same way in every term", column)
	}
	return [][]int{{index}}, nil
}

func (p *parser) parseName() (string, error) {
	if p.consumeToken("`") {
		name, rest, isClosed := strings.Cut(p.rest, "`")
		if !isClosed || name == "" {
			return "", errors.New("expected a column name between two backquotes")
		}
		p.rest = rest
		return name, nil
	}
	end := strings.IndexAny(p.rest+"+", "+:*()`~|^,")
	name := strings.TrimSpace(p.rest[:end])
	if name == "" {
		return "", fmt.Errorf("expected a column name at %q", p.rest)
	}
	p.rest = p.rest[end:]
	return name, nil
}

func containsTerm(terms [][]int, term []int) bool {
	return slices.ContainsFunc(terms, func(other []int) bool { return slices.Equal(other, term) })
}

func uniteTerms(a, b [][]int) [][]int {
	union := slices.Clone(a)
	for _, term := range b {
		if !containsTerm(union, term) {
			union = append(union, term)
		}
	}
	return union
}

func multiplyTerms(a, b [][]int) (products [][]int) {
	for _, left := range a {
		for _, right := range b {
			product := slices.Compact(slices.Sorted(slices.Values(slices.Concat(left, right))))
			if len(products) <= maxTermCount && !containsTerm(products, product) {
				products = append(products, product)
			}
		}
	}
	return products
}
