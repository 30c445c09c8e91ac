package formula

import (
	"math"
	"strings"
	"testing"
)

func TestValuesAndExpansions(t *testing.T) {
	p := []float64{0.5, 0.3, 0.2}
	for text, c := range map[string]struct {
		expected   float64
		polynomial bool
	}{
		"1 + 2.5*p1^2*p3": {1.125, true}, "2*P1**2": {0.5, true}, "1 - p1^2": {0.75, true}, "-p1^2 + 1": {0.75, true}, "2^3^0*p2": {0.6, true},
		"(p1-p2)^2/4": {0.01, true}, "1 - H": {0.62, true}, "exp(1)*p1": {math.E / 2, true}, "1/2": {0.5, true}, "1e-1*(p1+p2)^3": {0.0512, true},
		"p1^0.5": {math.Sqrt(0.5), false}, "1/p3": {5, false}, "exp(-2*h)": {math.Exp(-0.76), false}, "-log(p1)": {math.Ln2, false},
		"p1 > p2 and p2 > p3": {1, false}, "p1 < p2 or not (p3 > 0.1)": {0, false}, "0.1 < p2 < 0.4": {1, false}, "1 + 2*(p1 >= 0.5)": {3, false},
		"1+5*(not p1>0.6)": {6, false}, "!p1 > 0.6": {1, false}, "not p1 > 0.6 and p2 > 0.4": {0, false},
		"not p1 > 0.4 or not p2 > 0.4": {1, false}, "not (p1+p2) > 0.9": {1, false}, "not not p1 > 0.6": {0, false},
		"min(not p1 > 0.6, 2)": {1, false}, "1 + 5*not(p1 > 0.6)": {6, false}, "not 0.4 < p2 < 0.6": {1, false},
		"max(p1, p2, p3) - min(p1, p2)": {0.2, false}, "abs(p3 - p1)*sqrt(4)": {0.6, false}, "(1+p1+p2+p3)^900/2^900": {1, false},
	} {
		f, err := Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		terms, polynomial := f.ExpandPolynomial(len(p))
		sum := 0.0
		for _, term := range terms {
			product, _ := term.Coefficient.Float64()
			for _, factor := range term.Factors {
				product *= math.Pow(p[factor.Index], factor.Power)
			}
			sum += product
		}
		if math.Abs(f.Evaluate(p)-c.expected) > 1e-12 || math.Abs(math.Exp(f.EvaluateLog(p))-c.expected) > 1e-12 ||
			polynomial != c.polynomial ||
			polynomial && math.Abs(sum-c.expected) > 1e-12 {
			t.Errorf("%s = %g, expanded (%t) to %g; expected %+v", text, f.Evaluate(p), polynomial, sum, c)
		}
	}
}

func TestParseErrorMessages(t *testing.T) {
	for text, expected := range map[string]string{
		"": "empty", "1 +": "cannot read", "2 p1": "cannot read", "q1": `"q1"`, "p0": `"p0"`, "p[1]": "cannot use", "sin(p1)": `"sin"`,
		"exp(p1, p2)": "number of arguments", `"text"`: "cannot use", "p1 % 2": `"%"`, strings.Repeat("1+", 70_000): "longer",
	} {
		_, err := Parse(text)
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.20s: got %v, expected an error that contains %q", text, err, expected)
		}
	}
}

func TestLogDoesNotOverflow(t *testing.T) {
	f, err := Parse("p1 * exp(5000*H)")
	if err != nil {
		t.Fatal(err)
	}
	actual := f.EvaluateLog([]float64{1, 0})
	if actual != 5000 {
		t.Errorf("log = %g, expected 5000", actual)
	}
}
