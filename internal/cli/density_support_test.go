package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// Bounds, point masses and the order of the rows reach the JSON, and change no p-value.
func TestSupportFlagsAndFields(t *testing.T) {
	rng := random.NewStream(1, "support")
	rows := "subject,value\n"
	for i := range 5 {
		x := 0.0
		for j := range 200 {
			x = 0.9*x + math.Sqrt(0.19)*rng.NormFloat64()
			value := 50 + 5*x
			if j%4 == 0 {
				value = 52.5
			}
			rows += fmt.Sprintf("s%d,%.4f\n", i, value)
		}
	}
	var stated, disabled struct {
		Bounds   []any
		Subjects []struct {
			EffectiveN  float64             `json:"effective_n"`
			PointMasses []density.PointMass `json:"point_masses"`
			PValue      float64             `json:"p_value"`
		}
	}
	runJSON(t, &stated, rows, "density", "fit", "-", "--bounds", "0,100")
	runJSON(t, &disabled, rows, "density", "fit", "-", "--bounds", "none", "--independent")
	if !slices.Equal(stated.Bounds, []any{0.0, 100.0}) || !slices.Equal(disabled.Bounds, []any{"-inf", "+inf"}) {
		t.Errorf("bounds %v and %v", stated.Bounds, disabled.Bounds)
	}
	for i, s := range stated.Subjects {
		other := disabled.Subjects[i]
		if !slices.Equal(s.PointMasses, []density.PointMass{{Value: 52.5, Share: 0.25}}) ||
			s.EffectiveN > 100 || other.EffectiveN != 200 || s.PValue != other.PValue {
			t.Errorf("subject %d: %+v with bounds, and %+v without", i, s, other)
		}
	}
}

func TestParseBounds(t *testing.T) {
	bounds, err := parseBounds("inf, 5")
	if err != nil || bounds != (density.Bounds{Lower: math.Inf(-1), Upper: 5}) {
		t.Errorf("got %v, %v", bounds, err)
	}
	for _, text := range []string{"", "5", "1,2,3", "low,high"} {
		if _, err := parseBounds(text); err == nil || !strings.Contains(err.Error(), "--bounds") {
			t.Errorf("%q gave the error %v", text, err)
		}
	}
}
