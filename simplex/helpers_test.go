package simplex

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/importance"
)

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func assertWithin(t testing.TB, label string, actual, expected, tolerance float64) {
	t.Helper()
	if actual != expected && !(math.Abs(actual-expected) <= tolerance) ||
		math.IsInf(expected, 0) && actual != expected {
		t.Errorf("%s = %.14g, expected %.14g within %.2g", label, actual, expected, tolerance)
	}
}

var testLevels = []float64{0.025, 0.5, 0.975}

func drawLogUniform(rng *rand.Rand, lo, hi float64) float64 {
	return lo * math.Pow(hi/lo, rng.Float64())
}

func generateValues(m int, value func() float64) []float64 {
	values := make([]float64, m)
	for i := range values {
		values[i] = value()
	}
	return values
}

func drawColumns(s *Sampler, n int) [][]float64 {
	c := importance.NewWeightedSample(s.categoryCount, n)
	fillSample(c, s, 0, n)
	return c.Columns
}

// simulateRows draws n rows of frequencies, or of counts if trials is positive.
func simulateRows(rng *rand.Rand, d *Dist, n int, trials float64) [][]float64 {
	r := &rowSimulator{sampler: d.Sampler(rng), src: random.NewSource(rng), isCounts: trials > 0}
	rows := tilted.NewMatrix(n, d.categoryCount)
	for _, row := range rows {
		r.simulateRow(row, trials)
	}
	return rows
}
