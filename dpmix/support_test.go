package dpmix

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

var unbounded = density.Bounds{Lower: math.Inf(-1), Upper: math.Inf(1)}

func drawSubjects(source cohorts.Generator, subjectCount, valueCount int) (subjects []density.Subject) {
	for i := range subjectCount {
		subjects = append(subjects, source.DrawSubject(fmt.Sprint(i), valueCount))
	}
	return subjects
}

func mustReload(t *testing.T, model *Model) *Model {
	t.Helper()
	text, err := json.Marshal(model)
	restored := new(Model)
	if err == nil {
		err = json.Unmarshal(text, restored)
	}
	if err != nil {
		t.Fatal(err)
	}
	return restored
}

// simulateValues returns 50 values from each of 200 new subjects.
func simulateValues(t *testing.T, rng *rand.Rand, model *Model) (values []float64) {
	t.Helper()
	for range 200 {
		subject, err := model.Simulate(rng, 0)
		if err != nil {
			t.Fatal(err)
		}
		for range 50 {
			values = append(values, subject.Value(rng))
		}
	}
	return values
}

func TestBoundsLimitDensitiesAndSimulation(t *testing.T) {
	rng := random.NewStream(1, "bounds")
	percentages := cohorts.Generator(func() float64 { return 100 * math.Pow(rng.Float64(), 0.2) })
	for name, source := range map[string]cohorts.Generator{"exact": percentages, "rounded": percentages.MapValues(math.Round)} {
		result := mustFit(t, Options{}, drawSubjects(source, 5, 200)...)
		model := mustReload(t, result.Model)
		values := slices.Concat(simulateValues(t, rng, model), result.Grid)
		if model.GetBounds() != (density.Bounds{Upper: 100}) || slices.Min(values) < 0 || slices.Max(values) > 100 {
			t.Errorf(
				"%s: bounds %v, values from %v to %v",
				name,
				model.GetBounds(),
				slices.Min(values),
				slices.Max(values),
			)
		}
		distance := computeHellinger(
			result.Grid,
			result.Common,
			func(x float64) float64 { return 0.05 * math.Pow(x/100, 4) },
		)
		if distance > 0.05 {
			t.Errorf("%s: the common density is %.3f from the truth", name, distance)
		}
	}
	subjects := drawSubjects(percentages, 1, 200)
	result := mustFit(t, Options{Bounds: &unbounded}, subjects...)
	if result.Model.GetBounds() != unbounded || slices.Max(result.Grid) <= 100 {
		t.Errorf("with bounds disabled: bounds %v, grid up to %v", result.Model.GetBounds(), slices.Max(result.Grid))
	}
	_, err := Fit(t.Context(), subjects, Options{Bounds: &density.Bounds{Upper: 90}})
	if err == nil || !strings.Contains(err.Error(), "outside the bounds") {
		t.Errorf("values outside stated bounds gave the error %v", err)
	}
}

func TestPointMasses(t *testing.T) {
	rng := random.NewStream(1, "point masses")
	positive := cohorts.NewNormal(rng, 3, 0.5).MapValues(math.Exp)
	for _, c := range []struct {
		name          string
		value, median float64
		valueCount    int
	}{
		{"zeros", 0, 15.14, 400}, {"interior", 20.3, 20.3, 400}, {"timeout", 5000, 26.65, 400}, {"binned", 20.3, 20.3, 20_000},
	} {
		source := positive.MixWith(rng, 0.3, func() float64 { return c.value })
		result := mustFit(t, Options{}, drawSubjects(source, 3, c.valueCount)...)
		for _, e := range result.Subjects {
			if len(e.PointMasses) != 1 || e.PointMasses[0].Value != c.value || e.FitsPoorly ||
				math.Abs(e.N-float64(c.valueCount)) > 1e-6 || math.Abs(e.Deciles[4]/c.median-1) > 0.2 {
				t.Fatalf(
					"%s: point masses %v, n %v, misfit %v, deciles %v",
					c.name,
					e.PointMasses,
					e.N,
					e.Misfit,
					e.Deciles,
				)
			}
			testutil.AssertProportion(t, c.name, int(e.PointMasses[0].Share*e.N), c.valueCount, 0.3)
		}
		model := mustReload(t, result.Model)
		simulated := slices.DeleteFunc(simulateValues(t, rng, model), func(x float64) bool { return x != c.value })
		testutil.AssertProportion(t, c.name+", simulated", len(simulated)/10, 1000, 0.3)
		// Without the point mass, a subject is at the Hellinger distance √(1 − √0.7) = 0.40.
		scored, err := model.Score(t.Context(), drawSubjects(positive, 1, 400), RunOptions{})
		if err != nil {
			t.Fatal(err)
		}
		e := scored.Subjects[0]
		if e.PointMasses != nil || math.Abs(e.Distance-0.4) > 0.1 || e.PDistance > 0.02 {
			t.Errorf(
				"%s: a continuous subject has point masses %v, distance %v, p %v",
				c.name,
				e.PointMasses,
				e.Distance,
				e.PDistance,
			)
		}
	}
}

func TestDistantScoredSubjectsHaveTheirOwnDensities(t *testing.T) {
	rng := random.NewStream(1, "distant")
	truths := []distuv.Normal{{Mu: -20, Sigma: 3}, {Mu: 1e6, Sigma: 1e4}, {Mu: 25, Sigma: 0.05}, {Mu: 0, Sigma: 300}}
	for name, source := range map[string]cohorts.Generator{
		"log":     cohorts.NewNormal(rng, 3, 0.7).MapValues(math.Exp),
		"bounded": func() float64 { return 100 * rng.Float64() },
	} {
		references := drawSubjects(source, 5, 200)
		subjects := slices.Clone(references)
		for _, truth := range truths {
			subjects = append(subjects, cohorts.NewNormal(rng, truth.Mu, truth.Sigma).DrawSubject("scored", 200))
		}
		result := mustFit(
			t,
			Options{Reference: func(s density.Subject) bool { return s.Name != "scored" }},
			subjects...)
		for i, truth := range truths {
			e := result.Subjects[len(references)+i]
			for k, decile := range e.Deciles {
				level := float64(k+1) / 10
				standardError := math.Sqrt(level*(1-level)/200) / truth.Prob(truth.Quantile(level))
				testutil.AssertWithinStandardErrors(t, name+": a decile", decile, truth.Quantile(level), standardError)
			}
			distance := computeHellinger(result.Grid, e.Density, truth.Prob)
			if distance > 0.12 || e.PDistance > 0.05 {
				t.Errorf("%s, %v: %.3f from the truth, with p_distance %v", name, truth, distance, e.PDistance)
			}
		}
	}
}

func newAutoregressiveGenerator(rng *rand.Rand) cohorts.Generator {
	x := rng.NormFloat64()
	return func() float64 {
		x = 0.9*x + math.Sqrt(0.19)*rng.NormFloat64()
		return x
	}
}

func TestSerialDependenceChangesOnlyTheBand(t *testing.T) {
	subjects := drawSubjects(newAutoregressiveGenerator(random.NewStream(1, "serial")), 1, 1000)
	dependent := mustFit(t, Options{}, subjects...).Subjects[0]
	independent := mustFit(t, Options{Independent: true}, subjects...).Subjects[0]
	mode := slices.Index(dependent.Density, slices.Max(dependent.Density))
	ratio := (dependent.Upper[mode] - dependent.Lower[mode]) / (independent.Upper[mode] - independent.Lower[mode])
	if independent.EffectiveN != 1000 || dependent.EffectiveN > 150 || ratio < 2 ||
		!reflect.DeepEqual(dependent.Density, independent.Density) {
		t.Errorf("effective n %v and %v, ratio of widths %v", dependent.EffectiveN, independent.EffectiveN, ratio)
	}
}

// The band covers the true density at 99 random points of each subject.
func TestBandCoverageOfDifficultFamilies(t *testing.T) {
	rng := random.NewStream(1, "coverage")
	pareto, arcsine := distuv.Pareto{Xm: 7, Alpha: 1.2}, distuv.Beta{Alpha: 0.5, Beta: 0.5}
	spike := distuv.Normal{Mu: 0.5, Sigma: 0.002}
	for _, family := range []struct {
		name       string
		source     cohorts.Generator
		getDensity func(float64) float64
	}{
		{"Pareto", func() float64 { return pareto.Quantile(rng.Float64()) }, pareto.Prob},
		{"Beta(5, 1)", func() float64 { return math.Pow(rng.Float64(), 0.2) }, distuv.Beta{Alpha: 5, Beta: 1}.Prob},
		{"Beta(0.5, 0.5)", func() float64 { return (1 - math.Cos(math.Pi*rng.Float64())) / 2 }, arcsine.Prob},
		{
			"spike", cohorts.NewNormal(rng, 0, 1).MixWith(rng, 0.2, cohorts.NewNormal(rng, spike.Mu, spike.Sigma)),
			func(x float64) float64 { return 0.8*distuv.UnitNormal.Prob(x) + 0.2*spike.Prob(x) },
		},
		{"AR(1)", newAutoregressiveGenerator(rng), distuv.UnitNormal.Prob},
	} {
		for _, valueCount := range []int{1000, 30, 100_000}[:testutil.SelectSize(1, 3)] {
			result := mustFit(t, Options{}, drawSubjects(family.source, testutil.SelectSize(4, 10), valueCount)...)
			var covered []float64
			for _, e := range result.Subjects {
				getLower, getUpper := newInterpolator(result.Grid, e.Lower), newInterpolator(result.Grid, e.Upper)
				for _, x := range family.source.DrawValues(99) {
					covered = append(covered, 0)
					if getLower(x) <= family.getDensity(x) && family.getDensity(x) <= getUpper(x) {
						covered[len(covered)-1] = 1
					}
				}
			}
			coverage := stat.Mean(covered, nil)
			t.Logf("%s, n = %d: coverage %.2f", family.name, valueCount, coverage)
			if coverage < 0.88 {
				t.Error("the coverage is below 0.88")
			}
		}
	}
}

func TestConstantScoredSubjectOutsideTheScaleIsAPointMass(t *testing.T) {
	source := cohorts.NewNormal(random.NewStream(1, "constant"), 3, 0.7).MapValues(math.Exp)
	subjects := append(drawSubjects(source, 3, 100), newTestSubject(t, "scored", []float64{-20, -20, -20}))
	opts := Options{Scale: density.Log, Reference: func(s density.Subject) bool { return s.Name != "scored" }}
	e := mustFit(t, opts, subjects...).Subjects[3]
	if !slices.Equal(e.PointMasses, []density.PointMass{{Value: -20, Share: 1}}) || e.Deciles[4] != -20 || e.N != 3 {
		t.Errorf("point masses %v, deciles %v, n %v", e.PointMasses, e.Deciles, e.N)
	}
}
