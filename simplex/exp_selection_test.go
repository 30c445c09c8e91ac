package simplex

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/exponential"
	"github.com/dirigo/dirigo/internal/tilted/inversion"
	"github.com/dirigo/dirigo/internal/tilted/series"
)

func assertGradientsMatch(t *testing.T, actual, expected tilted.ExpGradient, tolerance float64) {
	t.Helper()
	assertWithin(t, "log Z", actual.LogNormalizer, expected.LogNormalizer, tolerance)
	assertWithin(t, "E[H]", actual.SigmaDerivative, expected.SigmaDerivative, tolerance/10)
	for i, slope := range expected.AlphaGradient {
		assertWithin(t, "slope", actual.AlphaGradient[i], slope, 10*tolerance*max(1, math.Abs(slope)))
	}
}

func TestSeriesAgreesWithInversion(t *testing.T) {
	rng := random.NewStream(1, "inversion")
	for _, size := range []float64{0.05, 2, 1e6} {
		b := generateValues(60, func() float64 { return size * drawLogUniform(rng, 0.2, 5) })
		expansion := series.New(b, -900)
		inverted := inversion.NewExpBackend(b, -900)
		if inverted == nil {
			t.Fatalf("the inversion did not converge at %g", size)
		}
		assertGradientsMatch(t, inverted.ComputeGradient(), expansion.ComputeGradient(), 1e-9)
		actual, expected := inverted.ComputeCovariance(), expansion.ComputeCovariance()
		for i, mean := range expansion.ComputeMean() {
			assertWithin(t, "mean", inverted.ComputeMean()[i], mean, 1e-9*mean)
			for j := range actual {
				assertWithin(
					t,
					"covariance",
					actual[i][j],
					expected[i][j],
					1e-7*math.Sqrt(expected[i][i]*expected[j][j]),
				)
			}
		}
		quantile := expansion.GetMarginals()(7).Integrate().ComputeQuantile(0.9)
		assertWithin(
			t,
			"quantile",
			inverted.GetMarginals()(7).Integrate().ComputeQuantile(0.9),
			quantile,
			1e-7*quantile,
		)
	}
}

func TestExpLogNormalizers(t *testing.T) {
	for i, actual := range requireValue(ExpLogNormalizers(slices.Repeat([]float64{0.02}, 90), []float64{-2, -900})) {
		assertWithin(
			t,
			"log Z of equal alphas",
			actual,
			series.New(slices.Repeat([]float64{0.02}, 90), []float64{-2, -900}[i]).GetLogNormalizer(),
			1e-9,
		)
	}
	alpha := []float64{0.3, 0, 4, 2}
	sigmas := []float64{-700, -3, 0, 1e-9, 40, 900}
	for i, actual := range requireValue(ExpLogNormalizers(alpha, sigmas)) {
		assertWithin(
			t,
			"log Z",
			actual,
			requireValue(New(alpha, ExpSelection(sigmas[i]))).LogNormalizer(),
			1e-11*math.Abs(sigmas[i]),
		)
	}
}

// Gradients from the shared caches must match those from a separate series for each row.
func TestCachedGradientsMatchSeries(t *testing.T) {
	rng := random.NewStream(1, "shared")
	for range testutil.SelectSize(60, 1500) {
		size := drawLogUniform(rng, 1e-4, 1e4)
		m := 2 + rng.IntN(25)
		alpha := generateValues(m, func() float64 { return size * drawLogUniform(rng, 0.05, 5) })
		factory := exponential.Factory{
			Sigma:          math.Copysign(drawLogUniform(rng, 0.5, 3000), rng.Float64()-0.5),
			RemainingCount: 8,
		}
		trials := drawLogUniform(rng, 3, 3000)
		for _, row := range simulateRows(rng, requireValue(New(alpha, nil)), 4, math.Round(trials)) {
			floats.Add(row, alpha)
			assertGradientsMatch(
				t,
				factory.ComputeGradient(row),
				series.New(row, factory.Sigma).ComputeGradient(),
				1e-9,
			)
		}
	}
}

// A large σ uses the banded convolution. It is checked through E[pᵢ] = (bᵢ/B) Z(b + eᵢ)/Z(b), and
// through each marginal, whose mass is Z.
func TestLargePositiveSigma(t *testing.T) {
	rng := random.NewStream(1, "bands")
	for _, size := range []float64{0.01, 1, 15} {
		const sigma = 3000
		b := generateValues(40, func() float64 { return size * float64(1+rng.IntN(12)) / 6 })
		expansion := series.New(b, sigma)
		assertWithin(
			t,
			"log Z by doubling",
			requireValue(ExpLogNormalizers(b, []float64{sigma}))[0],
			expansion.GetLogNormalizer(),
			1e-10,
		)
		for _, i := range []int{0, 17, 39} {
			shifted := slices.Clone(b)
			shifted[i]++
			mean := b[i] / floats.Sum(
				b,
			) * math.Exp(
				series.New(shifted, sigma).GetLogNormalizer()-expansion.GetLogNormalizer(),
			)
			assertWithin(t, "mean", expansion.ComputeMean()[i], mean, 1e-9*mean)
			c := expansion.GetMarginals()(i).Integrate()
			assertWithin(t, "the marginal's mass", c.LogMass, expansion.GetLogNormalizer(), 1e-9)
			assertWithin(
				t,
				"its variance",
				expansion.ComputeCovariance()[i][i],
				c.ComputeVariance(),
				1e-7*c.ComputeVariance(),
			)
		}
	}
}

func TestMedianOfSymmetricBimodalMarginal(t *testing.T) {
	for _, sigma := range []float64{60, 200, 5000} {
		assertWithin(
			t,
			"median",
			requireValue(requireValue(New([]float64{0.5, 0.5}, ExpSelection(sigma))).Quantiles(0.5))[0][0],
			0.5,
			1e-4,
		)
	}
}

// Large parameters give rows with many significant terms. With two coordinates a marginal needs no convolution, so it
// is an independent check.
func TestSeriesWithLargeParameters(t *testing.T) {
	for _, sigma := range []float64{-4000, 2700, 9000} {
		for _, b := range [][]float64{{1900, 2100}, {4000, 3000}, {300, 900}, {450, 500, 480, 470}, {3, 800, 2000}} {
			expansion := series.New(b, sigma)
			assertGradientsMatch(
				t,
				(&exponential.Factory{Sigma: sigma, RemainingCount: 1}).ComputeGradient(b),
				expansion.ComputeGradient(),
				1e-9,
			)
			for i, row := range expansion.ComputeCovariance() {
				c := expansion.GetMarginals()(i).Integrate()
				assertWithin(t, "log Z", expansion.GetLogNormalizer(), c.LogMass, 1e-10)
				assertWithin(t, "mean", expansion.ComputeMean()[i], c.ComputeMean(), 1e-11*c.ComputeMean())
				assertWithin(t, "variance", row[i], c.ComputeVariance(), 1e-8*row[i])
			}
		}
	}
}
