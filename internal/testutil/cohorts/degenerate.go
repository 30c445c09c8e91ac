package cohorts

import (
	"math"
	"testing"

	"github.com/dirigo/dirigo/density"
)

// BuildDegenerateSamples returns valid samples, by name, that are constant, censored, binned or of extreme magnitude.
func BuildDegenerateSamples(t testing.TB) map[string]*density.Sample {
	inf, samples := math.Inf(1), map[string]*density.Sample{}
	for name, intervals := range map[string][][3]float64{
		"constant":       {{500, 500, 50}},
		"two levels":     {{0, 0, 30}, {1, 1, 20}},
		"negative":       {{-900, -900, 3}, {-800, -800, 3}, {-1, -1, 1}},
		"huge":           {{1e140, 1e140, 4}, {3e149, 3e149, 4}},
		"near underflow": {{1e-200, 1e-200, 4}, {1e-100, 1e-100, 4}},
		"one outlier":    {{450, 450, 1}, {520, 520, 1}, {560, 560, 1}, {610, 610, 1}, {700, 700, 1}, {1e12, 1e12, 1}},
		"all censored":   {{900, inf, 40}},
		"both ends open": {{-inf, 500, 40}, {500, inf, 1e9}},
		"one bin":        {{0, 1e4, 1e12}},
		"overlapping":    {{300, 700, 10}, {400, 900, 10}, {-inf, 600, 3}, {500, inf, 2.5}},
	} {
		var builder density.Builder
		for _, interval := range intervals {
			if err := builder.AddInterval(interval[0], interval[1], interval[2]); err != nil {
				t.Fatal(err)
			}
		}
		samples[name] = builder.Sample()
	}
	return samples
}
