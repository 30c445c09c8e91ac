package density

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// generateTestSamples returns samples of n values that cover each of the builder's code paths.
func generateTestSamples(n int) map[string][]float64 {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	samples := map[string][]float64{}
	for range n {
		z := rng.NormFloat64()
		for _, x := range []struct {
			name  string
			value float64
		}{
			{"signed", z}, {"rounded", math.Round(100 * z)}, {"finely rounded", math.Round(600 * z)}, {"narrow", 13.9 + 0.01*z},
			{"heavy", math.Exp(40 * z)}, {"clipped", max(-1, min(z, 1))}, {"constant", 7}, {"tiny", z * 1e-320},
		} {
			samples[x.name] = append(samples[x.name], x.value)
		}
	}
	return samples
}

func requireNoErrors(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func buildIntervals(t testing.TB, values []float64) []Interval {
	t.Helper()
	s, err := NewSample(values)
	requireNoErrors(t, err)
	return slices.Collect(s.Intervals())
}

var builderSizes = []int{1, 200, maxDistinct, maxDistinct + 1, maxPending, maxPending + 1, 40_000}

func TestBuilderIgnoresOrderAndGrouping(t *testing.T) {
	for _, n := range builderSizes {
		for name, values := range generateTestSamples(n) {
			expected := buildIntervals(t, values)
			if !slices.Equal(buildIntervals(t, slices.Sorted(slices.Values(values))), expected) {
				t.Errorf("%s, n = %d: sorting the values changed the sample", name, n)
			}
			counts := map[float64]float64{}
			for _, x := range values {
				counts[x]++
			}
			var counted Builder
			for _, x := range slices.Sorted(maps.Keys(counts)) {
				requireNoErrors(t, counted.AddCount(x, counts[x]))
			}
			s := counted.Sample()
			if s.N() != float64(n) || !slices.Equal(slices.Collect(s.Intervals()), expected) {
				t.Errorf("%s, n = %d: counting changed the sample", name, n)
			}
		}
	}
}

func TestBuilderPutsEachValueInItsInterval(t *testing.T) {
	for _, n := range builderSizes {
		for name, values := range generateTestSamples(n) {
			intervals := buildIntervals(t, values)
			slices.Sort(values)
			distinct := len(slices.Compact(slices.Clone(values)))
			if distinct <= maxDistinct && len(intervals) != distinct || len(intervals) > maxDistinct+2 ||
				len(intervals) < min(distinct, maxDistinct/2) {
				t.Errorf("%s, n = %d: %d intervals for %d distinct values", name, n, len(intervals), distinct)
			}
			for _, iv := range intervals {
				members := values[:int(iv.Count)]
				values = values[len(members):]
				if members[0] < iv.Lower || members[len(members)-1] > iv.Upper {
					t.Fatalf(
						"%s, n = %d: %+v counts values from %v to %v",
						name,
						n,
						iv,
						members[0],
						members[len(members)-1],
					)
				}
			}
			if len(values) > 0 {
				t.Errorf("%s, n = %d: %d values were lost", name, n, len(values))
			}
		}
	}
}

func TestBuilderLimitsIntervalCount(t *testing.T) {
	values := generateTestSamples(20_000)["signed"]
	var forward, backward Builder
	for i, x := range values {
		y := values[len(values)-1-i]
		requireNoErrors(t, forward.AddInterval(x, math.Inf(1), 1), backward.AddInterval(y, math.Inf(1), 1))
	}
	intervals := slices.Collect(forward.Sample().Intervals())
	if !slices.Equal(intervals, slices.Collect(backward.Sample().Intervals())) || len(intervals) > maxDistinct {
		t.Errorf("got %d intervals, expected at most maxDistinct, independent of order", len(intervals))
	}
	if slices.ContainsFunc(
		intervals,
		func(iv Interval) bool { return !math.IsInf(iv.Upper, 1) || math.Abs(iv.Lower) > 6 },
	) {
		t.Error("an upper bound is finite, or a lower bound is outside [-6, 6]")
	}
}

func TestBuilderKeepsInfiniteBounds(t *testing.T) {
	var b Builder
	requireNoErrors(t, b.AddInterval(math.Inf(-1), 2, 3), b.AddInterval(4, math.Inf(1), 5))
	expected := []Interval{{math.Inf(-1), 2, 3}, {4, math.Inf(1), 5}}
	actual := slices.Collect(b.Sample().Intervals())
	if !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestBuilderRejectsInvalidInput(t *testing.T) {
	var b Builder
	requireNoErrors(t, b.Add(1), b.AddCount(2, 0))
	for i, err := range []error{
		b.Add(math.NaN()), b.Add(math.Inf(1)), b.Add(2 * MaxValue), b.AddCount(1, -1), b.AddCount(1, math.NaN()), b.AddCount(1, MaxCount),
		b.AddInterval(2, 1, 1), b.AddInterval(math.Inf(-1), math.Inf(1), 1), b.AddInterval(math.NaN(), 1, 1),
	} {
		if err == nil {
			t.Errorf("call %d was accepted", i)
		}
	}
	n := b.Sample().N()
	if n != 1 {
		t.Errorf("n = %v after the rejected calls, expected 1", n)
	}
}

func BenchmarkBuilder(b *testing.B) {
	for size, n := range map[string]int{"1000": 1000, "20000": 20_000, "1e6": 1_000_000} {
		samples := generateTestSamples(n)
		for _, name := range []string{"signed", "rounded"} {
			b.Run(name+"/"+size, func(b *testing.B) {
				for b.Loop() {
					_, err := NewSample(samples[name])
					requireNoErrors(b, err)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/value")
			})
		}
	}
}
