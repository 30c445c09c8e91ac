package density

import (
	"math"
	"slices"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

func TestSurvey(t *testing.T) {
	rng := random.NewStream(1, "survey")
	draw := func(n int, record func(float64) float64) Subject {
		values := make([]float64, n)
		for i := range values {
			values[i] = record(500 + 100*rng.NormFloat64())
		}
		sample, _ := NewSample(values)
		return Subject{Sample: sample}
	}
	for name, c := range map[string]struct {
		subject                Subject
		rounding, below, above float64
	}{
		"continuous":    {draw(500, math.Abs), 0, 0, 0},
		"few integers":  {draw(30, math.Round), 1, 0, 0},
		"frames":        {draw(500, func(x float64) float64 { return 0.016 * math.Round(x/16) }), 0.016, 0, 0},
		"rating scale":  {draw(500, func(x float64) float64 { return min(math.Round(x/100), 4) }), 1, 0, 0},
		"deadline":      {draw(500, func(x float64) float64 { return min(math.Round(x), 640) }), 1, 0, 640},
		"one low value": {draw(500, func(x float64) float64 { return max(x, 480) }), 0, 480, 0},
	} {
		actual := Survey([]Subject{c.subject})[0]
		if math.Abs(actual.Rounding-c.rounding) > 1e-9 || actual.Below.Value != c.below ||
			actual.Above.Value != c.above {
			t.Errorf("%s: %+v", name, actual)
		}
	}
	var cohort []Subject
	for range 30 { // about two timeouts each
		cohort = append(cohort, draw(20, func(x float64) float64 { return min(x, 630) }))
	}
	floored := draw(500, func(x float64) float64 { return max(x/2+200, 450) })
	found := Survey(append(cohort, floored))
	if !slices.ContainsFunc(Survey(cohort), func(f Findings) bool { return f.Above == Pile{630, 1} }) ||
		found[30].Below.Count > 0 {
		t.Errorf(
			"a shared upper limit was not detected, or one subject's minimum was reported as a lower limit: %+v",
			found,
		)
	}
}
