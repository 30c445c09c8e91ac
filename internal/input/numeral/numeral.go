// Package numeral parses decimal numbers: a fast path for plain syntax, and a parser for localized syntax.
package numeral

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// A Form classifies a number's text by the decimal separator that it implies.
type Form int

// The forms, with examples.
const (
	NotNumeric      Form = iota
	EitherSeparator      // 12, 1e3, Inf
	PointForm            // 1.5, 1,234.5, 1,234,567
	CommaForm            // 1,5, 1.234,5, 1.234.567
	AmbiguousPoint       // 1.234: a decimal or a thousands separator
	AmbiguousComma       // 1,234
)

// ParseLocalized parses a localized number: with either decimal separator, digit grouping, a Unicode
// minus sign, full-width digits or a percent sign, which is dropped. An ambiguous form is parsed
// with decimalSeparator. A list of one number, such as [2.34], is that number.
func ParseLocalized(cell []byte, decimalSeparator byte) (float64, Form) {
	if len(cell) > 2 && cell[0] == '[' && cell[len(cell)-1] == ']' && !bytes.ContainsAny(cell, ", ") {
		cell = cell[1 : len(cell)-1]
	}
	if len(cell) == 0 || len(cell) > 400 || cell[0] < 0x80 && cell[0] > '9' && cell[0]|0x20 != 'i' {
		return 0, NotNumeric
	}
	s := strings.TrimSpace(strings.TrimSuffix(strings.Map(normalizeRune, string(cell)), "%"))
	if x, ok := parseInfinity(s); ok {
		return x, EitherSeparator
	}
	if strings.Trim(s, "0123456789+-eE., ") != "" {
		return 0, NotNumeric
	}
	asPoint, okPoint := parseWithSeparators(s, ".", ",")
	asComma, okComma := parseWithSeparators(s, ",", ".")
	switch {
	case okPoint && okComma && strings.ContainsAny(s, ".,"):
		form := AmbiguousPoint
		if strings.Contains(s, ",") {
			form = AmbiguousComma
		}
		if decimalSeparator == ',' {
			return asComma, form
		}
		return asPoint, form
	case okPoint && okComma:
		return asPoint, EitherSeparator
	case okPoint:
		return asPoint, PointForm
	case okComma:
		return asComma, CommaForm
	}
	return 0, NotNumeric
}

// normalizeRune maps Unicode signs and full-width characters to ASCII, and apostrophes and whitespace to a space.
func normalizeRune(r rune) rune {
	switch {
	case r == '−':
		return '-'
	case r == '\'' || r == '’' || unicode.IsSpace(r):
		return ' '
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	}
	return r
}

func parseInfinity(s string) (float64, bool) {
	sign := 1
	if strings.HasPrefix(s, "-") {
		sign = -1
	}
	if len(s) > 0 && (s[0] == '+' || s[0] == '-') {
		s = s[1:]
	}
	return math.Inf(sign), strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity") || s == "∞"
}

// parseWithSeparators parses s with decimalSeparator. Thousands may be grouped by groupSeparator or by spaces.
func parseWithSeparators(s, decimalSeparator, groupSeparator string) (float64, bool) {
	integerPart, fraction, hasFraction := strings.Cut(s, decimalSeparator)
	if strings.ContainsAny(fraction, "., ") {
		return 0, false
	}
	if strings.Contains(integerPart, " ") {
		groupSeparator = " "
	}
	groups := strings.Split(integerPart, groupSeparator)
	if len(groups) > 1 {
		leadingGroup := strings.TrimLeft(groups[0], "+-")
		if len(leadingGroup) == 0 || len(leadingGroup) > 3 || leadingGroup[0] == '0' ||
			strings.ContainsAny(integerPart, "eE") {
			return 0, false
		}
		for _, group := range groups[1:] {
			if len(group) != 3 {
				return 0, false
			}
		}
		integerPart = strings.Join(groups, "")
	}
	if strings.ContainsAny(integerPart, ".,") {
		return 0, false
	}
	if hasFraction {
		integerPart += "." + fraction
	}
	x, err := strconv.ParseFloat(integerPart, 64)
	return x, err == nil || math.IsInf(x, 0)
}
