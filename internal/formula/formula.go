// Package formula compiles an expression in p1, ..., pm and H to a Go function, and expands it
// if it is a polynomial.
package formula

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

const maxLength = 1 << 17

// A Formula is a function of a point p on the simplex.
type Formula struct {
	root *node
	// CoordinateCount is the highest coordinate index in the formula, counted from 1.
	CoordinateCount int
}

// A node is one operation, with its compiled value.
type node struct {
	op         string // an operator, a function, "number", "p" or "H"
	args       []*node
	index      int
	isConstant bool
	evaluate   func(p []float64) float64
}

// Parse compiles a formula.
func Parse(text string) (*Formula, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the formula is empty; write one like 1 + 2.5*p1^2*p3")
	}
	if len(text) > maxLength {
		return nil, fmt.Errorf("the formula is longer than %d characters", maxLength)
	}
	tree, err := parser.Parse(parenthesizeNegations(text))
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("cannot read the formula: %s; write it like 1 + 2.5*p1^2*p3", reason)
	}
	f := &Formula{}
	f.root, err = f.compileNode(tree.Node)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// EvaluateLog returns the logarithm of the formula at p: NaN where it is undefined or negative. A negative value
// within rounding error of 0 counts as 0. An outermost exp is canceled symbolically, so it cannot overflow.
func (f *Formula) EvaluateLog(p []float64) float64 { return f.root.evaluateLog(p) }

// Evaluate returns the formula at p, which must have at least [Formula.CoordinateCount] values.
func (f *Formula) Evaluate(p []float64) float64 { return f.root.evaluate(p) }

func (n *node) evaluateLog(p []float64) float64 {
	switch n.op {
	case "exp":
		return n.args[0].evaluate(p)
	case "*":
		sum := n.args[0].evaluateFactorLog(p) + n.args[1].evaluateFactorLog(p)
		if !math.IsNaN(sum) {
			return sum
		}
	}
	value := n.evaluate(p)
	if value < 0 && -value < 1e-13*n.computeErrorScale(p) {
		value = 0
	}
	return math.Log(value)
}

// evaluateFactorLog returns the logarithm of a factor of a product. Unlike evaluateLog it does not re-evaluate a
// nested product after a NaN, so the cost stays linear in the number of factors.
func (n *node) evaluateFactorLog(p []float64) float64 {
	if n.op == "*" {
		return n.args[0].evaluateFactorLog(p) + n.args[1].evaluateFactorLog(p)
	}
	return n.evaluateLog(p)
}

// computeErrorScale returns the scale of the rounding error in a value.
func (n *node) computeErrorScale(p []float64) float64 {
	switch n.op {
	case "+", "-":
		return n.args[0].computeErrorScale(p) + n.args[1].computeErrorScale(p)
	case "*":
		return n.args[0].computeErrorScale(p) * n.args[1].computeErrorScale(p)
	case "/":
		return n.args[0].computeErrorScale(p) / math.Abs(n.args[1].evaluate(p))
	case "log":
		return 1 + math.Abs(n.evaluate(p))
	}
	return math.Abs(n.evaluate(p))
}

func (f *Formula) compileNode(tree ast.Node) (*node, error) {
	switch t := tree.(type) {
	case *ast.IntegerNode:
		return newNumberNode(float64(t.Value)), nil
	case *ast.FloatNode:
		return newNumberNode(t.Value), nil
	case *ast.IdentifierNode:
		return f.compileVariable(t.Value)
	case *ast.UnaryNode:
		if t.Operator == "-" || t.Operator == "+" {
			return f.compileOperation(t.Operator, &ast.IntegerNode{}, t.Node)
		}
		return f.compileOperation("==", t.Node, &ast.IntegerNode{}) // not
	case *ast.BinaryNode:
		return f.compileOperation(t.Operator, t.Left, t.Right)
	case *ast.BuiltinNode:
		return f.compileOperation(t.Name, t.Arguments...)
	case *ast.CallNode:
		return f.compileOperation(strings.ToLower(t.Callee.String()), t.Arguments...)
	}
	return nil, newUnsupportedError(tree.String())
}

func newUnsupportedError(token string) error {
	return fmt.Errorf(
		"the formula cannot use %q; it has p1, p2, ..., H, numbers, + - * / ^, exp, log, sqrt, abs, min, max, "+
			"comparisons, and, or, not",
		token,
	)
}

func newNumberNode(x float64) *node {
	return &node{op: "number", isConstant: true, evaluate: func([]float64) float64 { return x }}
}

func (f *Formula) compileVariable(name string) (*node, error) {
	if strings.EqualFold(name, "H") {
		return &node{op: "H", evaluate: func(p []float64) (h float64) {
			for _, x := range p {
				h += x * x
			}
			return h
		}}, nil
	}
	digits, found := strings.CutPrefix(strings.ToLower(name), "p")
	i, err := strconv.Atoi(digits)
	if !found || err != nil || i < 1 {
		return nil, newUnsupportedError(name)
	}
	f.CoordinateCount = max(f.CoordinateCount, i)
	return &node{op: "p", index: i - 1, evaluate: func(p []float64) float64 { return p[i-1] }}, nil
}

func (f *Formula) compileOperation(op string, operands ...ast.Node) (*node, error) {
	n := &node{op: op, isConstant: true}
	for _, operand := range operands {
		arg, err := f.compileNode(operand)
		if err != nil {
			return nil, err
		}
		n.args = append(n.args, arg)
		n.isConstant = n.isConstant && arg.isConstant
	}
	unary, binary := lookupUnaryFunction(op), lookupBinaryFunction(op)
	switch {
	case unary != nil && len(n.args) == 1:
		x := n.args[0].evaluate
		n.evaluate = func(p []float64) float64 { return unary(x(p)) }
	case binary != nil && len(n.args) >= 2:
		n.evaluate = n.args[0].evaluate
		for _, arg := range n.args[1:] {
			x, y := n.evaluate, arg.evaluate
			n.evaluate = func(p []float64) float64 { return binary(x(p), y(p)) }
		}
	case unary != nil || binary != nil:
		return nil, fmt.Errorf("the formula gives %s the wrong number of arguments", op)
	default:
		return nil, newUnsupportedError(op)
	}
	if n.isConstant {
		return newNumberNode(n.evaluate(nil)), nil
	}
	return n, nil
}

func lookupUnaryFunction(name string) func(float64) float64 {
	switch name {
	case "exp":
		return math.Exp
	case "log":
		return math.Log
	case "sqrt":
		return math.Sqrt
	case "abs":
		return math.Abs
	}
	return nil
}

func lookupBinaryFunction(name string) func(x, y float64) float64 {
	switch name {
	case "+":
		return func(x, y float64) float64 { return x + y }
	case "-":
		return func(x, y float64) float64 { return x - y }
	case "*":
		return func(x, y float64) float64 { return x * y }
	case "/":
		return func(x, y float64) float64 { return x / y }
	case "^", "**":
		return math.Pow
	case "min":
		return math.Min
	case "max":
		return math.Max
	case "<":
		return func(x, y float64) float64 { return convertBoolToFloat(x < y) }
	case "<=":
		return func(x, y float64) float64 { return convertBoolToFloat(x <= y) }
	case ">":
		return func(x, y float64) float64 { return convertBoolToFloat(x > y) }
	case ">=":
		return func(x, y float64) float64 { return convertBoolToFloat(x >= y) }
	case "==":
		return func(x, y float64) float64 { return convertBoolToFloat(x == y) }
	case "!=":
		return func(x, y float64) float64 { return convertBoolToFloat(x != y) }
	case "and", "&&":
		return func(x, y float64) float64 { return convertBoolToFloat(x != 0 && y != 0) }
	case "or", "||":
		return func(x, y float64) float64 { return convertBoolToFloat(x != 0 || y != 0) }
	}
	return nil
}

func convertBoolToFloat(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
