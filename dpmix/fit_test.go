package dpmix

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
	"github.com/dirigo/dirigo/mcmc"
)

func newTestSubject(t *testing.T, name string, values []float64) density.Subject {
	t.Helper()
	sample, err := density.NewSample(values)
	if err != nil {
		t.Fatal(err)
	}
	return density.Subject{Name: name, Sample: sample}
}

// newBinnedSubject counts values in bins of equal width.
func newBinnedSubject(t *testing.T, name string, values []float64, from, width float64) density.Subject {
	t.Helper()
	var b density.Builder
	for _, x := range values {
		k := math.Floor((x - from) / width)
		if err := b.AddInterval(from+k*width, from+(k+1)*width, 1); err != nil {
			t.Fatal(err)
		}
	}
	return density.Subject{Name: name, Sample: b.Sample()}
}

// mustFit fits, and checks convergence and the invariants of a result.
func mustFit(t *testing.T, opts Options, subjects ...density.Subject) *Result {
	t.Helper()
	r, err := Fit(t.Context(), subjects, opts)
	if err != nil {
		t.Fatal(err)
	}
	if !r.Diagnostics.Converged {
		t.Errorf("not converged: %+v", r.Diagnostics)
	}
	for i, s := range r.Subjects {
		mass := integrate.Trapezoidal(r.Grid, s.Density) + 1 - pointMasses(s.PointMasses).getContinuousShare()
		if !(math.Abs(mass-1) < 1e-3) || math.IsNaN(s.Distance) {
			t.Errorf("%s has mass %v and distance %v", subjects[i].Name, mass, s.Distance)
		}
	}
	return r
}

func computeHellinger(grid, f []float64, g func(float64) float64) float64 {
	differences := make([]float64, len(grid))
	for j, x := range grid {
		differences[j] = math.Pow(math.Sqrt(f[j])-math.Sqrt(g(x)), 2) / 2
	}
	return math.Sqrt(integrate.Trapezoidal(grid, differences))
}

func newInterpolator(grid, f []float64) func(float64) float64 {
	return func(x float64) float64 {
		j, _ := slices.BinarySearch(grid, x)
		if j == 0 || j == len(grid) {
			return 0
		}
		return f[j-1] + (f[j]-f[j-1])*(x-grid[j-1])/(grid[j]-grid[j-1])
	}
}

// Three other samplers agree to 1% on this density, under this prior on the standardised values.
func TestGalaxies(t *testing.T) {
	file, err := os.Open(testutil.GetSharedPath(t, "data/galaxies.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	rows, _ := csv.NewReader(file).ReadAll()
	var values []float64
	for _, row := range rows[1:] {
		x, _ := strconv.ParseFloat(row[0], 64)
		values = append(values, x/1000)
	}
	slices.Sort(values)
	opts := Options{Scale: density.Linear}
	galaxies := newTestSubject(t, "galaxies", values)
	for p := 0.1; p < 1; p += 0.2 {
		whole, part := math.Modf(p * 81)
		opts.At = append(opts.At, (1-part)*values[int(whole)]+part*values[int(whole)+1])
	}
	working := mustFit(t, opts, galaxies).Model.preprocessor.Transform
	mean, sd := stat.MeanStdDev(values, nil)
	opts.KeepDraws = true
	opts.Prior = Prior{
		Alpha0:   1,
		Mean:     &Normal{working.ApplyForward(mean), 0},
		LogKappa: &Normal{math.Log(0.1), 0},
		LogShape: &Normal{
			math.Log(2),
			0,
		},
		LogVariance: &Normal{math.Log(0.1 * sd * sd / working.Spread / working.Spread), 0},
	}
	r := mustFit(t, opts, galaxies)
	for k, expected := range []float64{0.00845, 0.1655, 0.1491, 0.1181, 0.0678} {
		chains := make([][]float64, mcmc.Chains)
		for c := range chains {
			for i := range r.Draws.Len() {
				chains[c] = append(chains[c], r.Draws.Density(c, i, 0, k))
			}
		}
		got := mcmc.Summarise(chains)
		testutil.AssertWithinStandardErrors(
			t,
			fmt.Sprint("the density at ", opts.At[k]),
			got.Mean,
			expected,
			math.Hypot(got.MCError(), 0.003*expected),
		)
	}
}

func TestInvarianceToUnitsThreadsAndOrder(t *testing.T) {
	rng := random.NewStream(1, "units")
	var ms, seconds []density.Subject
	for i := range 6 {
		values := cohorts.RedCells.NewGenerator(rng, cohorts.Typical).MapValues(math.Round).DrawValues(60)
		ms = append(ms, newTestSubject(t, fmt.Sprint(i), values))
		for j := range values {
			values[j] /= 1000
		}
		slices.Reverse(values)
		seconds = append(seconds, newTestSubject(t, fmt.Sprint(i), values))
	}
	one := mustFit(t, Options{Threads: 1}, ms...)
	three := mustFit(t, Options{Threads: 3}, ms...)
	if !reflect.DeepEqual(one.Subjects, three.Subjects) {
		t.Error("the result depends on the number of threads")
	}
	for i, s := range mustFit(t, Options{}, seconds...).Subjects {
		expected := one.Subjects[i]
		if math.Abs(s.Distance-expected.Distance) > 1e-6 ||
			math.Abs(1000*s.Quantiles[4]/expected.Quantiles[4]-1) > 1e-6 {
			t.Errorf(
				"in seconds: distance %v and median %v; in milliseconds: %v and %v",
				s.Distance,
				s.Quantiles[4],
				expected.Distance,
				expected.Quantiles[4],
			)
		}
	}
}

func TestAdaptiveTruncationFindsAllModes(t *testing.T) {
	rng := random.NewStream(1, "modes")
	source := cohorts.Generator(func() float64 { return 10*float64(rng.IntN(12)) + rng.NormFloat64() })
	computeTrueDensity := func(x float64) (f float64) {
		for k := range 12 {
			f += distuv.Normal{Mu: 10 * float64(k), Sigma: 1}.Prob(x) / 12
		}
		return f
	}
	cohort := []density.Subject{
		source.DrawSubject("a", 600),
		source.DrawSubject("b", 600),
		source.DrawSubject("c", 600),
	}
	for name, c := range map[string]struct {
		opts     Options
		subjects int
	}{"alone": {Options{}, 1}, "finite": {Options{}, 3}, "dp": {Options{Model: DP}, 2}, "alpha0 = 90": {Options{Prior: Prior{Alpha0: 90}}, 3}} {
		t.Run(name, func(t *testing.T) {
			if name == "dp" && !testutil.IsLongRun() {
				t.Skip("long tests only: each subject has 300 atoms")
			}
			// Eleven modes instead of twelve would give 0.2, and the sampling error of 600 values is about 0.09.
			r := mustFit(t, c.opts, cohort[:c.subjects]...)
			distance := computeHellinger(r.Grid, r.Subjects[0].Density, computeTrueDensity)
			if distance > 0.14 {
				t.Errorf("the Hellinger distance to the true density is %.3f", distance)
			}
		})
	}
}

func TestRawAndBinnedValuesAgree(t *testing.T) {
	rng := random.NewStream(1, "bins")
	values := cohorts.NewNormal(rng, 10, 1).MixWith(rng, 0.3, cohorts.NewNormal(rng, 14, 0.5)).DrawValues(2000)
	raw := mustFit(t, Options{}, newTestSubject(t, "raw", values))
	for bins, limit := range map[float64]float64{64: 0.03, 12: 0.05} {
		r := mustFit(t, Options{}, newBinnedSubject(t, "binned", values, 6, 10/bins))
		h := computeHellinger(r.Grid, r.Subjects[0].Density, newInterpolator(raw.Grid, raw.Subjects[0].Density))
		if h > limit {
			t.Errorf("%v bins are %.3f from the raw values", bins, h)
		}
	}
}

func TestCensoringAndTruncation(t *testing.T) {
	rng := random.NewStream(1, "limits")
	truth := distuv.Normal{Mu: 500, Sigma: 100}
	values := cohorts.NewNormal(rng, 500, 100).DrawValues(4000)
	top := math.Round(truth.Quantile(0.85))
	saturated := make([]float64, len(values))
	window := []float64{}
	for i, x := range values {
		saturated[i] = min(math.Round(x), top)
		if x > 450 {
			window = append(window, x)
		}
	}
	for name, limits := range map[string]density.Limits{"found": {}, "given": {CensorAbove: &top}} {
		r := mustFit(t, Options{Limits: limits}, newTestSubject(t, name, saturated))
		s := r.Subjects[0]
		testutil.AssertProportion(t, name+": censored", int(s.Censored), len(values), 0.15)
		testutil.AssertWithinStandardErrors(
			t,
			name+": the 0.8 quantile",
			s.Quantiles[7],
			truth.Quantile(0.8),
			100*0.4/0.28/math.Sqrt(4000),
		)
		at := newInterpolator(r.Grid, s.Density)(top - 1)
		// A stated limit leaves a tail beyond it. Without one, the saturated values are a point mass at a bound.
		hasExpectedTail := r.Grid[len(r.Grid)-1] >= top+200 && s.PointMasses == nil
		if limits.CensorAbove == nil {
			hasExpectedTail = r.Grid[len(r.Grid)-1] <= top &&
				slices.Equal(s.PointMasses, []density.PointMass{{Value: top, Share: s.Censored / s.N}})
		}
		if !math.IsNaN(s.Quantiles[8]) || math.Abs(at/truth.Prob(top)-1) > 0.3 || !hasExpectedTail {
			t.Errorf("%s: the 0.9 quantile is %v and the density at the limit %v", name, s.Quantiles[8], at)
		}
	}
	r := mustFit(t, Options{Limits: density.Limits{TruncateBelow: new(450.0)}}, newTestSubject(t, "window", values))
	s := r.Subjects[0]
	h := computeHellinger(r.Grid, s.Density, func(x float64) float64 { return truth.Prob(x) / truth.Survival(450) })
	if h > 0.035 || r.Grid[0] != 450 || s.N != float64(len(window)) || s.N+s.Outside != 4000 {
		t.Errorf(
			"truncated: %.3f from the truth, on a grid from %v, with %v values and %v outside",
			h,
			r.Grid[0],
			s.N,
			s.Outside,
		)
	}
}

func TestOutlierDoesNotReduceResolution(t *testing.T) {
	rng := random.NewStream(1, "stray")
	cohort := []density.Subject{
		newTestSubject(t, "stray", append(cohorts.NewNormal(rng, 600, 50).DrawValues(500), 1174800)),
	}
	for i := range 3 {
		cohort = append(cohort, cohorts.NewNormal(rng, 600, 50).DrawSubject(fmt.Sprint(i), 500))
	}
	r := mustFit(t, Options{}, cohort...)
	if computeHellinger(r.Grid, r.Subjects[0].Density, distuv.Normal{Mu: 600, Sigma: 50}.Prob) > 0.07 ||
		r.Grid[len(r.Grid)-1] < 1174800 {
		t.Errorf(
			"%.3f from the truth",
			computeHellinger(r.Grid, r.Subjects[0].Density, distuv.Normal{Mu: 600, Sigma: 50}.Prob),
		)
	}
}

// Every model and measure finds a subject that is three standard deviations out, by about the right distance.
func TestModelsAndMetrics(t *testing.T) {
	rng := random.NewStream(1, "measures")
	var cohort []density.Subject
	for i := range 11 {
		cohort = append(cohort, cohorts.NewNormal(rng, 50+0.2*rng.NormFloat64(), 2).DrawSubject(fmt.Sprint(i), 400))
	}
	cohort[10] = cohorts.NewNormal(rng, 56, 2).DrawSubject("far", 400)
	overlap := 2*distuv.UnitNormal.CDF(1.5) - 1
	for _, c := range []struct {
		opts     Options
		expected float64
	}{
		{Options{}, math.Sqrt(1 - math.Exp(-9.0/8))}, {Options{Model: DP}, math.Sqrt(1 - math.Exp(-9.0/8))},
		{Options{Frequentist: true}, math.Sqrt(1 - math.Exp(-9.0/8))}, {Options{Metric: density.TotalVariation}, overlap},
		{Options{Metric: density.KolmogorovSmirnov}, overlap}, {Options{Metric: density.GoodnessOfFit}, overlap}, {Options{Metric: density.Wasserstein}, 6},
	} {
		c.opts.Reference = func(s density.Subject) bool { return s.Name != "far" && s.Name != "0" }
		r := mustFit(t, c.opts, cohort...)
		far := r.Subjects[10]
		near := r.Subjects[0]
		if math.Abs(far.Distance/c.expected-1) > 0.08 || far.PDistance > 0.02 || near.Distance > c.expected/4 {
			t.Errorf(
				"%+v: distances %v (expected %v, p %v) and %v",
				c.opts,
				far.Distance,
				c.expected,
				far.PDistance,
				near.Distance,
			)
		}
	}
}

// The band covers the true density at about its stated rate. Points of one subject are correlated,
// so each gives one trial.
func TestCredibleBandCoverage(t *testing.T) {
	rng := random.NewStream(1, "bands")
	covered := 0
	cohort := make([]density.Subject, 120)
	truths := make([]distuv.Normal, 120)
	for i := range cohort {
		truths[i] = distuv.Normal{Mu: 0.5 * rng.NormFloat64(), Sigma: math.Exp(0.15 * rng.NormFloat64())}
		cohort[i] = cohorts.NewNormal(rng, truths[i].Mu, truths[i].Sigma).DrawSubject(fmt.Sprint(i), 50)
	}
	r := mustFit(t, Options{}, cohort...)
	for i, s := range r.Subjects {
		x := truths[i].Quantile(0.05 + 0.9*rng.Float64())
		f := truths[i].Prob(x)
		if newInterpolator(r.Grid, s.Lower)(x) <= f && f <= newInterpolator(r.Grid, s.Upper)(x) {
			covered++
		}
	}
	testutil.AssertProportion(t, "covered", covered, len(cohort), 0.95)
}

// The larger α0, the nearer simulated subjects are to the common density: the talk's Figure 5.
func TestAlpha0ControlsBetweenSubjectVariation(t *testing.T) {
	cohort := cohorts.WhiteCells.DrawCohort(random.NewStream(1, "alpha0"), cohorts.Typical, 6, 40)
	getMedianNullDistance := func(alpha0 float64) float64 {
		m := mustFit(t, Options{Model: DP, Prior: Prior{Alpha0: alpha0, Alpha00: 1}}, cohort...).Model
		if math.Abs(m.Alpha0.Upper/alpha0-1) > 1e-6 || m.Alpha00.Lower != 1 {
			t.Errorf("the fixed concentrations moved: %+v, %+v", m.Alpha0, m.Alpha00)
		}
		nullDistances := m.NullDistances()
		return nullDistances[len(nullDistances)/2]
	}
	small := getMedianNullDistance(3)
	large := getMedianNullDistance(90)
	if small < 2*large {
		t.Errorf("usual distances %v at 3 and %v at 90", small, large)
	}
}

func TestConstantSubjectsAreRejected(t *testing.T) {
	constants := []density.Subject{
		newTestSubject(t, "a", []float64{3, 3, 3}),
		newTestSubject(t, "b", []float64{4}),
		{Name: "empty"},
	}
	if _, err := Fit(t.Context(), constants, Options{}); !errors.Is(err, errConstant) {
		t.Errorf("got %v", err)
	}
}
