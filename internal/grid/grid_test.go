package grid

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// Between N(0, 1) and N(1, 1), each distance has a closed form.
func TestDistancesAndQuantiles(t *testing.T) {
	preprocessor := &preprocess.Preprocessor{Transform: preprocess.Transform{Scale: density.Linear, Spread: 1}}
	g := New(preprocessor, []binning.ResolutionRequirement{{From: -3, To: 4, Step: 0.05, Margin: 4}})
	newNormalCurve := func(mean float64) []float32 {
		densities := make([]float32, len(g.Z))
		for j, z := range g.Z {
			densities[j] = float32(distuv.UnitNormal.Prob(float64(z) - mean))
		}
		g.ConvertToMasses(densities)
		return densities
	}
	totalVariation := 2*distuv.UnitNormal.CDF(0.5) - 1
	scratch := make([]float32, 2*len(g.Z))
	for metric, expected := range map[density.Metric]float64{density.Hellinger: math.Sqrt(1 - math.Exp(-1.0/8)),
		density.TotalVariation: totalVariation, density.KolmogorovSmirnov: totalVariation, density.Wasserstein: 1} {
		got := g.NewDistanceCalculator(metric, math.Inf(-1), math.Inf(1)).
			ComputeDistance(newNormalCurve(0), newNormalCurve(1), scratch)
		if math.Abs(got-expected) > 1e-3 {
			t.Errorf("%s: %v, expected %v", metric, got, expected)
		}
	}
	got := g.NewCDF(newNormalCurve(1)).GetQuantile(0.9)
	if math.Abs(got-1-distuv.UnitNormal.Quantile(0.9)) > 1e-3 {
		t.Errorf("the 0.9 quantile is %v", got)
	}
}
