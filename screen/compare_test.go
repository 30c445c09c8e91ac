package screen

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

func drawGroup(name string, count, n int, source func(i int) cohorts.Generator) Group {
	g := Group{Name: name}
	for i := range count {
		g.Subjects = append(g.Subjects, source(i).DrawSubject(fmt.Sprint(name, i), n))
	}
	return g
}

func drawFamilyGroup(rng *rand.Rand, name string, family cohorts.Family, kind cohorts.OutlierKind, count, n int) Group {
	return drawGroup(name, count, n, func(int) cohorts.Generator { return family.NewGenerator(rng, kind) })
}

// drawPairedGroups measures each subject twice, and applies a change the second time.
func drawPairedGroups(
	rng *rand.Rand,
	family cohorts.Family,
	count, n int,
	change func(float64) float64,
) (before, after Group) {
	sources := make([]cohorts.Generator, count)
	for i := range sources {
		sources[i] = family.NewGenerator(rng, cohorts.Typical)
	}
	before = drawGroup("s", count, n, func(i int) cohorts.Generator { return sources[i] })
	after = drawGroup("s", count, n, func(i int) cohorts.Generator { return sources[i].MapValues(change) })
	before.Name = "before"
	after.Name = "after"
	return before, after
}

func compareWithoutDistances(t testing.TB, first, second Group, opts CompareOptions) *Comparison {
	t.Helper()
	opts.NoDistances = true
	c, err := Compare(t.Context(), first, second, opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCompareTypeIErrorAndCoverage(t *testing.T) {
	for _, design := range []struct {
		name          string
		counts, sizes [2]int
		paired        bool
	}{
		{"balanced", [2]int{6, 6}, [2]int{50, 50}, false},
		{"unbalanced", [2]int{4, 14}, [2]int{100, 100}, false},
		{"unequal n", [2]int{6, 6}, [2]int{20, 500}, false},
		{"unequal n, many subjects", [2]int{20, 20}, [2]int{20, 500}, false},
		{"paired", [2]int{9, 9}, [2]int{50, 50}, true},
	} {
		runs := testutil.SelectSize(30, 1000)
		rejections := 0
		var coverage []float64
		for run := range runs {
			rng := random.NewStream(uint64(run), design.name)
			family := cohorts.ListFamilies()[run%10]
			first := drawFamilyGroup(rng, "a", family, cohorts.Typical, design.counts[0], design.sizes[0])
			second := drawFamilyGroup(rng, "b", family, cohorts.Typical, design.counts[1], design.sizes[1])
			if design.paired {
				first, second = drawPairedGroups(
					rng,
					family,
					design.counts[0],
					design.sizes[0],
					func(x float64) float64 { return x },
				)
			}
			c := compareWithoutDistances(t, first, second, CompareOptions{Paired: design.paired})
			covered := 0.0
			if c.PValue <= 0.05 {
				rejections++
			}
			for _, q := range c.Quantiles {
				if q.Lower <= 0 && q.Upper >= 0 {
					covered += 1.0 / 9
				}
			}
			coverage = append(coverage, covered)
		}
		mean, sd := stat.MeanStdDev(coverage, nil)
		t.Logf("%s: %.3f rejected, %.3f covered", design.name, float64(rejections)/float64(runs), mean)
		testutil.AssertProportionAtMost(t, design.name+": rejections", rejections, runs, 0.06)
		testutil.AssertWithinStandardErrors(t, design.name+": coverage", mean, 0.95, 0.004+sd/math.Sqrt(float64(runs)))
	}
}

func TestSubsamplingIsUniform(t *testing.T) {
	rng := random.NewStream(1, "thin")
	intervals := []density.Interval{
		{Count: 1},
		{Lower: 1, Upper: 2, Count: 3},
		{Lower: 2, Upper: math.Inf(1), Count: 6},
	}
	const runs, size = 2000, 4
	counts := [3][]float64{make([]float64, runs), make([]float64, runs), make([]float64, runs)}
	for run := range runs {
		for _, interval := range drawSubsample(rng, intervals, 10, size) {
			counts[int(interval.Lower)][run] = interval.Count
		}
		total := counts[0][run] + counts[1][run] + counts[2][run]
		if total != size || counts[0][run] > 1 {
			t.Fatalf("run %d drew %v values, or one twice", run, total)
		}
	}
	for j, interval := range intervals {
		testutil.AssertMean(t, fmt.Sprint("the count of interval ", j), counts[j], size*interval.Count/10)
	}
}

func TestCompareFindsTheAspect(t *testing.T) {
	rng := random.NewStream(1, "aspects")
	newSourceFactory := func(change func(cohorts.Generator) cohorts.Generator) func(int) cohorts.Generator {
		return func(int) cohorts.Generator {
			level := 2 * rng.NormFloat64() // far more than the changes move any decile
			return change(cohorts.NewNormal(rng, 0, 1)).MapValues(func(x float64) float64 { return x + level })
		}
	}
	baseline := drawGroup("a", 15, 500, newSourceFactory(func(s cohorts.Generator) cohorts.Generator { return s }))
	for aspect, change := range map[string]func(cohorts.Generator) cohorts.Generator{
		"location": func(s cohorts.Generator) cohorts.Generator {
			return s.MapValues(func(x float64) float64 { return x + 6 })
		},
		"spread": func(s cohorts.Generator) cohorts.Generator {
			return s.MapValues(func(x float64) float64 { return 1.3 * x })
		},
		"upper tail": func(s cohorts.Generator) cohorts.Generator {
			return s.MixWith(rng, 0.015, cohorts.NewNormal(rng, 6, 0.3))
		},
	} {
		rng = random.NewStream(1, aspect)
		c := compareWithoutDistances(t, baseline, drawGroup("b", 15, 500, newSourceFactory(change)), CompareOptions{})
		if c.PValue > 0.002 || c.Aspect != aspect {
			t.Errorf("a change of %s gives p = %v for %s", aspect, c.PValue, c.Aspect)
		}
	}
}

func TestCompareUsesThePairing(t *testing.T) {
	before, after := drawPairedGroups(
		random.NewStream(1, "pairs"),
		cohorts.ReactionTimes,
		16,
		1000,
		func(x float64) float64 { return x + 10 },
	)
	slices.Reverse(after.Subjects)
	after.Subjects = append(after.Subjects, density.Subject{Name: "newcomer", Sample: after.Subjects[0].Sample})
	c := compareWithoutDistances(t, before, after, CompareOptions{Paired: true})
	median := c.Quantiles[4]
	if c.PValue > 0.005 || median.Lower < 2 || median.Upper > 18 || c.Subjects != [2]int{16, 16} ||
		len(c.Warnings) != 1 {
		t.Errorf("got %+v", c)
	}
	if _, err := Compare(t.Context(), before, after, CompareOptions{}); !errors.Is(err, ErrSharedSubjects) {
		t.Errorf("unpaired, the error is %v", err)
	}
}

func TestCompareMatchesWelch(t *testing.T) {
	// Each subject is 10 unevenly spaced values, moved. Hazen's median of them is 4.1.
	newShiftedGroup := func(name string, shifts ...float64) (g Group) {
		for i, shift := range shifts {
			values := []float64{0.13, 1.07, 2.31, 3.02, 3.7, 4.5, 6.11, 7.93, 9.41, 15.17}
			for j := range values {
				values[j] += shift
			}
			sample, _ := density.NewSample(values)
			g.Subjects = append(g.Subjects, density.Subject{Name: fmt.Sprint(name, i), Sample: sample})
		}
		return g
	}
	c := compareWithoutDistances(t, newShiftedGroup("a", 1, 2, 4), newShiftedGroup("b", 5, 9, 10, 16), CompareOptions{})
	// The interval is R's t.test(c(5, 9, 10, 16), c(1, 2, 4)).
	q := c.Quantiles[4]
	if math.Abs(q.Means[1]-14.1) > 1e-6 || math.Abs(q.Lower-0.785139) > 1e-5 || math.Abs(q.Upper-14.548194) > 1e-5 {
		t.Errorf("got %+v", q)
	}
	k := c.PValue * 35
	if math.Abs(k-math.Round(k)) > 1e-9 || k > 2.5 {
		t.Errorf("p = %v, which is not 1 or 2 of the 35 permutations", c.PValue)
	}
}

func TestCompareCensoredQuantileIsNaN(t *testing.T) {
	rng := random.NewStream(1, "deadline")
	opts := CompareOptions{}
	opts.Limits.CensorAbove = new(2000.0)
	censoredGroup := drawGroup("b", 10, 300, func(int) cohorts.Generator {
		return cohorts.ReactionTimes.NewGenerator(rng, cohorts.Typical).
			MixWith(rng, 0.2, func() float64 { return 5000 })
	})
	c := compareWithoutDistances(
		t,
		drawFamilyGroup(rng, "a", cohorts.ReactionTimes, cohorts.Typical, 10, 300),
		censoredGroup,
		opts,
	)
	top := c.Quantiles[8]
	if c.PValue > 0.001 || !math.IsNaN(top.Difference) || !math.IsInf(top.Upper, 1) || !(top.Lower > 1000) ||
		top.Censored != [2]int{0, 10} ||
		math.IsNaN(c.Quantiles[4].Difference) {
		t.Errorf("got %+v", c)
	}
}

func TestQuantilesWithSeveralLimits(t *testing.T) {
	rng := random.NewStream(1, "limits")
	n := 2500
	for _, side := range []float64{1, -1} {
		var b density.Builder
		for range n {
			life := rng.ExpFloat64()
			limit := 0.3 * float64(1+rng.IntN(6))
			ends := []float64{side * limit, side * math.Inf(1)}
			if life > limit {
				_ = b.AddInterval(slices.Min(ends), slices.Max(ends), 1)
			} else {
				_ = b.Add(side * life)
			}
		}
		var opts CompareOptions
		opts.Quantiles = profileLevels[:]
		profiles, err := newProfiles(t.Context(), []density.Subject{{Sample: b.Sample()}}, 0, opts)
		if err != nil {
			t.Fatal(err)
		}
		for j, q := range profiles[0].quantiles[:len(profileLevels)] {
			survival := 0.5 + side*(0.5-profileLevels[j])
			isCensored := survival <= 0.1
			if isCensored != (q.CensoredSide == int(side)) {
				t.Errorf("side %v, level %v: %+v", side, profileLevels[j], q)
			} else if !isCensored {
				testutil.AssertWithinStandardErrors(
					t,
					"the survival at a quantile",
					math.Exp(-side*q.Value),
					survival,
					0.014,
				)
			}
		}
	}
}

func TestCompareIsReproducible(t *testing.T) {
	rng := random.NewStream(1, "again")
	first := drawFamilyGroup(rng, "a", cohorts.Markers, cohorts.Typical, 12, 40)
	second := drawFamilyGroup(rng, "b", cohorts.Markers, cohorts.Typical, 12, 40)
	var opts CompareOptions
	opts.Threads = 1
	once := compareWithoutDistances(t, first, second, opts)
	slices.Reverse(first.Subjects)
	opts.Threads = 3
	again := compareWithoutDistances(t, first, second, opts)
	if again.PValue != once.PValue || !reflect.DeepEqual(again.Quantiles, once.Quantiles) {
		t.Errorf("%+v became %+v", once, again)
	}
}

func TestCompareDegenerateGroups(t *testing.T) {
	newConstantGroup := func(name string, count, n int, x float64) Group {
		return drawGroup(name, count, n, func(int) cohorts.Generator { return func() float64 { return x } })
	}
	for name, second := range map[string]Group{"empty": {}, "one subject": newConstantGroup("b", 1, 9, 2), "few values": newConstantGroup("b", 5, 4, 2), "all alike": newConstantGroup("b", 5, 9, 1),
		"no samples": {Subjects: make([]density.Subject, 3)}} {
		if _, err := Compare(t.Context(), newConstantGroup("a", 5, 9, 1), second, CompareOptions{}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	c, err := Compare(t.Context(), newConstantGroup("a", 5, 9, 1), newConstantGroup("b", 5, 9, 2), CompareOptions{})
	if err != nil || c.PValue != 2.0/252 || math.Abs(c.Quantiles[0].Difference-1) > 1e-9 || c.Distances != nil ||
		len(c.Warnings) != 1 {
		t.Errorf("constant groups give %+v, %v", c, err)
	}
}

func TestCompareArbitraryGroups(t *testing.T) {
	rng := random.NewStream(1, "arbitrary")
	runCount := testutil.SelectSize(500, 3000)
	comparedCount := 0
	for range runCount {
		first := Group{Subjects: cohorts.DrawFuzzSubjects(rng, rng.IntN(7))}
		second := Group{Subjects: cohorts.DrawFuzzSubjects(rng, rng.IntN(7))}
		c, err := Compare(t.Context(), first, second, CompareOptions{NoDistances: true})
		if err != nil {
			continue // counted below
		}
		comparedCount++
		if !(c.PValue > 0 && c.PValue <= 1) {
			t.Errorf("got %+v", c)
		}
	}
	// Most arbitrary groups have too few values, or no common scale.
	if comparedCount < runCount/50 {
		t.Errorf("only %d of %d pairs of groups were compared", comparedCount, runCount)
	}
	t.Logf("%d of %d pairs of groups were compared", comparedCount, runCount)
}

func TestCompareDistances(t *testing.T) {
	rng := random.NewStream(1, "distances")
	family := cohorts.RedCells
	c, err := Compare(
		t.Context(),
		drawFamilyGroup(rng, "a", family, cohorts.Typical, 8, 60),
		drawFamilyGroup(rng, "b", family, cohorts.Shift, 8, 60),
		CompareOptions{},
	)
	if err != nil || len(c.Distances) != 2 {
		t.Fatalf("got %+v, %v", c, err)
	}
	for _, d := range c.Distances {
		if d.Other[1] < 2*d.Own[1] || d.Beyond < 0.5 || !slices.IsSorted(d.Own[:]) {
			t.Errorf("groups 1.7 standard deviations apart give %+v", d)
		}
	}
}

func BenchmarkCompare(b *testing.B) {
	for _, count := range []int{20, 5000} {
		rng := random.NewStream(1, "time")
		first := drawFamilyGroup(rng, "a", cohorts.RedCells, cohorts.Typical, count, 500)
		second := drawFamilyGroup(rng, "b", cohorts.RedCells, cohorts.Typical, count, 500)
		b.Run(fmt.Sprintf("2x%dx500", count), func(b *testing.B) {
			for b.Loop() {
				compareWithoutDistances(b, first, second, CompareOptions{})
			}
		})
	}
}
