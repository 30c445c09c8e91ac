// Package display formats numbers and names for human-readable output.
package display

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/namelist"
	"github.com/dirigo/dirigo/screen"
)

// EscapeControls escapes control characters, bidirectional controls and line separators, which a terminal interprets.
func EscapeControls(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// FormatNumber formats x to four significant digits, or as an integer if 1e4 ≤ |x| < 1e15. NaN becomes "-".
func FormatNumber(x float64) string {
	magnitude := math.Abs(x)
	switch {
	case math.IsNaN(x):
		return "-"
	case math.IsInf(x, 0):
		return strings.ToLower(strconv.FormatFloat(x, 'g', -1, 64))
	case magnitude >= 1e4 && magnitude < 1e15:
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// RoundSignificant rounds the exact value of x to the given number of significant digits.
func RoundSignificant(x float64, digits int) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64) // strconv wrote it
	return x
}

// FormatLevel formats a quantile level as a percentage, such as "99.9%".
func FormatLevel(level float64) string { return fmt.Sprintf("%.12g%%", 100*level) }

// GetLevelNoun returns "decile" for a comparison at the default levels, and "quantile" for any other.
func GetLevelNoun(c *screen.Comparison) string {
	levels := make([]float64, len(c.Quantiles))
	for i, q := range c.Quantiles {
		levels[i] = q.Level
	}
	if AreDeciles(levels) {
		return "decile"
	}
	return "quantile"
}

// AreDeciles reports whether levels are the default ones.
func AreDeciles(levels []float64) bool {
	return slices.Equal(levels, dpmix.RunOptions{}.GetQuantileLevels())
}

// RoundHalfAway rounds x to n significant digits in floating point, with ties away from zero.
func RoundHalfAway(x float64, n int) float64 {
	if x == 0 {
		return 0
	}
	unit := math.Pow10(int(math.Floor(math.Log10(math.Abs(x)))) + 1 - n)
	return math.Round(x/unit) * unit
}

// FormatCount returns n followed by noun, in the plural unless n is 1.
func FormatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// JoinTruncated joins the first 8 names with commas, and appends the number of the others.
func JoinTruncated(names []string) string {
	return namelist.Join(names, 8)
}
