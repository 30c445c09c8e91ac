package coulter

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestHeightScaleRecoversCounts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		scale := 1.0 // unscaled in every third trial
		if trial%3 > 0 {
			scale = 1.5 + 20*rng.Float64()
		}
		counts, heights := make([]float64, 256), make([]float64, 256)
		for i := range counts {
			mean := 300 * math.Exp(-math.Pow(float64(i-80)/40, 2))
			counts[i] = max(0, math.Round(mean+math.Sqrt(mean)*rng.NormFloat64()))
			heights[i] = math.Round(scale * counts[i])
		}
		found := findHeightScale(heights)
		for i, height := range heights {
			if math.Round(height/found) != counts[i] {
				t.Fatalf(
					"scale %g was found as %g, which turns height %g into a count other than %g",
					scale,
					found,
					height,
					counts[i],
				)
			}
		}
	}
	if findHeightScale([]float64{0, 4, 8, 12}) != 1 {
		t.Error("three heights, which share a factor by chance, were rescaled")
	}
}
