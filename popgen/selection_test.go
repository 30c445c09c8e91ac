package popgen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/simplex"
)

func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func convertToFloats(counts []int) (x []float64) {
	for _, c := range counts {
		x = append(x, float64(c))
	}
	return x
}

func drawMultinomial(rng *rand.Rand, n int, p []float64) (counts []int) {
	draws := make([]float64, len(p))
	random.NewSource(rng).DrawMultinomial(draws, float64(n), p)
	for _, c := range draws {
		counts = append(counts, int(c))
	}
	return counts
}

// simulateLocus draws samples of n copies from a tilted Dirichlet.
func simulateLocus(rng *rand.Rand, alpha []float64, tilt simplex.Tilt, samples, n int) Locus {
	sampler := mustSucceed(simplex.New(alpha, tilt)).Sampler(rng)
	var counts [][]int
	for range samples {
		counts = append(counts, drawMultinomial(rng, n, sampler.Draw(nil)))
	}
	return newTestLocus(counts)
}

func newSymmetricAlpha(m int, alpha float64) []float64 { return slices.Repeat([]float64{alpha}, m) }

func TestGaussRulesMatchSeries(t *testing.T) {
	rng := random.NewStream(1, "rules")
	maxError := 0.0
	var caseCount, underestimateCount int
	for range testutil.SelectSize(150, 3000) {
		m, n := []int{2, 3, 6, 25}[rng.IntN(4)], []int{2, 20, 200, 5000, 1e9}[rng.IntN(5)]
		var catalog spectrumCatalog
		spectrumIndex := catalog.internSpectrum(
			simulateLocus(rng, newSymmetricAlpha(m, math.Exp(2*rng.NormFloat64())), nil, 1, n).Counts[0],
		)
		f := (&normalizerCache{spectra: catalog.spectra}).getPosterior(
			posteriorKey{spectrumIndex, m, (rng.IntN(29) - 14) * baseStep},
		)
		for v := -11 * baseStep; v <= 11*baseStep; v += 2 * baseStep {
			sigma, _ := convertToTiltParameter(float64(v), maxSigma)
			actual, expected := f.getLogMGF(sigma, v), f.evaluateSeries(v)
			caseCount++
			// For σ above the sum of the Dirichlet parameters, the mass can move to a vertex. The Gauss rule then
			// underestimates, which is harmless: the prior's normalizer excludes such σ at much smaller values.
			if sigma > float64(n)/2 && actual < expected {
				underestimateCount++
				continue
			}
			maxError = max(maxError, math.Abs(actual-expected))
			assertWithin(
				t,
				fmt.Sprintf("log Z at %v, m %d, α %.3g, σ %.3g", f.counts, m, f.alpha, sigma),
				actual,
				expected,
				1e-3,
			)
		}
	}
	t.Logf(
		"the maximum error is %.2g; %d of %d cases are underestimates at large σ",
		maxError,
		underestimateCount,
		caseCount,
	)
	if underestimateCount > caseCount/4 {
		t.Errorf(
			"%d of %d cases were exempt from the comparison, expected at most a quarter",
			underestimateCount,
			caseCount,
		)
	}
}

// integrateOnFixedGrid integrates over a fixed grid, with the likelihood from package simplex and the priors from
// gonum.
func integrateOnFixedGrid(
	logLik func(prior *simplex.Dist) float64,
	m int,
	exponential bool,
	scale, alphaScale float64,
) (cdf func(sigma float64) float64, log10BF float64) {
	const du, steps = 0.25, 90
	var prior interface {
		CDF(float64) float64
		Prob(float64) float64
	} = distuv.Logistic{S: scale}
	bound := 40.0
	tilt := func(x float64) simplex.Tilt { return simplex.Selection(math.Expm1(x)) }
	if exponential {
		prior = distuv.StudentsT{Sigma: 10 * scale, Nu: 1}
		bound = 1000
		tilt = simplex.ExpSelection
	}
	evidence := func(x float64) (sum float64) {
		for u := -7 + du/2; u < 7; u += du {
			sum += distuv.Normal{
				Sigma: 2 * alphaScale,
			}.Prob(
				u,
			) * math.Exp(
				logLik(mustSucceed(simplex.New(newSymmetricAlpha(m, math.Exp(u)/float64(m)), tilt(x)))),
			)
		}
		return sum
	}
	const gridLimit = 6.0
	edges, sums := []float64{-gridLimit}, []float64{0}
	unit, dw := bound/math.Sinh(gridLimit), 2*gridLimit/steps
	for i := range steps {
		w := -gridLimit + (float64(i)+0.5)*dw
		x := unit * math.Sinh(w)
		edges = append(edges, w+dw/2)
		sums = append(sums, sums[i]+evidence(x)*prior.Prob(x)*unit*math.Cosh(w)*dw)
	}
	total := sums[steps]
	return func(sigma float64) float64 {
		if !exponential {
			sigma = math.Log1p(sigma)
		}
		return interpolateLinear(edges, sums, math.Asinh(sigma/unit)) / total
	}, math.Log10(total / (prior.CDF(bound) - prior.CDF(-bound)) / evidence(0))
}

func assertMatchesFixedGrid(t *testing.T, locus Locus, tolerance float64, logLik func(*simplex.Dist) float64) {
	t.Helper()
	e := mustSucceed(Selection(t.Context(), []Locus{locus}, SelectionOptions{assumeIndependent: true}))[0]
	for _, exponential := range []bool{true, false} {
		name := fmt.Sprint(locus.Counts, " exponential ", exponential)
		actual := e.Linear
		if exponential {
			actual = e.Exponential
		}
		cdf, factor := integrateOnFixedGrid(logLik, e.Alleles, exponential, 1, 1)
		assertWithin(t, name+" Bayes factor", actual.Log10BayesFactor, factor, tolerance)
		assertWithin(t, name+" P(σ < 0)", actual.Negative, cdf(0), tolerance)
		assertWithin(t, name+" mass below the median", cdf(actual.Median), 0.5, tolerance)
		assertWithin(t, name+" mass below the interval", cdf(actual.Lower), 0.025, tolerance/2)
		assertWithin(t, name+" mass within the interval", cdf(actual.Upper), 0.975, tolerance/2)
		for i, multiplier := range [][2]float64{{0.25, 1}, {4, 1}, {1, 0.5}, {1, 2}} {
			if !exponential || testutil.IsLongRun() {
				_, factor = integrateOnFixedGrid(logLik, e.Alleles, exponential, multiplier[0], multiplier[1])
				assertWithin(t, name+" with "+Alternatives()[i], actual.Sensitivity[i], factor, 2*tolerance)
			}
		}
	}
}

func TestPosteriorMatchesFixedGrid(t *testing.T) {
	cases := [][][]int{
		{{30, 22}, {5, 40}},
		{{12, 9, 11, 1}},
		{{60, 0}, {58, 2}, {40, 0}},
		{{50, 3, 1}, {2, 44, 0}, {9, 9, 30}},
	}
	for _, counts := range cases[:testutil.SelectSize(1, len(cases))] {
		assertMatchesFixedGrid(t, newTestLocus(counts), 0.005, func(prior *simplex.Dist) (sum float64) {
			for _, row := range counts {
				sum += mustSucceed(prior.LogMarginal(convertToFloats(row)))
			}
			return sum
		})
	}
}

func countCoverage(s Sigma, sigma float64) int {
	if s.Lower <= sigma && sigma <= s.Upper {
		return 1
	}
	return 0
}

func TestIntervalsCoverAKnownSigma(t *testing.T) {
	rng := random.NewStream(1, "coverage")
	runCount := testutil.SelectSize(60, 400)
	for _, c := range []struct {
		m, samples   int
		alpha, sigma float64
	}{{2, 30, 0.3, -8}, {5, 20, 0.4, -25}, {5, 20, 0.4, 0}, {5, 20, 1, 8}, {12, 15, 0.2, -60}} {
		var loci []Locus
		for range runCount {
			loci = append(
				loci,
				simulateLocus(rng, newSymmetricAlpha(c.m, c.alpha), simplex.ExpSelection(c.sigma), c.samples, 100),
			)
		}
		covered := 0
		for _, e := range mustSucceed(Selection(t.Context(), loci, SelectionOptions{})) {
			covered += countCoverage(e.Exponential, c.sigma)
		}
		t.Logf("%+v: %d of %d intervals cover σ", c, covered, runCount)
		testutil.AssertProportionAtMost(t, fmt.Sprint(c, " misses"), runCount-covered, runCount, 0.05)
	}
}

// With σ and α drawn from their priors, the correct posterior has exactly 95% coverage.
func TestLinearIntervalsAreCalibrated(t *testing.T) {
	rng := random.NewStream(1, "calibration")
	runCount := testutil.SelectSize(300, 4000)
	var loci []Locus
	var sigmas []float64
	for len(loci) < runCount {
		u, sigma := 2*rng.NormFloat64(), math.Expm1(random.Logit(rng.Float64()))
		if math.Abs(u) < 7 {
			loci = append(
				loci,
				simulateLocus(rng, newSymmetricAlpha(2, math.Exp(u)/2), simplex.Selection(sigma), 30, 20),
			)
			sigmas = append(sigmas, sigma)
		}
	}
	covered, low := 0, 0
	for l, e := range mustSucceed(Selection(t.Context(), loci, SelectionOptions{assumeIndependent: true})) {
		s := e.Linear
		covered += countCoverage(s, sigmas[l])
		if sigmas[l] < s.Median {
			low++
		}
	}
	t.Logf("%d of %d intervals cover σ", covered, runCount)
	testutil.AssertProportion(t, "intervals that cover σ", covered, runCount, 0.95)
	testutil.AssertProportion(t, "medians above σ", low, runCount, 0.5)
}

// Populations with a recent common neutral ancestor have correlated frequencies.
func TestCoverageWithRelatedPopulations(t *testing.T) {
	rng := random.NewStream(1, "related")
	runCount := testutil.SelectSize(25, 400)
	for _, fst := range []float64{0.01, 0.1} {
		var loci []Locus
		for range runCount {
			ancestor := mustSucceed(simplex.New(newSymmetricAlpha(4, 0.5), nil)).Sampler(rng).Draw(nil)
			floats.Scale(1/fst-1, ancestor)
			loci = append(loci, simulateLocus(rng, ancestor, nil, 20, 100))
		}
		var missed [2]int
		for i, independent := range []bool{false, true}[:testutil.SelectSize(1, 2)] {
			for _, e := range mustSucceed(Selection(t.Context(), loci, SelectionOptions{assumeIndependent: independent})) {
				if e.Alleles > 1 {
					missed[i] += 1 - countCoverage(e.Exponential, 0)
				}
			}
		}
		t.Logf(
			"Fst %v: of %d intervals, %v exclude 0 (then, in the long form, with independent samples)",
			fst,
			runCount,
			missed[:testutil.SelectSize(1, 2)],
		)
		testutil.AssertProportionAtMost(t, "neutral loci whose interval excludes 0", missed[0], runCount, 0.05)
	}
}

func TestOneSampleKeepsTheLocusAlleles(t *testing.T) {
	locus := newTestLocus([][]int{{20, 25, 0, 0}, {3, 40, 5, 0}, {0, 0, 0, 0}})
	actual := mustSucceed(
		Selection(t.Context(), []Locus{locus, newSingleSampleLocus(9, 0)}, SelectionOptions{Sample: "s0"}),
	)
	if actual[0].Alleles != 3 || actual[0].Samples != 1 || actual[0].Effective != 1 ||
		!(actual[0].Exponential.Lower < actual[0].Exponential.Upper) {
		t.Errorf("got %+v", actual[0])
	}
	if actual[1].Alleles != 1 || !math.IsNaN(actual[1].Exponential.Median) {
		t.Errorf("got %+v for one allele", actual[1])
	}
	if _, err := Selection(t.Context(), []Locus{locus}, SelectionOptions{Sample: "nowhere"}); err == nil {
		t.Error("an unknown sample was accepted")
	}
}

func TestExtremeLociAreFinite(t *testing.T) {
	loci := []Locus{
		newSingleSampleLocus(
			1,
			1,
		),
		newSingleSampleLocus(1e9, 1e9),
		newSingleSampleLocus(2e9-1, 1),
		newSingleSampleLocus(1e8, 3e8, 5),
		newTestLocus(
			slices.Repeat([][]int{{5000, 5000, 5000}}, 300),
		),
		newTestLocus(slices.Repeat([][]int{{1e6, 0}, {0, 1e6}}, 300)),
		newTestLocus(
			slices.Repeat([][]int{{3e5, 7e5}, {7e5, 3e5}}, 200),
		),
		newTestLocus(slices.Repeat([][]int{{1, 1}}, 1000)),
	}
	serial := mustSucceed(Selection(t.Context(), loci, SelectionOptions{Threads: 1}))
	for l, e := range serial {
		for _, s := range []Sigma{e.Exponential, e.Linear} {
			if !(s.Lower <= s.Median && s.Median <= s.Upper && s.Negative >= 0 && s.Negative <= 1) ||
				math.IsNaN(floats.Sum(s.Sensitivity[:])*0) {
				t.Errorf("locus %d: got %+v", l, s)
			}
		}
	}
	if !serial[4].Exponential.AtBound {
		t.Errorf("perfectly even samples give %+v, expected a σ at its bound", serial[4].Exponential)
	}
	concurrent := mustSucceed(Selection(t.Context(), loci[:4], SelectionOptions{Threads: 4}))
	if !reflect.DeepEqual(serial[:4], concurrent) {
		t.Error("the result depends on the threads or the other loci")
	}
}
