package random

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/testutil"
)

// assertCDF compares the empirical CDF of drawCount variates with cdf at each of points.
func assertCDF(
	t *testing.T,
	label string,
	drawCount int,
	draw func() float64,
	cdf func(float64) float64,
	points ...float64,
) {
	t.Helper()
	draws := make([]float64, drawCount)
	for i := range draws {
		draws[i] = draw()
	}
	for _, point := range points {
		count := floats.Count(func(x float64) bool { return x <= point }, draws)
		testutil.AssertProportion(t, fmt.Sprintf("%s ≤ %g", label, point), count, drawCount, cdf(point))
	}
}
func TestSourceVariates(t *testing.T) {
	drawCount := testutil.SelectSize(400_000, 20_000_000)
	s := NewSource(NewStream(1, "variates"))
	assertCDF(
		t,
		"normal",
		drawCount,
		func() float64 { return s.drawNormalFromBits(s.Uint64()) },
		distuv.UnitNormal.CDF,
		-3.9,
		-3,
		-1,
		-0.1,
		0,
		0.2,
		2,
		3.7,
	)
	assertCDF(t, "exponential", drawCount, s.DrawExponential, distuv.Exponential{Rate: 1}.CDF, 0.01, 0.06, 1, 4, 7.6, 9)
	for _, shape := range []float64{0.05, 0.9, 1, 3, 200} {
		g := distuv.Gamma{Alpha: shape, Beta: 1}
		assertCDF(
			t,
			"gamma",
			drawCount,
			func() float64 { return math.Exp(s.DrawLogGamma(shape)) },
			g.CDF,
			g.Quantile(0.001),
			g.Quantile(0.3),
			g.Quantile(0.8),
			g.Quantile(0.999),
		)
	}
	newSecondCountSampler := func(n, p float64) func() float64 {
		counts, weights := make([]float64, 3), []float64{1 - p, 2 * p, 1 - p}
		return func() float64 {
			s.DrawMultinomial(counts, n, weights)
			return counts[1]
		}
	}
	for _, b := range []distuv.Binomial{{N: 10, P: 0.3}, {N: 500, P: 0.9}, {N: 1e5, P: 0.4}} {
		assertCDF(
			t,
			"multinomial",
			drawCount,
			newSecondCountSampler(b.N, b.P),
			b.CDF,
			math.Floor(b.Mean()-2*b.StdDev()),
			b.Mean(),
			math.Floor(b.Mean()+b.StdDev()),
		)
	}
	huge := distuv.Normal{Mu: 3e14, Sigma: math.Sqrt(1e15 * 0.3 * 0.7)}
	assertCDF(
		t,
		"huge multinomial",
		drawCount,
		newSecondCountSampler(1e15, 0.3),
		huge.CDF,
		huge.Quantile(0.001),
		huge.Quantile(0.05),
		huge.Quantile(0.6),
		huge.Quantile(0.99),
	)
}

func TestBetaIntervalProbability(t *testing.T) {
	small, huge := NewBeta(2.5, 0.3), NewBeta(5e8, 5e8)
	testutil.AssertRelativeError(
		t,
		"beta probability",
		math.Exp(small.ComputeLogIntervalProbability(Logit(0.2), Logit(0.95))),
		mathext.RegIncBeta(2.5, 0.3, 0.95)-mathext.RegIncBeta(2.5, 0.3, 0.2),
		1e-12,
	)
	testutil.AssertRelativeError(
		t,
		"half of a huge beta",
		huge.ComputeLogIntervalProbability(0, math.Inf(1)),
		-math.Ln2,
		1e-10,
	)
}

// Each coordinate of a Dirichlet is a beta.
func TestDirichletMarginalsAreBeta(t *testing.T) {
	for _, alpha := range [][]float64{{1, 1}, {0.5, 0.5}, {0.05, 0.06}, {0.004, 2}, {0.3, 7}, {1.01, 0.99}, {2.5, 40}, {3e3, 1e4}} {
		d := NewDirichletSampler(NewSource(NewStream(1, "tabled")), alpha)
		p := make([]float64, 2)
		beta := distuv.Beta{Alpha: alpha[0], Beta: alpha[1]}
		var points []float64
		for _, level := range []float64{2e-4, 0.01, 0.2, 0.5, 0.9, 0.9998} {
			// Keep the point away from the limits of float64. The CDF is compared at the clamped point.
			points = append(points, min(max(beta.Quantile(level), 1e-250), 1-1e-12))
		}
		draw := func() float64 {
			d.Draw(p)
			return p[0]
		}
		assertCDF(t, fmt.Sprint(alpha), testutil.SelectSize(400_000, 20_000_000), draw, beta.CDF, points...)
	}
}
