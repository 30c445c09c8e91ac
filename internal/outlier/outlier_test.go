package outlier

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

func TestOrderNamesAndThreadsDoNotMatter(t *testing.T) {
	for _, count := range []int{15, 260} {
		rng := random.NewStream(1, "order")
		subjects := cohorts.Markers.DrawCohort(rng, cohorts.Typical, count, 200)
		subjects[1].Sample = subjects[0].Sample
		_, expected := fitWithOptions(t, subjects, fitOptions{Threads: 1})
		order := rng.Perm(count)
		_, got := fitWithOptions(
			t,
			buildCohort(count, func(i int) *density.Sample { return subjects[order[i]].Sample }),
			fitOptions{Threads: 4},
		)
		for i, result := range got.Results {
			if result != expected.Results[order[i]] {
				t.Fatalf("%+v became %+v", expected.Results[order[i]], result)
			}
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	for _, family := range cohorts.ListFamilies() {
		screenInUnit := func(unit float64) []Result {
			rng := random.NewStream(6, family.Name)
			return screenCohort(t, buildCohort(12, func(i int) *density.Sample {
				kind := []cohorts.OutlierKind{cohorts.Spread, cohorts.Typical}[min(i, 1)]
				return scaleSource(family.NewGenerator(rng, kind), unit).DrawSubject("", 100).Sample
			}))
		}
		seconds := screenInUnit(0.001)
		for i, result := range screenInUnit(1) {
			if math.Abs(math.Log(result.PValue/seconds[i].PValue)) > 1e-3 ||
				result.Finding.Facet != seconds[i].Finding.Facet {
				t.Errorf("%s: %+v in one unit and %+v in another", family.Name, result, seconds[i])
			}
		}
	}
}

func TestFitStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := preprocessAndFit(
		ctx,
		buildNormalCohort(random.NewStream(1, "cancel"), 5, 0, 0),
		fitOptions{},
	); err == nil {
		t.Error("Fit ignored its context")
	}
}

func TestDegenerateSamples(t *testing.T) {
	samples := cohorts.BuildDegenerateSamples(t)
	typical := cohorts.ReactionTimes.DrawCohort(random.NewStream(1, "awkward"), cohorts.Typical, 12, 50)
	detector := fitDetector(t, typical)
	for name, sample := range samples {
		degenerate := density.Subject{Name: name, Sample: sample}
		isCompatible := slices.Contains([]string{"one bin", "overlapping", "one outlier", "both ends open"}, name)
		if result := scoreSubject(detector, degenerate); result.PValue > 0.02 && !isCompatible {
			t.Errorf("%s is typical: %+v", name, result)
		}
		for _, references := range [][]density.Subject{
			append(typical[:6:6], degenerate), {degenerate, typical[0]}, {degenerate, degenerate, degenerate}, {degenerate},
		} {
			t.Run(fmt.Sprintf("%s among %d", name, len(references)), func(t *testing.T) {
				if _, _, err := preprocess.New(references, density.Auto, density.Limits{}); err != nil {
					t.Skipf("no working scale exists: %v", err)
				}
				own, cohort := fitWithOptions(t, references, fitOptions{})
				for _, result := range cohort.Results {
					checkValidResult(t, "a reference", result)
				}
				own = saveAndRestore(t, own)
				for other, sample := range samples {
					checkValidResult(t, other, own.Test(sample, Criteria{Level: 1}))
				}
			})
		}
	}
}

func TestArbitrarySamples(t *testing.T) {
	rng, runCount, fittedCount := random.NewStream(1, "arbitrary"), testutil.SelectSize(300, 3000), 0
	for run := range runCount {
		scale := []density.Scale{density.Auto, density.Linear, density.Log, density.Asinh}[run%4]
		detector, cohort, err := preprocessAndFit(
			t.Context(),
			cohorts.DrawFuzzSubjects(rng, rng.IntN(9)),
			fitOptions{Scale: scale, Level: 1},
		)
		if err != nil {
			continue // counted below
		}
		fittedCount++
		sample := cohorts.DrawFuzzSubjects(rng, 1)[0].Sample
		Resemble(sample, []*Detector{detector, detector}, 0.05)
		for _, result := range append(cohort.Results, saveAndRestore(t, detector).Test(sample, Criteria{Level: 1})) {
			if result.Finding.Facet != "" {
				checkValidResult(t, fmt.Sprint("run ", run), result)
			}
		}
	}
	if fittedCount < runCount/3 {
		t.Errorf("only %d of %d cohorts were fitted", fittedCount, runCount)
	}
}

func TestSavedDetectorGivesEqualResults(t *testing.T) {
	rng := random.NewStream(1, "save")
	for _, c := range []struct{ referenceCount, n int }{{3, 4}, {1, 50}, {25, 50}} {
		detector := fitDetector(t, cohorts.Ratings.DrawCohort(rng, cohorts.Typical, c.referenceCount, c.n))
		restored := saveAndRestore(t, detector)
		for _, s := range cohorts.Ratings.DrawCohort(rng, cohorts.Split, 5, 50) {
			for _, direction := range []Direction{Either, Higher, Lower} {
				criteria := Criteria{Direction: direction, Level: 1}
				before := fmt.Sprint(detector.Test(s.Sample, criteria))
				after := fmt.Sprint(restored.Test(s.Sample, criteria))
				if before != after {
					t.Errorf("%s became %s", before, after)
				}
			}
		}
	}
}

func TestDamagedDetector(t *testing.T) {
	subjects := cohorts.ReactionTimes.DrawCohort(random.NewStream(1, "damage"), cohorts.Typical, 6, 50)
	text, _ := json.Marshal(fitDetector(t, subjects))
	for _, damaged := range []string{"", "null", "{}", string(text[:len(text)/2]), `{"frame":{},"model":{}}`} {
		if _, err := Unmarshal([]byte(damaged), Version); err == nil {
			t.Errorf("restored %.40q", damaged)
		}
	}
	// With any one number replaced, the detector is refused or still gives a probability.
	for _, span := range regexp.MustCompile(`-?\d[-+.\de]*`).FindAllIndex(text, -1) {
		for _, number := range []string{"0", "-9999", "9999", "1e300", "null"} {
			detector, err := Unmarshal(slices.Concat(text[:span[0]], []byte(number), text[span[1]:]), Version)
			if err == nil {
				checkValidResult(
					t,
					fmt.Sprintf("%s after %s", number, text[max(span[0]-40, 0):span[0]]),
					scoreSubject(detector, subjects[0]),
				)
			}
		}
	}
}

func TestResemble(t *testing.T) {
	rng, family := random.NewStream(1, "resemble"), cohorts.RedCells
	kinds := []cohorts.OutlierKind{cohorts.Typical, cohorts.Split}
	detectors := []*Detector{
		fitDetector(t, family.DrawCohort(rng, kinds[0], 25, 200)),
		fitDetector(t, family.DrawCohort(rng, kinds[1], 25, 200)),
	}
	for expected, kind := range kinds {
		rejectedCount := 0
		for _, s := range family.DrawCohort(rng, kind, 30, 200) {
			if r := Resemble(s.Sample, detectors, 0.01); r.Best < 0 {
				rejectedCount++
			} else if r.Best != expected || r.LogFactor < 3 || r.Probabilities[expected] < 0.95 {
				t.Errorf("a %q subject: %+v", kind, r)
			}
		}
		testutil.AssertProportionAtMost(t, "subjects that resemble neither", rejectedCount, 30, 0.02)
	}
	for name, sample := range map[string]*density.Sample{"neither": cohorts.NewNormal(rng, 0, 30).DrawSubject("", 200).Sample, "empty": nil} {
		if r := Resemble(sample, detectors, 0.01); r.Best != -1 || !math.IsNaN(r.LogFactor) {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

// The same references on two scales must be about equally likely, as cells carry no Jacobian.
func TestResembleAcrossScales(t *testing.T) {
	rng := random.NewStream(1, "scales")
	references := cohorts.RedCells.DrawCohort(rng, cohorts.Typical, 40, 100)
	linear, _ := fitWithOptions(t, references, fitOptions{Scale: density.Linear})
	logarithmic, _ := fitWithOptions(t, references, fitOptions{Scale: density.Log})
	mean := 0.0
	for _, s := range cohorts.RedCells.DrawCohort(rng, cohorts.Typical, 40, 100) {
		mean += Resemble(s.Sample, []*Detector{linear, logarithmic}, 0).LogFactor / 40
	}
	if mean > 1.5 {
		t.Errorf("the mean log factor between the scales is %.2f", mean)
	}
}

func BenchmarkFit(b *testing.B) {
	for _, c := range []struct{ subjectCount, n int }{{17, 30}, {50, 1000}, {1000, 300}, {10_000, 100}} {
		subjects := cohorts.ReactionTimes.DrawCohort(random.NewStream(1, "fit"), cohorts.Typical, c.subjectCount, c.n)
		b.Run(fmt.Sprintf("%dx%d", c.subjectCount, c.n), func(b *testing.B) {
			for b.Loop() {
				fitWithOptions(b, subjects, fitOptions{Threads: 1})
			}
		})
	}
}

func BenchmarkTest(b *testing.B) {
	rng := random.NewStream(1, "test")
	detector := fitDetector(b, cohorts.WhiteCells.DrawCohort(rng, cohorts.Typical, 30, 1000))
	for _, kind := range []cohorts.OutlierKind{cohorts.Typical, cohorts.ExtraMode} {
		for _, n := range []int{30, 1000, 1_000_000} {
			subject := cohorts.WhiteCells.NewGenerator(rng, kind).DrawSubject("", n)
			b.Run(fmt.Sprintf("%s/n=%d", kind, n), func(b *testing.B) {
				for b.Loop() {
					scoreSubject(detector, subject)
				}
			})
		}
	}
}
