package histogram

import (
	"math"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/testutil"
)

func TestValuesCensoredAtDifferentLimits(t *testing.T) {
	rng := random.NewStream(1, "turnbull")
	var builder density.Builder
	for range 2000 {
		lifetime := rng.ExpFloat64()
		limit := 0.2 * float64(1+rng.IntN(10))
		if lifetime > limit {
			_ = builder.AddInterval(limit, math.Inf(1), 1)
		} else {
			_ = builder.Add(lifetime)
		}
	}
	subjects := []density.Subject{{Sample: builder.Sample()}}
	frame, data, err := preprocess.New(subjects, density.Linear, density.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	h := New(frame, Ends{}, data[0])
	for _, edge := range h.Edges[1:len(h.Counts)] {
		x := frame.Transform.ApplyInverse(edge)
		if x > 0 {
			testutil.AssertWithinStandardErrors(t, "CDF", h.GetShare(math.Inf(-1), edge), -math.Expm1(-x), 0.015)
		}
	}
}

func TestMedianAndMAD(t *testing.T) {
	median, mad := ComputeMedianAndMAD([]float64{7, 1, 100, 3})
	testutil.AssertWithinStandardErrors(t, "median", median, 5, 1e-12)
	testutil.AssertWithinStandardErrors(t, "MAD", mad, 3*sdPerMAD, 1e-12)
	weighted := ComputeWeightedQuantile([]float64{7, 1, 100, 3}, []float64{1, 1, 1e-9, 1}, 0.5)
	testutil.AssertWithinStandardErrors(t, "weighted median", weighted, 3, 1e-6)
}
