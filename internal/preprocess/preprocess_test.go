package preprocess

import (
	"math"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

func mustPreprocess(t *testing.T, subjects ...density.Subject) (*Preprocessor, []*Data) {
	t.Helper()
	f, data, err := New(subjects, density.Auto, density.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return f, data
}

func TestTransformInverseAndDerivative(t *testing.T) {
	for _, scale := range []density.Scale{density.Linear, density.Log, density.Asinh} {
		tr := Transform{Scale: scale, Origin: 2, Cofactor: 3, Center: 1, Spread: 0.5}
		for x := 0.01; x < 1e12; x *= 7 {
			slope := (tr.ApplyForward(x*(1+1e-6)) - tr.ApplyForward(x*(1-1e-6))) / (2e-6 * x)
			if math.Abs(tr.ApplyInverse(tr.ApplyForward(x))/x-1) > 1e-9 ||
				math.Abs(tr.ComputeJacobian(x)/slope-1) > 1e-5 {
				t.Errorf(
					"%s at %v: back to %v, slope %v, expected %v",
					scale,
					x,
					tr.ApplyInverse(tr.ApplyForward(x)),
					tr.ComputeJacobian(x),
					slope,
				)
			}
		}
	}
}

func TestAutomaticScaleSelection(t *testing.T) {
	rng := random.NewStream(1, "scales")
	for expected, source := range map[density.Scale]cohorts.Generator{
		density.Linear: cohorts.NewNormal(rng, 0, 1),
		density.Log:    cohorts.NewLogNormal(rng, 50, 1),
		density.Asinh:  func() float64 { return math.Sinh(3 * rng.NormFloat64()) },
	} {
		f, _ := mustPreprocess(t, source.DrawSubject("a", 2000))
		if f.Transform.Scale != expected {
			t.Errorf("got the %s scale, expected %s", f.Transform.Scale, expected)
		}
	}
}
