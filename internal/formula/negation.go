package formula

import (
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// A negation is a not operator whose operand has not ended.
type negation struct {
	depth         int // of brackets
	operandOffset int // in runes
	hasComparison bool
}

// parenthesizeNegations rewrites "not a > b" as "not (a > b)", the precedence of Python, R and SQL. The parser
// would bind not to a alone. The operand extends to the next and, or, comma or unmatched bracket.
func parenthesizeNegations(text string) string {
	tokens, err := lexer.Lex(file.NewSource(text))
	if err != nil {
		return text // the parser reports the error
	}
	runes := []rune(text)
	insertions := map[int]string{} // by rune offset
	var stack []negation
	depth := 0
	endOperands := func(offset int) {
		for len(stack) > 0 && stack[len(stack)-1].depth >= depth {
			last := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if last.hasComparison {
				insertions[last.operandOffset] += "("
				insertions[offset] += ")"
			}
		}
	}
	for _, token := range tokens {
		switch {
		case token.Is(lexer.Bracket, "("):
			depth++
		case token.Is(lexer.Bracket, ")"):
			endOperands(token.From)
			depth--
		case token.Is(lexer.Operator, "and", "&&", "or", "||", ","):
			endOperands(token.From)
		case token.Is(lexer.Operator, "not", "!"):
			stack = append(stack, negation{depth: depth, operandOffset: token.To})
		case token.Is(lexer.Operator, "<", "<=", ">", ">=", "==", "!="):
			for i := len(stack) - 1; i >= 0 && stack[i].depth == depth && !stack[i].hasComparison; i-- {
				stack[i].hasComparison = true
			}
		}
	}
	endOperands(len(runes))
	var result strings.Builder
	for offset, r := range runes {
		result.WriteString(insertions[offset])
		result.WriteRune(r)
	}
	return result.String() + insertions[len(runes)]
}
