package numfmt

import (
	"math"
	"strconv"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

func TestProportionsRoundTrip(t *testing.T) {
	values := []float64{0, 1, 7, 12, 0.5, -3.25, 1e-300}
	rng := random.NewStream(1, "digits")
	for power := range 8 {
		edge := math.Pow10(-power)
		values = append(values, edge, math.Nextafter(edge, 0), math.Nextafter(edge, 2))
	}
	for range 200_000 {
		values = append(values, math.Exp(-16*rng.Float64()))
	}
	for _, x := range values {
		text := string(AppendProportion(nil, x, AppendCSVNumber))
		got, err := strconv.ParseFloat(text, 64)
		if got != x || err != nil {
			t.Fatalf("%v is written as %s", x, text)
		}
	}
}

func TestAppendSixDigits(t *testing.T) {
	for x, expected := range map[float64]string{0: "0", 1.5: "1.50000", 0.00123456789: "1.23457e-3", 9.9999996: "1.00000e1"} {
		got := string(AppendSixDigits([]byte("x="), x))
		if got != "x="+expected {
			t.Errorf("%v: got %q, expected %q", x, got, "x="+expected)
		}
	}
}
