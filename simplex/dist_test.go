package simplex

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/tilted"
)

func TestDrawWithTinyAlpha(t *testing.T) {
	for i, column := range drawColumns(requireValue(New([]float64{1e-5, 2e-5, 7e-5}, nil)).Sampler(nil), 50_000) {
		testutil.AssertMean(t, "a frequency", column, []float64{0.1, 0.2, 0.7}[i])
	}
	s := requireValue(New([]float64{1e-3, 1e-3}, nil)).Sampler(nil)
	untilted := generateValues(50_000, func() float64 { return s.Draw(nil)[0] })
	logs := generateValues(50_000, func() float64 { return s.DrawLog(nil)[0] })
	testutil.AssertProportion(
		t,
		"p1 < 1e-300",
		floats.Count(func(x float64) bool { return x < 1e-300 }, untilted),
		len(untilted),
		0.2506,
	)
	testutil.AssertProportion(
		t,
		"log p1 < -2000",
		floats.Count(func(x float64) bool { return x < -2000 }, logs),
		len(logs),
		math.Exp(-2)/2,
	)
}

func TestBoundaryDensityAndLargeAlpha(t *testing.T) {
	d := requireValue(New([]float64{1, 5, 8}, nil))
	assertWithin(t, "density on an edge", math.Exp(d.LogDensity([]float64{0, 0.4, 0.6})), 36.8924, 1e-4)
	for _, p := range [][]float64{{0.4, 0, 0.6}, {0.5, 0.6, -0.1}, {0.5, 0.5}, {0.1, 0.1, 0.1}, {math.NaN(), 0.5, 0.5}, nil} {
		assertWithin(t, "log density off the support", d.LogDensity(p), math.Inf(-1), 0)
	}
	assertWithin(
		t,
		"log marginal",
		requireValue(requireValue(New([]float64{1e15, 1e15}, nil)).LogMarginal([]float64{3, 7})),
		math.Log(120.0/1024),
		1e-12,
	)
}

func TestInvalidArguments(t *testing.T) {
	ones := []float64{1, 1, 1}
	for _, c := range []struct {
		alpha    []float64
		tilt     Tilt
		expected string
	}{
		{nil, nil, "at least 2"}, {[]float64{0, 0}, nil, "every alpha is 0"}, {[]float64{1, -1}, nil, "alpha 2"}, {[]float64{1, math.NaN()}, nil, "alpha 2"},
		{ones, Selection(-1.5), "negative"}, {ones, Selection(math.NaN()), "sigma"}, {ones, ExpSelection(math.Inf(1)), "sigma"},
		{ones, Powers(1, 2), "2 powers"}, {ones, Powers(1, -2, 1), "power -2"}, {ones, Polynomial(), "zero everywhere"},
		{ones, Box(ones, nil), "sides"}, {ones, requireValue(ParseTilt("box:0.5..1,0.5..1,0..1")), "zero everywhere"}, {ones, requireValue(ParseTilt("box:0.5..0.2,0..1,0..1")), "side 1"},
		{[]float64{0, 1, 1}, Ordered(), "zero everywhere"}, {ones, Func(nil), "nil"},
		{ones, requireValue(Formula("p1 - p2")), "negative"}, {ones, requireValue(Formula("1 - 1.0001*H")), "negative"}, {ones, requireValue(Formula("(p1-0.3)^2 + (p2-0.3)^2 - 1e-6")), "negative"},
		{ones, requireValue(Formula("log(p1)")), "negative"}, {ones, requireValue(Formula("sqrt(p1 - 0.5)")), "undefined"}, {ones, requireValue(Formula("p4")), "p4"},
		{ones, requireValue(Formula("p1+p2+p3-1")), "zero everywhere"}, {ones, requireValue(Formula("0")), "zero everywhere"}, {ones, requireValue(Formula("p1 > 2")), "zero everywhere"},
		{ones, requireValue(Formula("1/p1")), "unreliable"}, {ones, requireValue(Formula("abs(p1-0.3) < 1e-5")), "tilt"},
		{ones, Func(func(p []float64) float64 { return 0.99 - p[2] }), "negative"},
	} {
		if _, err := New(c.alpha, c.tilt); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%v, %v: got %v, expected an error about %q", c.alpha, c.tilt, err, c.expected)
		}
	}
	for _, counts := range [][]float64{{1, 2}, {1, 2, -1}, {1, 2, 0.5}, {1, 2, math.Inf(1)}} {
		if _, err := requireValue(New(ones, nil)).Update(counts); err == nil {
			t.Errorf("the counts %v were accepted", counts)
		}
	}
}

func TestParseTiltRoundTrip(t *testing.T) {
	for _, tilt := range generateRandomTilts(random.NewStream(1, "text"), 4) {
		actual := requireValue(ParseTilt(tilt.String())).String()
		if actual != tilt.String() {
			t.Errorf("%s reads back as %s", tilt, actual)
		}
	}
}

func TestImportanceSamplingWithinStandardError(t *testing.T) {
	for _, c := range []struct {
		formula       string
		exact         Tilt
		alpha, counts []float64
	}{
		{"exp(-20*H)", ExpSelection(-20), []float64{0.5, 1, 2}, []float64{9, 2, 0}},
		{"exp(-3000*H)", ExpSelection(-3000), []float64{1, 1, 2}, []float64{9, 2, 0}},
		{"exp(500*H)", ExpSelection(500), []float64{120, 121, 119}, []float64{1, 0, 0}}, // its mass is far from the Dirichlet's
		{"p1 >= p2 and p2 >= p3", Ordered(), []float64{1, 1, 1}, []float64{4, 8, 5}},
		{"p1^2.5 + p2^0.5 + p3", Powers(2.5, 0.5, 1), []float64{0.01, 0.01, 0.01}, []float64{2e8, 3e8, 0}},
		{"0.1 < p1 < 0.4", Box([]float64{0.1, 0}, []float64{0.4, 1}), []float64{1, 1}, []float64{30, 20}},
	} {
		t.Run(c.formula, func(t *testing.T) {
			prior, err := New(c.alpha, requireValue(Formula(c.formula)))
			if errors.Is(err, ErrUnreliable) && c.exact == ExpSelection(500) {
				t.Skip("the proposal missed the modes, and New reported ErrUnreliable as required")
			}
			actual := requireValue(requireValue(prior, err).Update(c.counts))
			expected := requireValue(requireValue(New(c.alpha, c.exact)).Update(c.counts))
			errs := requireValue(actual.StdErrors(testLevels...))
			testutil.AssertWithinStandardErrors(
				t,
				"log Z",
				actual.LogNormalizer(),
				expected.LogNormalizer(),
				errs.LogNormalizer,
			)
			collectStatistics := func(d *Dist) []float64 {
				return slices.Concat(
					d.Mean()[:2],
					d.Covariance()[0][:2],
					requireValue(d.Quantiles(testLevels[0]))[0][:2],
				)
			}
			actualValues := collectStatistics(actual)
			expectedValues := collectStatistics(expected)
			for k, stdErr := range slices.Concat(errs.Mean[:2], errs.Covariance[0][:2], errs.Quantiles[0][:2]) {
				testutil.AssertWithinStandardErrors(t, "a statistic", actualValues[k], expectedValues[k], 1.2*stdErr)
			}
			chain := drawColumns(actual.Sampler(nil), 4000)[0]
			testutil.AssertWithinStandardErrors(
				t,
				"the chain's mean",
				floats.Sum(chain)/4000,
				expectedValues[0],
				3*math.Sqrt(expectedValues[2]/4000),
			)
		})
	}
}

func TestPolynomialWithCancellation(t *testing.T) {
	// Here p1 - p2 is very nearly normal with variance v, and under x⁴ its variance becomes 5v.
	d := requireValue(New([]float64{5e8, 5e8}, requireValue(Formula("(p1-p2)^4"))))
	assertWithin(t, "variance", d.Covariance()[0][0], 5/4e9, 1e-16)
	assertWithin(
		t,
		"upper quartile",
		requireValue(d.Quantiles(0.75))[0][0],
		0.5+math.Sqrt(4.351460191/4e9),
		1e-11,
	) // the median of χ² on 5 degrees
}

// When a box's bounds sum to 1, the density is not smooth where the Fourier series is summed. No two of these
// coordinates can both exceed ½, so the probability follows from their marginals.
func TestBoxAtNonsmoothPoint(t *testing.T) {
	for _, alpha := range [][]float64{{1, 1, 1, 1}, {0.25, 0.25, 0.25, 0.25}, {0.3, 2, 0.5, 0.1, 1}, {0.01, 0.01, 0.01, 0.01}} {
		expected := 1.0
		for i, remainder := range tilted.SumComplements(alpha) {
			beta := random.NewBeta(alpha[i], remainder)
			expected -= math.Exp(beta.ComputeLogIntervalProbability(0, math.Inf(1)))
		}
		d, err := New(alpha, Box(make([]float64, len(alpha)), slices.Repeat([]float64{0.5}, len(alpha))))
		if err != nil {
			t.Errorf("%v: %v", alpha, err)
			continue
		}
		assertWithin(t, "probability", math.Exp(d.LogNormalizer()), expected, 1e-7*expected)
	}
}

// The untilted sampler switches to its tabulated method after random.DirichletSetup draws.
func TestTabulatedDirichletSampler(t *testing.T) {
	for _, alpha := range [][]float64{{0.02, 0.3, 1, 40}, {0.5, 2, 1e8}} {
		d := requireValue(New(alpha, nil))
		assertDrawsMatchMoments(t, d, d.Sampler(nil), 10*random.DirichletSetupCost)
	}
}
