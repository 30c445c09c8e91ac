package random

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/testutil"
)

const variateCount = 40_000

// listEvaluationPoints returns nonnegative integers from 3 standard deviations below mean to 3 above.
func listEvaluationPoints(mean, sd float64) (points []float64) {
	for z := -3.0; z <= 3; z += 0.75 {
		points = append(points, max(0, math.Floor(mean+z*sd)))
	}
	return points
}

func TestBinomialAndPoissonCDFs(t *testing.T) {
	rng := NewStream(1, "counts")
	for _, d := range []distuv.Binomial{{N: 3, P: 0.3}, {N: 1e5, P: 2e-6}, {N: 300, P: 0.03}, {N: 21, P: 0.5}, {N: 400, P: 0.9}, {N: 2e5, P: 0.2}} {
		draw := func() float64 { return float64(DrawBinomial(rng, int(d.N), d.P)) }
		assertCDF(
			t,
			fmt.Sprint("binomial ", d.N, d.P),
			variateCount,
			draw,
			d.CDF,
			listEvaluationPoints(d.Mean(), d.StdDev())...)
	}
	for _, mean := range []float64{0.3, 11, 14, 5000} {
		draw := func() float64 { return float64(DrawPoisson(rng, mean)) }
		assertCDF(
			t,
			fmt.Sprint("Poisson ", mean),
			variateCount,
			draw,
			distuv.Poisson{Lambda: mean}.CDF,
			listEvaluationPoints(mean, math.Sqrt(mean))...)
	}
}

func TestTruncatedGamma(t *testing.T) {
	rng := NewStream(1, "capped")
	for _, c := range [][2]float64{{1.2, 0.01}, {3, 2.5}, {3, 9}, {50, 30}, {5000, 4950}, {5000, 100}} {
		shape, limit := c[0], c[1]
		expected := mathext.GammaIncReg(shape, limit)
		if expected > 0 && math.Abs(ComputeLogGammaCDF(shape, limit)-math.Log(expected)) > 1e-6 {
			t.Errorf("LogGammaCDF%v = %v, expected %v", c, ComputeLogGammaCDF(shape, limit), math.Log(expected))
		}
		cdf := func(x float64) float64 {
			return math.Exp(ComputeLogGammaCDF(shape, x) - ComputeLogGammaCDF(shape, limit))
		}
		assertCDF(
			t,
			fmt.Sprint("gamma ", c),
			variateCount,
			func() float64 { return DrawTruncatedGamma(rng, shape, limit) },
			cdf,
			0.3*limit,
			0.9*limit,
			0.995*limit,
			0.9999*limit,
		)
	}
}

func TestLogGammaAtTinyShapes(t *testing.T) {
	rng := NewStream(1, "log gamma")
	for _, shape := range []float64{1e-5, 0.05, 1, 40} {
		draws := make([]float64, 20_000)
		for i := range draws {
			draws[i] = DrawLogGamma(rng, shape)
		}
		testutil.AssertMean(t, fmt.Sprint("log gamma ", shape), draws, mathext.Digamma(shape))
	}
}

func BenchmarkBinomial(b *testing.B) {
	rng := NewStream(1, "")
	for b.Loop() {
		DrawBinomial(rng, 1000, 0.2)
	}
}
