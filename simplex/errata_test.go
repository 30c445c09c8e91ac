package simplex

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/testutil"
)

// Each test here is a counterexample to a formula in Feng's paper, as listed in docs/simplex-mathematics.md.

func TestErratumZeroAlpha(t *testing.T) {
	assertWithin(t, "p1", requireValue(New([]float64{0, 1}, nil)).Mean()[0], 0, 0) // the paper has 1
}

func TestErratumCovariance(t *testing.T) {
	assertWithin(
		t,
		"variance under p1² + p2²",
		requireValue(New([]float64{1, 1}, Powers(2, 2))).Covariance()[0][0],
		0.1,
		1e-15,
	) // section 3.2 gives 0.0375
	assertWithin(
		t,
		"variance under 1 - H",
		requireValue(New([]float64{1, 1}, Selection(-1))).Covariance()[0][0],
		0.05,
		1e-15,
	) // 3.9 gives 0.175
}

func TestErratumMarginal(t *testing.T) {
	d := requireValue(New([]float64{2, 1}, Selection(-1)))
	total := 0.0
	assertWithin(
		t,
		"P(2 of 5)",
		math.Exp(requireValue(d.LogMarginal([]float64{2, 3}))),
		4.0/21,
		1e-14,
	) // section 4.3 gives 1/21
	for n := 0.0; n <= 5; n++ {
		total += math.Exp(requireValue(d.LogMarginal([]float64{n, 5 - n})))
	}
	assertWithin(t, "total probability", total, 1, 1e-14) // the paper's values sum to 1/3
}

func TestErratumTheta(t *testing.T) {
	fitTheta := func(tilt Tilt, counts ...float64) *Fit {
		return requireValue(
			FitCounts(t.Context(), [][]float64{counts}, FitOptions{Tilt: tilt, Alpha: []float64{math.NaN(), 1}}),
		)
	}
	assertWithin(
		t,
		"theta at 5 of 10",
		fitTheta(Selection(-1), 5, 5).Alpha[0],
		1.4608,
		1e-4,
	) // the paper's marginal gives 1.4259
	for _, c := range []struct {
		fit           *Fit
		theta, logLik float64
		status        Status
		mean          float64
	}{
		{fitTheta(Selection(-1), 2, 8), 0, math.Log(3.0 / 22), Boundary, 3.0 / 13}, // the paper's marginal gives 0.801
		{fitTheta(Selection(-1), 0, 10), 0, math.Log(1.0 / 6), Boundary, 1.0 / 13},
		{fitTheta(Selection(-1), 10, 0), math.Inf(1), 0, NoFiniteEstimate, 1},
		{fitTheta(nil, 0, 10), 0, 0, Boundary, 0},
		{fitTheta(nil, 10, 0), math.Inf(1), 0, NoFiniteEstimate, 1},
		{fitTheta(nil, 1, 1), math.Sqrt2, math.Log(6 - 4*math.Sqrt2), Interior, (1 + math.Sqrt2) / (3 + math.Sqrt2)},
	} {
		assertWithin(t, "theta", c.fit.Alpha[0], c.theta, 1e-8)
		assertWithin(t, "log-likelihood", c.fit.LogLik, c.logLik, 1e-8)
		assertWithin(t, "estimate of p1", requireValue(c.fit.Means(t.Context()))[0][0], c.mean, 1e-8)
		if c.fit.Status != c.status {
			t.Errorf("theta %g has status %q, expected %q", c.theta, c.fit.Status, c.status)
		}
	}
}

func TestErratumExistence(t *testing.T) {
	for name, f := range map[string]*Fit{
		"one row":       requireValue(FitFrequencies(t.Context(), [][]float64{{0.3, 0.7}}, FitOptions{Tilt: Selection(1)})),
		"a mirror pair": requireValue(FitFrequencies(t.Context(), [][]float64{{0.3, 0.7}, {0.7, 0.3}}, FitOptions{Tilt: ExpSelection(0), FreeSigma: true})),
		"the centre":    requireValue(FitFrequencies(t.Context(), [][]float64{{0.5, 0.5}}, FitOptions{Tilt: ExpSelection(0), FreeSigma: true, Alpha: []float64{1, 2}})),
	} {
		if f.Status != NoFiniteEstimate || !math.IsInf(f.LogLik, 1) {
			t.Errorf("%s: status %q, log-likelihood %g", name, f.Status, f.LogLik)
		}
	}
	f := requireValue(FitCounts(t.Context(), [][]float64{{3, 2, 5}}, FitOptions{Tilt: Selection(-1)}))
	assertWithin(t, "supremum for one count vector", math.Exp(f.LogLik), 0.08505, 1e-12)
	if f.Status != NoFiniteEstimate {
		t.Errorf("one count vector: status %q", f.Status)
	}
}

func TestErratumTableTwo(t *testing.T) {
	for _, c := range readReferences(t).Fits {
		if c.Name == "selection/joint-minus-one" {
			joint := c.runFit(t, false)
			twoStage := c.runFit(t, true)
			if !(twoStage.LogLik < joint.LogLik-0.1 && twoStage.Sigma > -0.7 && joint.Sigma == -1) {
				t.Errorf(
					"two stages reach %g at sigma %g, and the joint fit %g at %g",
					twoStage.LogLik,
					twoStage.Sigma,
					joint.LogLik,
					joint.Sigma,
				)
			}
			return
		}
	}
	t.Fatal("the case is missing")
}

// At alpha = (2,2,2), sigma = 1 and p2 = 0.4, p1 and p3 are exchangeable, so P(p1 < 0.3) = ½. 4.16 gives 0.807.
func TestErratumGibbs(t *testing.T) {
	d := requireValue(New([]float64{2, 2, 2}, Selection(1)))
	c := &gibbsChain{Dist: d, src: d.newRandomSource(nil), p: make([]float64, 3), logP: make([]float64, 3)}
	for k, x := range []float64{0.1, 0.4, 0.5} {
		c.setCoordinate(k, math.Log(x))
	}
	draws := generateValues(40_000, func() float64 { c.drawPairExactly(0, 2, 1); return c.p[0] })
	testutil.AssertProportion(
		t,
		"p1 < 0.3",
		floats.Count(func(x float64) bool { return x < 0.3 }, draws),
		len(draws),
		0.5,
	)
}
