package schema

import (
	"math"
	"strings"

	"github.com/dirigo/dirigo/internal/input/numeral"
)

// ParseBinLabel parses a label such as "10-20", "10 to 20", "(10,20]", "<10", ">=100" or "100+". mark is the
// decimal mark.
func ParseBinLabel(text string, mark byte) (lower, upper float64, ok bool) {
	parseEdge := func(s string) (float64, bool) {
		x, form := numeral.ParseLocalized([]byte(strings.TrimSpace(s)), mark)
		return x, form != numeral.NotNumeric && (form != numeral.AmbiguousComma || mark == '.' || mark == ',')
	}
	if len(text) < 2 || len(text) > 100 {
		return 0, 0, false
	}
	rest := strings.TrimLeft(text, "<≤=")
	if rest != text {
		upper, ok = parseEdge(rest)
		return math.Inf(-1), upper, ok
	}
	rest = strings.TrimSuffix(strings.TrimLeft(text, ">≥="), "+")
	if rest != text {
		lower, ok = parseEdge(rest)
		return lower, math.Inf(1), ok
	}
	delimiters := []string{"..", "to", "–", "-<", "-"}
	if strings.ContainsAny(text[:1], "([]") && strings.ContainsAny(text[len(text)-1:], ")[]") {
		text = text[1 : len(text)-1]
		delimiters = []string{";", ", ", ","}
	}
	for _, delimiter := range delimiters {
		for index := 1; index < len(text); index++ {
			if rest, found := strings.CutPrefix(text[index:], delimiter); found {
				lower, lowerOK := parseEdge(text[:index])
				upper, upperOK := parseEdge(rest)
				if lowerOK && upperOK && lower < upper {
					return lower, upper, true
				}
			}
		}
	}
	return 0, 0, false
}
