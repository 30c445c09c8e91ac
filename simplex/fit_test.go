package simplex

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/tilted/likelihood"
)

// computeReferenceLogLikelihood computes the log-likelihood through Dist, independently of the fitting code.
func computeReferenceLogLikelihood(rows [][]float64, counts bool, alpha []float64, tilt Tilt) (sum float64) {
	d := requireValue(New(alpha, tilt))
	for _, row := range rows {
		if counts {
			sum += requireValue(d.LogMarginal(row))
		} else {
			sum += d.LogDensity(row)
		}
	}
	return sum
}

func TestFitsAreGlobalMaxima(t *testing.T) {
	for seed := range testutil.SelectSize(50, 600) {
		rng := random.NewStream(uint64(seed), "maxima")
		m := 2 + rng.IntN(4)
		scale := drawLogUniform(rng, 0.1, 100)
		trials := []float64{0, 0, 0, 12, 200, 1e6}[rng.IntN(6)]
		trueModel := generateValues(m, func() float64 { return scale * drawLogUniform(rng, 0.3, 3) })
		opts := FitOptions{
			Tilt:    []Tilt{None(), Selection(-1), Selection(4), Selection(math.Inf(1)), ExpSelection(-8)}[rng.IntN(5)],
			Threads: 1,
		}
		rows := simulateRows(rng, requireValue(New(trueModel, opts.Tilt)), 3+rng.IntN(20), trials)
		opts.FreeSigma = opts.Tilt != None() && rng.IntN(4) > 0
		switch rng.IntN(5) {
		case 0:
			opts.EqualAlpha = true
		case 1:
			opts.Alpha = append(slices.Repeat([]float64{math.NaN()}, m-1), trueModel[m-1])
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f := requireValue(fitRows(t.Context(), rows, trials > 0, opts))
			if floats.HasNaN(f.Alpha) || math.IsNaN(f.LogLik) {
				t.Fatalf("%+v", f)
			}
			if f.Status != NoFiniteEstimate && f.estimate != nil && len(f.freeIndices) > 1 {
				prior := requireValue(f.Prior())
				assertWithin(
					t,
					"log-likelihood",
					f.LogLik,
					computeReferenceLogLikelihood(rows, f.isCounts, prior.Alpha(), prior.Tilt()),
					1e-7*(1+math.Abs(f.LogLik)),
				)
			}
			// No random starting point reaches a higher value.
			s := f.newObjective(t.Context(), opts.FreeSigma)
			for attempt := 0; attempt < 4 && f.untiltedMaximum != nil; attempt++ {
				transformedSigma := 0.0
				if s.Family != nil {
					lo, hi := s.Family.GetBounds()
					transformedSigma = f.jointMaximum.TransformedSigma
					if opts.FreeSigma {
						transformedSigma = max(lo, -3) + (min(hi, 3)-max(lo, -3))*rng.Float64()
					}
				}
				other := s.MaximizeFrom(
					f.applyFixedAlpha(
						generateValues(
							len(f.freeIndices),
							func() float64 { return scale * drawLogUniform(rng, 0.1, 10) },
						),
					),
					transformedSigma,
				)
				if other.Value > f.LogLik+1e-7*(1+math.Abs(f.LogLik))+other.RoundingError {
					t.Errorf(
						"%+v, %v trials: %v at %v, %g (%s); but %v at %v, %v",
						opts,
						trials,
						f.LogLik,
						f.Alpha,
						f.Sigma,
						f.Status,
						other.Value,
						other.Alpha,
						f.getTilt(other.TransformedSigma),
					)
					break
				}
			}
		})
	}
}

func TestFitWithoutFiniteEstimate(t *testing.T) {
	inf := math.Inf(1)
	for name, c := range map[string]struct {
		rows      [][]float64
		counts    bool
		alpha     []float64
		logLik    float64
		firstMean []float64
	}{
		"identical frequencies": {[][]float64{{0.2, 0.8}, {0.2, 0.8}, {20, 80}}, false, []float64{inf, inf}, inf, nil},
		"no overdispersion":     {[][]float64{{2, 1, 0}, {1, 2, 0}, {0, 0, 0}}, true, []float64{inf, inf, 0}, 2 * math.Log(3.0/8), []float64{0.5, 0.5, 0}},
		"fixed samples":         {[][]float64{{9, 0}, {0, 4}, {7, 0}}, true, []float64{0, 0}, math.Log(4.0 / 27), []float64{1, 0}},
		"one category":          {[][]float64{{0, 4}, {0, 2}}, true, []float64{0, inf}, 0, []float64{0, 1}},
	} {
		for _, tilt := range []Tilt{None(), Selection(0), ExpSelection(0)} {
			t.Run(name+"/"+tilt.String(), func(t *testing.T) {
				f := requireValue(
					fitRows(t.Context(), c.rows, c.counts, FitOptions{Tilt: tilt, FreeSigma: tilt != None()}),
				)
				if f.Status != NoFiniteEstimate || f.Note == "" || !slices.Equal(f.Alpha, c.alpha) ||
					f.SigmaIdentified != (tilt == None()) {
					t.Errorf("got %+v", f)
				}
				assertWithin(t, "supremum", f.LogLik, c.logLik, 1e-10)
				if c.counts && !floats.EqualApprox(requireValue(f.Means(t.Context()))[0], c.firstMean, 1e-12) {
					t.Errorf("means %v", requireValue(f.Means(t.Context())))
				}
				requireValue(f.Intervals(t.Context(), 0.95))
				requireValue(f.Misfit(t.Context()))
				if _, err := f.Prior(); !errors.Is(err, errNoEstimate) {
					t.Errorf("a prior: %v", err)
				}
			})
		}
	}
}

func TestCellErrorReportsPosition(t *testing.T) {
	for _, invalidValue := range []float64{-1, math.NaN(), math.Inf(1), 0, 0.5} {
		for _, m := range []int{3, 40} {
			rows := simulateRows(
				random.NewStream(1, "cells"),
				requireValue(New(slices.Repeat([]float64{1}, m), nil)),
				1,
				0,
			)
			counts := invalidValue != 0 && m == 3 || invalidValue == 0.5
			if counts {
				rows = [][]float64{slices.Repeat([]float64{3}, m)}
			}
			rows = append(slices.Repeat(rows, 70), slices.Clone(rows[0]))
			rows[70][2] = invalidValue
			var cell *CellError
			if _, err := fitRows(
				t.Context(),
				rows,
				counts,
				FitOptions{},
			); !errors.As(err, &cell) || cell.Row != 70 ||
				cell.Column != 2 {
				t.Errorf("%g among %d: got %v", invalidValue, m, err)
			}
		}
	}
}

func TestTinyFrequencies(t *testing.T) {
	rows := simulateRows(random.NewStream(1, "tiny"), requireValue(New([]float64{0.02, 0.05, 3}, nil)), 300, 0)
	f := requireValue(FitFrequencies(t.Context(), rows, FitOptions{}))
	assertWithin(t, "log-likelihood", f.LogLik, computeReferenceLogLikelihood(rows, false, f.Alpha, nil), 1e-7)
}

func TestFitStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := FitCounts(
		ctx,
		[][]float64{{1, 5}, {7, 2}},
		FitOptions{Tilt: ExpSelection(0), FreeSigma: true},
	); !errors.Is(
		err,
		context.Canceled,
	) {
		t.Errorf("got %v", err)
	}
}

// At each end of an interval, a fit with that parameter fixed is lower by exactly the threshold.
func TestIntervalEndpointsMatchProfileThreshold(t *testing.T) {
	for _, tilt := range []Tilt{None(), Selection(-0.9), ExpSelection(-6)} {
		for _, trials := range []float64{0, 30} {
			rows := simulateRows(
				random.NewStream(1, "profile"),
				requireValue(New([]float64{0.4, 0.6, 1}, tilt)),
				40,
				trials,
			)
			opts := FitOptions{Tilt: tilt, FreeSigma: tilt != None()}
			f := requireValue(fitRows(t.Context(), rows, trials > 0, opts))
			intervals := requireValue(f.Intervals(t.Context(), 0.95))
			assertThreshold := func(name string, isAtBound bool, fixedOpts FitOptions) {
				t.Run(fmt.Sprint(tilt, "/", trials, "/", name), func(t *testing.T) {
					if isAtBound {
						t.Skip("the endpoint is a bound of the parameter, so the profile does not reach the threshold")
					}
					refit := requireValue(fitRows(t.Context(), rows, trials > 0, fixedOpts))
					assertWithin(t, "log-likelihood decrease", f.LogLik-refit.LogLik, likelihood.HalfChiSquare95, 1e-3)
				})
			}
			for _, endpoint := range []float64{intervals.Alpha[1].Lower, intervals.Alpha[1].Upper} {
				fixedOpts := opts
				fixedOpts.Alpha = []float64{math.NaN(), endpoint, math.NaN()}
				assertThreshold("alpha", endpoint == 0, fixedOpts)
			}
			if opts.FreeSigma {
				for _, endpoint := range []float64{intervals.Sigma.Lower, intervals.Sigma.Upper} {
					assertThreshold(
						"sigma",
						endpoint == -1 || math.IsInf(endpoint, 0),
						FitOptions{Tilt: replaceSigma(tilt, endpoint)},
					)
				}
				profile := requireValue(f.SigmaProfile(t.Context(), 12))
				maximum := slices.MaxFunc(
					profile,
					func(p, q ProfilePoint) int { return int(math.Copysign(1, p.LogLik-q.LogLik)) },
				)
				assertWithin(t, "sigma at the profile's maximum", maximum.Sigma, f.Sigma, 1e-9)
			}
		}
	}
}

func TestIntervalCoverage(t *testing.T) {
	rng := random.NewStream(1, "cover")
	trueModel := requireValue(New([]float64{2, 5, 1}, nil))
	n := testutil.SelectSize(400, 4000)
	missCount := 0
	for range n {
		total := requireValue(
			requireValue(
				FitCounts(t.Context(), simulateRows(rng, trueModel, 150, 40), FitOptions{}),
			).Intervals(t.Context(), 0.8),
		).Total
		if total.Lower > 8 || total.Upper < 8 {
			missCount++
		}
	}
	testutil.AssertProportion(t, "intervals that miss the sum of alpha", missCount, n, 0.2)
}

func TestGainIsCalibrated(t *testing.T) {
	rng := random.NewStream(1, "gain")
	null := requireValue(New([]float64{6.7, 3.7, 20.1}, nil))
	n := testutil.SelectSize(60, 800)
	rejectionCount := 0
	identifiedCount := 0
	for k := range n {
		f := requireValue(
			FitFrequencies(
				t.Context(),
				simulateRows(rng, null, 22, 0),
				FitOptions{Tilt: Selection(0), FreeSigma: true, Seed: uint64(k)},
			),
		)
		if requireValue(f.Gain(t.Context())).PValue <= 0.3 {
			rejectionCount++
		}
		if f.SigmaIdentified {
			identifiedCount++
		}
	}
	testutil.AssertProportion(t, "p-values below 0.3", rejectionCount, n, 0.3)
	testutil.AssertProportionAtMost(t, "fits that claim to identify sigma", identifiedCount, n, 0.01)
	strong := simulateRows(rng, requireValue(New([]float64{0.3, 0.3, 0.3}, Selection(-1))), 300, 0)
	f := requireValue(FitFrequencies(t.Context(), strong, FitOptions{Tilt: Selection(0), FreeSigma: true}))
	if !f.SigmaIdentified || requireValue(f.Gain(t.Context())).PValue > 0.01 {
		t.Errorf("strong selection was missed: %+v", f)
	}
}

func TestMisfitIsCalibrated(t *testing.T) {
	for _, c := range []struct {
		rows   int
		trials float64
	}{{6, 0}, {12, 300}, {250, 300}} {
		rng := random.NewStream(1, "misfit")
		trueModel := requireValue(New([]float64{3, 1, 6, 0.5}, nil))
		n := 0
		rejectionCount := 0
		for n < testutil.SelectSize(700, 10_000) {
			for _, p := range requireValue(requireValue(fitRows(t.Context(), simulateRows(rng, trueModel, c.rows, c.trials), c.trials > 0, FitOptions{Seed: uint64(n)})).Misfit(t.Context())) {
				n++
				if p <= 0.1 {
					rejectionCount++
				}
			}
		}
		testutil.AssertProportion(t, fmt.Sprint("p-values below 0.1 at ", c), rejectionCount, n, 0.1)
	}
	rows := append(
		simulateRows(random.NewStream(1, "planted"), requireValue(New([]float64{30, 10, 60}, nil)), 20, 200),
		[]float64{20, 150, 30},
	)
	q := special.AdjustBenjaminiHochberg(
		requireValue(requireValue(FitCounts(t.Context(), rows, FitOptions{})).Misfit(t.Context())),
	)
	if q[20] > 0.05 {
		t.Errorf("the planted sample has q = %g", q[20])
	}
}

// With equal alphas there are two parameters, so the posterior can be integrated on a grid.
func TestHierarchyAgreesWithQuadrature(t *testing.T) {
	rows := [][]float64{{9, 1, 4}, {2, 7, 5}, {0, 3, 11}, {4, 4, 5}, {8, 6, 0}}
	for _, tilt := range []Tilt{None(), Selection(0), ExpSelection(0)} {
		f := requireValue(
			FitCounts(t.Context(), rows, FitOptions{Tilt: tilt, FreeSigma: tilt != None(), EqualAlpha: true}),
		)
		h := requireValue(f.Hierarchical(t.Context(), HierarchicalOptions{SigmaSD: 4}))
		if !h.Converged {
			t.Fatalf("%s: %s", tilt, h.Shortfall)
		}
		compressSigma := func(sigma float64) float64 { return sigma / (2 + math.Abs(sigma)) }
		var mass, logAlpha, sigma, mean float64
		const steps = 30
		for i := range steps * steps {
			// uniform under the priors
			u := (float64(i/steps) + 0.5) / steps
			v := (float64(i%steps) + 0.5) / steps
			a := u / (1 - u)
			s := (2*v - 1) / (1 - v)
			if tilt == ExpSelection(0) {
				s = 4 * math.Sqrt2 * math.Erfinv(2*v-1)
			}
			w := math.Exp(computeReferenceLogLikelihood(rows, true, []float64{a, a, a}, replaceSigma(tilt, s)))
			mass += w
			logAlpha += w * math.Log(a)
			sigma += w * compressSigma(s)
			mean += w * requireValue(New([]float64{a + 9, a + 1, a + 4}, replaceSigma(tilt, s))).Mean()[0]
		}
		var actualLogAlpha, actualSigma float64
		for d, alpha := range h.Alpha {
			actualLogAlpha += math.Log(alpha[0]) / float64(len(h.Alpha))
			actualSigma += compressSigma(h.Sigma[d]) / float64(len(h.Alpha))
		}
		testutil.AssertWithinStandardErrors(
			t,
			"mean of log alpha",
			actualLogAlpha,
			logAlpha/mass,
			0.9/math.Sqrt(h.MinESS),
		)
		if tilt != None() {
			testutil.AssertWithinStandardErrors(
				t,
				"mean of sigma, compressed",
				actualSigma,
				sigma/mass,
				0.55/math.Sqrt(h.MinESS),
			)
		}
		means, intervals, err := h.Samples(t.Context(), 0.95)
		testutil.AssertWithinStandardErrors(t, "a sample's mean", requireValue(means, err)[0][0], mean/mass, 0.05/20)
		if !(intervals[0][0].Lower < 0.4 && intervals[0][0].Upper > 0.7) {
			t.Errorf("%s: a sample's interval is %v", tilt, intervals[0][0])
		}
	}
}

// Rows with a total of 1 carry no information on the sum of alpha, so its posterior equals its prior, with probability
// 1/3 below half its median. The proportions have a Dirichlet posterior.
func TestHierarchyRecoversPriorOfUnidentifiedTotal(t *testing.T) {
	h := requireValue(
		requireValue(
			FitCounts(t.Context(), [][]float64{{1, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, FitOptions{}),
		).Hierarchical(t.Context(), HierarchicalOptions{Total: 10}),
	)
	var below, fraction float64
	for _, alpha := range h.Alpha {
		fraction += alpha[0] / floats.Sum(alpha)
		if floats.Sum(alpha) < 5 {
			below++
		}
	}
	n := float64(len(h.Alpha))
	testutil.AssertWithinStandardErrors(t, "P(sum < 5)", below/n, 1.0/3, 0.5/math.Sqrt(h.MinESS))
	testutil.AssertWithinStandardErrors(t, "the first proportion", fraction/n, 3.0/7, 0.18/math.Sqrt(h.MinESS))
}
