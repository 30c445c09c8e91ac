package outlier

import (
	"math"
	"slices"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

func TestEveryDistantMinorityIsFlagged(t *testing.T) {
	for _, c := range []struct {
		count, outlierCount int
		offset              float64
	}{{6, 1, 100}, {8, 3, 100}, {11, 4, 30}, {20, 2, 10}, {20, 3, 10}, {21, 10, 12}, {60, 27, 12}, {300, 120, 12}} {
		rng := random.NewStream(1, "minority")
		detector, cohort := fitWithOptions(t, buildNormalCohort(rng, c.count, c.outlierCount, c.offset), fitOptions{})
		trueCount, falseCount := countFlaggedPrefix(cohort.Results, c.outlierCount)
		if trueCount != c.outlierCount {
			t.Errorf("%+v: %d outliers are flagged", c, trueCount)
		}
		testutil.AssertProportionAtMost(t, "false discoveries", falseCount, c.count-c.outlierCount, 0.025)
		if result := scoreSubject(detector, newNormalSubject(rng, c.offset, 200)); result.PValue > 0.001 {
			t.Errorf("%+v: a new subject like the outliers gets %+v", c, result)
		}
	}
}

func TestUnlikeOutliersAreAllFlagged(t *testing.T) {
	for seed := range uint64(5) {
		rng := random.NewStream(seed, "unlike")
		sources := []cohorts.Generator{
			scaleSource(newHostSource(rng, 1), 2), scaleSource(newHostSource(rng, 1), 22), newHostSource(rng, 4),
			newHostSource(rng, 1).MixWith(rng, 0.05, cohorts.NewNormal(rng, 5000, 10)),
			newHostSource(rng, 1).MixWith(rng, 0.3, cohorts.NewNormal(rng, 1000, 10)),
			newHostSource(rng, 1).MixWith(rng, 0.1, cohorts.NewLogNormal(rng, 2, 0.1)),
		}
		subjects := buildCohort(20, func(i int) *density.Sample {
			if i < len(sources) {
				return sources[i].DrawSubject("", 500).Sample
			}
			return newHostSource(rng, 1).DrawSubject("", 500).Sample
		})
		if trueCount, _ := countFlaggedPrefix(screenCohort(t, subjects), len(sources)); trueCount != len(sources) {
			t.Errorf("seed %d: %d of %d outliers are flagged", seed, trueCount, len(sources))
		}
	}
}

func TestDistinctSharedModeNeverMasks(t *testing.T) {
	for seed := range uint64(20) {
		rng, outlierCount := random.NewStream(seed, "distinct mode"), []int{2, 3, 6, 9}[seed%4]
		subjects := buildCohort(20, func(i int) *density.Sample {
			source := newHostSource(rng, 1)
			if i < outlierCount {
				source = source.MixWith(rng, 0.1, cohorts.NewLogNormal(rng, 150, 0.1))
			}
			return source.DrawSubject("", 500).Sample
		})
		if trueCount, _ := countFlaggedPrefix(screenCohort(t, subjects), outlierCount); trueCount < outlierCount {
			t.Errorf("seed %d: %d of %d outliers are flagged", seed, trueCount, outlierCount)
		}
	}
}

// In these families the extra mode often overlaps a usual one, so that some outliers are mild.
func TestOverlappingSharedModeSeldomMasks(t *testing.T) {
	families := []cohorts.Family{
		cohorts.RedCells,
		cohorts.WhiteCells,
		cohorts.Latencies,
		cohorts.Sensors,
		cohorts.Markers,
	}
	runCount, missCount := testutil.SelectSize(40, 200), 0
	prefixCount, prefixMissCount := testutil.SelectSize(10, 100), 0
	for run := range runCount {
		rng, family := random.NewStream(uint64(run), "masking"), families[run%len(families)]
		subjects := append(
			family.DrawCohort(rng, cohorts.ExtraMode, 3, 500),
			family.DrawCohort(rng, cohorts.Typical, 17, 500)...)
		if trueCount, _ := countFlaggedPrefix(screenCohort(t, subjects), 3); trueCount < 3 {
			missCount++
			if run < prefixCount {
				prefixMissCount++
			}
		}
	}
	t.Logf("all three are flagged in %d of %d cohorts", runCount-missCount, runCount)
	testutil.AssertProportionAtMost(t, "cohorts with a miss", prefixMissCount, prefixCount, 0.03)
	if missCount > runCount/4 {
		t.Errorf("%d of %d cohorts have a miss", missCount, runCount)
	}
}

func TestLargeGroupDoesNotMask(t *testing.T) {
	families := []cohorts.Family{cohorts.RedCells, cohorts.Sensors, cohorts.Latencies}
	for run := range testutil.SelectSize(1, 6) {
		rng, family, outlierCount := random.NewStream(uint64(run+1), "large"), families[run%3], []int{120, 30}[run%2]
		subjects := append(
			family.DrawCohort(rng, cohorts.ExtraMode, outlierCount, 300),
			family.DrawCohort(rng, cohorts.Typical, 480, 300)...)
		trueCount, falseCount := countFlaggedPrefix(screenCohort(t, subjects), outlierCount)
		t.Logf("%d of %d are flagged, with %d false discoveries", trueCount, outlierCount, falseCount)
		testutil.AssertProportionAtMost(t, "misses", outlierCount-trueCount, outlierCount, 0.05)
		testutil.AssertProportionAtMost(t, "false discoveries", falseCount, trueCount+falseCount, 0.05)
	}
}

func TestOutlyingReferenceDoesNotMaskCanary(t *testing.T) {
	for run := range testutil.SelectSize(4, 40) {
		rng := random.NewStream(uint64(run), "odd reference")
		references := buildCohort(14, func(i int) *density.Sample {
			source := newHostSource(rng, 1)
			if i == 0 && run%2 == 0 {
				source = source.MixWith(rng, 0.02, cohorts.NewLogNormal(rng, 3000, 0.1))
			} else if i == 0 {
				source = scaleSource(source, 1.8)
			}
			return binValues(t, source.DrawValues(3000))
		})
		detector, cohort := fitWithOptions(t, references, fitOptions{})
		canary := detector.Test(
			binValues(t, scaleSource(newHostSource(rng, 1), 1.8).DrawValues(3000)),
			Criteria{Direction: Higher},
		)
		if !slices.Contains(findFlagged(cohort.Results), 0) || canary.PValue > 0.001 {
			t.Errorf("run %d: the reference gets %+v, and the canary %+v", run, cohort.Results[0], canary)
		}
	}
}

// Every reference has a small mode of its own, so the shape family has a heavy tail.
// A gross departure of another kind must still be flagged among ten new subjects.
func TestOddShapesDoNotMaskOtherDepartures(t *testing.T) {
	maxPValue := 0.05 / 10
	if testutil.IsLongRun() {
		maxPValue = 0.001
	}
	rng := random.NewStream(1, "odd shapes")
	newSource := func() cohorts.Generator {
		stalls := cohorts.NewLogNormal(rng, 100*math.Exp(2*rng.Float64()), 0.03)
		return newHostSource(rng, 1).MixWith(rng, 0.01*math.Exp(rng.NormFloat64()), stalls)
	}
	detector := fitDetector(
		t,
		buildCohort(40, func(int) *density.Sample { return newSource().DrawSubject("", 2000).Sample }),
	)
	for name, source := range map[string]cohorts.Generator{
		"shift":      scaleSource(newSource(), 1.6),
		"lower mode": newSource().MixWith(rng, 0.08, cohorts.NewLogNormal(rng, 3, 0.1)),
	} {
		if result := scoreSubject(detector, source.DrawSubject("", 2000)); result.PValue > maxPValue {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

func TestPValueFallsWithDistance(t *testing.T) {
	for _, referenceCount := range []int{5, 40} {
		rng := random.NewStream(1, "distance")
		detector := fitDetector(t, buildNormalCohort(rng, referenceCount, 0, 0))
		for _, sign := range []float64{-1, 1} {
			previous := 1.0
			for _, offset := range []float64{5, 10, 20, 100, 1000, 1e5} {
				source := cohorts.NewNormal(random.NewStream(1, "values"), 100+3*sign*offset, 10)
				result := scoreSubject(detector, source.DrawSubject("", 200))
				if result.PValue >= previous || offset >= 100 && result.PValue > 1e-4 {
					t.Errorf(
						"%d references: p is %g at %g SDs, after %g",
						referenceCount,
						result.PValue,
						sign*offset,
						previous,
					)
				}
				previous = result.PValue
			}
		}
	}
}

func TestSubgroups(t *testing.T) {
	for _, c := range [][2]int{{8, 4}, {8, 3}, {30, 15}, {200, 100}} {
		_, cohort := fitWithOptions(t, buildNormalCohort(random.NewStream(1, "groups"), c[0], c[1], 20), fitOptions{})
		if len(cohort.Subgroups) != 2 {
			t.Fatalf("%v: got %+v", c, cohort.Subgroups)
		}
		for _, group := range cohort.Subgroups {
			size, median := c[0]-c[1], 100.0
			if group.Indices[0] == 0 {
				size, median = c[1], 160
			}
			if len(group.Indices) != size || len(group.Indices) > len(cohort.Subgroups[0].Indices) {
				t.Errorf("%v: got %+v", c, cohort.Subgroups)
			}
			testutil.AssertWithinStandardErrors(
				t,
				"a subgroup's median",
				group.Median,
				median,
				4/math.Sqrt(float64(size)),
			)
		}
	}
}

func TestNormalCohortsAreSeldomFlagged(t *testing.T) {
	for _, c := range [][2]int{{5, 150}, {10, 100}, {20, 50}, {200, 6}} {
		runCount, alarmCount := testutil.SelectSize(c[1], max(4*c[1], 100)), 0
		for run := range runCount {
			_, cohort := fitWithOptions(
				t,
				buildNormalCohort(random.NewStream(uint64(run), "null"), c[0], 0, 0),
				fitOptions{},
			)
			if len(findFlagged(cohort.Results)) > 0 || len(cohort.Subgroups) > 0 {
				alarmCount++
			}
		}
		t.Logf("%d subjects: %d of %d cohorts have a flag or subgroups", c[0], alarmCount, runCount)
		// The rule is conservative here, so the nominal rate bounds the count itself.
		if float64(alarmCount) > 0.06*float64(runCount) {
			t.Errorf("%d subjects: %d of %d cohorts have a flag or subgroups", c[0], alarmCount, runCount)
		}
	}
}

func TestTypicalCohortIsSeldomFlagged(t *testing.T) {
	runCount, alarmCount := testutil.SelectSize(6, 90), 0
	for run := range runCount {
		rng, family := random.NewStream(uint64(run), "typical"), cohorts.ListFamilies()[run%9]
		subjects := family.DrawCohort(rng, cohorts.Typical, 200, []int{30, 300}[run%2])
		if len(findFlagged(screenCohort(t, subjects))) > 0 {
			alarmCount++
		}
	}
	t.Logf("%d of %d cohorts have a flag", alarmCount, runCount)
	testutil.AssertProportionAtMost(t, "cohorts with a flag", alarmCount, runCount, 0.05)
}
