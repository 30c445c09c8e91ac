package popgen

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
)

func assertWithin(t *testing.T, label string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance) {
		t.Errorf("%s = %.12g, expected %.12g within %.2g", label, actual, expected, tolerance)
	}
}

// visitCompositions visits every composition of n into k positive counts.
func visitCompositions(n, k int, counts []int, visit func([]int)) {
	if k == 1 {
		visit(append(counts, n))
		return
	}
	for c := 1; c <= n-k+1; c++ {
		visitCompositions(n-c, k-1, append(counts, c), visit)
	}
}

// newSingleSampleLocus returns a locus of one sample with these counts.
func newSingleSampleLocus(counts ...int) Locus { return newTestLocus([][]int{counts}) }

func newTestLocus(counts [][]int) Locus {
	l := Locus{Name: "locus", Counts: counts}
	for i := range counts[0] {
		l.Alleles = append(l.Alleles, fmt.Sprint("a", i))
	}
	for j := range counts {
		l.Samples = append(l.Samples, fmt.Sprint("s", j))
	}
	return l
}

// The reference sums the Ewens formula over ordered samples, with integer statistics.
func TestNeutralityMatchesEwensFormula(t *testing.T) {
	statistics := func(counts []int) (squares, product int) {
		product = 1
		for _, c := range counts {
			squares, product = squares+c*c, product*c
		}
		return squares, product
	}
	for _, observed := range [][]int{
		{2, 2}, {3, 1}, {9, 2}, {5, 5}, {60, 1}, {3, 1, 1}, {4, 4, 4}, {30, 6, 2}, {6, 2, 2, 2}, {9, 2, 1, 1, 1, 1, 1}, {4, 4, 3, 3, 3, 3},
		{2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
	} {
		n := spectrum(observed).countCopies()
		squares, product := statistics(observed)
		var total, sum, sumSquares float64
		var watterson, slatkin tailWeights
		visitCompositions(n, len(observed), nil, func(counts []int) {
			s, p := statistics(counts)
			w := 1 / float64(p)
			f := float64(s) / float64(n*n)
			total += w
			sum += w * f
			sumSquares += w * f * f
			watterson.addOutcome(float64(s-squares), 0, w)
			slatkin.addOutcome(float64(product-p), 0, w)
		})
		results, err := Neutrality(t.Context(), []Locus{newSingleSampleLocus(observed...)}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		actual := results[0].Tests[0]
		mean := sum / total
		name := fmt.Sprint(observed)
		assertWithin(t, name+" expected F", actual.FExpected, mean, 1e-12)
		assertWithin(
			t,
			name+" Fnd",
			actual.Fnd,
			(float64(squares)/float64(n*n)-mean)/math.Sqrt(sumSquares/total-mean*mean),
			1e-8,
		)
		assertWithin(t, name+" Watterson tail", actual.Watterson.Tail, watterson.even/total, 1e-9)
		assertWithin(
			t,
			name+" Watterson p",
			actual.Watterson.P,
			min(1, 2*watterson.even/total, 2*watterson.uneven/total),
			1e-9,
		)
		assertWithin(t, name+" Slatkin tail", actual.Slatkin.Tail, slatkin.even/total, 1e-9)
		assertWithin(t, name+" Slatkin p", actual.Slatkin.P, min(1, 2*slatkin.even/total, 2*slatkin.uneven/total), 1e-9)
	}
}

func drawOutcomes(e ewensDistribution, draws int) []partialSample {
	batch := make([]partialSample, draws)
	e.newSampler(newCutTable(e.n, e.k), random.NewStream(1, "test")).drawBatch(batch)
	return batch
}

func TestEwensSamplerMatchesEnumeration(t *testing.T) {
	// The last two have n > maxTablePosition.
	for _, e := range []ewensDistribution{{9, 4}, {40, 7}, {300, 3}, {60, 45}, {20_000, 2}, {4400, 4390}} {
		outcomes, logWeights := e.enumerateSpectra()
		batch := drawOutcomes(e, min(20_000, 2_000_000/e.k))
		for _, pivot := range batch[:3] {
			exact, draws := testAccumulator{
				observed: pivot.testStatistics,
			}, testAccumulator{
				observed: pivot.testStatistics,
			}
			total := 0.0
			for i, o := range outcomes {
				w := math.Exp(logWeights[i] - logWeights[0])
				total += w
				exact.addOutcome(o, w)
			}
			for _, p := range batch {
				draws.addOutcome(p.testStatistics, 1)
			}
			testutil.AssertProportion(
				t,
				fmt.Sprint(e, " Watterson"),
				int(draws.watterson.even),
				len(batch),
				min(1, exact.watterson.even/total),
			)
			testutil.AssertProportion(
				t,
				fmt.Sprint(e, " Slatkin"),
				int(draws.slatkin.even),
				len(batch),
				min(1, exact.slatkin.even/total),
			)
		}
	}
}

// The draws and the moments share no code, and neither can be enumerated here.
func TestEwensSamplerMatchesMoments(t *testing.T) {
	for _, e := range []ewensDistribution{{200, 20}, {4097, 30}, {4098, 30}, {9000, 140}, {800_000, 300}, {2_000_000_000, 12}, {6000, 2500}} {
		mean, sd := e.computeHomozygosityMoments()
		var z, squares []float64
		for _, p := range drawOutcomes(e, min(40_000, testutil.SelectSize(2_000_000, 40_000_000)/e.k)) {
			x := (p.sumSquares/float64(e.n)/float64(e.n) - mean) / sd
			z, squares = append(z, x), append(squares, x*x)
		}
		testutil.AssertMean(t, fmt.Sprint(e, " Fnd"), z, 0)
		testutil.AssertMean(t, fmt.Sprint(e, " Fnd²"), squares, 1)
	}
}

func TestHomozygosityMomentsWithKNearN(t *testing.T) {
	for _, e := range []ewensDistribution{{20_002, 20_000}, {5000, 4980}} {
		outcomes, weights := e.enumerateSpectra()
		f := make([]float64, len(outcomes))
		first := weights[0]
		for i, o := range outcomes {
			f[i] = o.sumSquares / float64(e.n*e.n)
			weights[i] = math.Exp(weights[i] - first)
		}
		expectedMean, expectedSD := stat.PopMeanStdDev(f, weights)
		mean, sd := e.computeHomozygosityMoments()
		assertWithin(t, fmt.Sprint(e, " mean"), mean/expectedMean, 1, 1e-10)
		assertWithin(t, fmt.Sprint(e, " sd"), sd/expectedSD, 1, 1e-5)
	}
}

func TestEverySmallSampleIsEnumerated(t *testing.T) {
	for k := 2; k < 49; k++ {
		e := ewensDistribution{50, k}
		if !e.isEnumerable() {
			t.Errorf("%v is simulated", e)
		}
	}
}
