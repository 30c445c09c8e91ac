package simplex

import (
	"encoding/json"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/testutil"
)

// jsonFloat reads a JSON number or "+inf".
type jsonFloat float64

func (x *jsonFloat) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	*x = jsonFloat(value)
	return err
}

// referenceData holds posteriors and fits that were computed independently, at high precision.
type referenceData struct {
	Cases []referenceCase
	Fits  []referenceFit
}

type referenceCase struct {
	Name          string
	Alpha, Counts []float64
	Tilt          struct {
		Kind            string
		R, Lower, Upper []float64
		Sigma           jsonFloat
		Terms           []Term
	}
	LogZ        float64 `json:"log_normalizer_posterior"`
	LogMarginal float64 `json:"log_marginal"`
	Mean        []float64
	Covariance  [][]float64
	Quantiles   []float64
	Tolerance   float64 `json:"rel_tol"`
}

type referenceFit struct {
	Name, Fit, Tilt     string
	Frequencies, Counts [][]float64
	Alpha               []float64
	Sigma, Loglik       jsonFloat
	NoMaximizer         bool                               `json:"no_maximiser"`
	TwoStage            *struct{ Sigma, Loglik jsonFloat } `json:"two_stage"`
}

func readReferences(t testing.TB) (r referenceData) {
	t.Helper()
	if err := json.Unmarshal(requireValue(os.ReadFile("testdata/cases.json")), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func (c referenceCase) buildTilt() Tilt {
	return map[string]Tilt{
		"none": None(), "powers": Powers(c.Tilt.R...), "polynomial": Polynomial(c.Tilt.Terms...), "ordered": Ordered(),
		"selection": Selection(float64(c.Tilt.Sigma)), "exp-selection": ExpSelection(float64(c.Tilt.Sigma)),
		"box": Box(c.Tilt.Lower, c.Tilt.Upper),
	}[c.Tilt.Kind]
}

func TestReferencePosteriors(t *testing.T) {
	for _, c := range readReferences(t).Cases {
		t.Run(c.Name, func(t *testing.T) {
			posterior, logMarginal, err := requireValue(New(c.Alpha, c.buildTilt())).Observe(c.Counts)
			if err != nil {
				t.Fatal(err)
			}
			strictTolerance := max(1e-9, c.Tolerance)
			relaxedTolerance := 1e-6
			assertWithin(t, "log Z", posterior.LogNormalizer(), c.LogZ, strictTolerance*max(1, math.Abs(c.LogZ)))
			assertWithin(t, "log marginal", logMarginal, c.LogMarginal, strictTolerance*max(1, math.Abs(c.LogMarginal)))
			for i, mean := range posterior.Mean() {
				assertWithin(t, "mean", mean, c.Mean[i], strictTolerance*c.Mean[i])
			}
			errs := requireValue(posterior.StdErrors(testLevels...))
			covariance := posterior.Covariance()
			for i, row := range c.Covariance {
				for j, expected := range row {
					tolerance := relaxedTolerance * math.Sqrt(row[i]*c.Covariance[j][j])
					if errs != nil && errs.Covariance != nil {
						tolerance += (testutil.MaxZScore + 1) * errs.Covariance[i][j]
					}
					assertWithin(t, "covariance", covariance[i][j], expected, tolerance)
				}
			}
			quantiles := requireValue(posterior.Quantiles(testLevels...))
			for l, expected := range c.Quantiles {
				tolerance := relaxedTolerance*expected + 1e-300
				if errs != nil {
					tolerance += (testutil.MaxZScore + 1) * errs.Quantiles[l][0]
				}
				assertWithin(t, "quantile", quantiles[l][0], expected, tolerance)
			}
		})
	}
}

func (c referenceFit) runFit(t testing.TB, twoStage bool) *Fit {
	opts := FitOptions{FreeSigma: c.Tilt != "none", EqualAlpha: c.Fit == "joint-equal-alpha", TwoStage: twoStage}
	opts.Tilt = map[string]Tilt{"selection": Selection(0), "exp-selection": ExpSelection(0)}[c.Tilt]
	if c.Fit == "sigma" {
		opts.Alpha = c.Alpha
	}
	if c.Counts != nil {
		return requireValue(FitCounts(t.Context(), c.Counts, opts))
	}
	return requireValue(FitFrequencies(t.Context(), c.Frequencies, opts))
}

func TestReferenceFits(t *testing.T) {
	for _, c := range readReferences(t).Fits {
		t.Run(c.Name, func(t *testing.T) {
			assertFitMatches := func(f *Fit, sigma, logLik jsonFloat) {
				assertWithin(t, "log-likelihood", f.LogLik, float64(logLik), 1e-9*max(1, math.Abs(float64(logLik))))
				if !c.NoMaximizer {
					assertWithin(t, "sigma", f.Sigma, float64(sigma), 1e-6*max(1, math.Abs(float64(sigma))))
				}
			}
			f := c.runFit(t, false)
			expected := Interior
			assertFitMatches(f, c.Sigma, c.Loglik)
			for i, a := range c.Alpha {
				assertWithin(t, "alpha", f.Alpha[i], a, 1e-6*a)
			}
			if c.NoMaximizer {
				expected = NoFiniteEstimate
			} else if c.Sigma == -1 || math.IsInf(float64(c.Sigma), 1) {
				expected = Boundary
			}
			if f.Status != expected {
				t.Errorf("status %q, expected %q", f.Status, expected)
			}
			if c.TwoStage != nil {
				assertFitMatches(c.runFit(t, true), c.TwoStage.Sigma, c.TwoStage.Loglik)
			}
		})
	}
}
