package simplex

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/mcmc"
)

// generateRandomTilts returns a tilt of every exact kind.
func generateRandomTilts(rng *rand.Rand, m int) map[string]Tilt {
	uniformFrequency := 1 / float64(m)
	lower := generateValues(m, func() float64 { return max(0, rng.Float64()-0.3) * uniformFrequency })
	upper := generateValues(m, func() float64 { return min(1, (1.2+2*rng.Float64())*uniformFrequency) })
	return map[string]Tilt{
		"none":   None(),
		"powers": Powers(generateValues(m, func() float64 { return 6 * rng.Float64() })...),
		"selection": Selection(
			drawLogUniform(rng, 0.01, 100) - 1,
		),
		"lowest":     Selection(-1),
		"highest":    Selection(math.Inf(1)),
		"balancing":  ExpSelection(-drawLogUniform(rng, 1, 300)),
		"disruptive": ExpSelection(drawLogUniform(rng, 1, 30)),
		"polynomial": requireValue(Formula("1 + 9*p1^2*p2")),
		"square":     requireValue(Formula("(p1 - p2)^2")),
		"ordered":    Ordered(),
		"box":        Box(lower, upper),
	}
}

// runForEachTilt runs a check on moderate distributions of every kind.
func runForEachTilt(t *testing.T, sizes []int, check func(t *testing.T, rng *rand.Rand, d *Dist)) {
	for seed := range testutil.SelectSize(1, 6) {
		for _, m := range sizes {
			rng := random.NewStream(uint64(seed), fmt.Sprint(t.Name(), m))
			alpha := generateValues(m, func() float64 { return drawLogUniform(rng, 0.3, 10) })
			for name, tilt := range generateRandomTilts(rng, m) {
				t.Run(fmt.Sprint(name, m), func(t *testing.T) {
					check(t, random.NewStream(uint64(seed), t.Name()), requireValue(New(alpha, tilt)))
				})
			}
		}
	}
}

func TestSequentialUpdatesMatchBatchUpdate(t *testing.T) {
	runForEachTilt(t, []int{2, 3, 5}, func(t *testing.T, rng *rand.Rand, d *Dist) {
		first := generateValues(d.categoryCount, func() float64 { return float64(rng.IntN(9)) })
		second := generateValues(d.categoryCount, func() float64 { return float64(rng.IntN(9)) })
		both := floats.AddTo(make([]float64, d.categoryCount), first, second)
		intermediate := requireValue(d.Update(first))
		actual, expected := requireValue(intermediate.Update(second)).Mean(), requireValue(d.Update(both)).Mean()
		if !floats.EqualApprox(actual, expected, 1e-9) {
			t.Errorf("means %v after two updates, and %v after one", actual, expected)
		}
		computeLogCoefficient := func(n []float64) float64 {
			logCoefficient := special.Lgamma(floats.Sum(n) + 1)
			for _, x := range n {
				logCoefficient -= special.Lgamma(x + 1)
			}
			return logCoefficient
		}
		assertWithin(
			t,
			"log probability of the sequence",
			requireValue(
				d.LogMarginal(first),
			)-computeLogCoefficient(
				first,
			)+requireValue(
				intermediate.LogMarginal(second),
			)-computeLogCoefficient(
				second,
			),
			requireValue(d.LogMarginal(both))-computeLogCoefficient(both),
			1e-8,
		)
	})
}

func TestPredictiveSumsToOneAndGivesTheMean(t *testing.T) {
	runForEachTilt(t, []int{2, 3, 4}, func(t *testing.T, _ *rand.Rand, d *Dist) {
		total := 0.0
		mean := d.Mean()
		covariance := d.backend.ComputeCovariance()
		for i := range d.categoryCount {
			counts := make([]float64, d.categoryCount)
			counts[i]++
			assertWithin(
				t,
				"probability of one count",
				math.Exp(requireValue(d.LogMarginal(counts))),
				mean[i],
				1e-7*mean[i],
			)
			for j := i; j < d.categoryCount; j++ {
				counts[j]++
				p := math.Exp(requireValue(d.LogMarginal(counts)))
				total += p
				counts[j]--
				if covariance != nil && j > i {
					assertWithin(t, "covariance", covariance[i][j], p/2-mean[i]*mean[j], 1e-8)
				}
			}
		}
		assertWithin(t, "probability of all pairs", total, 1, 1e-7)
	})
}

func assertDrawsMatchMoments(t *testing.T, d *Dist, s *Sampler, n int) {
	t.Helper()
	if !s.Independent() {
		t.Fatal("there is no exact sampler")
	}
	columns := drawColumns(s, n)
	mean := d.Mean()
	covariance := d.backend.ComputeCovariance()
	for i, column := range columns {
		testutil.AssertMean(t, fmt.Sprint("p", i+1), column, mean[i])
		j := (i + 1) % d.categoryCount
		if covariance != nil {
			products := make([]float64, n)
			for k := range products {
				products[k] = (column[k] - mean[i]) * (columns[j][k] - mean[j])
			}
			testutil.AssertMean(t, "a product", products, covariance[i][j])
		}
	}
	if d.backend.GetMarginals() == nil {
		t.Log("skipping the quantile checks: the backend has no exact marginals")
		return
	}
	for l, row := range requireValue(d.Quantiles(testLevels...)) {
		for i, quantile := range row {
			testutil.AssertProportion(
				t,
				"below a quantile",
				floats.Count(func(x float64) bool { return x < quantile }, columns[i]),
				n,
				testLevels[l],
			)
		}
	}
}

func TestDrawsAgreeWithMomentsAndQuantiles(t *testing.T) {
	runForEachTilt(t, []int{2, 3, 6}, func(t *testing.T, rng *rand.Rand, d *Dist) {
		assertDrawsMatchMoments(t, d, d.Sampler(rng), testutil.SelectSize(20_000, 300_000))
	})
}

func TestDrawsAtLowAcceptanceRate(t *testing.T) {
	for _, d := range []*Dist{
		requireValue(New([]float64{1e9, 0.5, 2}, Selection(-1))),
		requireValue(New([]float64{0.01, 0.01, 0.01}, ExpSelection(-2000))),
		requireValue(New([]float64{120, 121, 119}, ExpSelection(500))),
		requireValue(New([]float64{20, 30, 100, 140}, Ordered())),
		requireValue(New([]float64{1.5e8, 3e8, 5.5e8}, Ordered())),
		requireValue(New([]float64{3, 57, 65}, Box([]float64{0.6, 0.05, 0.05}, []float64{0.9, 0.3, 0.3}))),
		requireValue(New([]float64{2.5e8, 7.5e8}, Box([]float64{0.375, 0}, []float64{0.75, 1}))),
	} {
		t.Run(d.Tilt().String(), func(t *testing.T) { assertDrawsMatchMoments(t, d, d.Sampler(nil), 20_000) })
	}
}

func TestGibbsAgreesWithExactDraws(t *testing.T) {
	runForEachTilt(t, []int{3, 5}, func(t *testing.T, rng *rand.Rand, d *Dist) {
		sigma, ok := d.tilt.(expTilt)
		if ok && sigma > 5 { // a chain crosses between the vertices' modes too seldom
			d = requireValue(New(d.Alpha(), ExpSelection(5)))
		}
		n := testutil.SelectSize(3000, 40_000)
		exact := drawColumns(d.Sampler(rng), 4*n)
		for i, chain := range drawColumns(d.Gibbs(rng), n) {
			for range 2 { // the mean, and then the mean square
				actual, expected := mcmc.Summarise([][]float64{chain}), mcmc.Summarise([][]float64{exact[i]})
				testutil.AssertWithinStandardErrors(
					t,
					"a moment",
					actual.Mean,
					expected.Mean,
					1.2*math.Hypot(actual.MCError(), expected.MCError()),
				)
				floats.Mul(chain, chain)
				floats.Mul(exact[i], exact[i])
			}
		}
	})
}

func TestMarginalDensitiesIntegrateToOne(t *testing.T) {
	runForEachTilt(t, []int{2}, func(t *testing.T, _ *rand.Rand, d *Dist) {
		d = requireValue(d.Update([]float64{1, 1}))
		const step = 1e-4
		total := 0.0
		for x := step / 2; x < 1; x += step {
			total += step * math.Exp(d.LogDensity([]float64{x, 1 - x}))
		}
		assertWithin(t, "integral", total, 1, 2e-3)
	})
}

func TestUniformTimesPowersIsDirichlet(t *testing.T) {
	alpha := []float64{2.5, 1, 7}
	counts := []float64{3, 0, 4}
	tiltedDist := requireValue(New([]float64{1, 1, 1}, Polynomial(Term{4, []float64{1.5, 0, 6}})))
	untilted := requireValue(New(alpha, nil))
	assertWithin(
		t,
		"log marginal",
		requireValue(tiltedDist.LogMarginal(counts)),
		requireValue(untilted.LogMarginal(counts)),
		1e-12,
	)
	assertWithin(
		t,
		"log density",
		tiltedDist.LogDensity([]float64{0.2, 0.1, 0.7}),
		untilted.LogDensity([]float64{0.2, 0.1, 0.7}),
		1e-12,
	)
	actual := append(tiltedDist.Covariance(), requireValue(tiltedDist.Quantiles(testLevels...))...)
	expected := append(untilted.Covariance(), requireValue(untilted.Quantiles(testLevels...))...)
	if !floats.EqualApprox(slices.Concat(actual...), slices.Concat(expected...), 1e-9) {
		t.Errorf("covariance and quantiles %v, expected %v", actual, expected)
	}
}

func TestOrderedGivesOrderStatistics(t *testing.T) {
	const m = 7
	d := requireValue(New(slices.Repeat([]float64{1}, m), Ordered()))
	expected := 0.0
	assertWithin(t, "log Z", d.LogNormalizer(), -special.Lgamma(m+1), 1e-9)
	for k, mean := range slices.Backward(d.Mean()) { // the broken stick
		expected += 1 / float64(m*(k+1))
		assertWithin(t, "mean", mean, expected, 1e-10)
	}
	alpha := slices.Repeat([]float64{0.3}, 4)
	untilted := requireValue(New(alpha, nil)).Sampler(nil)
	columns := tilted.NewMatrix(4, 20_000)
	for n := range columns[0] {
		for k, x := range slices.Sorted(slices.Values(untilted.Draw(nil))) {
			columns[3-k][n] = x
		}
	}
	for k, mean := range requireValue(New(alpha, Ordered())).Mean() {
		testutil.AssertMean(t, "an order statistic", columns[k], mean)
	}
}

func TestZeroAlphaFixesCoordinateAtZero(t *testing.T) {
	for _, pair := range [][2]string{{"none", "none"}, {"selection:-1", "selection:-1"}, {"exp-selection:-9", "exp-selection:-9"}, {"ordered", "ordered"},
		{"powers:2,3,4", "powers:2,3"}, {"box:0.1..0.7,0..1,0..0.2", "box:0.1..0.7,0..1"}, {"formula:1+p1*p3+p2", "formula:1+p2"}} {
		withZeroAlpha := requireValue(New([]float64{2, 3, 0}, requireValue(ParseTilt(pair[0]))))
		expected := requireValue(New([]float64{2, 3}, requireValue(ParseTilt(pair[1]))))
		actual := withZeroAlpha.Mean()
		if !floats.EqualApprox(actual, append(expected.Mean(), 0), 1e-12) ||
			withZeroAlpha.Sampler(nil).Draw(nil)[2] != 0 {
			t.Errorf("%s: mean %v, expected %v and 0", pair[0], actual, expected.Mean())
		}
		assertWithin(
			t,
			"log probability of a pinned category",
			requireValue(withZeroAlpha.LogMarginal([]float64{1, 1, 1})),
			math.Inf(-1),
			0,
		)
	}
	if _, err := New([]float64{2, 0}, Selection(-1)); !errors.Is(err, tilted.ErrZeroTilt) {
		t.Errorf("1 - H at a vertex: got %v", err)
	}
}

// assertInvariants checks what must hold of any distribution, however extreme.
func assertInvariants(t *testing.T, prior *Dist, counts []float64) {
	t.Helper()
	d, logMarginal, err := prior.Observe(counts)
	if err != nil {
		t.Fatal(err)
	}
	if !(logMarginal <= 1e-6+1e-14*math.Abs(d.LogNormalizer())) || math.IsInf(logMarginal, 0) {
		t.Errorf("log marginal %g", logMarginal)
	}
	mean := d.Mean()
	draw := d.Sampler(nil).Draw(nil)
	assertWithin(t, "sum of the means", floats.Sum(mean), 1, 1e-7)
	assertWithin(t, "sum of a draw", floats.Sum(draw), 1, 1e-9)
	if d.categoryCount > 100 {
		t.Log("skipping the quantile and covariance checks: they are too slow above 100 categories")
		return
	}
	quantiles := requireValue(d.Quantiles(0.025, 0.975))
	covariance := d.Covariance()
	for i, row := range covariance {
		halfWidth := 12*math.Sqrt(row[i]) + 1e-9 // twice Chebyshev's bound
		if lower, upper := quantiles[0][i], quantiles[1][i]; !(mean[i] >= 0 && 0 <= lower && lower <= upper && upper <= 1) ||
			floats.HasNaN(row) ||
			d.backend.GetMarginals() != nil && !(lower > mean[i]-halfWidth && upper < mean[i]+halfWidth) {
			t.Fatalf("coordinate %d: mean %g, variance %g, interval %g to %g", i+1, mean[i], row[i], lower, upper)
		}
	}
}

func TestExtremeParametersGiveFiniteResults(t *testing.T) {
	sizes := []int{2, 2, 2, 3, 3, 3, 4, 6}
	for seed, m := range append(slices.Repeat(sizes, testutil.SelectSize(1, 12)), 30, 1000) {
		rng := random.NewStream(uint64(seed), "extremes")
		scale := drawLogUniform(rng, 1e-5, 1e9)
		alpha := generateValues(m, func() float64 { return min(max(scale*drawLogUniform(rng, 0.1, 10), 1e-5), 1e9) })
		if seed%3 == 0 {
			alpha = generateValues(m, func() float64 { return drawLogUniform(rng, 1e-5, 1e9) })
		}
		upperLimit := drawLogUniform(rng, 1, 1e9)
		counts := generateValues(m, func() float64 { return math.Floor(upperLimit * max(0, rng.Float64()-0.3)) })
		for name, tilt := range generateRandomTilts(rng, m) {
			t.Run(fmt.Sprint(name, m, "/", seed), func(t *testing.T) {
				prior, err := New(alpha, tilt)
				if err != nil {
					t.Fatal(err)
				}
				assertInvariants(t, prior, counts)
				if t.Failed() && m < 10 {
					t.Log(alpha, counts, tilt)
				}
			})
		}
	}
}
