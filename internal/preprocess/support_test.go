package preprocess

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dirigo/dirigo/density"
)

// fitTestSupport returns the support of 10 subjects with 300 values each.
func fitTestSupport(t *testing.T, drawValue func() float64) (*Preprocessor, []*Data) {
	t.Helper()
	subjects := make([]density.Subject, 10)
	for i := range subjects {
		var builder density.Builder
		for range 300 {
			if err := builder.Add(drawValue()); err != nil {
				t.Fatal(err)
			}
		}
		subjects[i].Sample = builder.Sample()
	}
	shared, data, err := New(subjects, density.Auto, density.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	before := shared.Transform
	support, supportData, err := shared.FitSupport(subjects, data, density.Auto, nil)
	if err != nil || shared.Transform != before || data[0].N != 300 {
		t.Fatalf("FitSupport modified its inputs, or failed: %v", err)
	}
	return support, supportData
}

func TestSupportDetection(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	inf := math.Inf(1)
	for _, c := range []struct {
		name           string
		drawValue      func() float64
		lower, upper   float64
		pointMassCount int
	}{
		{"normal", func() float64 { return 60 + 5*rng.NormFloat64() }, -inf, inf, 0},
		{"rounded normal", func() float64 { return math.Round(2 * rng.NormFloat64()) }, -inf, inf, 0},
		{"Cauchy", func() float64 { return rng.NormFloat64() / rng.NormFloat64() }, -inf, inf, 0},
		{"exponential", rng.ExpFloat64, 0, inf, 0},
		{"proportions", rng.Float64, 0, 1, 0},
		{"uniform", func() float64 { return 3 + 4*rng.Float64() }, 3, 7, 0},
		{"ratings", func() float64 { return float64(1 + rng.IntN(5)) }, 1, 5, 0},
		{"sparse ratings", func() float64 { return float64(min(1+rng.IntN(9), 5)) }, 1, 5, 0},
		{"zero-inflated counts", func() float64 { return float64(rng.IntN(2)) * math.Round(20+4*rng.NormFloat64()) }, 0, inf, 1},
		{"adjacent masses", func() float64 { return []float64{0, 1, 3 + rng.ExpFloat64()}[rng.IntN(3)] }, 0, inf, 2},
		{"clamped at both ends", func() float64 { return min(max(50+40*rng.NormFloat64(), 0), 100) }, 0, 100, 2},
	} {
		support, data := fitTestSupport(t, c.drawValue)
		bounds := support.Transform.GetBounds()
		if math.Abs(bounds.Lower-c.lower) > 0.01 || math.Abs(bounds.Upper-c.upper) > 0.01 {
			t.Errorf("%s: bounds %v, expected %v and %v", c.name, bounds, c.lower, c.upper)
		}
		for _, d := range data {
			if len(d.PointMasses) != c.pointMassCount || d.Spike != nil || d.GetTotalCount() != 300 {
				t.Errorf("%s: point masses %v, spike %v, n %v", c.name, d.PointMasses, d.Spike, d.GetTotalCount())
			}
		}
	}
}

func TestBoundedTransformInverseAndJacobian(t *testing.T) {
	for _, bounds := range []density.Bounds{{Lower: 2, Upper: 9}, {Lower: 2, Upper: math.Inf(1)}, {Lower: math.Inf(-1), Upper: 9}} {
		transform := Transform{Scale: boundedScale, Center: 0.3, Spread: 0.7}
		transform.setBounds(bounds)
		for _, x := range []float64{2.001, 4, 7, 8.999} {
			slope := (transform.ApplyForward(x+1e-7) - transform.ApplyForward(x-1e-7)) / 2e-7
			inverse := transform.ApplyInverse(transform.ApplyForward(x))
			if !(math.Abs(inverse-x) < 1e-9 && math.Abs(transform.ComputeJacobian(x)/slope-1) < 1e-5) {
				t.Errorf(
					"%v at %v: inverse %v, Jacobian %v, slope %v",
					bounds,
					x,
					inverse,
					transform.ComputeJacobian(x),
					slope,
				)
			}
		}
	}
}
