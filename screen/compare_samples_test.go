package screen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

func newSingleSampleGroup(t *testing.T, name string, values []float64) Group {
	t.Helper()
	sample, err := density.NewSample(values)
	if err != nil {
		t.Fatal(err)
	}
	return Group{name, []density.Subject{{Name: "run", Sample: sample}}}
}

func compareValues(t *testing.T, first, second []float64, opts CompareOptions) *Comparison {
	t.Helper()
	opts.Threads = 1
	c, err := Compare(t.Context(), newSingleSampleGroup(t, "a", first), newSingleSampleGroup(t, "b", second), opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// generateLognormalSeries returns the exponentials of a stationary AR(1) series.
func generateLognormalSeries(rng *rand.Rand, n int, correlation float64) []float64 {
	values, z := make([]float64, n), rng.NormFloat64()
	for i := range values {
		z = correlation*z + math.Sqrt(1-correlation*correlation)*rng.NormFloat64()
		values[i] = 100 * math.Exp(0.3*z)
	}
	return values
}

func TestTwoSamplesExactPValue(t *testing.T) {
	for _, c := range []struct {
		first, second []float64
		expected      float64 // the number of splits at least as extreme, of 252
	}{
		{[]float64{1, 2, 3, 4, 5}, []float64{6, 7, 8, 9, 10}, 2},
		{[]float64{1, 2, 3, 4, 7}, []float64{5, 6, 8, 9, 10}, 8},
		{[]float64{1, 1, 1, 1, 2}, []float64{1, 2, 2, 2, 2}, 52}, // Fisher's exact test
		{[]float64{3, 3, 3, 3, 3}, []float64{3, 3, 3, 3, 3}, 252},
		{[]float64{0, 0, 0, 0, 0}, []float64{1, 1, 1, 1, 1}, 2},
	} {
		got := compareValues(t, c.first, c.second, CompareOptions{})
		if !(math.Abs(got.PValue-c.expected/252) < 1e-12) || got.Samples.N != [2]float64{5, 5} {
			t.Errorf("%v, %v: p = %v, expected %v", c.first, c.second, got.PValue, c.expected/252)
		}
	}
}

func TestTwoSamplesErrorRates(t *testing.T) {
	const replicateCount = 400
	tolerance := 3 * math.Sqrt(0.05*0.95/replicateCount)
	for _, c := range []struct {
		sizes       [2]int
		correlation float64
	}{{[2]int{10, 10}, 0}, {[2]int{60, 600}, 0}, {[2]int{1000, 1000}, 0.5}, {[2]int{1000, 1000}, 0.9}} {
		rng := random.NewStream(1, fmt.Sprint(c))
		var rejectionRate, missRate float64
		for range replicateCount {
			got := compareValues(t, generateLognormalSeries(rng, c.sizes[0], c.correlation),
				generateLognormalSeries(rng, c.sizes[1], c.correlation), CompareOptions{})
			if got.PValue <= 0.05 {
				rejectionRate += 1.0 / replicateCount
			}
			if median := got.Quantiles[4]; !(median.Lower <= 0 && median.Upper >= 0) {
				missRate += 1.0 / replicateCount
			}
		}
		t.Logf("%v: type I error %.3f, coverage at the median %.3f", c, rejectionRate, 1-missRate)
		if rejectionRate > 0.05+tolerance || missRate > 0.05+tolerance || rejectionRate == 0 || missRate == 0 {
			t.Errorf("%v: rejection rate %v, miss rate %v", c, rejectionRate, missRate)
		}
	}
}

func TestTwoSamplesCriteria(t *testing.T) {
	rng := random.NewStream(1, "slow tail")
	first, second := generateLognormalSeries(rng, 5000, 0), generateLognormalSeries(rng, 5000, 0)
	for i := range second {
		if rng.Float64() < 0.02 {
			second[i] *= 5
		}
	}
	deadline := 350.0
	for _, c := range []struct {
		direction Direction
		level     float64
		minEffect Effect
		deadline  *float64
		expected  bool
	}{
		{Higher, 0.99, Effect{0.5, true}, nil, true},
		{Higher, 0.99, Effect{0.5, true}, &deadline, true},
		{Higher, 0.99, Effect{1000, false}, nil, false},
		{Lower, 0.99, Effect{}, nil, false},
		{Either, 0.5, Effect{0.05, true}, nil, false},
	} {
		opts := CompareOptions{Direction: c.direction, MinEffect: c.minEffect}
		opts.Quantiles, opts.Limits.CensorAbove = []float64{c.level}, c.deadline
		got := compareValues(t, first, second, opts)
		if got.PValue > 1e-6 || got.Aspect != "upper tail" || got.MeetsCriteria != c.expected {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestRankTableTiesNestedIntervals(t *testing.T) {
	table := newRankTable([2][]density.Interval{
		{{Lower: 0, Upper: 1, Count: 900}, {Lower: 1, Upper: 2, Count: 100}, {Lower: 2, Upper: math.Inf(1), Count: 50}},
		{{Lower: 0, Upper: 2, Count: 1000}, {Lower: 7, Upper: 7, Count: 50}},
	})
	if len(table.cells) != 2 || table.cells[0].counts != [2]float64{1000, 1000} ||
		table.cells[1].counts != [2]float64{50, 50} {
		t.Errorf("got %+v", table)
	}
}
