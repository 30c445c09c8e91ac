package special

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/dirigo/dirigo/internal/testutil"
)

func TestPolygammaMatchesGonum(t *testing.T) {
	for x := 1e-6; x < 1e7; x *= 3.7 {
		lgamma, digamma, trigamma := Polygamma(x)
		testutil.AssertRelativeError(t, "log gamma", lgamma, Lgamma(x), 1e-12)
		testutil.AssertRelativeError(t, "digamma", digamma, mathext.Digamma(x), 1e-9)
		testutil.AssertRelativeError(t, "trigamma", trigamma, mathext.Zeta(2, x), 1e-12)
	}
}

func TestLogRisingFactorialAtLargeArgument(t *testing.T) {
	value, slope, _ := LogRisingFactorial(1e15, 2)
	testutil.AssertRelativeError(t, "value", value, 2*math.Log(1e15), 1e-15)
	testutil.AssertRelativeError(t, "first derivative", slope, 2e-15, 1e-14)
}

func TestLogAddExpDoesNotOverflow(t *testing.T) {
	testutil.AssertRelativeError(t, "log(2 exp 1000)", LogAddExp(1000, 1000), 1000+math.Ln2, 1e-15)
	logZero := math.Inf(-1)
	actual := LogAddExp(logZero, logZero)
	if actual != logZero {
		t.Errorf("log(0 + 0) = %v, expected -Inf", actual)
	}
}

func TestBenjaminiHochbergIgnoresNaN(t *testing.T) {
	actual := AdjustBenjaminiHochberg([]float64{0.5, math.NaN(), 0.125, 0.375, 0.0625})
	expected := []float64{0.5, math.NaN(), 0.25, 0.5, 0.25}
	if !floats.Same(actual, expected) {
		t.Errorf("q = %v, expected %v", actual, expected)
	}
}
