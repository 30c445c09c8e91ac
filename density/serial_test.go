package density

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func drawAutoregressive(rng *rand.Rand, n int, correlation float64) []float64 {
	values := make([]float64, n)
	x := rng.NormFloat64()
	for i := range values {
		x = correlation*x + math.Sqrt(1-correlation*correlation)*rng.NormFloat64()
		values[i] = 100 + 10*x
	}
	return values
}

func mustNewSample(t *testing.T, values []float64) *Sample {
	t.Helper()
	sample, err := NewSample(values)
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

// The integrated autocorrelation time of an AR(1) series is (1 + ρ)/(1 − ρ).
func TestEffectiveNOfAutoregressiveSeries(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{2000, 5000, 50_000} {
		for _, correlation := range []float64{0.5, 0.9} {
			const seriesCount = 20
			meanTime := 0.0
			for range seriesCount {
				values := drawAutoregressive(rng, n, correlation)
				values[n/2] = 1e9 // winsorizing removes its influence
				meanTime += float64(n) / mustNewSample(t, values).GetEffectiveN() / seriesCount
			}
			// One estimate has a relative error of at most 25%, so 20% is 3.5 standard errors of the mean.
			expected := (1 + correlation) / (1 - correlation)
			if math.Abs(meanTime/expected-1) > 0.2 {
				t.Errorf("n = %d, ρ = %v: mean time %.2f, expected %.2f", n, correlation, meanTime, expected)
			}
		}
	}
}

func TestIndependentSortedAndCountedValuesKeepN(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, n := range []int{10, 300, 20_000} {
		dependent := drawAutoregressive(rng, n, 0.9)
		sorted := slices.Sorted(slices.Values(dependent))
		reversed := slices.Clone(sorted)
		slices.Reverse(reversed)
		var builder Builder
		for _, x := range dependent {
			if err := builder.AddCount(x, 2); err != nil {
				t.Fatal(err)
			}
		}
		for name, sample := range map[string]*Sample{
			"independent": mustNewSample(t, drawAutoregressive(rng, n, 0)), "sorted": mustNewSample(t, sorted),
			"reversed": mustNewSample(t, reversed), "two sorted runs": mustNewSample(t, slices.Concat(sorted, sorted)[:2*n-1]),
			"counts": builder.Sample(),
		} {
			if sample.GetEffectiveN() != sample.N() {
				t.Errorf("%s: effective n is %v, expected %v", name, sample.GetEffectiveN(), sample.N())
			}
		}
	}
}

func TestBinnedTiesKeepTheirExactValue(t *testing.T) {
	values := drawAutoregressive(rand.New(rand.NewPCG(5, 6)), 100_000, 0)
	if ties := mustNewSample(t, values).GetBinnedTies(); ties != nil {
		t.Errorf("continuous values have the ties %v", ties)
	}
	for i := 1; i < len(values); i += 8 {
		values[i] = 103.7
	}
	for _, ordered := range [][]float64{values, slices.Sorted(slices.Values(values))} {
		ties := mustNewSample(t, ordered).GetBinnedTies()
		if len(ties) != 1 || ties[0].Value != 103.7 || math.Abs(ties[0].Count-12_500) > 60 {
			t.Errorf("got %v, expected 12,500 values of 103.7", ties)
		}
	}
}
