package popgen

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/testutil"
)

// drawNeutralSample draws n copies from Hoppe's urn: each is a new allele, or duplicates an earlier copy.
func drawNeutralSample(rng *rand.Rand, n int, theta float64) (counts []int) {
	alleles := make([]int, n)
	for i := range alleles {
		if rng.Float64()*(theta+float64(i)) < theta {
			alleles[i] = len(counts)
			counts = append(counts, 0)
		} else {
			alleles[i] = alleles[rng.IntN(i)]
		}
		counts[alleles[i]]++
	}
	return counts
}

func TestNeutralityTypeIErrorRate(t *testing.T) {
	rng := random.NewStream(1, "neutral loci")
	runCount := testutil.SelectSize(60, 1800)
	var loci []Locus
	for range 200 * runCount {
		loci = append(loci, newSingleSampleLocus(drawNeutralSample(rng, 200, 4)...))
	}
	var results []LocusTests
	for part := range slices.Chunk(loci, 200*60) { // loci that share a seed share their Monte Carlo error
		results = append(results, mustSucceed(Neutrality(t.Context(), part, Options{Seed: uint64(len(results))}))...)
	}
	var watterson, slatkin, flagged int
	for run := range runCount {
		var p []float64
		for _, locus := range results[200*run : 200*(run+1)] {
			test := locus.Tests[0]
			p = append(p, test.Watterson.P)
			if test.Watterson.P <= 0.05 {
				watterson++
			}
			if test.Slatkin.P <= 0.05 {
				slatkin++
			}
		}
		for _, q := range special.AdjustBenjaminiHochberg(p) {
			if q <= 0.05 {
				flagged++
				break
			}
		}
	}
	t.Logf(
		"of %d loci Watterson rejects %d and Slatkin %d; %d of %d runs flag anything",
		len(loci),
		watterson,
		slatkin,
		flagged,
		runCount,
	)
	testutil.AssertProportion(t, "Watterson rejections", watterson, len(loci), 0.05)
	testutil.AssertProportion(t, "Slatkin rejections", slatkin, len(loci), 0.05)
	testutil.AssertProportionAtMost(t, "runs of 200 loci that flag any", flagged, runCount, 0.05)
}

func TestHugeSample(t *testing.T) {
	counts := make([]int, 300)
	for i := range counts {
		counts[i] = 1 + 100_000/(i+1)
	}
	counts[0] += 800_000 - spectrum(counts).countCopies()
	results, err := Neutrality(t.Context(), []Locus{newSingleSampleLocus(counts...)}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	actual := results[0].Tests[0]
	if actual.N != 800_000 || actual.K != 300 {
		t.Errorf("got %+v", actual)
	}
	for _, f := range []float64{actual.FObserved, actual.FExpected} {
		assertWithin(t, "homozygosity", f, (1+1.0/300)/2, (1-1.0/300)/2)
	}
	for _, p := range []float64{actual.Watterson.P, actual.Slatkin.P, actual.Watterson.Q} {
		if !(p > 0 && p <= 1) {
			t.Errorf("a p-value of %v", p)
		}
	}
}

func TestUntestableSamplesAreNotCounted(t *testing.T) {
	locus := newTestLocus([][]int{{0, 0, 0}, {0, 7, 0}, {1, 1, 1}, {2, 1, 0}, {40, 41, 39}, {39, 40, 41}})
	results, err := Neutrality(t.Context(), []Locus{locus}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	actual := results[0]
	for _, test := range actual.Tests[:4] {
		if !math.IsNaN(test.Fnd) || !math.IsNaN(test.Watterson.P) || !math.IsNaN(test.Slatkin.Q) {
			t.Errorf("got %+v, expected no test", test)
		}
	}
	last := actual.Tests[5]
	even, uneven := actual.Rejected(0.05)
	if actual.Tested != 2 || actual.Negative != 2 || even != 2 || uneven != 0 || last.Watterson.Q != last.Watterson.P {
		t.Errorf("got %+v and %+v", actual, last)
	}
}

func TestResultDependsOnlyOnTheSeed(t *testing.T) {
	rng := random.NewStream(2, "loci")
	var loci []Locus
	for range 10 {
		loci = append(loci, newSingleSampleLocus(drawNeutralSample(rng, 150, 5)...))
	}
	serial, err1 := Neutrality(t.Context(), loci, Options{Seed: 7, Threads: 1})
	concurrent, err2 := Neutrality(t.Context(), loci, Options{Seed: 7, Threads: 4})
	singleLocus, err3 := Neutrality(t.Context(), loci[:1], Options{Seed: 7})
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	for l := range loci {
		if !reflect.DeepEqual(serial[l].Tests, concurrent[l].Tests) {
			t.Errorf("locus %d depends on the threads", l)
		}
	}
	if singleLocus[0].Tests[0].Watterson.P != serial[0].Tests[0].Watterson.P {
		t.Error("a p-value depends on the other loci")
	}
}

func TestNeutralityRejectsInvalidLoci(t *testing.T) {
	for expected, locus := range map[string]Locus{
		"cannot be negative":    newSingleSampleLocus(3, -1),
		"which is the limit":    newSingleSampleLocus(math.MaxInt, math.MaxInt),
		"1 counts, and needs 2": newTestLocus([][]int{{1, 2}, {3}}),
		"0 samples but 1 rows":  {Counts: [][]int{{}}},
		"alleles; the limit is": newSingleSampleLocus(make([]int, maxAlleles+1)...),
	} {
		if _, err := Neutrality(
			t.Context(),
			[]Locus{locus},
			Options{},
		); err == nil ||
			!strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Neutrality(ctx, []Locus{newSingleSampleLocus(5, 3)}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
