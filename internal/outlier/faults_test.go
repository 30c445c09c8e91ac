package outlier

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/outlier/explain"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

func TestTimeoutsAreFlagged(t *testing.T) {
	const deadline = 2000.0
	for name, limits := range map[string]density.Limits{"declared": {CensorAbove: new(deadline)}, "found": {}} {
		rng := random.NewStream(1, "timeouts")
		subjects := buildCohort(20, func(i int) *density.Sample {
			share := 0.02
			if i == 0 {
				share = 0.3
			}
			source := cohorts.ReactionTimes.NewGenerator(rng, cohorts.Typical)
			return source.MixWith(rng, share, func() float64 { return deadline }).DrawSubject("", 200).Sample
		})
		_, cohort := fitWithOptions(t, subjects, fitOptions{Limits: limits})
		result := cohort.Results[0]
		if !slices.Contains(findFlagged(cohort.Results), 0) ||
			!strings.Contains(result.Finding.Reason, "at or above 2000") {
			t.Errorf("%s deadline: %+v", name, result)
		}
	}
}

func TestSpreadAndSlowTailAreFlagged(t *testing.T) {
	for _, isBinned := range []bool{false, true} {
		rng := random.NewStream(2, "hosts")
		subjects := buildCohort(20, func(i int) *density.Sample {
			source := newHostSource(rng, 1)
			switch i {
			case 0:
				source = newHostSource(rng, 3)
			case 1:
				source = source.MixWith(rng, 0.01, cohorts.NewLogNormal(rng, 800, 0.1))
			}
			if isBinned {
				return binValues(t, source.DrawValues(5000))
			}
			return source.DrawSubject("", 5000).Sample
		})
		for _, direction := range []Direction{Either, Higher} {
			_, cohort := fitWithOptions(t, subjects, fitOptions{Direction: direction})
			wide, slow, flagged := cohort.Results[0].Finding, cohort.Results[1].Finding, findFlagged(cohort.Results)
			if !slices.Contains(flagged, 0) || wide.Facet != explain.Spread ||
				!strings.HasPrefix(wide.Reason, "wider") {
				t.Errorf("binned %v, direction %v: three times the spread gives %+v", isBinned, direction, wide)
			}
			if !slices.Contains(flagged, 1) || slow.Facet != explain.UpperTail || slow.From > 800 || slow.To < 800 {
				t.Errorf("binned %v, direction %v: 1%% of slow requests give %+v", isBinned, direction, slow)
			}
		}
	}
}

func TestSlowHostIsFlaggedInHistograms(t *testing.T) {
	rng := random.NewStream(1, "slow host")
	subjects := buildCohort(12, func(i int) *density.Sample {
		return binValues(
			t,
			cohorts.NewLogNormal(rng, []float64{56, 40}[min(i, 1)]*math.Exp(0.03*rng.NormFloat64()), 0.7).
				DrawValues(6000),
		)
	})
	if results := screenCohort(
		t,
		subjects,
	); !slices.Equal(findFlagged(results), []int{0}) ||
		results[0].Finding.Facet != explain.Location {
		t.Errorf("got %+v", results)
	}
}

func TestFasterHostIsNotHigher(t *testing.T) {
	rng := random.NewStream(3, "faster")
	detector := fitDetector(
		t,
		buildCohort(20, func(int) *density.Sample { return newHostSource(rng, 1).DrawSubject("", 2000).Sample }),
	)
	for _, source := range []cohorts.Generator{
		scaleSource(newHostSource(rng, 1), 0.6),
		scaleSource(newHostSource(rng, 2), 0.05),
		newHostSource(rng, 1).MixWith(rng, 0.2, cohorts.NewLogNormal(rng, 2, 0.3)),
	} {
		sample := source.DrawSubject("", 2000).Sample
		higher := detector.Test(sample, Criteria{Direction: Higher})
		lower := detector.Test(sample, Criteria{Direction: Lower})
		if higher.PValue < 0.2 || lower.PValue > 0.005 {
			t.Errorf("higher gives %+v, and lower %+v", higher, lower)
		}
	}
}

func TestTooFewValuesGiveNoPValue(t *testing.T) {
	rng := random.NewStream(4, "empty")
	subjects := buildCohort(8, func(i int) *density.Sample {
		return binValues(t, newHostSource(rng, 1).DrawValues([]int{0, 4, 0, 5, 500, 500, 500, 500}[i]))
	})
	subjects[2].Sample = nil
	detector, cohort := fitWithOptions(t, subjects, fitOptions{})
	for i, result := range cohort.Results {
		scored := scoreSubject(detector, subjects[i])
		if math.IsNaN(result.PValue) != (i < 3) || math.IsNaN(scored.PValue) != (i < 3) || result.Neutral.Reason == "" {
			t.Errorf("subject %d with %v values: %+v, then %+v", i, subjects[i].Sample.N(), result, scored)
		}
	}
}

func TestNoSampleSizeIsFlaggedMore(t *testing.T) {
	const groupSize = 12
	sizes, runCount := []int{5, 50, 5000, testutil.SelectSize(20_000, 500_000)}, testutil.SelectSize(9, 30)
	counts := make([]float64, len(sizes))
	for run := range runCount {
		rng, family := random.NewStream(uint64(run), "sizes"), cohorts.ListFamilies()[run%3]
		subjects := buildCohort(groupSize*len(sizes), func(i int) *density.Sample {
			return family.NewGenerator(rng, cohorts.Typical).DrawSubject("", sizes[i/groupSize]).Sample
		})
		for k, results := range slices.Collect(slices.Chunk(screenCohort(t, subjects), groupSize)) {
			counts[k] += groupSize * computeRejectionRate(results, 0.1)
		}
	}
	for k, n := range sizes {
		t.Logf("n = %d: %.3f have p ≤ 0.1", n, counts[k]/float64(groupSize*runCount))
		testutil.AssertProportion(
			t,
			fmt.Sprintf("p ≤ 0.1 at n = %d", n),
			int(math.Round(counts[k])),
			groupSize*runCount,
			0.1,
		)
	}
}

func TestTooFewReferencesAreInconclusive(t *testing.T) {
	subjects := cohorts.RedCells.DrawCohort(random.NewStream(1, "inconclusive"), cohorts.Typical, 6, 100)
	for count := 1; count <= 5; count++ {
		detector, cohort := fitWithOptions(t, subjects[:count], fitOptions{})
		result := scoreSubject(detector, subjects[5])
		if cohort.Results[0].Inconclusive != (count < 5) || result.Inconclusive != (count < 2) {
			t.Errorf("one of %d subjects gets %+v, and a new one %+v", count, cohort.Results[0], result)
		}
	}
}

func TestRoundingAloneRaisesNoFlag(t *testing.T) {
	for _, n := range []int{30, 300, 3000} {
		rng := random.NewStream(5, "rounding")
		detector := fitDetector(t, cohorts.ReactionTimes.DrawCohort(rng, cohorts.Typical, 30, n))
		alarmCount, runCount := 0, 40
		for range runCount {
			values := cohorts.ReactionTimes.NewGenerator(rng, cohorts.Typical).DrawValues(n)
			exact, _ := density.NewSample(values)
			for i, x := range values {
				values[i] = 16 * math.Round(x/16)
			}
			rounded, _ := density.NewSample(values)
			if detector.Test(rounded, Criteria{}).PValue < min(0.05, detector.Test(exact, Criteria{}).PValue/3) {
				alarmCount++
			}
		}
		testutil.AssertProportionAtMost(
			t,
			fmt.Sprintf("alarms that rounding caused at n = %d", n),
			alarmCount,
			runCount,
			0.005,
		)
	}
}

func TestReasons(t *testing.T) {
	rng := random.NewStream(1, "reasons")
	detector := fitDetector(t, cohorts.RedCells.DrawCohort(rng, cohorts.Typical, 30, 1000))
	usual := cohorts.NewLogNormal(rng, 90, 0.13)
	for _, c := range []struct {
		source cohorts.Generator
		facet  explain.Facet
		reason string
	}{
		{cohorts.NewLogNormal(rng, 125, 0.13), explain.Location, `^sample median 12\d against [89]\d\.?\d? \(reference [78]\d.* to [19].*\)$`},
		{cohorts.NewNormal(rng, -20, 3), explain.Location, `^sample median -(19\.[6-9]|20)`},
		{cohorts.NewLogNormal(rng, 90, 0.05), explain.Spread, `^narrower spread: 80% of values from 8\d.* to 9\d.*, against 7\d.* to 10\d$`},
		{
			usual.MixWith(rng, 0.2, cohorts.NewLogNormal(rng, 50, 0.1)), explain.LowerTail,
			`^a second population near (49|50).*, about (1[789]|2[0-3])% of values, below the rest$`,
		},
		{
			usual.MixWith(rng, 0.02, cohorts.NewNormal(rng, 5000, 10)), explain.UpperTail,
			`^a second population near (499|500|501)\d, about [123]% of values, above the rest$`,
		},
		{
			cohorts.NewLogNormal(rng, 80, 0.05).MixWith(rng, 0.5, cohorts.NewLogNormal(rng, 101, 0.05)), explain.Shape,
			`^(split in two: |a second population near (7[89]|80|10[012]))`,
		},
	} {
		result := scoreSubject(detector, c.source.DrawSubject("", 1000))
		if result.PValue > 0.005 || result.Finding.Facet != c.facet ||
			!regexp.MustCompile(c.reason).MatchString(result.Finding.Reason) {
			t.Errorf("got %+v, expected %s", result, c.reason)
		}
		if !strings.HasPrefix(result.Neutral.Reason, "no difference shown; sample median ") {
			t.Errorf("the neutral reason is %q", result.Neutral.Reason)
		}
	}
}

// Every share, median and direction in a reason is recomputed from the subject's values.
func TestReasonsAgreeWithValues(t *testing.T) {
	medianPattern := regexp.MustCompile(`^sample median (\S+) against`)
	sharePattern := regexp.MustCompile(
		`(more|fewer) (high|low) values: (\d+)% of the values .*, against ([\d.]+)% expected`,
	)
	medianCount, shareCount := 0, 0
	for _, family := range []cohorts.Family{cohorts.ReactionTimes, cohorts.WhiteCells, cohorts.Markers, cohorts.Sensors} {
		rng := random.NewStream(1, family.Name)
		detector := fitDetector(t, family.DrawCohort(rng, cohorts.Typical, 30, 301))
		for run := range 200 {
			values := family.NewGenerator(rng, family.Kinds[run%len(family.Kinds)]).DrawValues(301)
			sample, _ := density.NewSample(values)
			finding := detector.Test(sample, Criteria{Level: 0.2}).Finding
			slices.Sort(values)
			if match := medianPattern.FindStringSubmatch(finding.Reason); match != nil {
				medianCount++
				if quoted, _ := strconv.ParseFloat(match[1], 64); math.Abs(quoted/values[150]-1) > 0.005 {
					t.Errorf("%q for a median of %v", finding.Reason, values[150])
				}
			}
			if match := sharePattern.FindStringSubmatch(finding.Reason); match != nil {
				shareCount++
				quoted, _ := strconv.ParseFloat(match[3], 64)
				expected, _ := strconv.ParseFloat(match[4], 64)
				start, _ := slices.BinarySearch(values, finding.From)
				end, _ := slices.BinarySearch(values, finding.To)
				isHigh := finding.From+finding.To > 2*detector.Reference.Quantiles[4].Value
				if math.Abs(float64(end-start)/3.01-quoted) > 1 || (match[1] == "more") != (quoted > expected) ||
					(match[2] == "high") != isHigh {
					t.Errorf("%+v for %d values in that range", finding, end-start)
				}
			}
		}
	}
	if medianCount < 20 || shareCount < 5 {
		t.Errorf("only %d medians and %d shares were quoted", medianCount, shareCount)
	}
}

func TestMinEffect(t *testing.T) {
	rng := random.NewStream(1, "effect")
	detector := fitDetector(
		t,
		buildCohort(
			20,
			func(int) *density.Sample { return cohorts.NewNormal(rng, 100, 2).DrawSubject("", 2000).Sample },
		),
	)
	sample := cohorts.NewNormal(rng, 103, 2).DrawSubject("", 2000).Sample
	for criteria, isBelow := range map[Criteria]bool{
		{}: false, {MinEffect: 2}: false, {MinEffect: 4}: true, {MinEffect: 2, Direction: Lower}: true,
		{MinEffect: 0.02, IsEffectRelative: true}: false, {MinEffect: 0.05, IsEffectRelative: true}: true,
	} {
		if result := detector.Test(sample, criteria); result.BelowMinEffect != isBelow {
			t.Errorf("%+v: got %+v", criteria, result)
		}
	}
}

func TestZAndCentile(t *testing.T) {
	rng := random.NewStream(1, "z")
	detector := fitDetector(t, buildNormalCohort(rng, 200, 0, 0))
	result := scoreSubject(detector, cohorts.NewNormal(rng, 106, 10).DrawSubject("", 20_000))
	// The references' mean has a standard error of 0.07 SDs, and twice their SD one of 0.1.
	testutil.AssertWithinStandardErrors(t, "z of location", result.Z[LocationIndex], 2, 0.13)
	if centile := 50 * math.Erfc(
		-result.Z[LocationIndex]/math.Sqrt2,
	); math.Abs(
		result.Centile[LocationIndex]-centile,
	) > 0.5 {
		t.Errorf("got %+v, expected a centile of %v", result, centile)
	}
}
