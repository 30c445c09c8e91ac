package cohorts

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/density"
)

// DrawFuzzSubjects draws unnamed subjects for fuzz tests. Each has up to five possibly overlapping intervals, or no
// sample, with bounds and counts from the whole range that a sample allows.
func DrawFuzzSubjects(rng *rand.Rand, subjectCount int) []density.Subject {
	bounds := []float64{
		math.Inf(-1),
		-density.MaxValue,
		-1e9,
		-3,
		0,
		5e-324,
		1e-9,
		1,
		1,
		2,
		2.5,
		90,
		1e9,
		density.MaxValue,
		math.Inf(1),
	}
	counts := []float64{1e-300, 0.3, 1, 5, 40, 1e14}
	subjects := make([]density.Subject, subjectCount)
	for i := range subjects {
		var b density.Builder
		for range rng.IntN(6) {
			lower := bounds[rng.IntN(len(bounds))]
			_ = b.AddInterval(
				lower,
				max(lower, bounds[rng.IntN(len(bounds))]),
				counts[rng.IntN(len(counts))],
			) // invalid intervals are rejected, and omitted
		}
		if rng.IntN(8) > 0 {
			subjects[i].Sample = b.Sample()
		}
	}
	return subjects
}
